#pragma once

#include "sort/key_order.hpp"
#include "storage/block_store.hpp"

namespace faro {

/// Blocks of entries in key order, from one contiguous part of the input.
using Run = Blocks;

using BlockSources = std::vector<std::unique_ptr<BlockSource>>;

/// Merges up to 4096 sorted sources. Equal keys are in the order of their sources. `order` must
/// outlive the result.
std::unique_ptr<BlockSource> merge(BlockSources sources, const KeyOrder& order,
                                   std::size_t block_size);

BlockSources make_readers(std::vector<Run> runs);

/// Merges as few adjacent runs as possible, until at most 512 remain and their read buffers
/// together fit in `memory`.
void limit_fan_in(std::vector<Run>& runs, std::size_t memory, const KeyOrder& order,
                  BlockStore& store);

}  // namespace faro
