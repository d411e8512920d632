// Writes pairs to the shuffle, through the engine's aggregators if the job has a fold.
#pragma once

#include <faro/exact_sum.hpp>

#include "job.hpp"

namespace faro::python {

/// Writes to the task's output. The arguments must outlive the result, here and below.
std::unique_ptr<PairWriter> make_mapper_writer(const Job& job, Task& task);
/// Does not combine.
std::unique_ptr<PairWriter> make_shuffle_writer(const Job& job, Task& task, Sink& sink);

/// Completes a job's fold over the shuffled values of one key.
class ValueFold {
 public:
  explicit ValueFold(const Job& job) : job_(job) {}

  /// Reads one value, and advances `cursor`.
  void add_value(const char*& cursor);
  /// Requires at least one value.
  py::object get_result() const;

 private:
  const Job& job_;
  std::optional<Int128> integer_sum_;
  std::optional<ExactSum> float_sum_;
  py::object accumulator_;
};

}  // namespace faro::python
