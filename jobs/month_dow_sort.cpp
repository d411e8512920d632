#include <faro/csv.hpp>
#include <faro/faro.hpp>

struct MonthDayOfWeek {
  std::int8_t month = 0, day_of_week = 0;

  void serialize(auto& ar, unsigned /*version*/) {
    ar& faro::field("month", month) & faro::descending("day_of_week", day_of_week);
  }
  int hash() const { return month - 1; }
};

/// Sorts by the key's own order.
struct ByKey {
  using Key = MonthDayOfWeek;
  using Value = faro::Text;
  using OutputKey = faro::NullWritable;
  static constexpr auto output_layout = faro::result_layout::headerless;
  faro::Csv input{.numbers = {0, 1}};
  bool has_fixed_columns = false;
  std::size_t month_column = 0, day_column = 1;

  /// A header may name both columns. If it does not, it must not contradict the first two.
  void find_columns(const faro::CsvRow& row) {
    const auto month = row.find_column("Month");
    auto day = row.find_column("DayOfWeek");
    if (!day) day = row.find_column("Weekday");
    if (!day) day = row.find_column("DOW");
    month_column = month.value_or(0);
    day_column = day.value_or(1);
    if (month && day) return;
    if (month_column != 0 || day_column != 1 || row.find_column("DayOfMonth") == 1U) {
      throw faro::Error(std::string(row.path) +
                        ": the header does not name both Month and DayOfWeek; specify "
                        "-D month_column=N and -D day_column=N");
    }
  }

  void map(const faro::CsvRow& row, auto& out) {
    if (row.starts_split && !has_fixed_columns) find_columns(row);
    const Key key{row.number<std::int8_t>(month_column), row.number<std::int8_t>(day_column)};
    if (key.month < 1 || key.month > 12) row.refuse(month_column, "is not a month from 1 to 12");
    if (key.day_of_week < 1 || key.day_of_week > 7)
      row.refuse(day_column, "is not a day from 1 to 7");
    out.write(key, row.text);
  }
};

/// The same order, through a comparator.
struct ByComparator : ByKey {
  static bool less(Key a, Key b) {
    return a.month != b.month ? a.month < b.month : a.day_of_week > b.day_of_week;
  }
};

struct MonthDowSort {
  static constexpr auto description =
      "Sorts CSV rows by month, then by descending day of the week.";
  bool comparator = false;
  std::size_t month_column = 0, day_column = 0;  // From 1; 0 if not specified.

  void parameters(faro::Parameters& parameters) {
    parameters.add("comparator", comparator, "Sort through a comparator, not the key's own order");
    parameters.add("month_column", month_column, "The month's column, from 1; 0 detects it");
    parameters.add("day_column", day_column, "The day of the week's column, from 1; 0 detects it");
  }

  void drive(faro::Flow& flow) const {
    if ((month_column == 0) != (day_column == 0))
      throw faro::UsageError("specify both -D month_column and -D day_column, or neither");
    ByKey job;
    if (month_column != 0) {
      job.has_fixed_columns = true;
      job.month_column = month_column - 1;
      job.day_column = day_column - 1;
      job.input.numbers = {job.month_column, job.day_column};
    }
    if (comparator) return flow.write(ByComparator{job}, flow.inputs());
    flow.write(job, flow.inputs());
  }
};

int main(int argc, char** argv) { return faro::run<MonthDowSort>(argc, argv); }
