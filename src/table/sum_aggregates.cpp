#include "table/sum_aggregates.hpp"

#include <faro/detail/types/decode_buffer.hpp>
#include <faro/exact_sum.hpp>

#include <fmt/format.h>

#include <cmath>
#include <deque>

#include "util/strings.hpp"

namespace faro {
namespace {

void append_double_result(Buffer& out, long double value) {
  out.push_back(1);
  out.append_raw(static_cast<double>(value));
}

/// The total is `sum` + `wrap_count` * 2^N, where `T` has N bits, so an overflow does not depend on
/// the order of the terms.
template <class T>
struct [[gnu::packed, gnu::may_alias]] WrappingSum {
  std::uint64_t count;
  T sum;
  std::int64_t wrap_count;

  void add_term(T term) {
    T new_sum = 0;
    if (__builtin_add_overflow(T{sum}, term, &new_sum)) [[unlikely]]
      wrap_count += term < 0 ? -1 : 1;
    sum = new_sum;
  }
};

/// The sum or the mean of integers or decimals. `T` is std::int64_t or Int128.
template <class T>
class IntegerSum final : public Aggregate {
 public:
  /// Without `sum_type`, the result is the mean.
  IntegerSum(const ColumnSchema& argument, std::optional<ColumnType> sum_type)
      : argument_(argument), sum_type_(std::move(sum_type)), reader_(argument.type.id) {}

  std::size_t get_state_size() const override { return sizeof(State); }

  void update(StateRows states, const Column& argument) override {
    const Column values = reader_.read(argument);
    states.update_states<State>(argument, [&](State& state, std::size_t row) {
      ++state.count;
      state.add_term(values.get_value<T>(row));
    });
  }

  void write_state(const char* bytes, Buffer& out) const override {
    const auto state = load<State>(bytes);
    out.append_varint(state.count);
    if constexpr (is_wide) {
      append_ordered_wide_integer(out, state.sum);
      append_ordered_integer(out, state.wrap_count);
    } else {
      append_ordered_wide_integer(out, state.sum + state.wrap_count * (Int128{1} << 64));
    }
  }

  void merge_state(const char*& cursor) override {
    merged_.count += read_varint(cursor);
    merged_.add_term(read_ordered_integer(cursor));
    if constexpr (is_wide)
      merged_.wrap_count += static_cast<std::int64_t>(read_ordered_integer(cursor));
  }

  void finish_group(Buffer& out) override {
    const WrappingSum<Int128> state = std::exchange(merged_, {});
    if (state.count == 0) return out.push_back(0);
    const Int128 sum = state.sum;
    if (!sum_type_) {
      const long double total = static_cast<long double>(sum) + 0x1p128L * state.wrap_count;
      return append_double_result(
          out,
          total / state.count / static_cast<long double>(get_power_of_ten(argument_.type.scale)));
    }
    out.push_back(1);
    if (sum_type_->id == TypeId::decimal) {
      constexpr Int128 limit = get_power_of_ten(ColumnType::max_precision);
      if (state.wrap_count != 0 || sum >= limit || sum <= -limit) throw_overflow("float64");
      return out.append_raw(sum);
    }
    const auto bits = static_cast<std::uint64_t>(sum);
    if (sum != (sum_type_->id == TypeId::uint64 ? Int128{bits} : static_cast<std::int64_t>(bits)))
      throw_overflow("decimal(38,0)");
    out.append_raw(bits);
  }

 private:
  static constexpr bool is_wide = std::same_as<T, Int128>;

  using State = WrappingSum<T>;

  [[noreturn]] void throw_overflow(std::string_view wider_type) const {
    throw Error(fmt::format("a sum of column {} exceeds the range of {}; specify --types '{}:{}'",
                            quote(argument_.name), format_type(*sum_type_), argument_.name,
                            wider_type));
  }

  ColumnSchema argument_;
  std::optional<ColumnType> sum_type_;
  WideningReader<T> reader_;
  WrappingSum<Int128> merged_{};
};

/// An exact sum of doubles that has a fixed size: `high` + `low` + an optional entry of a pool.
struct [[gnu::may_alias]] PartialSum {
  double high;
  double low;
  std::size_t overflow_number;  ///< 1 + the index in the pool, or 0.
};

/// Holds the terms that do not fit in the two doubles of a PartialSum, which is rare.
class PartialSumPool {
 public:
  void add_term(PartialSum& sum, double term) {
    double high = sum.high;
    double low = sum.low;
    if (add_exactly(low, add_exactly(high, term)) != 0) [[unlikely]]  // Also if it is NaN.
      return add_overflow(sum, term);
    sum.high = high;
    sum.low = low;
  }

