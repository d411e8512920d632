#include "sample.hpp"

#include <faro/lines.hpp>
#include <faro/text.hpp>

#include <algorithm>
#include <map>

#include "field_splitter.hpp"

namespace graphs {
namespace {

constexpr std::string_view candidate_separators = " \t,;|";
constexpr std::size_t max_sample_rows = 200;

bool has_two_values(const Row& row) {
  return std::count(row.fields.begin(), row.fields.end(), "") + 2 <= std::ssize(row.fields);
}

bool has_integer_nodes(const Row& row) {
  return is_integer(row.fields[0]) && is_integer(row.fields[1]);
}

/// Whether the fields after the first two are numbers or NetworkX attributes. If they are words,
/// the blanks may be part of the node names.
bool has_only_attribute_fields(const Row& row) {
  return std::all_of(row.fields.begin() + 2, row.fields.end(), [](const std::string& field) {
    return field.find_first_of("0123456789+-.{") == 0;
  });
}

void split_rows(const faro::Split& file, char separator, Sample& sample) {
  FieldSplitter splitter(separator, file.options);
  for (std::vector<Row>* rows : {&sample.comments, &sample.rows}) {
    for (Row& row : *rows) {
      if (splitter.split(row.text) != nullptr) splitter.fields.clear();
      row.fields.assign(splitter.fields.begin(), splitter.fields.end());
    }
  }
  std::map<std::size_t, std::size_t> frequencies{{2, 0}};
  for (const Row& row : sample.rows) {
    if (has_two_values(row)) ++frequencies[row.fields.size()];
  }
  sample.separator = separator;
  sample.field_count = std::max_element(frequencies.begin(), frequencies.end(), [](auto a, auto b) {
                         return a.second < b.second;
                       })->first;
}

/// The counts of rows that are edges, whose unquoted node names contain no other separator, and
/// whose node names are integers. Scores compare lexicographically.
std::array<int, 3> score_separator(const Sample& sample) {
  std::array<int, 3> score{};
  for (const Row& row : sample.rows) {
    if (!sample.is_well_formed(row)) continue;
    if (sample.separator == blank_separator && !has_integer_nodes(row) &&
        !has_only_attribute_fields(row))
      continue;
    std::string names;
    for (const std::string& name : {row.fields[0], row.fields[1]}) {
      if (row.text.find('"' + name + '"') == std::string::npos) names += name;
    }
    ++score[0];
    score[1] +=
        sample.separator == '\t' || names.find_first_of(candidate_separators) == std::string::npos;
    score[2] += has_integer_nodes(row);
  }
  return score;
}

char detect_separator(faro::Split& file, Sample& sample) {
  std::array<int, 3> best_score{};
  std::string best_separators;
  for (const char separator : candidate_separators) {
    const auto has_separator = [&](const Row& row) {
      return row.text.find(separator) != std::string::npos;
    };
    if (separator != blank_separator &&
        std::none_of(sample.rows.begin(), sample.rows.end(), has_separator))
      continue;
    split_rows(file, separator, sample);
    const std::array<int, 3> score = score_separator(sample);
    if (score > best_score) best_separators.clear();
    if (score >= best_score) best_separators += separator;
    best_score = std::max(best_score, score);
  }
  if (best_score[0] == 0) {
    throw_row_error(file, sample.rows.front(),
                    "expected two node names; if they are there, specify --separator (' ' for "
                    "blanks)");
  }
  if (best_separators == " \t") {
    // These are equivalent unless they give different node names.
    Sample by_blanks = sample;
    split_rows(file, blank_separator, by_blanks);
    split_rows(file, '\t', sample);
    const auto has_same_nodes = [](const Row& a, const Row& b) {
      return a.fields.size() < 2 || b.fields.size() < 2 ||
             std::equal(a.fields.begin(), a.fields.begin() + 2, b.fields.begin());
    };
    if (std::equal(sample.rows.begin(), sample.rows.end(), by_blanks.rows.begin(), has_same_nodes))
      return blank_separator;
  }
  if (best_separators.size() > 1) {
    throw_row_error(file, sample.rows.front(),
                    "both " + faro::quote(best_separators.substr(0, 1)) + " and " +
                        faro::quote(best_separators.substr(1, 1)) +
                        " may separate the fields; specify --separator");
  }
  return best_separators.front();
}

}  // namespace

bool Sample::is_well_formed(const Row& row) const {
  return row.fields.size() == field_count && has_two_values(row);
}

Sample read_sample(faro::Split& file) {
  Sample sample;
  std::optional<char> separator = file.options.separator;
  faro::LineReader lines(file);
  for (faro::Line line; sample.rows.size() < max_sample_rows && lines.next(line);) {
    const std::string_view text = faro::trim(line.text);
    if (text.find_first_not_of(" \t\f,;|\"") == std::string_view::npos) continue;
    if (is_comment(text)) {
      const std::string_view body =
          text.substr(std::min(text.find_first_not_of("#%"), text.size()));
      if (sample.rows.empty() && sample.comments.size() < max_sample_rows)
        sample.comments.push_back({std::string(body), line.offset});
    } else if (sample.rows.empty() && line.text.size() == 5 && line.text.starts_with("sep=")) {
      separator = separator.value_or(line.text.back());  // Excel's declaration.
      sample.data_offset = line.offset + 1;
    } else {
      sample.rows.push_back({std::string(line.text), line.offset});
    }
  }
  if (!separator)
    separator = sample.rows.empty() ? blank_separator : detect_separator(file, sample);
  split_rows(file, *separator, sample);
  return sample;
}

void throw_row_error(faro::Split& file, const Row& row, const std::string& reason) {
  throw faro::Error(file.path + ", " + file.line_at(row.offset) + ": " + reason + ", in " +
                    faro::quote(row.text));
}

}  // namespace graphs
