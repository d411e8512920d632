#pragma once

#include <unordered_map>

#include "engine/config.hpp"

namespace faro {

/// The files and table parts that one task writes. Their buffers share one memory allowance.
class TaskOutputs {
 public:
  /// `settings` has the directory, codec and poll function of every writer. `suffix` is as in
  /// "-r-00003".
  TaskOutputs(const JobConfig& config, WriterSettings settings, BlockStore& store,
              std::size_t buffer_bytes, std::string suffix)
      : config_(config),
        settings_(std::move(settings)),
        store_(store),
        buffer_bytes_(buffer_bytes),
        suffix_(std::move(suffix)) {}

  /// Opens the task's part file. Unless `is_lazy`, it is created even if it stays empty.
  Sink& open_part(const std::string& file_name, const RecordType& type, std::string_view layout,
                  bool is_lazy);
  Sink& get_named_output(std::string_view name, const RecordType& type,
                         std::optional<Format> format);
  detail::GridOutput get_grid_output(std::string_view name, const Schema& element,
                                     const GridIndex& shape, std::string_view fill_value);
  void set_attribute(detail::OutputAttribute attribute);
  /// Opens a plain text file under _logs/.
  Sink& open_log(const std::string& name);

  Outputs finish();

 private:
  struct Writer {
    std::unique_ptr<OutputSink> sink;
    std::string format;
    bool is_lazy;
  };
  struct NamedOutputEntry {
    Sink* sink;
    const RecordType* type;
    std::string format;
  };
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  void check_has_directory() const;
  WriterSettings make_settings(std::string output_name, std::string file_name) const;
  Sink& add_writer(Writer writer);
  const NamedOutputEntry& add_named_output(std::string_view name, const RecordType& type,
                                           std::string_view format_name);
  std::size_t get_buffer_limit() const;
  std::size_t get_flush_threshold() const;

  const JobConfig& config_;
  WriterSettings settings_;
  BlockStore& store_;
  std::size_t buffer_bytes_;
  std::string suffix_;
  std::vector<std::unique_ptr<RecordType>> grid_types_;
  std::vector<detail::OutputAttribute> attributes_;
  std::vector<Writer> writers_;
  std::unordered_map<std::string, NamedOutputEntry, Hash, std::equal_to<>> named_outputs_;
};

}  // namespace faro
