#include "formats/csv/separator.hpp"

#include <fmt/format.h>

#include <map>

#include "formats/csv/numbers.hpp"
#include "formats/csv/overrides.hpp"

namespace faro {
namespace {

/// The evidence for the separator comes from this many files.
constexpr std::size_t max_evidence_files = 16;

/// The number of rows that have their declared numbers, and then the number that have the modal
/// width. Both are 0 unless the separator divides most rows.
using SeparatorScore = std::pair<std::size_t, std::size_t>;

SeparatorScore score_separator(SampleRows all_rows, const Csv& format) {
  const auto is_divided = [](const SampleRow& row) { return row.fields.size() > 1; };
  const SampleRows rows(std::find_if(all_rows.begin(), all_rows.end(), is_divided), all_rows.end());
  const auto divided_count =
      static_cast<std::size_t>(std::count_if(rows.begin(), rows.end(), is_divided));
  if (2 * divided_count <= rows.size() || (divided_count == 1 && all_rows.size() > 1)) return {};

  const std::size_t width = get_modal_width(rows);
  SeparatorScore score;
  for (const SampleRow& row : rows) {
    if (!is_divided(row)) continue;
    // Only the count matters, because a file may order its columns in another way.
    const std::ptrdiff_t declared_count = std::ssize(get_declared_columns(format, row));
    const auto is_numeric = [](const std::string& field) {
      return is_missing_value(field) || parse_csv_number(field);
    };
    const auto filled_end =
        row.fields.begin() + static_cast<std::ptrdiff_t>(row.get_filled_width());
    const std::ptrdiff_t number_count = std::count_if(row.fields.begin(), filled_end, is_numeric);
    if (declared_count > 0 && number_count >= declared_count) ++score.first;
    // A row with a stray quote still counts a little, so that its error names the quote.
    if (row.fields.size() == width) score.second += row.has_stray_quote ? 1 : 2;
  }
  return score;
}

bool are_all_commas_in_numbers(SampleRows rows) {
  return std::all_of(rows.begin(), rows.end(), [](const SampleRow& row) {
    return std::all_of(row.fields.begin(), row.fields.end(), [](const std::string& field) {
      return field.find(',') == std::string::npos || parse_csv_number(field);
    });
  });
}

/// The separators that explain a file's sample best: none for a single column, and several if the
/// sample does not determine one.
std::string find_separator_candidates(const CsvSample& sample, CsvDialect dialect,
                                      const Csv& format) {
  if (sample.declared_separator) return {*sample.declared_separator};
  std::map<SeparatorScore, std::string> separators_by_score;
  for (const char separator : {',', ';', '|', '\t'}) {
    dialect.separator = separator;
    if (sample.contains(separator))
      separators_by_score[score_separator(sample.parse_rows(dialect), format)] += separator;
  }
  separators_by_score[{}].clear();
  std::string best = separators_by_score.rbegin()->second;
  if (best.size() > 1 && best.ends_with('\t')) {
    // Fields often contain the other separators, but tabs only as padding.
    best.pop_back();
    const auto is_tab_padding = [&](const SampleRow& row) {
      const std::string& field = row.fields[0];
      return row.get_filled_width() == 1 ||
             (!field.empty() && best.find(field.back()) != std::string::npos);
    };
    dialect.separator = '\t';
    const std::vector<SampleRow> rows = sample.parse_rows(dialect);
    if (!std::all_of(rows.begin(), rows.end(), is_tab_padding)) return "\t";
  }
  dialect.separator = ';';
  return best == ",;" && are_all_commas_in_numbers(sample.parse_rows(dialect)) ? ";" : best;
}

}  // namespace

std::optional<CsvDialect> find_result_dialect(CsvInput& input, const Split& file,
                                              const CsvSample& sample) {
  const std::string_view layout = input.layouts.find_layout(file.path);
  CsvDialect dialect{.is_faro_result = true};
  if (layout == result_layout::csv || layout == result_layout::csv_with_header) return dialect;
  if (layout != result_layout::tsv) return std::nullopt;
  dialect.separator = '\t';
  dialect.quote = InputOptions::no_quote;
  // A job may write CSV rows as keys with empty values, or the user may name a separator in them.
  const std::vector<SampleRow> rows = sample.parse_rows(dialect);
  const auto has_other_separator = [&](const SampleRow& row) {
    return file.options.separator.value_or('\t') == '\t'
               ? row.fields.size() == 2 && row.fields[1].empty()
               : row.text.find(*file.options.separator) != std::string::npos;
  };
  if (!rows.empty() && std::all_of(rows.begin(), rows.end(), has_other_separator))
    return std::nullopt;
  return dialect;
}

CsvDialect detect_delimiters(CsvInput& input) {
  CsvDialect dialect;
  std::string candidates;
  std::string first_path;
  const std::string option = format_option(input.format, "separator", "CHAR");
  const auto add_evidence = [&](Split& file) {
    const InputOptions& options = file.options;
    dialect.quote = options.quote.value_or('"');
    dialect.escape = options.escape == dialect.quote ? '\0' : options.escape.value_or('\0');
    if (options.separator) return void(candidates = *options.separator);
    const CsvSample sample(file);
    if (find_result_dialect(input, file, sample)) return;
    const std::string file_candidates = find_separator_candidates(sample, dialect, input.format);
    if (file_candidates.empty()) return;
    if (candidates.empty()) {
      candidates = file_candidates;
      first_path = file.path;
    }
    std::erase_if(candidates, [&](char c) { return file_candidates.find(c) == std::string::npos; });
    if (candidates.empty()) {
      throw Error(fmt::format(
          "{} and {} seem to have different separators; specify {} if they have the same",
          first_path, file.path, option));
    }
  };
  // Later files count only until one has given evidence.
  for (std::size_t i = 0; i < input.file_count && (i < max_evidence_files || candidates.empty());
       ++i)
    input.visit_file(i, add_evidence);
  if (candidates.size() > 1) {
    throw Error(fmt::format(R"({}: both "{}" and "{}" could separate its fields; specify {})",
                            first_path, candidates[0], candidates[1], option));
  }
  if (!candidates.empty()) dialect.separator = candidates.front();
  if (dialect.separator == dialect.quote || dialect.separator == dialect.escape)
    throw UsageError("the CSV separator must differ from the quote and escape characters");
  return dialect;
}

}  // namespace faro
