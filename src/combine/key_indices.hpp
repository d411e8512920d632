#pragma once

#include <faro/detail/combine/combining_table.hpp>

#include <span>

#include "util/detail_names.hpp"

namespace faro {

using detail::align_to_word;
using detail::InlineKey;
using detail::KeyBatch;
using detail::word_size;

template <class T>
using PerKey = std::array<T, KeyBatch::capacity>;

/// Some of the keys of a batch, in ascending order.
using KeyIndices = std::span<const std::uint32_t>;

}  // namespace faro
