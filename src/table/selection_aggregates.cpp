#include "table/selection_aggregates.hpp"

#include <cmath>
#include <deque>

namespace faro {
namespace {

/// A total order, in which -0 precedes 0, and NaN follows every other number.
template <class T>
bool is_less(T a, T b) {
  if constexpr (std::floating_point<T>) {
    if (a == b) return std::signbit(a) && !std::signbit(b);
    if (std::isnan(b)) return !std::isnan(a);
  }
  return a < b;
}

/// The minimum or maximum of fixed-width values. `T` is std::int64_t, Int128 or double.
template <class T>
class FixedExtremum final : public Aggregate {
 public:
  FixedExtremum(const ColumnType& type, bool is_max)
      : type_(type), is_max_(is_max), reader_(type.id) {}

  std::size_t get_state_size() const override { return sizeof(State); }

  void update(StateRows states, const Column& argument) override {
    const Column values = reader_.read(argument);
    states.update_states<State>(argument, [&](State& state, std::size_t row) {
      add_value(state, values.get_value<T>(row));
    });
  }

  void write_state(const char* state, Buffer& out) const override {
    out.append({state, sizeof(State)});
  }

  void merge_state(const char*& cursor) override {
    const auto state = load<State>(std::exchange(cursor, cursor + sizeof(State)));
    if (state.has_value) add_value(merged_, state.value);
  }

  void finish_group(Buffer& out) override {
    const State state = std::exchange(merged_, {});
    out.push_back(state.has_value ? 1 : 0);
    if (!state.has_value) return;
    if (type_.id == TypeId::float32) return out.append_raw(static_cast<float>(state.value));
    store<T>(out.extend(type_.get_width()), state.value);  // The low bytes come first.
  }

 private:
  struct [[gnu::packed, gnu::may_alias]] State {
    T value;
    bool has_value;
  };

  void add_value(State& state, T value) const {
    if (!state.has_value ||
        (is_max_ ? is_less<T>(state.value, value) : is_less<T>(value, state.value)))
      state = {value, true};
  }

  ColumnType type_;
  bool is_max_;
  WideningReader<T> reader_;
  State merged_{};
};

/// Holds a value of any type as bytes: as in key_codec.hpp for `min` and `max`, and otherwise as
/// ValueCodec writes it. Neither form is empty, so an empty string stands for no value.
class EncodedSelection final : public Aggregate {
 public:
  EncodedSelection(Selection selection, const ColumnSchema& argument)
      : selection_(selection), type_(argument.type), codec_({argument.name, argument.type}) {}

  std::size_t get_state_size() const override { return sizeof(State); }
  std::size_t get_heap_bytes() const override { return heap_bytes_; }
  void clear_heap() override {
    values_.clear();
    heap_bytes_ = 0;
  }

  void update(StateRows states, const Column& argument) override {
    const Column no_nulls;  // `first` and `last` also select a null.
    states.update_states<State>(
        is_extremum() ? argument : no_nulls, [&](State& state, std::size_t row) {
          if (selection_ == Selection::first && state.value != nullptr) return;
          encoded_.clear();
          is_extremum() ? append_ordered_value(encoded_, argument, type_, row)
                        : codec_.encode(encoded_, argument, row);
          if (state.value == nullptr) {
            constexpr std::size_t overhead_bytes =
                2 * sizeof(std::string);  // Includes the allocator's.
            state.value = &values_.emplace_back();
            heap_bytes_ += overhead_bytes;
          }
          heap_bytes_ -= state.value->capacity();
          add_value(*state.value, encoded_.view());
          heap_bytes_ += state.value->capacity();
        });
  }

  void write_state(const char* state, Buffer& out) const override {
    const std::string* value = load<State>(state).value;
    out.append_varint(value == nullptr ? 0 : value->size());
    if (value != nullptr) out.append(*value);
  }

  void merge_state(const char*& cursor) override {
    const std::string_view value = read_length_prefixed(cursor);
    if (!value.empty()) add_value(merged_, value);
  }

  void finish_group(Buffer& out) override {
    if (merged_.empty()) return out.push_back(0);
    if (is_extremum()) {
      merged_.append(detail::padding, 0);
      const char* cursor = merged_.data();
      convert_ordered_value(cursor, type_, true, out);
    } else {
      out.append(merged_);
    }
    merged_.clear();
  }

 private:
  struct [[gnu::may_alias]] State {
    std::string* value;  ///< In `values_`, or null.
  };

  bool is_extremum() const { return selection_ == Selection::min || selection_ == Selection::max; }

  void add_value(std::string& selected, std::string_view value) const {
    if (selected.empty() || selection_ == Selection::last ||
        (selection_ == Selection::min && value < selected) ||
        (selection_ == Selection::max && value > selected))
      selected = value;
  }

  Selection selection_;
  ColumnType type_;
  ValueCodec codec_;
  Buffer encoded_;
  std::deque<std::string> values_;
  std::size_t heap_bytes_ = 0;
  std::string merged_;
};

}  // namespace

std::unique_ptr<Aggregate> make_selection(Selection selection, const ColumnSchema& argument) {
  const ColumnType& type = argument.type;
  const bool is_max = selection == Selection::max;
  if (type.get_width() == 0 || (selection != Selection::min && !is_max))
    return std::make_unique<EncodedSelection>(selection, argument);
  if (type.is_floating_point()) return std::make_unique<FixedExtremum<double>>(type, is_max);
  if (exceeds_int64(type)) return std::make_unique<FixedExtremum<Int128>>(type, is_max);
  return std::make_unique<FixedExtremum<std::int64_t>>(type, is_max);
}

}  // namespace faro
