#pragma once

#include <faro/context.hpp>
#include <faro/detail/job/key_prefix.hpp>

namespace faro::detail {

/// The `out` of a mapper or combiner whose records are written directly to the shuffle.
template <class Job>
class ShuffleContext : public Context<Job> {
 public:
  ShuffleContext(const Job& job, Task& task, Sink& sink)
      : Context<Job>(task), job_(job), task_(task), sink_(sink) {}
  ShuffleContext(const Job& job, Task& task) : ShuffleContext(job, task, task.get_output()) {}

  template <class SourceKey, class SourceValue = NullWritable>
  void write(const SourceKey& key, const SourceValue& value = null) try {
    if constexpr (check_record<KeyOf<Job>, ValueOf<Job>, SourceKey, SourceValue>()) {
      const auto append_key = [&](Buffer& out) {
        append_hash_partition<Job>(
            out, task_, [&]() -> auto& { return key; });
        append_custom_partition(out, task_, job_, key, value);
        encode_key<KeyOf<Job>, key_form<Job>>(out, key);
      };
      write_entry(sink_, append_key,
                  [&](Buffer& out) { encode<ValueOf<Job>, Form::compact>(out, value); });
    }
  } catch (const BadRecord& error) {
    throw_unskippable(error);
  }

  void finish() { task_.metrics.output_records = sink_.record_count; }

 private:
  Job job_;
  Task& task_;
  Sink& sink_;
};

}  // namespace faro::detail
