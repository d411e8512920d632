// The typed side of a map task: reads records, calls the mapper, and encodes what it writes.
#pragma once

#include <faro/detail/combine/fold_context.hpp>
#include <faro/detail/combine/pairwise_context.hpp>
#include <faro/detail/job/reader_format.hpp>

namespace faro::detail {

/// The mapper of a job that declares none.
template <class Job>
struct IdentityMapper {
  static void map(const auto& key, const auto& value, auto& out) { out.write(key, value); }

  static void map(const Line& line, auto& out) {
    if constexpr (Null<ValueOf<Job>>) {
      out.write(line.text, null);
    } else {
      out.write(line.offset, line.text);
    }
  }
};

/// Calls `map(key, value)` for each record in a dataset's blocks.
template <class Key, class Value>
void read_dataset(BlockSource& blocks, auto&& map) {
  EntryReader entries(blocks);
  DecodeBuffer<Key, Form::ordered> key;
  DecodeBuffer<Value> value;
  for (Entry entry; entries.next(entry);) {
    const char* values = entry.values().data();
    map(key.read_key(entry.key()), value.read_value(values));
  }
}

/// Runs a copy of `mapper` over the task's splits. `read(split, map)` calls `map` for each record.
template <class Job, class Mapper, class Read, class Out>
void map_records(Mapper mapper, Task& task, const Read& read, Out& out) {
  if constexpr (HasMapSetup<Mapper>) mapper.map_setup(out);
  const auto map_record = [&](const auto&... record) __attribute__((always_inline)) {
    if constexpr (HasMap<Mapper>) {
      static_assert(
          requires { mapper.map(record..., out); },
          "faro: `map` does not take what its input gives, followed by `auto& out`");
      mapper.map(record..., out);
    } else {
      IdentityMapper<Job>::map(record..., out);
    }
  };
  while (InputSplit* split = task.open_next_split()) {
    task.metrics.input_records += read_split(
        *split, [&](auto&& map) { read(*split, map); }, map_record,
        [&](std::uint32_t interval) { return task.poll_between_records(interval); });
  }
  if constexpr (HasMapCleanup<Mapper>) mapper.map_cleanup(out);
}

template <class Job>
using MapperContext = std::conditional_t<
    Folds<Job>, FoldContext<Job>,
    std::conditional_t<CombinesInPairs<Job>, PairwiseContext<Job>, ShuffleContext<Job>>>;

template <Target To, class Job, class Mapper, class Read>
void run_map_task([[maybe_unused]] const Job& job, const Mapper& mapper, Task& task,
                  const Read& read) {
  if constexpr (MapOnly<Job>) {
    OutputContext<Job, To> out(task);
    do {
      map_records<Job>(mapper, task, read, out);
    } while (task.start_next_task());
    task.metrics.output_records = task.get_output().record_count;
  } else {
    MapperContext<Job> out(job, task);
    do {
      map_records<Job>(mapper, task, read, out);
    } while (task.start_next_task());
    out.finish();
  }
}

}  // namespace faro::detail
