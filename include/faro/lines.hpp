// Text input. LF, CRLF and CR each end a line, and a UTF-8 byte-order mark is dropped.
#pragma once

#include <faro/detail/util/line_splitter.hpp>
#include <faro/split.hpp>

namespace faro {

/// One line, without its line end. The views remain valid until the next line is read.
struct Line {
  std::string_view text;
  std::string_view path;
  std::uint64_t offset = 0;  ///< Of `text` in the file, after decompression and conversion.
};

namespace detail {

/// Reads a text file in padded blocks of whole lines. It appends an LF to an unterminated last
/// line.
class LineBlocks {
 public:
  /// Starts with the first line that begins at or after `offset`, if one begins in the split.
  LineBlocks(Split& split, std::uint64_t offset);

  /// Returns the next block, or an empty one at the end of the file. If more data follows, the
  /// block starts with the last `repeated_bytes` of the previous block.
  std::string_view next(std::size_t repeated_bytes = 0);

  /// The file offset of the block last returned.
  std::uint64_t get_offset() const { return offset_; }

 private:
  void discard_prefix(std::size_t size);
  void fill_buffer();
  void skip_to_line_start();

  Split& split_;
  std::unique_ptr<ByteSource> source_;  // Null once the file is exhausted.
  Buffer buffer_;
  std::uint64_t offset_ = 0;  // Of the buffer's first byte.
  std::size_t consumed_bytes_ = 0;
};

}  // namespace detail

/// Reads the lines of a split, for use in a record reader. A bad record is reported at the line
/// last read.
class LineReader {
 public:
  explicit LineReader(Split& split) : LineReader(split, split.begin) {}

  /// Starts with the first line that begins at or after `offset`.
  LineReader(Split& split, std::uint64_t offset);

  /// Reads the next line that starts in the split.
  bool next(Line& line) {
    return block_offset_ + lines_.get_offset() < split_.end && next_in_file(line);
  }

  /// Reads the next line even past the split's end, to finish a record of several lines.
  bool next_in_file(Line& line) {
    if (!lines_.has_line() && !read_block()) return false;
    const std::uint64_t offset = block_offset_ + lines_.get_offset();
    line = {lines_.read_line(), split_.path, offset};
    return true;
  }

 private:
  bool read_block();
  RecordLocation locate_previous_line() const;

  Split& split_;
  detail::LineBlocks blocks_;
  detail::LineSplitter lines_;
  const char* block_ = nullptr;
  std::uint64_t block_offset_ = 0;
  RecordLocator locator_;
};

/// The default reader: calls `map(faro::Line, out)`.
struct Lines {
  static constexpr bool splittable = true;
  static constexpr std::array options{InputOption::encoding};

  void read(Split& split, auto&& map) const {
    LineReader reader(split);
    for (Line line; reader.next(line);) map(line);
  }
};

/// Cuts each line at its first separator, as in a job's text output, and calls
/// `map(std::string_view key, std::string_view value, out)`. Without one, the value is empty.
struct KeyValueLines {
  static constexpr bool splittable = true;
  static constexpr std::array options{InputOption::encoding};
  char separator = '\t';

  void read(Split& split, auto&& map) const {
    Lines().read(split, [&](const Line& line) {
      const std::size_t key_size = line.text.find(separator);
      map(line.text.substr(0, key_size),
          key_size == std::string_view::npos ? "" : line.text.substr(key_size + 1));
    });
  }
};

}  // namespace faro
