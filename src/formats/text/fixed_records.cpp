#include <faro/fixed_records.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace faro::detail {

FixedRecordBlocks::FixedRecordBlocks(Split& split, std::size_t record_size)
    : split_(split), record_size_(record_size) {
  if (record_size == 0) throw Error("faro::FixedRecords requires a `size` greater than 0");
  if (record_size > split.options.record_limit) throw_record_too_large(split.options.record_limit);
  offset_ = (split.begin + record_size - 1) / record_size * record_size;
  source_ = split.open(offset_);
}

std::string_view FixedRecordBlocks::next() {
  constexpr std::size_t block_size = 128 << 10;
  offset_ += buffer_.size();
  buffer_.clear();
  if (offset_ >= split_.end) return {};
  const std::uint64_t remaining_record_count = (split_.end - offset_ - 1) / record_size_ + 1;
  const std::size_t size =
      std::min(block_size / record_size_ + 1, remaining_record_count) * record_size_;
  buffer_.truncate(source_->fill(buffer_.reserve_tail(size), size));

  if (const std::size_t trailing_bytes = buffer_.size() % record_size_) {
    const std::size_t complete_bytes = buffer_.size() - trailing_bytes;
    split_.reject(
        fmt::format("byte {}", offset_ + complete_bytes), buffer_.view().substr(complete_bytes),
        fmt::format("the last record is short: {} bytes, not {}", trailing_bytes, record_size_));
    return buffer_.view().substr(0, complete_bytes);
  }
  return buffer_.view();
}

}  // namespace faro::detail
