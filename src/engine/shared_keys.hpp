// Lets the records of a hot key be divided among partitions although the reducer needs other
// records with them, as a join does. Stage::get_shared_key describes the contract.
#pragma once

#include <faro/detail/job/stage.hpp>

#include "comm/communicator.hpp"
#include "shuffle/partitioning.hpp"
#include "shuffle/segment_stream.hpp"
#include "storage/block_store.hpp"

namespace faro {

/// Moves each splitter whose key cannot be divided to the start of that key. Returns the shared key
/// of each partition that has one.
std::map<int, std::string> find_shared_keys(const detail::Stage& stage, Partitioning& partitioning);

/// Collective: returns the records of the shared key of each of this rank's partitions, in input
/// order.
std::map<int, Blocks> copy_shared_records(Communicator& communicator, BlockStore& store,
                                          const std::vector<Segment>& segments,
                                          const Partitioning& partitioning,
                                          const std::map<int, std::string>& shared_keys);

}  // namespace faro
