#pragma once

#include <faro/output.hpp>

#include <map>

#include "codec/codec.hpp"
#include "io/outputs.hpp"
#include "storage/block_store.hpp"
#include "types/rows.hpp"

namespace faro {

class Communicator;

/// Where and how one task writes one output.
struct WriterSettings {
  std::string directory;
  std::string output_name;  ///< "part", or the escaped name of a named output.
  std::string file_name;    ///< Relative to `directory`, without the codec's extension.
  const Codec* codec = nullptr;
  /// If false, the file is reopened for each block, so that a task can write any number of them.
  bool keep_open = true;
  std::function<void()> poll = [] {};  ///< To be called once per block; it may throw.
  std::string_view layout{};           ///< One of `result_layout`, or empty.
};

struct FinalizeSettings {
  std::string directory;
  const Codec* codec = nullptr;
  std::size_t buffer_size = 0;
  std::map<std::string, std::string> provenance{};  ///< Describes the job and its inputs.
  std::function<void(std::string_view)> print{};    ///< Only the root may call it.
  BlockStore* store = nullptr;
  std::vector<detail::OutputAttribute> attributes{};  ///< Those that this rank has set.
  std::string output_group{};                         ///< As in Stage.
  std::map<std::string, std::string> mpi_io_hints{};
};

/// A file format for results. Its writers either produce files, or buffer TableParts in the block
/// store for `finalize`.
class OutputFormat {
 public:
  virtual ~OutputFormat() = default;

  /// Throws UsageError if the format cannot store these records with this codec.
  virtual void validate(const RecordType& /*type*/, const Codec* /*codec*/) const {}

  /// `type` and `store` outlive the writer.
  virtual std::unique_ptr<OutputSink> open_writer(WriterSettings settings, const RecordType& type,
                                                  BlockStore& store) const = 0;

  /// Whether all tasks' parts become one file. An empty part then still contributes its type.
  virtual bool merges_parts() const { return false; }

  /// If false, a job can write its part files in this format without an output directory.
  virtual bool needs_directory() const { return true; }

  /// Collective, and called only if some rank has a part in this format. Returns the files that
  /// this rank accounts for.
  virtual std::vector<OutputFile> finalize(Communicator& /*communicator*/,
                                           std::vector<TablePart>&& /*parts*/,
                                           const FinalizeSettings& /*settings*/) const {
    return {};
  }
};

/// Output formats by `Format::name`.
using FormatRegistry = std::map<std::string, std::shared_ptr<const OutputFormat>, std::less<>>;

inline const OutputFormat& find_format(const FormatRegistry& formats, std::string_view name) {
  const auto found = formats.find(name);
  if (found == formats.end()) throw UsageError("there is no output format " + std::string(name));
  return *found->second;
}

}  // namespace faro
