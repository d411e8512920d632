#pragma once

#include "comm/communicator.hpp"
#include "shuffle/splitter_search.hpp"

namespace faro {

struct SplitterSet {
  std::vector<Splitter> splitters;
  std::vector<HotKey> hot_keys;

  void serialize(auto& archive, unsigned /*version*/) { archive& splitters& hot_keys; }
};

/// Concatenates the ranks' serialized probe proposals.
std::vector<Splitter> deserialize_proposals(std::vector<std::string> serialized);

/// Collective: runs a SplitterSearch over all ranks' samples.
SplitterSet choose_splitters(Communicator& communicator, Sampler& sampler, int partition_count,
                             const KeyOrder& order, bool split_equal_keys);

}  // namespace faro
