#include <faro/faro.hpp>
#include <faro/hdf5_rows.hpp>

#include <cmath>

struct Accumulator {
  std::int64_t count = 0;
  faro::ExactSum sum;
  double min = HUGE_VAL, max = -HUGE_VAL;

  /// A NaN propagates to both extremes, as in NumPy.
  void update_extremes(double value) {
    if (value >= min && value <= max) return;
    if (std::isnan(value)) min = max = value;
    min = std::min(min, value);
    max = std::max(max, value);
  }

  void serialize(auto& ar, unsigned /*version*/) { ar& count& sum& min& max; }
};

struct Statistics {
  std::int64_t count = 0;
  double mean = 0, min = 0, max = 0;

  void serialize(auto& ar, unsigned /*version*/) {
    ar& faro::field("count", count) & faro::field("mean", mean) & faro::field("min", min) &
        faro::field("max", max);
  }
};

template <class KeyColumn>
struct GroupedStatistics {
  using Key = KeyColumn;
  using Item = double;
  using Value = Accumulator;
  using OutputValue = Statistics;
  faro::Hdf5Rows<Key, double> input;

  // Adding zero turns -0.0 into 0.0, so that the extremes do not depend on the row order.
  void map(auto key, double value, auto& out) { out.write(key, value + 0.0); }

  void combine(Accumulator& accumulator, double value) {
    ++accumulator.count;
    accumulator.sum += value;
    accumulator.update_extremes(value);
  }

  void reduce(const auto& key, auto partials, auto& out) {
    Accumulator merged;
    for (const Accumulator& partial : partials) {
      merged.count += partial.count;
      merged.sum += partial.sum;
      merged.update_extremes(partial.min);
      merged.update_extremes(partial.max);
    }
    const double mean = merged.sum.value() / static_cast<double>(merged.count);
    out.write(key, Statistics{merged.count, mean, merged.min, merged.max});
  }
};

struct H5Stats {
  static constexpr auto description =
      "Gives the count, mean, minimum and maximum of one HDF5 column, grouped by another.";
  std::string key, value;
  bool raw = false;

  void parameters(faro::Parameters& parameters) {
    parameters.require("key", key, "The dataset to group by");
    parameters.require("value", value, "The dataset of numbers");
    parameters.add("raw", raw,
                   "Use the stored values, ignoring _FillValue, scale_factor and so on");
  }

  faro::Hdf5Values get_value_mode() const {
    return raw ? faro::Hdf5Values::raw : faro::Hdf5Values::decoded_skip_missing;
  }

  template <class Key>
  void write_statistics(faro::Flow& flow) const {
    flow.write(GroupedStatistics<Key>{{{key, value}, get_value_mode()}}, flow.inputs());
  }

  void drive(faro::Flow& flow) const {
    const std::string type =
        flow.once([&] { return faro::hdf5_column_type(flow.inputs(), key, get_value_mode()); });
    if (type == "int64_t") return write_statistics<std::int64_t>(flow);
    if (type == "uint64_t") return write_statistics<std::uint64_t>(flow);
    if (type == "Text") return write_statistics<faro::Text>(flow);
    write_statistics<double>(flow);
  }
};

int main(int argc, char** argv) { return faro::run<H5Stats>(argc, argv); }
