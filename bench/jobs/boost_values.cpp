#include <faro/boost.hpp>
#include <faro/csv.hpp>
#include <faro/faro.hpp>

#include <boost/serialization/split_member.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/version.hpp>

/// Its version, and its separate save and load, require a Boost.Serialization archive.
struct FlightSummary {
  std::int64_t count = 0;
  std::string max_flight_number;
  std::int64_t delay = 0;

  void save(auto& ar, unsigned /*version*/) const { ar << count << max_flight_number << delay; }
  void load(auto& ar, unsigned /*version*/) { ar >> count >> max_flight_number >> delay; }
  BOOST_SERIALIZATION_SPLIT_MEMBER()

  void print(faro::Printer& out) const {
    out << count << '\t' << max_flight_number << '\t' << delay;
  }
};
BOOST_CLASS_VERSION(FlightSummary, 1)

struct FlightsByAirport {
  static constexpr auto description =
      "Aggregates each airport's flights, in a Boost.Serialization value.";
  using Value = faro::Archived<FlightSummary>;
  faro::Csv input{.numbers = {0, 1, 4}};

  void map(const faro::CsvRow& row, auto& out) {
    out.write(row[3], FlightSummary{1, std::string(row[2]), row.number<std::int64_t>(4)});
  }

  void combine(FlightSummary& accumulator, const FlightSummary& value) {
    accumulator.count += value.count;
    accumulator.max_flight_number =
        std::max(accumulator.max_flight_number, value.max_flight_number);
    accumulator.delay += value.delay;
  }
};

int main(int argc, char** argv) { return faro::run<FlightsByAirport>(argc, argv); }
