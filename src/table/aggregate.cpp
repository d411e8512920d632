// The aggregates that count, and the binding of each function's name.
#include "table/aggregate.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "table/selection_aggregates.hpp"
#include "table/sum_aggregates.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

/// Counts the values that are not null.
class Count : public Aggregate {
 public:
  std::size_t get_state_size() const override { return sizeof(State); }
  void update(StateRows states, const Column& argument) override {
    states.update_states<State>(argument, [](State& state, std::size_t /*row*/) { ++state.count; });
  }
  void write_state(const char* state, Buffer& out) const override {
    out.append_varint(load<State>(state).count);
  }
  void merge_state(const char*& cursor) override { count_ += read_varint(cursor); }
  void finish_group(Buffer& out) override { out.append_raw(std::exchange(count_, 0)); }

 protected:
  std::uint64_t count_ = 0;

 private:
  struct [[gnu::may_alias]] State {
    std::uint64_t count;
  };
};

/// The count of values tells it the positions that it needs before the sorted values arrive, so it
/// stores only two. It interpolates linearly between them.
class Quantile final : public Count {
 public:
  Quantile(ColumnType type, double probability)
      : type_(std::move(type)), probability_(probability) {}

  void add_sorted_value(const char* value, std::uint64_t count, bool /*is_new*/) override {
    const auto lower_position = static_cast<std::uint64_t>(get_position());
    for (std::size_t i = 0; i < bounds_.size(); ++i) {
      if (lower_position + i < seen_count_ || lower_position + i >= seen_count_ + count) continue;
      const char* cursor = value;
      bounds_[i] = type_.is_floating_point()
                       ? read_ordered_double(cursor)
                       : static_cast<long double>(read_ordered_integer(cursor)) /
                             static_cast<long double>(get_power_of_ten(type_.scale));
    }
    seen_count_ += count;
  }

  void finish_group(Buffer& out) override {
    out.push_back(count_ == 0 ? 0 : 1);
    if (count_ == 0) return;
    const long double fraction = get_position() - std::floor(get_position());
    const auto [lower, upper] = bounds_;
    out.append_raw(static_cast<double>(
        fraction == 0 || lower == upper ? lower : lower * (1 - fraction) + upper * fraction));
    count_ = seen_count_ = 0;
  }

 private:
  double get_position() const { return probability_ * static_cast<double>(count_ - 1); }

  ColumnType type_;
  double probability_;
  std::uint64_t seen_count_ = 0;
  std::array<long double, 2> bounds_{};
};

/// An aggregate whose state is empty.
class StatelessAggregate : public Aggregate {
 public:
  std::size_t get_state_size() const override { return 0; }
  void update(StateRows /*states*/, const Column& /*argument*/) override {}
  void write_state(const char* /*state*/, Buffer& /*out*/) const override {}
  void merge_state(const char*& /*cursor*/) override {}
};

class DistinctCount final : public StatelessAggregate {
 public:
  void add_sorted_value(const char* /*value*/, std::uint64_t /*count*/, bool is_new) override {
    count_ += is_new ? 1 : 0;
  }
  void finish_group(Buffer& out) override { out.append_raw(std::exchange(count_, 0)); }

 private:
  std::uint64_t count_ = 0;
};

class NullAggregate final : public StatelessAggregate {
 public:
  void finish_group(Buffer& out) override { out.push_back(0); }
};

constexpr auto function_names =
    std::to_array<std::string_view>({"count", "sum", "mean", "min", "max", "stddev", "median",
                                     "quantile", "count_distinct", "first", "last"});

std::string get_result_name(const Aggregation& aggregation) {
  if (!aggregation.name.empty()) return aggregation.name;
  if (aggregation.column.empty()) return aggregation.function;
  if (aggregation.function == "quantile")
    return fmt::format("quantile({},{})", aggregation.column, aggregation.probability);
  return fmt::format("{}({})", aggregation.function, aggregation.column);
}

std::optional<Selection> find_selection(std::string_view function) {
  if (function == "min") return Selection::min;
  if (function == "max") return Selection::max;
  if (function == "first") return Selection::first;
  if (function == "last") return Selection::last;
  return std::nullopt;
}

ColumnType get_sum_type(const ColumnType& type, bool widens_integer_sums) {
  if (type.is_floating_point()) return {TypeId::float64};
  if (type.id == TypeId::decimal || widens_integer_sums)
    return ColumnType::make_decimal(ColumnType::max_precision, type.scale);
  return {type.id == TypeId::uint64 ? TypeId::uint64 : TypeId::int64};
}

void bind_numeric_function(AggregateFunction& bound, const Aggregation& aggregation,
                           const ColumnSchema& argument, bool widens_integer_sums) {
  const std::string& function = aggregation.function;
  if (!argument.type.is_number() && argument.type.id != TypeId::boolean) {
    throw UsageError(
        fmt::format("{} needs numbers, but column {} has the type {}; with --types '{}:float64', "
                    "an error names "
                    "the first value that is not a number",
                    function, quote(argument.name), format_type(argument.type), argument.name));
  }
  bound.result.type = {TypeId::float64};
  if (function == "sum") {
    bound.result.type = get_sum_type(argument.type, widens_integer_sums);
    bound.make_aggregate = [argument, result = bound.result] { return make_sum(argument, result); };
  } else if (function == "mean") {
    bound.make_aggregate = [argument] { return make_mean(argument); };
  } else if (function == "stddev") {
    bound.make_aggregate = [argument] { return make_stddev(argument); };
  } else {
    const double probability = function == "median" ? 0.5 : aggregation.probability;
    if (std::isnan(probability) || probability < 0 || probability > 1)
      throw UsageError(
          fmt::format("the probability of quantile is {}, but must be from 0 to 1", probability));
    bound.needs_sorted_values = true;
    bound.make_aggregate = [type = argument.type, probability] {
      return std::make_unique<Quantile>(type, probability);
    };
  }
}

}  // namespace

AggregateFunction bind_aggregation(const Aggregation& aggregation, const ColumnSchema* argument,
                                   bool widens_integer_sums) {
  const std::string& function = aggregation.function;
  if (std::find(function_names.begin(), function_names.end(), function) == function_names.end()) {
    throw UsageError(fmt::format("there is no aggregate {}; the aggregates are {}", quote(function),
                                 fmt::join(function_names, ", ")));
  }
  if (argument == nullptr && function != "count")
    throw UsageError(fmt::format("{0} needs a column, as in {0}(bytes)", function));

  AggregateFunction bound{{get_result_name(aggregation)}};
  const bool has_only_nulls = argument != nullptr && argument->type.id == TypeId::null;
  if (function.starts_with("count")) {
    bound.result = {bound.result.name, {TypeId::int64}, false};
    bound.needs_sorted_values = function == "count_distinct";
    bound.make_aggregate = [] { return std::make_unique<Count>(); };
    // Without sorted values, a DistinctCount is 0.
    if (bound.needs_sorted_values || has_only_nulls)
      bound.make_aggregate = [] { return std::make_unique<DistinctCount>(); };
  } else if (has_only_nulls) {
    bound.make_aggregate = [] { return std::make_unique<NullAggregate>(); };
  } else if (const std::optional<Selection> selection = find_selection(function)) {
    bound.result.type = argument->type;
    bound.depends_on_order = selection == Selection::first || selection == Selection::last;
    bound.make_aggregate = [selection, column = *argument] {
      return make_selection(*selection, column);
    };
  } else {
    bind_numeric_function(bound, aggregation, *argument, widens_integer_sums);
  }
  return bound;
}

}  // namespace faro