  void write_sum(const PartialSum& sum, Buffer& out) const {
    out.push_back(static_cast<char>((sum.low != 0 ? has_low : 0) |
                                    (sum.overflow_number != 0 ? has_overflow : 0)));
    out.append_raw(sum.high);
    if (sum.low != 0) out.append_raw(sum.low);
    if (sum.overflow_number != 0)
      detail::encode<ExactSum, detail::Form::compact>(out, overflows_[sum.overflow_number - 1]);
  }

  static void merge_sum(const char*& cursor, ExactSum& total) {
    const char flags = *cursor++;
    total += load<double>(std::exchange(cursor, cursor + sizeof(double)));
    if ((flags & has_low) != 0)
      total += load<double>(std::exchange(cursor, cursor + sizeof(double)));
    if ((flags & has_overflow) != 0) total += detail::DecodeBuffer<ExactSum>().read_value(cursor);
  }

  std::size_t get_byte_count() const {
    constexpr std::size_t max_entry_bytes = 640;
    return overflows_.size() * max_entry_bytes;
  }
  void clear() { overflows_.clear(); }

 private:
  static constexpr int has_low = 1;
  static constexpr int has_overflow = 2;

  /// Knuth's two-sum: returns the rounding error.
  static double add_exactly(double& sum, double term) {
    const double previous = std::exchange(sum, sum + term);
    const double added = sum - previous;
    return (previous - (sum - added)) + (term - added);
  }

  [[gnu::noinline]] void add_overflow(PartialSum& sum, double term) {
    if (sum.overflow_number == 0) {
      overflows_.emplace_back();
      sum.overflow_number = overflows_.size();
    }
    ExactSum& overflow = overflows_[sum.overflow_number - 1];
    overflow += term;
    overflow += std::exchange(sum.low, 0);  // Its lowest bits may be the obstacle for later terms.
  }

  std::deque<ExactSum> overflows_;
};

class FloatSum final : public Aggregate {
 public:
  FloatSum(const ColumnSchema& argument, bool is_mean)
      : is_mean_(is_mean), reader_(argument.type.id) {}

  std::size_t get_state_size() const override { return sizeof(State); }
  std::size_t get_heap_bytes() const override { return pool_.get_byte_count(); }
  void clear_heap() override { pool_.clear(); }

  void update(StateRows states, const Column& argument) override {
    const Column values = reader_.read(argument);
    states.update_states<State>(argument, [&](State& state, std::size_t row) {
      ++state.count;
      pool_.add_term(state.sum, values.get_value<double>(row));
    });
  }

  void write_state(const char* bytes, Buffer& out) const override {
    const auto state = load<State>(bytes);
    out.append_varint(state.count);
    pool_.write_sum(state.sum, out);
  }

  void merge_state(const char*& cursor) override {
    count_ += read_varint(cursor);
    PartialSumPool::merge_sum(cursor, sum_);
  }

  void finish_group(Buffer& out) override {
    const auto count = static_cast<double>(std::exchange(count_, 0));
    const double sum = sum_.value();
    sum_ = {};
    count == 0 ? out.push_back(0) : append_double_result(out, is_mean_ ? sum / count : sum);
  }

 private:
  struct [[gnu::may_alias]] State {
    std::uint64_t count;
    PartialSum sum;
  };

  bool is_mean_;
  WideningReader<double> reader_;
  PartialSumPool pool_;
  std::uint64_t count_ = 0;
  ExactSum sum_;
};

/// Sums the values and their squares exactly, so that their difference suffers no cancellation.
class StandardDeviation final : public Aggregate {
 public:
  explicit StandardDeviation(const ColumnSchema& argument)
      : argument_(argument), float_reader_(argument.type.id), integer_reader_(argument.type.id) {}

  std::size_t get_state_size() const override { return sizeof(State); }
  std::size_t get_heap_bytes() const override { return pool_.get_byte_count(); }
  void clear_heap() override { pool_.clear(); }

