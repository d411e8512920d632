// The input sources of a stage.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace faro {
namespace detail {
struct DatasetState;
}

/// Files, directories, globs and @lists, read by the mapper's `input`.
struct Files {
  std::vector<std::string> paths;
};

/// The numbers from 0 to `count` - 1, for a job that generates its data: calls
/// `map(std::uint64_t first, std::uint64_t end, out)` for each of a series of ranges.
struct Numbers {
  std::uint64_t count = 0;
  std::uint64_t bytes_each = 1;  ///< Estimated output bytes per number, for sizing tasks.
};

/// Each rank's own elements, which are read in place: calls `map(element, out)`. The input order is
/// by rank, and then by index. Without a `map`, the elements are pairs of a key and a value.
template <class Range>
struct LocalRange {
  const Range& elements;
};
template <class Range>
LocalRange(const Range&) -> LocalRange<Range>;

/// A stage's output, stored within the memory budget until its last copy is destroyed. As a source,
/// it calls `map(key, value, out)`.
template <class Key, class Value>
struct Dataset {
  std::shared_ptr<const detail::DatasetState> state;
};

template <class Mapper, class Source>
struct MappedBy {
  Mapper mapper;
  Source source;
};

/// A source with its own mapper and `input`, which override those of the job.
template <class Mapper, class Source>
MappedBy<Mapper, Source> mapped_by(Mapper mapper, Source source) {
  return {std::move(mapper), std::move(source)};
}

template <class Key, class Value>
struct Beside {
  Dataset<Key, Value> dataset;
};

/// Joins a dataset to a stage's reducer, which becomes `reduce(key, values, dataset_values, out)`.
/// If the reducer that wrote the dataset preserved its keys, the dataset is not shuffled again.
template <class Key, class Value>
Beside<Key, Value> beside(Dataset<Key, Value> dataset) {
  return {std::move(dataset)};
}

}  // namespace faro
