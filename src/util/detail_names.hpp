// The names that the compiled engine shares with the job templates.
#pragma once

#include <faro/detail/job/sink.hpp>
#include <faro/detail/types/entry.hpp>
#include <faro/detail/util/pages.hpp>
#include <faro/detail/util/prefetch.hpp>
#include <faro/error.hpp>

namespace faro {

using detail::BlockRange;
using detail::BlockSource;
using detail::Buffer;
using detail::Entry;
using detail::EntryBuilder;
using detail::EntryReader;
using detail::load;
using detail::load_big_endian;
using detail::Pages;
using detail::prefetch;
using detail::prefetch_to_l2;
using detail::Sink;
using detail::store;
using detail::store_big_endian;

}  // namespace faro
