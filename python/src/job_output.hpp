// Writes a job's results. Text needs no types, and is written at once. For any other format, the
// pairs are stored in a dataset until the types of all of them are known.
#pragma once

#include "job.hpp"

namespace faro::python {

/// The type of a stage's output for text.
const detail::RecordType& get_line_type();

/// Writes to the stage's output and to named outputs.
class OutputWriter final : public PairWriter {
 public:
  OutputWriter(Task& task, bool is_text) : task_(task), is_text_(is_text) {}

  void write(py::handle key, py::handle value) override { write_named("", key, value); }
  /// An empty `name` selects the stage's output.
  void write_named(std::string_view name, py::handle key, py::handle value);

 private:
  Task& task_;
  bool is_text_;
  Buffer buffer_;
};

/// Runs the stages that infer the columns of stored pairs, and that write them.
void write_stored_pairs(detail::Engine& engine, const detail::DatasetPointer& pairs,
                        const std::vector<std::string>& column_names);

}  // namespace faro::python
