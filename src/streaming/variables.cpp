#include "variables.hpp"

#include <fmt/format.h>

#include "reader.hpp"

namespace streaming {
namespace {

void set_variable(Environment& variables, const char* name, const char* deprecated_name,
                  const std::string& value) {
  variables[name] = variables[deprecated_name] = value;
}

}  // namespace

Environment make_task_variables(bool is_map, int task_index, int reducer_count) {
  const std::string id = fmt::format("faro_0001_{}_{:06}", is_map ? 'm' : 'r', task_index);
  Environment variables;
  set_variable(variables, "mapreduce_job_id", "mapred_job_id", "job_faro_0001");
  set_variable(variables, "mapreduce_job_reduces", "mapred_reduce_tasks",
               std::to_string(reducer_count));
  set_variable(variables, "mapreduce_task_id", "mapred_tip_id", "task_" + id);
  set_variable(variables, "mapreduce_task_attempt_id", "mapred_task_id", "attempt_" + id + "_0");
  set_variable(variables, "mapreduce_task_partition", "mapred_task_partition",
               std::to_string(task_index));
  set_variable(variables, "mapreduce_task_ismap", "mapred_task_is_map", is_map ? "true" : "false");
  return variables;
}

Environment make_split_variables(const faro::Split& split) {
  Environment variables;
  set_variable(variables, "mapreduce_map_input_file", "map_input_file", split.path);
  set_variable(variables, "mapreduce_map_input_start", "map_input_start",
               std::to_string(split.begin));
  set_variable(variables, "mapreduce_map_input_length", "map_input_length",
               std::to_string(get_split_end(split) - split.begin));
  return variables;
}

}  // namespace streaming
