// The tasks of faro.run, which call the job's Python functions.
#pragma once

#include "job.hpp"
#include "table/table_node.hpp"

namespace faro::python {

class JobTasks {
 public:
  /// `job` must outlive this object. `is_text` is for the OutputWriter.
  JobTasks(const Job& job, bool is_text) : job_(job), is_text_(is_text) {}

  void map_lines(Task& task) const;
  void map_rows(Task& task, const TableInput& input, const TableSchema& schema) const;
  void combine_run(Task& task, BlockSource& sorted, Sink& combined) const;
  void reduce_partition(Task& task) const;

 private:
  const Job& job_;
  bool is_text_;
};

// For faro.count and faro.write. They apply to the task that is running.
void add_to_counter(std::string_view name, std::int64_t amount);
void write_named_output(std::string_view name, py::handle key, py::handle value);

}  // namespace faro::python
