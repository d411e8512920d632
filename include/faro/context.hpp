// The `out` that map, reduce and the hooks receive. In addition to these members, it has
// `write(key, value)` and, if it writes to an output, `write_long(key, fill)`.
#pragma once

#include <faro/detail/job/grid_writer.hpp>
#include <faro/detail/job/writer.hpp>
#include <faro/spool.hpp>

namespace faro {

template <class Job>
class Context {
 public:
  explicit Context(detail::Task& task) : task_(task) {}

  /// A named output with the job's output types. The name may come from data, and may hold '/'.
  auto to(std::string_view name) {
    using namespace detail;
    return to(NamedOutput<OutputKeyOf<Job>, OutputValueOf<Job>, OutputOf<Job>>{name});
  }

  /// A named output with its own types. The writer remains valid until the task ends.
  template <class Key, class Value, class Output>
  auto to(const NamedOutput<Key, Value, Output>& output) {
    const detail::RecordType& type = detail::get_record_type<Key, Value, Output>();
    return detail::FileWriter<Key, Value, Output>(
        task_, task_.get_named_output(output.name, type, output.format));
  }

  /// The writer of a grid's cells, which remains valid until the task ends.
  template <class T>
  auto to(const Grid<T>& grid) {
    return detail::GridWriter<T>(task_, grid);
  }

  /// Sets an attribute of the group or dataset at `object_path` in result.h5, if the job writes
  /// that file. Tasks that set the same attribute must give the same value.
  void set_attribute(std::string object_path, std::string name, AttributeValue value) {
    task_.set_attribute({std::move(object_path), std::move(name), std::move(value)});
  }

  /// A counter, summed over all tasks. The reference remains valid until the task ends.
  std::int64_t& counter(std::string_view name) { return task_.get_counter(name); }

  /// An empty list that may exceed memory. It must not outlive the call that created it.
  template <class T>
  Spool<T> spool() {
    return Spool<T>(task_);
  }

  /// The index of this map task, or of this reducer's partition.
  int task() const { return task_.index; }
  int partitions() const { return task_.partition_count; }
  /// The size of the largest record that the memory budget allows.
  std::size_t record_limit() const { return task_.record_limit; }

  /// Throws if the job has failed or must stop. Call it during long waits that do no record I/O.
  void poll() { task_.poll(); }

 private:
  detail::Task& task_;
};

namespace detail {

enum class Target { files, dataset };

template <class Job, Target To>
using WriterFor =
    std::conditional_t<To == Target::files,
                       FileWriter<OutputKeyOf<Job>, OutputValueOf<Job>, OutputOf<Job>>,
                       DatasetWriter<OutputKeyOf<Job>, OutputValueOf<Job>>>;

/// The `out` of a reducer, and of the mapper in a map-only job.
template <class Job, Target To>
class OutputContext : public Context<Job>, public WriterFor<Job, To> {
 public:
  explicit OutputContext(Task& task)
      : Context<Job>(task), WriterFor<Job, To>(task, task.get_output()) {}
};

}  // namespace detail
}  // namespace faro
