#include "storage/block.hpp"

#include <fmt/format.h>

namespace faro {

Extent Extent::write(const File& file, std::uint64_t offset, std::string_view bytes) {
  file.write_at(offset, bytes);
  return {offset, {compute_crc32(bytes), bytes.size()}};
}

std::string_view Extent::read(const File& file, Buffer& read_buffer) const {
  read_buffer.clear();
  read_buffer.truncate(file.read_at(offset, read_buffer.extend(checksum.size), checksum.size));
  if (Checksum{compute_crc32(read_buffer.view()), read_buffer.size()} != checksum) {
    throw Error(
        fmt::format("{} is corrupt: the checksum of the {} bytes at offset {} does not match",
                    file.name(), checksum.size, offset));
  }
  return read_buffer.view();
}

std::string_view BlockReader::next() {
  if (next_index_ == blocks_.size()) {
    current_.reset();
    read_buffer_ = Buffer();
    return {};
  }
  current_ = std::move(blocks_[next_index_++]);
  return current_->read(read_buffer_);
}

}  // namespace faro
