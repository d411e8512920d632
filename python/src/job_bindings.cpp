// faro.run: builds the program and the stage of a Python job.
#include <faro/detail/job/reader_format.hpp>
#include <faro/run.hpp>

#include <deque>

#include "api/session_engine.hpp"
#include "bindings.hpp"
#include "job_output.hpp"
#include "job_tasks.hpp"

namespace faro::python {
namespace {

/// Connects the entries of a dict to -D. An entry's initial value determines its type.
class ParameterBinding {
 public:
  ParameterBinding(py::dict entries, Parameters& parameters) : entries_(std::move(entries)) {
    for (const auto& [name, initial_value] : entries_) {
      auto& [stored_name, value] =
          values_.emplace_back(name.cast<std::string>(), initial_value.cast<Value>());
      const std::string& parameter_name = stored_name;
      std::visit([&](auto& member) { parameters.add(parameter_name, member, ""); }, value);
    }
  }

  void update_entries() const {
    for (const auto& [name, value] : values_) entries_[name.c_str()] = py::cast(value);
  }

 private:
  using Value = std::variant<bool, std::int64_t, double, std::string>;

  py::dict entries_;
  std::deque<std::pair<std::string, Value>> values_;
};

void configure_shuffle(const Job& job, const JobTasks& tasks, detail::Stage& stage) {
  stage.reduce = [&](Task& task) { tasks.reduce_partition(task); };
  stage.reduces_groups = stage.groups_keys =
      !job.reduce.is_none() || job.combiner != Combiner::none;
  if (stage.groups_keys) {
    stage.same_group = [&layout = job.key_layout](std::string_view a, std::string_view b) {
      return layout.get_group(a) == layout.get_group(b);
    };
  }
  stage.format_key = [](std::string_view key) {
    Buffer text;
    print_object(text, decode_key(key));
    return std::string(text.view());
  };
  if (job.has_fold()) stage.combine_strategy = detail::CombineStrategy::fold;
  stage.has_inexact_combiner = job.combiner == Combiner::fold || job.combiner == Combiner::reducer;
  if (job.combiner != Combiner::reducer) return;
  stage.combine_strategy = detail::CombineStrategy::sorted_runs;
  stage.combine = [&](Task& task, BlockSource& sorted, Sink& combined) {
    tasks.combine_run(task, sorted, combined);
  };
}

/// Returns the counters of the stage that calls the job's functions.
Counters drive_job(const Job& job, Flow& flow, const TableInputParameters& table_parameters) {
  auto& engine = static_cast<detail::SessionEngine&>(flow.get_engine());
  const bool is_text = engine.get_settings().output_format == Format::text.name;
  const JobTasks tasks(job, is_text);
  detail::Stage stage;
  std::optional<Table> table;
  TableInput rows;
  if (job.input == "rows") {
    table = read_table(flow, flow.inputs(), table_parameters.get_options());
    if (!job.columns.empty()) table = table->select(job.columns);
    rows = table->get_node()->open(Projection::make_complete(table->get_schema()));
    stage.inputs.push_back(
        {rows.source, [&](Task& task) { tasks.map_rows(task, rows, table->get_schema()); }});
  } else {
    stage.inputs.push_back(
        {detail::make_file_source(
             flow.inputs(), std::make_unique<detail::ReaderFormat<Lines>>(detail::default_reader)),
         [&](Task& task) { tasks.map_lines(task); }});
  }
  if (!job.is_map_only) configure_shuffle(job, tasks, stage);
  if (is_text) stage.output = &get_line_type();
  const DatasetPointer pairs = engine.run_stage(stage);
  Counters counters = engine.get_last_counters();
  if (!is_text) write_stored_pairs(engine, pairs, job.output_columns);
  return counters;
}

/// Returns the exit status and the counters.
std::pair<int, Counters> run_job(const Job& job, const std::vector<std::string>& command_line,
                                 const std::string& description, const py::dict& parameters,
                                 const py::function& compute_code_checksums) {
  detail::Program program;
  program.description = description;
  const ParameterBinding binding(parameters, program.parameters);
  TableInputParameters table_parameters;
  if (job.input == "rows") table_parameters.add_parameters(program.parameters);
  program.get_stop_reason = poll_interpreter;
  program.get_code_checksums = [&] {
    return compute_code_checksums().cast<std::map<std::string, std::string>>();
  };
  Counters counters;
  program.drive = [&](Flow& flow) {
    binding.update_entries();
    counters = drive_job(job, flow, table_parameters);
  };
  std::vector<const char*> argv(command_line.size());
  std::ranges::transform(command_line, argv.begin(), std::mem_fn(&std::string::c_str));
  const int status = detail::run_program(program, static_cast<int>(argv.size()), argv.data());
  raise_pending_interrupt();
  return {status, counters};
}

}  // namespace

void bind_jobs(py::module_& native) {
  py::enum_<Combiner>(native, "Combiner")
      .value("NONE", Combiner::none)
      .value("SUM", Combiner::sum)
      .value("EXACT_FOLD", Combiner::exact_fold)
      .value("FOLD", Combiner::fold)
      .value("REDUCER", Combiner::reducer);
  py::class_<KeyLayout>(native, "KeyLayout").def(py::init<std::size_t, std::vector<std::size_t>>());
  using Names = std::vector<std::string>;
  py::class_<Job>(native, "Job")
      .def(py::init<py::object, py::object, py::object, Combiner, KeyLayout, bool, std::string,
                    Names, Names>())
      .def("run", run_job);
  native.def("add_to_counter", add_to_counter);
  native.def("write_named_output", write_named_output);
}

}  // namespace faro::python
