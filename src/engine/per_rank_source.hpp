#pragma once

#include <faro/detail/job/source.hpp>

namespace faro {

/// A source with one split per rank, in rank order, which only that rank reads. `sizes` has their
/// approximate sizes in bytes.
std::shared_ptr<const detail::Source> make_per_rank_source(std::vector<std::uint64_t> sizes);

}  // namespace faro
