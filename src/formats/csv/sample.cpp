#include "formats/csv/sample.hpp"

#include <map>

namespace faro {
namespace {

constexpr std::size_t max_sample_rows = 100;
constexpr std::size_t redundant_row_count = 3;
constexpr std::size_t max_sample_lines = 10 * max_sample_rows;
constexpr std::size_t max_sample_bytes = 1 << 20;

}  // namespace

CsvSample::CsvSample(Split& split) {
  const std::size_t title_line_count = split.options.skip_title.value_or(0);
  std::size_t line_count = 0;
  detail::LineBlocks blocks(split, 0);
  detail::LineSplitter lines;
  for (std::string_view block; !(block = blocks.next()).empty();) {
    for (lines.reset(block); lines.has_line();) {
      const std::size_t start = lines.get_offset();
      const std::string_view line = lines.read_line();
      if (line_count == 0) {
        start_offset = blocks.get_offset() + lines.get_offset();
        if (line.find_first_not_of(" \t,;|") == std::string_view::npos) continue;
        if (line.size() == 5 && line.starts_with("sep=") && !declared_separator) {
          declared_separator = line.back();
          continue;
        }
        if (skipped_title.size() < title_line_count) {
          skipped_title.emplace_back(line);
          continue;
        }
        start_offset = blocks.get_offset() + start;
      }
      lines_.append(block.substr(start, lines.get_offset() - start));
      if (++line_count == max_sample_lines || lines_.size() >= max_sample_bytes) return;
    }
  }
  footer_row_count_ = split.options.skip_footer.value_or(0);
}

std::vector<SampleRow> CsvSample::parse_rows(
    const CsvDialect& dialect, const std::function<bool(const CsvRow&)>& is_redundant) const {
  Buffer storage;
  FieldScanner scanner{&dialect};
  const std::string_view text = lines_.view();
  std::span<const std::uint32_t> ends = scanner.scan(text, storage);
  while (!ends.empty() && text[ends.back()] == dialect.separator)
    ends = ends.first(ends.size() - 1);

  const detail::CsvRows all_rows{text.data(), start_offset, 0, ends};
  CsvRow row(dialect);
  std::size_t row_count = 0;
  bool are_all_redundant = is_redundant != nullptr;
  all_rows.for_each(row, [&] {
    if (++row_count <= max_sample_rows) are_all_redundant = are_all_redundant && is_redundant(row);
  });
  const std::size_t kept_count =
      std::min(row_count - std::min(row_count, footer_row_count_),
               are_all_redundant ? redundant_row_count : max_sample_rows);

  std::vector<SampleRow> rows;
  all_rows.for_each(row, [&] {
    if (rows.size() == kept_count) return;
    const std::uint64_t start = row.offset - start_offset;
    const auto stray =
        std::lower_bound(scanner.stray_quotes.begin(), scanner.stray_quotes.end(), start);
    SampleRow& parsed = rows.emplace_back(
        SampleRow{{},
                  std::string(row.text),
                  row.offset,
                  stray != scanner.stray_quotes.end() && *stray < start + row.text.size()});
    parsed.fields.reserve(row.size());
    for (std::size_t i = 0; i < row.size(); ++i) {
      parsed.fields.emplace_back(row[i]);
      const std::string_view raw_field = row.get_raw_field(i);
      if (dialect.escape == 0 &&
          std::count(raw_field.begin(), raw_field.end(), dialect.quote) % 2 != 0)
        parsed.has_stray_quote = true;
    }
  });
  return rows;
}

std::size_t get_modal_width(SampleRows rows) {
  std::map<std::size_t, std::size_t> row_counts;
  std::size_t width = 0;
  for (const SampleRow& row : rows) {
    if (const std::size_t count = ++row_counts[row.fields.size()]; count >= row_counts[width])
      width = row.fields.size();
  }
  return width;
}

std::vector<std::size_t> get_declared_columns(const Csv& format, const SampleRow& row) {
  std::vector<std::size_t> columns = format.numbers;
  const std::size_t width = row.get_filled_width();
  for (std::size_t i = format.numbers_from.value_or(width); i < width; ++i) columns.push_back(i);
  return columns;
}

}  // namespace faro
