#include "codec/unit_decoder.hpp"

namespace faro {

void UnitDecoder::seek_input(const CompressedFile& file, std::uint64_t offset) {
  // Reading this many bytes costs about as much as reopening the input.
  constexpr std::uint64_t max_read_distance = 16 << 10;
  if (offset > file.size) input_->throw_truncated();
  const std::uint64_t current_offset = input_->offset();
  if (offset >= current_offset &&
      offset - current_offset <= input_->peek(0).size() + max_read_distance) {
    input_->read_exact(offset - current_offset);
  } else {
    input_ = file.open_reader(offset);
  }
}

bool UnitDecoder::find_next_stream() {
  if (input_->offset() == 0) return !input_->peek_exact(1).empty();
  while (input_->peek(1).starts_with('\0')) input_->read_exact(1);
  return !input_->is_at_end();
}

std::size_t DecodedSource::read(char* destination, std::size_t size) {
  while (!is_at_end_) {
    if (!is_in_unit_) {
      is_at_end_ = !decoder_->find_next_unit();
      on_unit_boundary(is_at_end_);
      if (is_at_end_) break;
      decoder_->open_unit();
    }
    const std::size_t count = decoder_->read_unit(destination, size);
    is_in_unit_ = count > 0;
    if (is_in_unit_) return count;
  }
  return 0;
}

}  // namespace faro
