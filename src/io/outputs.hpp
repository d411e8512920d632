#pragma once

#include <faro/attribute.hpp>

#include "storage/block.hpp"

namespace faro {

/// A finished file in the staging directory.
struct OutputFile {
  std::string path;   ///< Relative to the output directory.
  Checksum stored{};  ///< Of the bytes on disk. A file of merged parts has only its size.
  std::uint64_t records = 0;
  Checksum content{};  ///< Of its records, before any framing and compression.

  std::string layout{};  ///< One of `result_layout`, or empty.

  void serialize(auto& ar, unsigned /*version*/) { ar& path& stored& records& content& layout; }
};

/// Makes finished files, and their directory entries, durable.
void sync_files(const std::string& directory, const std::vector<OutputFile>& files);

/// One task's rows of one output, buffered in columns until OutputFormat::finalize.
struct TablePart {
  struct Column {
    Blocks blocks{};            ///< Not serialised.
    std::uint64_t size = 0;     ///< In bytes.
    std::uint64_t total = 0;    ///< The last offset, or the count of nulls or 128-bit values.
    std::uint64_t longest = 0;  ///< In a column of offsets, the largest difference of neighbours.

    void serialize(auto& ar, unsigned /*version*/) { ar& size& total& longest; }
  };

  std::string table;
  std::string file;  ///< WriterSettings::file_name, which orders the parts of a table.
  std::string type;  ///< The RecordType, as the format serialises it.
  std::uint64_t rows = 0;
  Checksum content{};
  std::vector<Column> columns{};
  std::string format{};  ///< The name of the format that finalizes it.

  void serialize(auto& ar, unsigned /*version*/) {
    ar& table& file& type& rows& content& columns& format;
  }
};

struct Outputs {
  std::vector<OutputFile> files;
  std::vector<TablePart> tables;
  std::vector<detail::OutputAttribute> attributes{};

  void append(Outputs&& other);
  void serialize(auto& ar, unsigned /*version*/) { ar& files& tables& attributes; }
};

/// A sink whose records become part of the job's result.
class OutputSink : public Sink {
 public:
  /// This sink's share of the task's memory, for a format that buffers more than `bytes`.
  std::size_t buffer_limit = 0;

  using Sink::Sink;

  /// Flushes, and releases buffers that are much larger than `flush_threshold`.
  virtual void shrink() {
    flush();
    bytes = Buffer();
  }

  virtual void finish(Outputs& outputs) = 0;
};

}  // namespace faro
