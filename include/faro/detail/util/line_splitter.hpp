// The one definition of a line end: LF, CRLF or a lone CR.
#pragma once

#include <faro/detail/util/buffer.hpp>

#include <cstdint>
#include <string_view>

namespace faro::detail {

/// The size of the longest prefix of `text` that holds only complete lines. A final CR does not
/// complete a line, because an LF may follow. The search skips the first `searched_bytes`, and
/// returns 0 if no line ends after them.
std::size_t find_complete_lines(std::string_view text, std::size_t searched_bytes = 0);

/// Iterates over the lines of a block. Text after the last line end is not a line.
class LineSplitter {
 public:
  /// `block` must be padded, smaller than 4 GiB, and must outlive the iteration.
  void reset(std::string_view block);

  bool has_line() const { return next_end_ != last_end_; }
  /// The offset of the next line in the block.
  std::size_t get_offset() const { return line_start_; }

  /// Returns the next line without its line end. Requires `has_line()`.
  std::string_view read_line() {
    const std::size_t end = *next_end_++;
    const std::string_view line(block_ + line_start_, end - line_start_);
    line_start_ = end + 1;
    if (block_[end] == '\r' && has_line() && block_[end + 1] == '\n') {
      ++line_start_;
      ++next_end_;
    }
    return line;
  }

  /// The line that `read_line` last returned. It searches the block, so it is for error paths.
  std::string_view find_previous_line() const;

 private:
  Buffer line_ends_;  // The u32 offsets of the block's CRs and LFs.
  const char* block_ = nullptr;
  const std::uint32_t* next_end_ = nullptr;
  const std::uint32_t* last_end_ = nullptr;
  std::size_t line_start_ = 0;
};

}  // namespace faro::detail
