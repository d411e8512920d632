#pragma once

#include <faro/context.hpp>
#include <faro/detail/combine/aggregator.hpp>

namespace faro::detail {

/// The `out` of a mapper whose combiner is a fold.
template <class Job>
class FoldContext : public Context<Job> {
 public:
  FoldContext(const Job& job, Task& task)
      : Context<Job>(task), job_(job), aggregator_(job_, task, task.combine_memory_bytes) {}

  template <class SourceKey, class SourceValue = NullWritable>
  [[gnu::always_inline]] void write(const SourceKey& key, const SourceValue& value = null) try {
    if constexpr (check_record<KeyOf<Job>, ItemOf<Job>, SourceKey, SourceValue>())
      aggregator_.add(key, value);
  } catch (const BadRecord& error) {
    throw_unskippable(error);
  }

  void finish() { aggregator_.drain(); }

 private:
  Job job_;
  Aggregator<Job> aggregator_;
};

}  // namespace faro::detail
