// All that most jobs need. Other input formats, Boost.Serialization and MPI have their own headers.
#pragma once

#include <faro/exact_sum.hpp>
#include <faro/fixed_records.hpp>
#include <faro/hash.hpp>
#include <faro/key_builder.hpp>
#include <faro/lines.hpp>
#include <faro/run.hpp>
#include <faro/text.hpp>
#include <faro/writables.hpp>
