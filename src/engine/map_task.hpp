#pragma once

#include "engine/map_plan.hpp"

namespace faro {

/// The input of one copy of the mapper.
struct MapTask {
  TaskId id = 0;
  TaskId end_id = 0;  ///< The id of the task that directly follows it in the input.
  std::size_t group_index = 0;
  std::vector<InputRange> ranges{};

  // For a chunk of a stream:
  std::optional<std::uint64_t> first_record_offset{};
  std::optional<std::uint64_t> stream_size{};  ///< If the decoder has reached the end.
  DecodedBlocks blocks{};                      ///< The range, and some bytes before and after it.
};

}  // namespace faro
