#pragma once

#include <vector>

#include "io/file_split.hpp"

/// A split of a file that exists only in memory. It skips bad records, and lists them in
/// `rejected`.
class MemorySplit final : public faro::FileSplit {
 public:
  std::vector<std::string> rejected;

  explicit MemorySplit(std::string_view bytes, const std::string& name = "sample",
                       std::uint64_t begin_offset = 0, std::uint64_t end_offset = end_of_item)
      : FileSplit({name, bytes.size()}, {}), bytes_(bytes) {
    begin = begin_offset;
    end = end_offset;
  }

  void reject(std::string_view position, std::string_view /*record*/,
              std::string_view reason) override {
    rejected.push_back(std::string(position).append(": ").append(reason));
  }

  std::string read_all() {
    faro::ByteReader reader(open(0), path);
    return std::string(reader.peek(std::string::npos));
  }

 private:
  std::unique_ptr<faro::ByteSource> open_raw(std::uint64_t offset) override {
    return std::make_unique<faro::ByteReader>(bytes_.substr(std::min(offset, bytes_.size())), path);
  }

  std::string_view bytes_;
};

/// Calls `read(split)` for consecutive splits of `split_size` bytes.
template <class Read>
void for_each_split(std::string_view bytes, std::size_t split_size, Read read) {
  for (std::size_t offset = 0; offset == 0 || offset < bytes.size(); offset += split_size) {
    MemorySplit split(
        bytes, "sample", offset,
        offset + split_size < bytes.size() ? offset + split_size : faro::Split::end_of_item);
    read(split);
  }
}
