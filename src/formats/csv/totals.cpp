#include "formats/csv/totals.hpp"

#include "util/strings.hpp"

namespace faro {
namespace {

constexpr auto totals_words = std::to_array<std::string_view>(
    {"total",  "totals", "subtotal",     "sum",        "average", "averages",
     "avg",    "mean",   "median",       "overall",    "totale",  "totaal",
     "gesamt", "summe",  "durchschnitt", "mittelwert", "moyenne", "promedio",
     "合计",   "合計",   "总计",         "总分",       "平均",    "平均分"});

/// Lower case, without the punctuation that labels have.
std::string normalize_label(std::string_view field) {
  std::string text = to_lower(field);
  std::replace_if(
      text.begin(), text.end(),
      [](char c) { return std::string_view(":()*.").find(c) != std::string_view::npos; }, ' ');
  return std::string(trim(text));
}

bool is_totals_word(std::string_view word) {
  return std::find(totals_words.begin(), totals_words.end(), word) != totals_words.end();
}

}  // namespace

bool is_totals_label(std::string_view field) {
  const std::string label = normalize_label(field);
  return label == "grand total" || is_totals_word(label);
}

bool is_totals_footer(const CsvRow& row, const Csv& format) {
  std::size_t label_index = 0;
  while (label_index + 1 < row.size() && row[label_index].empty()) ++label_index;
  const std::string label = normalize_label(row[label_index]);
  for (const std::string_view word : words(label)) {
    if (is_totals_word(word)) return true;
  }
  // In rows of a name and numbers, totals may have no name, or pandas' name for them.
  if (format.numbers_from.value_or(0) > 0 && (label_index > 0 || label == "all")) return true;
  bool has_label = false;
  bool has_empty_field = false;
  for (std::size_t i = 0; i < row.size(); ++i) {
    has_label = has_label || is_totals_label(row[i]);
    has_empty_field = has_empty_field || row[i].empty();
  }
  return has_label && has_empty_field;
}

}  // namespace faro
