#include <faro/csv.hpp>
#include <faro/faro.hpp>

#include <cmath>
#include <set>

struct AverageScores {
  static constexpr auto description = "Averages each subject in CSV rows of a name and its scores.";
  using Key = faro::Text;
  using Value = faro::ArrayWritable<faro::ExactSum>;  // The sum of the scores, and their count.
  using OutputValue = faro::DoubleWritable;
  faro::Csv input{.numbers_from = 1, .allows_different_columns = true};

  // The mapper sums each split before it writes. With exact sums, that cannot change the result.
  struct Subject {
    std::string name;
    faro::ExactSum sum{};
    std::int64_t missing_count = 0;
    double score = 0;  // In the current row; NaN if it is missing.
  };
  std::vector<Subject> subjects;
  std::int64_t row_count = 0;
  std::vector<std::size_t> unnamed_columns;  // They must be empty.

  void parameters(faro::Parameters& parameters) {
    parameters.add("decimal_mark", input.decimal_mark, "point or comma (default: detect it)");
  }

  void map(const faro::CsvRow& row, auto& out) {
    if (row.starts_split) start_split(row, out);
    row.expect_fields(subjects.size() + 1);
    std::size_t column = 1;
    for (Subject& subject : subjects)
      subject.score = row.optional_number<double>(column++).value_or(NAN);
    for (const std::size_t index : unnamed_columns) {
      if (!std::isnan(subjects[index - 1].score))
        row.refuse(index, "has no name in the header (see --header)");
    }
    for (Subject& subject : subjects) {  // Only after all scores have proved valid.
      if (std::isnan(subject.score)) {
        ++subject.missing_count;
      } else {
        subject.sum += subject.score;
      }
    }
    ++row_count;
  }

  void start_split(const faro::CsvRow& row, auto& out) {
    map_cleanup(out);
    std::vector<std::string> names = {"math", "english", "physics"};
    if (!row.header().empty()) names.assign(row.header().begin() + 1, row.header().end());
    unnamed_columns.clear();
    for (const std::string& name : names) {
      subjects.push_back({name});
      if (name.empty()) unnamed_columns.push_back(subjects.size());
    }
    std::erase(names, "");
    if (subjects.empty() || std::set(names.begin(), names.end()).size() != names.size()) {
      throw faro::Error(std::string(row.path) +
                        ": the header must name one or more distinct subjects (see --separator)");
    }
  }

  void map_cleanup(auto& out) {
    for (const Subject& subject : std::exchange(subjects, {})) {
      if (!subject.name.empty())
        out.write(subject.name,
                  Value{subject.sum, static_cast<double>(row_count - subject.missing_count)});
    }
    row_count = 0;
  }

  /// The mean of a subject that has no scores is NaN.
  void reduce(std::string_view subject, auto partial_sums, auto& out) {
    faro::ExactSum sum;
    faro::ExactSum count;
    for (const Value& partial : partial_sums) {
      sum += partial[0];
      count += partial[1];
    }
    out.write(subject, sum.value() / count.value());
  }
};

int main(int argc, char** argv) { return faro::run<AverageScores>(argc, argv); }
