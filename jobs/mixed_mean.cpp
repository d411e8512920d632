#include <faro/csv.hpp>
#include <faro/faro.hpp>

struct MixedMean {
  static constexpr auto description =
      "Averages the decimals by key in CSV rows of integer,text,decimal,key.";
  using Key = faro::Text;
  using Value = faro::ArrayWritable<faro::AnyWritable>;
  using OutputValue = faro::DoubleWritable;
  faro::Csv input{.numbers = {0, 2}};

  void parameters(faro::Parameters& parameters) {
    parameters.add("decimal_mark", input.decimal_mark, "point or comma (default: detect it)");
  }

  template <class Number>
  static faro::AnyWritable read_number(const faro::CsvRow& row, std::size_t column) {
    const std::optional<Number> number = row.optional_number<Number>(column);
    return number ? faro::AnyWritable(*number) : faro::null;
  }

  void map(const faro::CsvRow& row, auto& out) {
    row.expect_fields(4);
    out.write(row[3], Value{read_number<faro::LongWritable>(row, 0), faro::Text(row[1]),
                            read_number<double>(row, 2)});
  }

  /// The mean of a key that has only missing decimals is NaN.
  void reduce(std::string_view key, auto rows, auto& out) {
    faro::ExactSum sum;
    double count = 0;
    for (const Value& row : rows) {
      if (const double* decimal = std::get_if<double>(&row[2])) {
        sum += *decimal;
        ++count;
      }
    }
    out.write(key, sum.value() / count);
  }
};

int main(int argc, char** argv) { return faro::run<MixedMean>(argc, argv); }