  void update(StateRows states, const Column& argument) override {
    if (argument_.type.is_floating_point()) {
      const Column values = float_reader_.read(argument);
      return states.update_states<State>(argument, [&](State& state, std::size_t row) {
        add_value(state, std::array{values.get_value<double>(row)});
      });
    }
    const Column values = integer_reader_.read(argument);
    states.update_states<State>(argument, [&](State& state, std::size_t row) {
      const auto value = values.get_value<Int128>(row);
      constexpr std::int64_t max_exact = std::int64_t{1} << 53;
      if (value > -max_exact && value < max_exact)
        return add_value(state, std::array{static_cast<double>(static_cast<std::int64_t>(value))});
      constexpr Int128 mask = (Int128{1} << 48) - 1;
      add_value(state, std::array{static_cast<double>(value >> 96) * 0x1p96,
                                  static_cast<double>(value >> 48 & mask) * 0x1p48,
                                  static_cast<double>(value & mask)});
    });
  }

  void write_state(const char* bytes, Buffer& out) const override {
    const auto state = load<State>(bytes);
    out.append_varint(state.count);
    for (const PartialSum& sum : {state.sum, state.squares, state.square_errors})
      pool_.write_sum(sum, out);
  }

  void merge_state(const char*& cursor) override {
    count_ += read_varint(cursor);
    for (ExactSum* total : {&sum_, &squares_, &squares_}) PartialSumPool::merge_sum(cursor, *total);
  }

  void finish_group(Buffer& out) override {
    const auto count = static_cast<double>(std::exchange(count_, 0));
    const std::vector<double> sum = split_into_terms(std::exchange(sum_, {}));
    const std::vector<double> squares = split_into_terms(std::exchange(squares_, {}));
    if (count < 2) return out.push_back(0);
    if (!sum.empty() && !std::isfinite(sum[0])) return append_double_result(out, NAN);
    ExactSum numerator;  // count * squares - sum * sum
    const auto add_product = [&](double a, double b) {
      numerator += a * b;
      numerator += std::fma(a, b, -(a * b));
    };
    for (const double term : squares) add_product(count, term);
    for (const double a : sum) {
      for (const double b : sum) add_product(-a, b);
    }
    if (!std::isfinite(numerator.value())) {
      throw Error(fmt::format("the variance of column {} exceeds the range of float64",
                              quote(argument_.name)));
    }
    const long double variance = std::max<long double>(numerator.value(), 0) / count / (count - 1);
    append_double_result(out, std::sqrt(variance) /
                                  static_cast<long double>(get_power_of_ten(argument_.type.scale)));
  }

 private:
  struct [[gnu::may_alias]] State {
    std::uint64_t count;
    PartialSum sum;
    PartialSum squares;
    PartialSum square_errors;  ///< The rounding errors of the terms of `squares`.
  };

  /// The value is the sum of `terms`.
  template <std::size_t N>
  void add_value(State& state, const std::array<double, N>& terms) {
    ++state.count;
    for (const double a : terms) {
      pool_.add_term(state.sum, a);
      for (const double b : terms) {
        pool_.add_term(state.squares, a * b);
        pool_.add_term(state.square_errors, std::fma(a, b, -(a * b)));
      }
    }
  }

  /// Returns doubles whose sum is `total`, from the largest.
  static std::vector<double> split_into_terms(ExactSum total) {
    std::vector<double> terms;
    for (double term = total.value(); term != 0; term = total.value()) {
      terms.push_back(term);
      if (!std::isfinite(term)) break;
      total += -term;
    }
    return terms;
  }

  ColumnSchema argument_;
  WideningReader<double> float_reader_;
  WideningReader<Int128> integer_reader_;
  PartialSumPool pool_;
  std::uint64_t count_ = 0;
  ExactSum sum_;
  ExactSum squares_;
};

std::unique_ptr<Aggregate> make_sum_or_mean(const ColumnSchema& argument,
                                            const std::optional<ColumnType>& sum_type) {
  if (argument.type.is_floating_point()) return std::make_unique<FloatSum>(argument, !sum_type);
  if (exceeds_int64(argument.type)) return std::make_unique<IntegerSum<Int128>>(argument, sum_type);
  return std::make_unique<IntegerSum<std::int64_t>>(argument, sum_type);
}

}  // namespace

std::unique_ptr<Aggregate> make_sum(const ColumnSchema& argument, const ColumnSchema& result) {
  return make_sum_or_mean(argument, result.type);
}

std::unique_ptr<Aggregate> make_mean(const ColumnSchema& argument) {
  return make_sum_or_mean(argument, std::nullopt);
}

std::unique_ptr<Aggregate> make_stddev(const ColumnSchema& argument) {
  return std::make_unique<StandardDeviation>(argument);
}

}  // namespace faro
