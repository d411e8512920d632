// The arguments of faro.run, and the destination of the pairs that its functions yield.
#pragma once

#include <faro/detail/job/stage.hpp>

#include "object_keys.hpp"

namespace faro::python {

using detail::Task;

enum class Combiner {
  none,
  sum,
  exact_fold,  ///< Its result does not depend on how values are grouped.
  fold,
  reducer,  ///< It has the signature of `reduce`.
};

struct Job {
  py::object map, combine, reduce;  ///< Each is a function or None.
  Combiner combiner = Combiner::none;
  KeyLayout key_layout;
  bool is_map_only = false;
  std::string input;  ///< "lines", "bytes" or "rows".
  std::vector<std::string> columns;
  std::vector<std::string> output_columns;

  bool has_fold() const { return combiner != Combiner::none && combiner != Combiner::reducer; }
};

class PairWriter {
 public:
  virtual ~PairWriter() = default;

  virtual void write(py::handle key, py::handle value) = 0;
  virtual void finish() {}
};

}  // namespace faro::python
