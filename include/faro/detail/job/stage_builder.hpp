// Erases the types of a job and its sources.
#pragma once

#include <faro/detail/combine/exactness.hpp>
#include <faro/detail/job/map_task.hpp>
#include <faro/detail/job/member_checks.hpp>
#include <faro/detail/job/reduce_task.hpp>
#include <faro/detail/job/stage.hpp>

namespace faro::detail {

/// The stage refers to the builder, the job and the sources, which must outlive it.
template <class Job, Target To>
class StageBuilder {
 public:
  StageBuilder(Engine& engine, const Job& job) : engine_(engine), job_(job), comparer_(job) {
    check_members<Job>();
    if constexpr (To == Target::files) {
      stage_.output = &get_record_type<OutputKeyOf<Job>, OutputValueOf<Job>, OutputOf<Job>>();
    }
    if constexpr (requires { job.output_layout; }) stage_.output_layout = job.output_layout;
    if constexpr (requires { job.output_group; }) stage_.output_group = job.output_group;
    if constexpr (requires { job.lazy_output; }) stage_.lazy_output = job.lazy_output;
    if constexpr (requires { job.old_api_names; }) stage_.old_api_names = job.old_api_names;
    if constexpr (requires { job.reducers; }) stage_.reducer_count = job.reducers;
    if constexpr (!MapOnly<Job>) configure_shuffle();
  }

  template <class... Sources>
  DatasetPointer run(const Sources&... sources) {
    static_assert(sizeof...(Sources) > 0, "faro: a stage needs a source, such as flow.inputs()");
    (add_source(job_, sources), ...);
    if constexpr (!MapOnly<Job> && !(is_specialization_of<Sources, Beside> || ...))
      set_reducer<void>();
    return engine_.run_stage(stage_);
  }

 private:
  void configure_shuffle() {
    if constexpr (HasLess<Job>) {
      stage_.less = [this](std::string_view a, std::string_view b) { return comparer_.less(a, b); };
    }
    if constexpr (KeyComparer<Job>::has_custom_grouping) {
      stage_.same_group = [this](std::string_view a, std::string_view b) {
        return comparer_.same_group(a, b);
      };
    }
    if constexpr (!Opaque<KeyOf<Job>>) {
      stage_.format_key = [](std::string_view key) {
        return to_text(KeyDecodeBuffer<Job>().read_key(key));
      };
    }
    stage_.has_partitioner = HasPartition<Job>;
    stage_.hash_preserves_groups = !HasLess<Job> && !HasSameGroup<Job>;
    stage_.groups_keys = HasSameGroup<Job> || HasGroupFields<Job>;
    if constexpr (Folds<Job>) {
      stage_.combine_strategy = CombineStrategy::fold;
    } else if constexpr (HasCombine<Job>) {
      configure_combiner();
    }
    if constexpr (Folds<Job> || CombinesInPairs<Job>) {
      stage_.has_inexact_combiner = may_hold_floating_point<ValueOf<Job>>();
      stage_.has_integer_combiner = CheapToCopy<ValueOf<Job>> && !stage_.has_inexact_combiner;
    } else {
      // A value of variable size may hold a floating-point number as text.
      stage_.has_inexact_combiner =
          stage_.combine && (!CheapToCopy<ValueOf<Job>> || may_hold_floating_point<ValueOf<Job>>());
    }
  }

  /// For a combiner that has the signature of `reduce`.
  void configure_combiner() {
    stage_.combine_strategy =
        CombinesInPairs<Job> ? CombineStrategy::pairwise : CombineStrategy::sorted_runs;
    stage_.combine = [this](Task& task, BlockSource& sorted, Sink& combined) {
      combine_run(job_, task, sorted, combined);
    };
    if constexpr (HasUseCombiner<Job>) {
      if (!job_.use_combiner) stage_.combine = nullptr;  // The job disables its combiner.
    } else if constexpr (HasPartition<Job>) {
      stage_.slow_combine_reason = "the job declares `partition`";
    } else if constexpr (!CheapToCopy<ValueOf<Job>>) {
      stage_.slow_combine_reason = "`Value` does not have a fixed size of up to 64 bytes";
    } else if (!CombinesInPairs<Job> || is_slow_in_pairs()) {
      stage_.slow_combine_reason =
          "`combine` is not const or static, and the job has `combine_cleanup` or is slow to copy";
    }
  }

