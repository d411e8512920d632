// Estimates the memory that a Writable holds outside its own object.
#pragma once

#include <faro/detail/combine/self_contained.hpp>
#include <faro/detail/types/fields.hpp>

namespace faro::detail {

template <class T>
concept MayOwnHeap = !std::is_trivially_destructible_v<T>;

/// The assumed ratio of an Archived object's memory to its serialised size.
inline constexpr std::size_t archive_expansion_factor = 4;

enum class HeapScan {
  shallow,  ///< Takes constant time: skips the heap of a container's elements, and saves nothing.
  deep,     ///< Visits every element, and saves each Archived object that is not self-contained.
  copy,     ///< Visits every element, but saves nothing, and ignores unused capacity.
};

template <HeapScan Scan>
class HeapUsage {
 public:
  std::size_t bytes = 0;
  std::size_t scan_cost = 0;       ///< In units of one visited element.
  std::size_t max_node_count = 0;  ///< The size of the largest set or map.
  bool is_partial = false;         ///< Whether the scan skipped a part of the value.

  template <class T>
  explicit HeapUsage(const T& value) {
    add_value<false>(value);
  }

  /// For an object that `is_self_contained`, and need not be a Writable.
  static std::size_t measure_object(const auto& object) {
    HeapUsage usage(0);
    usage.template add_value<true>(object);
    return usage.bytes;
  }

 private:
  static constexpr std::size_t allocation_overhead = 16;
  static constexpr std::size_t node_overhead = 48;
  static constexpr std::size_t max_inline_string_size = 15;

  static std::size_t get_capacity(const auto& container) {
    if constexpr (Scan != HeapScan::copy && requires { container.capacity(); }) {
      return container.capacity();
    } else {
      return container.size();
    }
  }

  /// With `IsArchived`, a struct's `serialize` needs a Boost archive, and must not be called.
  template <bool IsArchived, class T>
  void add_value(const T& value) {
    if constexpr (!MayOwnHeap<T>) {
      return;
    } else if constexpr (std::same_as<T, Text>) {
      const std::size_t capacity = get_capacity(value);
      bytes += capacity > max_inline_string_size ? capacity : 0;
    } else if constexpr (String<T>) {
      add_value<IsArchived>(value.bytes);
    } else if constexpr (Opaque<T>) {
      add_archived(value);
    } else if constexpr (Array<T>) {
      add_array<IsArchived>(value);
    } else if constexpr (Optional<T>) {
      if (value) add_value<IsArchived>(*value);
    } else if constexpr (Variant<T>) {
      std::visit(
          [this](const auto& alternative) { this->template add_value<IsArchived>(alternative); },
          value);
    } else if constexpr (IsArchived && !Tuple<T>) {
      std::apply([this](const auto&... fields) { (this->template add_value<true>(fields), ...); },
                 tie_fields(value));
    } else if constexpr (Record<T>) {
      for_each_field<T>(
          value, [this](auto, const auto& field) { this->template add_value<IsArchived>(field); });
    }
  }

  template <class T>
  void add_archived(const T& archived) {
    if constexpr (is_self_contained<typename T::ArchivedType>()) {
      add_value<true>(archived.value);
    } else if constexpr (Scan == HeapScan::deep) {
      constexpr std::size_t archive_setup_cost = 64;
      constexpr std::size_t saved_bytes_per_element = 16;
      const std::size_t saved_bytes = T::save(archived).size();
      bytes += archive_expansion_factor * saved_bytes;
      scan_cost += archive_setup_cost + saved_bytes / saved_bytes_per_element;
    } else {
      is_partial = true;
    }
  }

  template <bool IsArchived, class T>
  void add_array(const T& array) {
    if constexpr (requires { typename T::node_type; })
      max_node_count = std::max(max_node_count, array.size());
    if constexpr (!FixedArray<T>)
      bytes += get_capacity(array) * (sizeof(Element<T>) + (Indexable<T> ? 0 : node_overhead));
    if constexpr (MayOwnHeap<Element<T>> && Scan == HeapScan::shallow) {
      is_partial = true;
    } else if constexpr (MayOwnHeap<Element<T>>) {
      for (const auto& element : array) {
        const std::size_t previous_bytes = bytes;
        add_value<IsArchived>(element);
        if (bytes != previous_bytes) bytes += allocation_overhead;
      }
      scan_cost += array.size();
    }
  }
};

}  // namespace faro::detail
