// Hadoop's hashCode, for `--partitioner hash` and for a job's own partitioner.
#pragma once

#include <faro/detail/types/encoding.hpp>

namespace faro {

/// Hadoop's hash of Text: Java's polynomial over signed bytes, continuing from `hash`.
inline std::uint32_t hash_bytes(std::string_view bytes, std::uint32_t hash = 1) {
  for (const char byte : bytes) {
    hash = 31 * hash + static_cast<std::uint32_t>(static_cast<std::int8_t>(byte));
  }
  return hash;
}

namespace detail {

/// Hashes `value` as a `T`. Only the first `field_count` fields of a record are hashed.
template <class T, class SourceType>
std::uint32_t compute_hash(const SourceType& value,
                           int field_count = std::numeric_limits<int>::max()) {
  std::uint32_t hash = 0;
  if constexpr (requires { value.hash(); }) {
    if (field_count == std::numeric_limits<int>::max())
      return static_cast<std::uint32_t>(value.hash());
  }
  if constexpr (std::same_as<T, bool>) {
    hash = value ? 0 : 1;
  } else if constexpr (std::floating_point<T>) {
    hash = static_cast<std::uint32_t>(get_canonical_bits(static_cast<T>(value)));
  } else if constexpr (Number<T>) {
    hash = static_cast<std::uint32_t>(static_cast<Underlying<T>>(value));
  } else if constexpr (String<T>) {
    hash = hash_bytes(get_bytes(value));
  } else if constexpr (Opaque<T>) {
    hash = hash_bytes(T::save(value));
  } else if constexpr (Array<T>) {
    hash = 1;
    for (const auto& element : value) hash = 31 * hash + compute_hash<Element<T>>(element);
  } else if constexpr (Optional<T>) {
    if (value) hash = compute_hash<Element<T>>(*value);
  } else if constexpr (Variant<T>) {
    hash = std::visit(
        []<class Alternative>(const Alternative& alternative) {
          return compute_hash<Alternative>(alternative);
        },
        value);
  } else if constexpr (Record<T>) {
    for_each_field<T>(value, [&]<class Info>(Info, const auto& member) {
      if (field_count-- > 0) hash = 31 * hash + compute_hash<typename Info::Type>(member);
    });
  }
  return hash;
}

}  // namespace detail

/// The partition that Hadoop's HashPartitioner assigns to a key with this hash.
inline int partition_of_hash(std::uint32_t hash, int partitions) {
  return static_cast<int>((hash & 0x7FFFFFFFU) % static_cast<std::uint32_t>(partitions));
}

/// The partition that Hadoop's HashPartitioner assigns to a Writable or a string view.
template <class T>
int hash_partition(const T& key, int partitions) {
  if constexpr (requires { detail::get_bytes(key); }) {
    return partition_of_hash(detail::compute_hash<Text>(key), partitions);
  } else {
    return partition_of_hash(detail::compute_hash<T>(key), partitions);
  }
}

}  // namespace faro
