#pragma once

#include "storage/block.hpp"

namespace faro::hdf5 {

/// A part's offsets, each increased by `base`, the element count of all earlier parts.
std::unique_ptr<BlockSource> open_rebased_offsets(Blocks offsets, std::uint64_t base);

/// A part's 128-bit integers, as 64-bit integers.
std::unique_ptr<BlockSource> open_narrowed_integers(Blocks integers);

/// A part's texts, each padded with NULs to `width`.
std::unique_ptr<BlockSource> open_padded_texts(Blocks offsets, Blocks data, std::size_t width);

}  // namespace faro::hdf5