  bool is_slow_in_pairs() const {
    if constexpr (CombinesInPairs<Job>) return allocates_per_pair(job_);
    return false;
  }

  template <class BesideValue>
  void set_reducer() {
    stage_.reduces_groups = HasReduce<Job> || HasCombine<Job>;
    stage_.reduce = [this](Task& task) { run_reduce_task<To, BesideValue>(job_, task); };
  }

  /// `read(split, map)` calls `map` for each record of a split that `source` has opened.
  template <class Mapper, class Read>
  void add_input(const Mapper& mapper, std::shared_ptr<const Source> source, Read read) {
    stage_.inputs.push_back(
        {std::move(source),
         [this, &mapper, read](Task& task) { run_map_task<To>(job_, mapper, task, read); },
         HasMapSetup<Mapper> || HasMapCleanup<Mapper>});
  }

  template <class Mapper>
  void add_source(const Mapper& mapper, const Files& files) {
    using Reader = std::remove_cvref_t<decltype(get_reader(mapper))>;
    const Reader& reader = get_reader(mapper);
    if constexpr (requires { reader.check(files); }) {
      engine_.run_once([&] {
        reader.check(files);
        return std::string();
      });
    }
    add_input(
        mapper, make_file_source(files, std::make_unique<ReaderFormat<Reader>>(reader)),
        [&reader](InputSplit& split, auto& map) { reader.read(static_cast<Split&>(split), map); });
  }

  template <class Mapper>
  void add_source(const Mapper& mapper, Numbers numbers) {
    add_input(mapper, make_number_source(numbers),
              [](InputSplit& split, auto& map) { map(split.begin, split.end); });
  }

  template <class Mapper, class Key, class Value>
  void add_source(const Mapper& mapper, const Dataset<Key, Value>& dataset) {
    const bool observes_tasks =
        stage_.has_inexact_combiner || HasMapSetup<Mapper> || HasMapCleanup<Mapper>;
    const DatasetPointer state = observes_tasks ? engine_.stabilize(dataset.state) : dataset.state;
    add_input(mapper, make_dataset_source(state), [](InputSplit& split, auto& map) {
      read_dataset<Key, Value>(*static_cast<BlockSplit&>(split).blocks, map);
    });
  }

  template <class Mapper, class Range>
  void add_source(const Mapper& mapper, LocalRange<Range> range) {
    const auto count = std::distance(std::begin(range.elements), std::end(range.elements));
    const auto size = static_cast<std::uint64_t>(count) * sizeof(*std::begin(range.elements));
    add_input(mapper, engine_.make_local_source(size), [range](InputSplit& /*split*/, auto& map) {
      for (const auto& element : range.elements) {
        if constexpr (HasMap<Mapper>) {
          map(element);
        } else {
          const auto& [key, value] = element;
          map(key, value);
        }
      }
    });
  }

  template <class Mapper, std::derived_from<Source> CustomSource>
  void add_source(const Mapper& mapper, const CustomSource& source) {
    add_input(mapper, std::make_shared<CustomSource>(source),
              [&source](InputSplit& split, auto& map) { source.read(split, map); });
  }

  template <class Mapper, class InnerSource>
  void add_source(const Job& /*job*/, const MappedBy<Mapper, InnerSource>& mapped) {
    check_mapper_names<Mapper>();
    add_source(mapped.mapper, mapped.source);
  }

  template <class K, class V>
  struct RepartitionJob {
    using Key = K;
    using Value = V;
  };

  template <class Key, class Value>
  void add_source(const Job& /*job*/, const Beside<Key, Value>& beside) {
    static_assert(std::same_as<Key, KeyOf<Job>>,
                  "faro: wrong key type: the dataset beside a job must have the job's Key");
    stage_.beside = beside.dataset.state;
    if (!engine_.is_partitioned(*stage_.beside)) {
      const RepartitionJob<Key, Value> repartition_job;
      stage_.beside =
          StageBuilder<RepartitionJob<Key, Value>, Target::dataset>(engine_, repartition_job)
              .run(beside.dataset);
    }
    set_reducer<Value>();
  }

  Engine& engine_;
  const Job& job_;
  KeyComparer<Job> comparer_;
  Stage stage_;
};

}  // namespace faro::detail
