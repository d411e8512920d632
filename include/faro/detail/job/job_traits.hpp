// Detects the members that a job declares, and supplies the defaults.
#pragma once

#include <faro/detail/types/decode_buffer.hpp>
#include <faro/lines.hpp>
#include <faro/output.hpp>

namespace faro::detail {

// Members are detected by name alone: a name that both bases declare is ambiguous. A member with a
// wrong signature is then a compile error, whereas detection by a call would ignore it.
struct MemberNames {
  int map, combine, reduce, partition, less, same_group, map_setup, map_cleanup, reduce_setup,
      reduce_cleanup, combine_cleanup, parameters, drive, input;
};
template <class Job>
struct NameProbe : Job, MemberNames {};

// clang-format off
template <class Job> concept HasMap = !requires { &NameProbe<Job>::map; };
template <class Job> concept HasCombine = !requires { &NameProbe<Job>::combine; };
template <class Job> concept HasReduce = !requires { &NameProbe<Job>::reduce; };
template <class Job> concept HasPartition = !requires { &NameProbe<Job>::partition; };
template <class Job> concept HasLess = !requires { &NameProbe<Job>::less; };
template <class Job> concept HasSameGroup = !requires { &NameProbe<Job>::same_group; };
template <class Job> concept HasMapSetup = !requires { &NameProbe<Job>::map_setup; };
template <class Job> concept HasMapCleanup = !requires { &NameProbe<Job>::map_cleanup; };
template <class Job> concept HasReduceSetup = !requires { &NameProbe<Job>::reduce_setup; };
template <class Job> concept HasReduceCleanup = !requires { &NameProbe<Job>::reduce_cleanup; };
template <class Job> concept HasCombineCleanup = !requires { &NameProbe<Job>::combine_cleanup; };
template <class Job> concept HasParameters = !requires { &NameProbe<Job>::parameters; };
template <class Job> concept HasDrive = !requires { &NameProbe<Job>::drive; };
template <class Job> concept HasInput = !requires { &NameProbe<Job>::input; };
template <class Job> concept HasGroupFields = requires { Job::group_fields; };
template <class Job> concept HasUseCombiner = requires(Job job) { job.use_combiner; };
template <class Job> concept MapOnly = requires { requires Job::map_only; };

template <class Job> using DeclaredKey = typename Job::Key;
template <class Job> using DeclaredValue = typename Job::Value;
template <class Job> using DeclaredItem = typename Job::Item;
template <class Job> using DeclaredOutputKey = typename Job::OutputKey;
template <class Job> using DeclaredOutputValue = typename Job::OutputValue;
template <class Job> using DeclaredOutput = typename Job::Output;
// clang-format on

template <template <class> class Declared, class Job, class Default>
struct DeclaredOrDefault : std::type_identity<Default> {};
template <template <class> class Declared, class Job, class Default>
requires requires { typename Declared<Job>; }
struct DeclaredOrDefault<Declared, Job, Default> : std::type_identity<Declared<Job>> {};

template <class Job>
using KeyOf = typename DeclaredOrDefault<DeclaredKey, Job, Text>::type;
template <class Job>
using ValueOf = typename DeclaredOrDefault<DeclaredValue, Job, NullWritable>::type;
/// The type that the mapper writes, and that a fold accumulates into a Value.
template <class Job>
using ItemOf = typename DeclaredOrDefault<DeclaredItem, Job, ValueOf<Job>>::type;
template <class Job>
using OutputKeyOf = typename DeclaredOrDefault<DeclaredOutputKey, Job, KeyOf<Job>>::type;
template <class Job>
using OutputValueOf = typename DeclaredOrDefault<DeclaredOutputValue, Job, ValueOf<Job>>::type;
template <class Job>
using OutputOf = typename DeclaredOrDefault<DeclaredOutput, Job, TextLines>::type;

/// Whether the combiner is a fold, and does not have the signature of `reduce`.
template <class Job>
concept Folds = requires(Job job, ValueOf<Job> total, const ItemOf<Job> more) {
  job.combine(total, more);
};

/// A comparator decodes the keys, so their bytes need not sort.
template <class Job>
inline constexpr Form key_form = HasLess<Job> ? Form::compact : Form::ordered;

template <class Job>
using KeyDecodeBuffer = DecodeBuffer<KeyOf<Job>, key_form<Job>>;

inline constexpr Lines default_reader;

template <class Mapper>
decltype(auto) get_reader(const Mapper& mapper) {
  if constexpr (HasInput<Mapper>) {
    return (mapper.input);
  } else {
    return (default_reader);
  }
}

/// Asserts that the written types match the declared types. The result lets the caller avoid
/// further errors.
template <class Key, class Value, class SourceKey, class SourceValue>
constexpr bool check_record() {
  static_assert(is_writable_as<SourceKey, Key>(),
                "faro: wrong key type: write() was given something other than the declared Key "
                "(in a mapper or combiner) or OutputKey (in a reducer)");
  static_assert(is_writable_as<SourceValue, Value>(),
                "faro: wrong value type: write() was given something other than the declared "
                "Value (in a mapper or combiner) or OutputValue (in a reducer)");
  return is_writable_as<SourceKey, Key>() && is_writable_as<SourceValue, Value>();
}

}  // namespace faro::detail
