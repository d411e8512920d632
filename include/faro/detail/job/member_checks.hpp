// Compile-time checks of the names and signatures of a job's members.
//
// Every member is optional, so a misspelt one would be silently ignored. A similar name is an error
// only if the job lacks the correct member, and if it names the same kind of member with a matching
// signature. A helper type `Map` or a data member `key` is therefore valid.
#pragma once

#include <faro/detail/job/job_traits.hpp>

namespace faro::detail {

struct AnyArgument {
  template <class T>
  operator T&() const;
};
/// Matches only a generic parameter, such as `auto& out`.
struct GenericArgument {};

// clang-format off
#define FARO_CHECK_NAME(is_declared, name, is_misspelt) \
  if constexpr (!(is_declared))                         \
    static_assert(!(is_misspelt), "faro: a misspelt member would be ignored; name it " name)

// `sizeof` is valid for a data member, which may be a helper object, and invalid for a function.
#define FARO_CALLS(name, ...)                               \
  requires(Job job, AnyArgument any, GenericArgument out) { \
    requires !requires { sizeof(job.name); };               \
    job.name(__VA_ARGS__);                                  \
  }
#define FARO_HOOK(name) FARO_CALLS(name, out)
#define FARO_PREDICATE(name) FARO_CALLS(name, any, any)
#define FARO_PARTITIONER(name) FARO_CALLS(name, any, any, 1)
#define FARO_MAPPER(name) FARO_CALLS(name, any, out) || FARO_REDUCER(name)
#define FARO_COMBINER(name) FARO_CALLS(name, any, any) || FARO_CALLS(name, any, any, out)
#define FARO_REDUCER(name) FARO_CALLS(name, any, any, out) || FARO_CALLS(name, any, any, any, out)
#define FARO_READER(name) \
  requires(Job job, AnyArgument split, GenericArgument map) { job.name.read(split, map); }
#define FARO_SETTING(name)                                          \
  requires(Job job) { { job.name } -> std::convertible_to<int>; } || \
  requires(Job job) { { job.name() } -> std::convertible_to<int>; }
// A type is not misspelt if it is one of the types that the job already uses for that purpose.
#define FARO_TYPE(name, ...) requires { requires !is_one_of<typename Job::name, __VA_ARGS__>; }

template <class T, class... Types>
inline constexpr bool is_one_of = (std::same_as<T, Types> || ...);

/// Checks the members that both a job and a mapper of `mapped_by` can have.
template <class Job>
constexpr void check_mapper_names() {
  FARO_CHECK_NAME(HasMap<Job>, "`map`",
                  FARO_MAPPER(Map) || FARO_MAPPER(mapper) || FARO_MAPPER(Mapper));
  FARO_CHECK_NAME(HasInput<Job>, "`input`", FARO_READER(Input) || FARO_READER(reader));
  FARO_CHECK_NAME(HasMapSetup<Job> || HasReduceSetup<Job>, "`map_setup` or `reduce_setup`",
                  FARO_HOOK(setup) || FARO_HOOK(Setup) || FARO_HOOK(setUp) || FARO_HOOK(set_up));
  FARO_CHECK_NAME(HasMapCleanup<Job> || HasReduceCleanup<Job> || HasCombineCleanup<Job>,
                  "`map_cleanup` or `reduce_cleanup`",
                  FARO_HOOK(cleanup) || FARO_HOOK(Cleanup) || FARO_HOOK(cleanUp) ||
                  FARO_HOOK(clean_up));
  FARO_CHECK_NAME(HasMapSetup<Job>, "`map_setup`",
                  FARO_HOOK(mapSetup) || FARO_HOOK(MapSetup) || FARO_HOOK(mapper_setup) ||
                  FARO_HOOK(setup_map));
  FARO_CHECK_NAME(HasMapCleanup<Job>, "`map_cleanup`",
                  FARO_HOOK(mapCleanup) || FARO_HOOK(MapCleanup) || FARO_HOOK(mapper_cleanup) ||
                  FARO_HOOK(cleanup_map));
}

template <class Job>
constexpr void check_function_names() {
  FARO_CHECK_NAME(HasReduce<Job>, "`reduce`",
                  FARO_REDUCER(Reduce) || FARO_REDUCER(reducer) || FARO_REDUCER(Reducer));
  FARO_CHECK_NAME(HasCombine<Job>, "`combine`",
                  FARO_COMBINER(Combine) || FARO_COMBINER(combiner) || FARO_COMBINER(Combiner));
  FARO_CHECK_NAME(HasPartition<Job>, "`partition`",
                  FARO_PARTITIONER(Partition) || FARO_PARTITIONER(partitioner) ||
                  FARO_PARTITIONER(Partitioner) || FARO_PARTITIONER(getPartition) ||
                  FARO_PARTITIONER(get_partition));
  FARO_CHECK_NAME(HasLess<Job>, "`less`", FARO_PREDICATE(Less) || FARO_PREDICATE(comparator));
  FARO_CHECK_NAME(HasSameGroup<Job>, "`same_group`",
                  FARO_PREDICATE(sameGroup) || FARO_PREDICATE(SameGroup) ||
                  FARO_PREDICATE(samegroup));
  FARO_CHECK_NAME(HasReduceSetup<Job>, "`reduce_setup`",
                  FARO_HOOK(reduceSetup) || FARO_HOOK(ReduceSetup) || FARO_HOOK(reducer_setup) ||
                  FARO_HOOK(setup_reduce));
  FARO_CHECK_NAME(HasReduceCleanup<Job>, "`reduce_cleanup`",
                  FARO_HOOK(reduceCleanup) || FARO_HOOK(ReduceCleanup) ||
                  FARO_HOOK(reducer_cleanup) || FARO_HOOK(cleanup_reduce));
  FARO_CHECK_NAME(HasCombineCleanup<Job>, "`combine_cleanup`",
                  FARO_HOOK(combineCleanup) || FARO_HOOK(CombineCleanup) ||
                  FARO_HOOK(combiner_cleanup));
  FARO_CHECK_NAME(HasParameters<Job>, "`parameters`", FARO_CALLS(Parameters, any));
  FARO_CHECK_NAME(HasDrive<Job>, "`drive`", FARO_CALLS(Drive, any) || FARO_CALLS(driver, any));
  FARO_CHECK_NAME(FARO_CALLS(rewrite_arguments, any), "`rewrite_arguments`",
                  FARO_CALLS(rewriteArguments, any) || FARO_CALLS(RewriteArguments, any));
}

template <class Job>
constexpr void check_setting_names() {
  FARO_CHECK_NAME(FARO_SETTING(reducers), "`reducers`",
                  FARO_SETTING(num_reducers) || FARO_SETTING(numReducers) ||
                  FARO_SETTING(NumReducers) || FARO_SETTING(n_reducers) || FARO_SETTING(Reducers) ||
                  FARO_SETTING(reducer_count) || FARO_SETTING(num_reduce_tasks) ||
                  FARO_SETTING(numReduceTasks));
  FARO_CHECK_NAME(FARO_SETTING(map_only), "`map_only`",
                  FARO_SETTING(mapOnly) || FARO_SETTING(MapOnly) || FARO_SETTING(maponly));
  FARO_CHECK_NAME(HasGroupFields<Job>, "`group_fields`",
                  FARO_SETTING(groupFields) || FARO_SETTING(GroupFields));
  FARO_CHECK_NAME(HasUseCombiner<Job>, "`use_combiner`",
                  FARO_SETTING(useCombiner) || FARO_SETTING(UseCombiner));
  FARO_CHECK_NAME(FARO_SETTING(lazy_output), "`lazy_output`",
                  FARO_SETTING(lazyOutput) || FARO_SETTING(LazyOutput));
  FARO_CHECK_NAME(FARO_SETTING(old_api_names), "`old_api_names`",
                  FARO_SETTING(oldApiNames) || FARO_SETTING(OldApiNames));
  FARO_CHECK_NAME(FARO_SETTING(needs_output), "`needs_output`",
                  FARO_SETTING(needsOutput) || FARO_SETTING(NeedsOutput));
}

template <class Job, class Key = KeyOf<Job>, class Value = ValueOf<Job>,
          class OutputKey = OutputKeyOf<Job>, class OutputValue = OutputValueOf<Job>>
constexpr void check_type_names() {
  FARO_CHECK_NAME(requires { typename Job::Key; }, "`Key`",
                  FARO_TYPE(key, Key, OutputKey) || FARO_TYPE(KeyType, Key, OutputKey) ||
                  FARO_TYPE(MapOutputKey, Key));
  FARO_CHECK_NAME(requires { typename Job::Value; }, "`Value`",
                  FARO_TYPE(value, Value, OutputValue) ||
                  FARO_TYPE(ValueType, Value, OutputValue) || FARO_TYPE(MapOutputValue, Value));
  FARO_CHECK_NAME(requires { typename Job::Item; } || !HasCombine<Job>, "`Item`",
                  FARO_TYPE(item, Key, Value, OutputKey, OutputValue));
  FARO_CHECK_NAME(requires { typename Job::OutputKey; }, "`OutputKey`",
                  FARO_TYPE(output_key, Key) || FARO_TYPE(outputKey, Key) || FARO_TYPE(OutKey, Key));
  FARO_CHECK_NAME(requires { typename Job::OutputValue; }, "`OutputValue`",
                  FARO_TYPE(output_value, Value) || FARO_TYPE(outputValue, Value) ||
                  FARO_TYPE(OutValue, Value));
  FARO_CHECK_NAME(requires { typename Job::Output; }, "`Output`",
                  requires(AnyArgument any) { Job::output::write(any, any, any); });
}
// clang-format on

#undef FARO_CHECK_NAME
#undef FARO_CALLS
#undef FARO_HOOK
#undef FARO_PREDICATE
#undef FARO_PARTITIONER
#undef FARO_MAPPER
#undef FARO_COMBINER
#undef FARO_REDUCER
#undef FARO_READER
#undef FARO_SETTING
#undef FARO_TYPE

/// Rejects declarations that would otherwise give a wrong result or an obscure compile error.
template <class Job>
constexpr void check_members() {
  check_mapper_names<Job>();
  check_function_names<Job>();
  check_setting_names<Job>();
  check_type_names<Job>();
  using Key = const ArgumentType<KeyOf<Job>>&;
  using Item = const ItemOf<Job>&;
  // Items are queued in batches, so they must own their data. `encode` checks each field.
  if constexpr (Folds<Job>) static_cast<void>(&encode<ItemOf<Job>, Form::compact, ItemOf<Job>>);
  static_assert(
      Opaque<ValueOf<Job>> || !requires(Job job, Item item) { job.combine(ValueOf<Job>(), item); },
      "faro: `combine` must take its accumulator as `Value&`, and change it");
  static_assert(
      std::same_as<ItemOf<Job>, ValueOf<Job>> || (Folds<Job> && HasReduce<Job>),
      "faro: a job with an Item needs `combine(Value& accumulator, const Item& item)`, and a "
      "`reduce` for the partial results");
  static_assert(
      !HasLess<Job> ||
          requires(const Job job, Key key) {
            { job.less(key, key) } -> std::same_as<bool>;
          },
      "faro: `less` must take two keys, return bool, and be const or static");
  static_assert(
      !HasSameGroup<Job> ||
          requires(const Job job, Key key) {
            { job.same_group(key, key) } -> std::same_as<bool>;
          },
      "faro: `same_group` must take two keys, return bool, and be const or static");
  static_assert(
      !HasPartition<Job> ||
          requires(Job job, Key key, const ArgumentType<ItemOf<Job>>& value) {
            job.partition(key, value, 1);
          },
      "faro: `partition` must take (key, value, int partitions)");
  static_assert(
      !requires(Job job) { job.map_only; } || requires { std::bool_constant<Job::map_only>(); },
      "faro: `map_only` must be static constexpr");
  static_assert(!MapOnly<Job> || !(HasReduce<Job> || HasCombine<Job>),
                "faro: a map-only job has neither `reduce` nor `combine`");
}

}  // namespace faro::detail
