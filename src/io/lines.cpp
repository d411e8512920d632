#include <faro/lines.hpp>

#include <fmt/format.h>

#include "util/scan.hpp"
#include "util/strings.hpp"

namespace faro {
namespace detail {

// Reading starts one byte early, so that a line that begins exactly at `offset` is found too.
LineBlocks::LineBlocks(Split& split, std::uint64_t offset)
    : split_(split), offset_(offset <= utf8_bom.size() ? 0 : offset - 1) {
  source_ = split.open_text(offset_);
  fill_buffer();
  if (offset_ == 0 && buffer_.view().starts_with(utf8_bom)) {
    discard_prefix(utf8_bom.size());  // The first line belongs to the split that holds offset 3.
  } else if (offset != 0) {
    discard_prefix(std::min(offset - 1 - offset_, buffer_.size()));
    skip_to_line_start();
  }
}

void LineBlocks::discard_prefix(std::size_t size) {
  std::memmove(buffer_.data(), buffer_.data() + size, buffer_.size() - size);
  buffer_.truncate(buffer_.size() - size);
  offset_ += size;
}

void LineBlocks::fill_buffer() {
  constexpr std::size_t max_block_size = 128 << 10;  // Stays in cache, with the data made from it.
  constexpr std::size_t min_block_size = 4 << 10;
  const std::size_t record_limit = split_.options.record_limit;
  if (buffer_.size() > record_limit) {
    throw Error(fmt::format("{}, {}: the line is longer than {}", split_.path,
                            split_.line_at(offset_), describe_record_limit(record_limit)));
  }
  // Near the end of the split, only its last line remains to be read.
  const std::uint64_t remaining_bytes = split_.end - std::min(split_.end, offset_ + buffer_.size());
  const std::size_t block_size =
      std::min(remaining_bytes, max_block_size - min_block_size) + min_block_size;
  const std::size_t size = std::min(std::max(block_size, buffer_.size() / 2), record_limit / 4);
  char* const tail = buffer_.reserve_tail(size);
  const std::size_t read_size = source_->fill(tail, size);
  buffer_.commit_tail(tail + read_size);
  if (read_size < size) source_.reset();
}

void LineBlocks::skip_to_line_start() {
  for (;;) {
    const std::string_view text = buffer_.view();
    discard_prefix(static_cast<std::size_t>(std::find_if(text.begin(), text.end(), is_line_end) -
                                            text.begin()));
    if (offset_ >= split_.end) {
      source_.reset();
      return buffer_.clear();
    }
    if (buffer_.size() >= 2 || !source_) break;
    fill_buffer();
  }
  discard_prefix(buffer_.view().starts_with("\r\n") ? 2 : std::min<std::size_t>(buffer_.size(), 1));
}

std::string_view LineBlocks::next(std::size_t repeated_bytes) {
  discard_prefix(consumed_bytes_ - repeated_bytes);
  for (std::size_t searched_bytes = repeated_bytes; source_; fill_buffer()) {
    consumed_bytes_ = find_complete_lines(buffer_.view(), searched_bytes);
    if (consumed_bytes_ > 0) return buffer_.view().substr(0, consumed_bytes_);
    if (buffer_.size() > searched_bytes) searched_bytes = buffer_.size() - 1;
  }
  if (buffer_.size() == repeated_bytes) discard_prefix(repeated_bytes);
  if (!buffer_.empty() && !is_line_end(buffer_.view().back())) buffer_.push_back('\n');
  consumed_bytes_ = buffer_.size();
  return buffer_.view();
}

}  // namespace detail

LineReader::LineReader(Split& split, std::uint64_t offset)
    : split_(split),
      blocks_(split, offset),
      block_offset_(blocks_.get_offset()),
      locator_(split, [this] { return locate_previous_line(); }) {}

bool LineReader::read_block() {
  const std::string_view block = blocks_.next();
  lines_.reset(block);
  block_ = block.data();
  block_offset_ = blocks_.get_offset();
  return !block.empty();
}

RecordLocation LineReader::locate_previous_line() const {
  const std::string_view line = lines_.find_previous_line();
  return {split_.line_at(block_offset_ + static_cast<std::uint64_t>(line.data() - block_)),
          std::string(line)};
}

}  // namespace faro
