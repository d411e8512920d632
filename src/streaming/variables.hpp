// The environment variables that Hadoop gives a script.
#pragma once

#include <faro/split.hpp>

#include "process.hpp"

namespace streaming {

Environment make_task_variables(bool is_map, int task_index, int reducer_count);
Environment make_split_variables(const faro::Split& split);

}  // namespace streaming
