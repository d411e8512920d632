#pragma once

#include <faro/table_syntax.hpp>

#include "table/key_codec.hpp"

namespace faro {

/// The states of one aggregate, for each row of a batch. A new state has only zero bytes.
struct StateRows {
  std::size_t row_count = 0;
  char* const* payloads = nullptr;
  /// If it is not null, the index in `payloads` for each row. Otherwise that is the row's index.
  const std::uint8_t* payload_indices = nullptr;
  std::size_t offset = 0;  ///< Of the state in a payload. It is aligned to 8 bytes.

  /// Calls `update(state, row)` for each row that is not null in `column`. `State` must have the
  /// attribute `may_alias`.
  template <class State>
  void update_states(const Column& column, auto update) const {
    if (column.validity == nullptr) return for_each_state<State>(update);
    for_each_state<State>([&](State& state, std::size_t row) {
      if (!column.is_null(row)) update(state, row);
    });
  }

 private:
  template <class State>
  void for_each_state(auto visit) const {
    const auto get_state = [rows = *this](std::size_t row) {
      const std::size_t index = rows.payload_indices == nullptr ? row : rows.payload_indices[row];
      return reinterpret_cast<State*>(rows.payloads[index] + rows.offset);
    };
    // Rows often share a state, so a CPU delays each load until it knows the addresses of earlier
    // stores. Finding the addresses of a group first avoids that chain.
    constexpr std::size_t group_size = 4;
    const std::size_t end = row_count;
    std::size_t row = 0;
    for (; row + group_size <= end; row += group_size) {
      std::array<State*, group_size> states;
#pragma GCC unroll 4
      for (std::size_t i = 0; i < group_size; ++i) states[i] = get_state(row + i);
#pragma GCC unroll 4
      for (std::size_t i = 0; i < group_size; ++i) visit(*states[i], row + i);
    }
    for (; row < end; ++row) visit(*get_state(row), row);
  }
};

/// One aggregate function within one task. A map task updates the fixed-size states in a hash
/// table, and writes them to the shuffle. A reduce task merges those of one group at a time, in
/// input order. The result does not depend on how rows are divided among states.
class Aggregate {
 public:
  virtual ~Aggregate() = default;

  virtual std::size_t get_state_size() const = 0;
  virtual void update(StateRows states, const Column& argument) = 0;
  virtual void write_state(const char* state, Buffer& out) const = 0;
  /// The memory that states refer to. `clear_heap` invalidates all states.
  virtual std::size_t get_heap_bytes() const { return 0; }
  virtual void clear_heap() {}

  /// Reads the result of `write_state`, and advances `cursor`.
  virtual void merge_state(const char*& cursor) = 0;
  /// With `needs_sorted_values`, it is called after all states are merged, in ascending order of
  /// the non-null values. `value` is as in key_codec.hpp. Unless `is_new`, it repeats the last one.
  virtual void add_sorted_value(const char* /*value*/, std::uint64_t /*count*/, bool /*is_new*/) {}
  /// Appends the result as ValueCodec does, and starts the next group.
  virtual void finish_group(Buffer& out) = 0;
};

/// An aggregation that is bound to the type of its argument.
struct AggregateFunction {
  ColumnSchema result;
  bool needs_sorted_values = false;
  bool depends_on_order = false;
  std::function<std::unique_ptr<Aggregate>()> make_aggregate{};
};

/// `argument` is null for the count of rows. If `widens_integer_sums`, a sum of integers is a
/// decimal of 38 digits. Throws UsageError if the function does not exist or accept the argument.
AggregateFunction bind_aggregation(const Aggregation& aggregation, const ColumnSchema* argument,
                                   bool widens_integer_sums);

/// Converts the values of fixed-width columns to `T`, which is std::int64_t, Int128 or double.
template <class T>
class WideningReader {
 public:
  explicit WideningReader(TypeId id) : id_(id) {}

  /// The result has no validity bitmap, and remains valid until the next call.
  Column read(const Column& column) {
    return visit_value_type(id_, [&]<class Stored>(Stored) {
      if constexpr (std::same_as<Stored, T>) return Column{.values = column.values};
      values_.resize(column.size);
      // Floating-point columns are never read as integers.
      if constexpr (std::floating_point<T> || !std::floating_point<Stored>) {
        const char* value = column.values;
        for (T& widened : values_)
          widened = static_cast<T>(load<Stored>(std::exchange(value, value + sizeof(Stored))));
      }
      return Column{.values = reinterpret_cast<const char*>(values_.data())};
    });
  }

 private:
  TypeId id_;
  std::vector<T> values_;
};

/// Whether the values of a fixed-width type that is not floating point need Int128.
inline bool exceeds_int64(const ColumnType& type) {
  return type.id == TypeId::decimal || type.id == TypeId::uint64;
}

}  // namespace faro
