// The interface of record readers.
//
// A reader is a type with `void read(faro::Split&, auto&& map) const`, which calls `map(...)` once
// per record; the arguments reach the job's `map`. It may also have these members:
//
//   static constexpr bool splittable = true;
//       It may be given a range of a file, and reads the records that start in that range.
//   static constexpr std::array options{faro::InputOption::encoding};
//       The input options that it uses. Any other is then a usage error.
//   void inspect(faro::InputFiles&) const;
//       Runs once per input, on one rank, before any split is read.
//   std::uint64_t find_next_record(faro::Split&) const;
//       For a format in which finding a record's start needs much earlier data. It returns the
//       `next_record_offset` of a split, and runs on the rank that decodes a compressed stream.
#pragma once

#include <faro/detail/util/errors.hpp>
#include <faro/error.hpp>

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace faro {

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// Reads up to `size` bytes; `size` must be at least 1. Returns 0 only at the end.
  virtual std::size_t read(char* destination, std::size_t size) = 0;

  /// Reads `size` bytes, or fewer if the source ends first.
  std::size_t fill(char* destination, std::size_t size);
};

enum class InputOption { encoding, header, separator, quote, escape, skip_title, skip_footer };

/// The user's settings for reading input.
struct InputOptions {
  static constexpr char no_quote = '\0';

  std::string encoding{};  ///< Empty if the input is not converted.
  std::optional<bool> header{};
  std::optional<char> separator{};
  std::size_t record_limit = detail::max_record_bytes;  ///< A reader rejects larger records.
  std::optional<char> quote{};                          ///< May be `no_quote`.
  std::optional<char> escape{};
  std::optional<std::size_t> skip_title{};  ///< The number of lines to skip at the start of a file.
  std::optional<std::size_t> skip_footer{};  ///< The number of rows to skip at the end of a file.
  std::uint64_t max_bad_records = 0;         ///< How many the job may skip.
};

namespace detail {

/// A range of any source's input.
class InputSplit {
 public:
  /// The `end` of a split that reaches the end of its file.
  static constexpr std::uint64_t end_of_item = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t begin = 0;
  std::uint64_t end = end_of_item;
  /// The start of the first record at or after `begin`, if the preceding split has reported it.
  std::optional<std::uint64_t> first_record_offset;
  /// The start of the first record at or after `end`. A reader may set it for the next split.
  std::optional<std::uint64_t> next_record_offset;
  std::uint64_t rejected_count = 0;  ///< Records for which `map` has thrown BadRecord.

  virtual ~InputSplit() = default;

  /// Handles a BadRecord from `map`. Only files have records that can be skipped.
  virtual void reject_mapped_record(std::uint64_t /*record_number*/, std::string_view /*record*/,
                                    const std::string& reason) {
    throw Error(reason);
  }

  /// Handles a BadRecord that has ended the reader itself, and so cannot be skipped.
  virtual void throw_reader_error(std::uint64_t /*record_number*/, const std::string& reason) {
    throw Error(reason);
  }
};

}  // namespace detail

struct RecordLocation {
  std::string position;  ///< As in "line 12".
  std::string text;
};

/// A range of bytes in one input file, from `begin` up to `end`. In a compressed or converted file,
/// these are offsets in the decoded bytes.
class Split : public detail::InputSplit {
 public:
  std::string path;
  /// The size on disk. In a range of a compressed or converted file it is the decoded size or, if
  /// that is not known yet, a number that is not below `end`.
  std::uint64_t file_size = 0;
  InputOptions options;
  std::string_view metadata;  ///< What the reader's `inspect` set for this file.

  /// The file's decompressed bytes from `offset` to the end of the file.
  virtual std::unique_ptr<ByteSource> open(std::uint64_t offset) = 0;

  /// Like `open`, but converted to UTF-8 if the file has a byte-order mark or `options.encoding`
  /// is set.
  virtual std::unique_ptr<ByteSource> open_text(std::uint64_t offset) = 0;

  /// Names the line that holds this offset of `open_text`, as in "line 12", by reading the file.
  /// Far into a large file, it names the byte offset instead.
  virtual std::string line_at(std::uint64_t offset) = 0;

  /// Reports a bad record at `position`. Throws, unless --skip-bad-records lets the job continue.
  virtual void reject(std::string_view position, std::string_view record,
                      std::string_view reason) = 0;

  /// Adds to one of the job's counters.
  virtual void count(std::string_view counter, std::int64_t amount) = 0;

  /// Reports progress and lets a failed or stopped job end. Only a reader that uses neither `open`
  /// nor `open_text` must call it, about once per megabyte.
  virtual void advance(std::uint64_t file_bytes) = 0;

 protected:
  friend class RecordLocator;
  std::vector<const class RecordLocator*> locators_;
};

/// Names the record that is being mapped, in case `map` throws BadRecord. The newest locator of a
/// split applies.
class RecordLocator {
 public:
  RecordLocator(Split& split, std::function<RecordLocation()> get_location)
      : split_(split), get_location_(std::move(get_location)) {
    split.locators_.push_back(this);
  }
  RecordLocator(const RecordLocator&) = delete;
  ~RecordLocator() { std::erase(split_.locators_, this); }

  RecordLocation get_location() const { return get_location_(); }

 private:
  Split& split_;
  std::function<RecordLocation()> get_location_;
};

/// The files of one input, in input order, for a reader's `inspect`.
class InputFiles {
 public:
  virtual ~InputFiles() = default;

  virtual std::size_t size() const = 0;
  /// A split that covers the whole file.
  virtual std::unique_ptr<Split> open(std::size_t index) = 0;
  /// Sets `metadata` for every split of the file.
  virtual void set_metadata(std::size_t index, std::string metadata) = 0;
  /// Declares another file that the result depends on. A change in it invalidates a checkpoint, and
  /// --overwrite does not delete it.
  virtual void add_dependency(const std::string& path) = 0;
  /// Makes the splits independent of the rank count: each file is cut into ranges of `size` bytes,
  /// of which the last may be 10% larger, and each range is a task. --split-size overrides `size`.
  virtual void set_split_size(std::uint64_t size) = 0;
  /// Keeps work stealing from making splits below this size, if opening one is expensive.
  virtual void set_min_split_size(std::uint64_t size) = 0;
  /// Adds a line to the summary and the report.
  virtual void note(std::string text) = 0;
};

}  // namespace faro
