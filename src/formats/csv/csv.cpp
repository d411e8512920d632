#include <faro/csv.hpp>

#include <fmt/format.h>

#include "formats/csv/dialect.hpp"
#include "formats/csv/field_reorderer.hpp"
#include "formats/csv/numbers.hpp"
#include "formats/csv/overrides.hpp"
#include "formats/csv/row_start.hpp"
#include "formats/csv/totals.hpp"
#include "util/scan.hpp"
#include "util/strings.hpp"

namespace faro::detail {

/// The last rows of each block are withheld and scanned again with the next block. Those that are
/// still withheld at the end of the file are its footer.
class CsvBlocks::Parser {
 public:
  const CsvDialect dialect;

  Parser(Split& split, const Csv& format)
      : dialect(load_dialect(split, format)),
        split_(split),
        format_(format),
        is_in_earlier_row_(starts_in_quotes(split, dialect)),
        blocks_(split, std::max(split.first_record_offset.value_or(split.begin),
                                dialect.first_row_offset)) {
    if (split.begin != 0) return;
    if (dialect.has_header_row) split.count("CSV header rows skipped", 1);
    if (dialect.title_row_count > 0)
      split.count("CSV title rows skipped", static_cast<std::int64_t>(dialect.title_row_count));
  }

  const CsvRows* read_rows() {
    if (multiline_rejected_count_ && *multiline_rejected_count_ != split_.rejected_count)
      reject_continuation_lines();
    multiline_rejected_count_.reset();
    while (get_position() < split_.end) {
      if (remaining_.ends.empty()) {
        if (!read_block()) return nullptr;
        continue;
      }
      const std::uint64_t irregular_start = find_irregular_row();
      if (irregular_start > remaining_.start) {
        select_rows_before(std::min(irregular_start, split_.end - remaining_.block_offset));
        return &rows_;
      }
      select_rows_before(irregular_start + 1);
      if (check_irregular_row()) return &rows_;
    }
    split_.next_record_offset = remaining_.block != nullptr && !is_in_earlier_row_
                                    ? get_position()
                                    : split_.first_record_offset;
    if (split_.next_record_offset < split_.end) split_.next_record_offset.reset();
    return nullptr;
  }

  bool reorder_fields(CsvRow& row) {
    if (row.size() >= reorderer_.get_min_field_count()) {
      reorderer_.reorder_fields(row);
      return true;
    }
    if (!row.is_header()) {
      split_.reject(split_.line_at(row.offset), row.text,
                    fmt::format("field {} is missing", row.size() + 1));
    }
    return false;
  }

 private:
  std::uint64_t get_position() const { return remaining_.block_offset + remaining_.start; }
  std::string_view get_row_text() const {
    return {rows_.block + rows_.start, rows_.ends.back() - rows_.start};
  }

  [[noreturn]] void throw_at(std::uint64_t offset, std::string_view reason) const {
    throw Error(fmt::format("{}, {}: {}", split_.path, split_.line_at(offset), reason));
  }

  /// The number of leading `ends` that form whole rows.
  std::size_t count_whole_row_ends(std::span<const std::uint32_t> ends) const {
    while (!ends.empty() && !is_line_end(block_[ends.back()])) ends = ends.first(ends.size() - 1);
    return ends.size();
  }

  /// Returns false at the end of the file.
  bool read_block() {
    if (is_at_footer_) return false;
    const std::string_view block = blocks_.next(withheld_.size());
    is_at_footer_ = block.empty();
    block_ = is_at_footer_ ? withheld_.view() : block;
    const std::uint64_t block_offset = is_at_footer_ ? get_position() : blocks_.get_offset();

    FieldScanner scanner{&dialect, is_in_earlier_row_};
    std::span<const std::uint32_t> ends = scanner.scan(block_, delimiters_);
    // An open quote is reported by the split in which its row starts.
    if (scanner.overlong_offset == 0 && is_in_earlier_row_) return false;
    if (scanner.overlong_offset) {
      throw_at(block_offset + static_cast<std::uint64_t>(*scanner.overlong_offset),
               fmt::format("a quote is opened but not closed within {}{}",
                           format_bytes(max_quoted_field_size), format_quote_hint()));
    }
    ends = ends.first(count_whole_row_ends(ends));
    stray_quotes_ = std::move(scanner.stray_quotes);
    irregular_offsets_.clear();
    std::merge(stray_quotes_.rbegin(), stray_quotes_.rend(), scanner.quoted_line_ends.rbegin(),
               scanner.quoted_line_ends.rend(), std::back_inserter(irregular_offsets_),
               std::greater());
    remaining_ = {block_.data(), block_offset, 0, ends};
    if (!ends.empty() && std::exchange(is_in_earlier_row_, false)) select_rows_before(1);

    if (is_at_footer_) {
      const std::uint64_t open_row = block_offset + (ends.empty() ? 0 : ends.back() + 1);
      if (scanner.is_in_quotes && !is_in_earlier_row_ && open_row < split_.end)
        throw_at(open_row,
                 fmt::format("a quote is opened but never closed{}", format_quote_hint()));
      process_footer();
    } else {
      withhold_last_rows();
    }
    return true;
  }

  void withhold_last_rows() {
    std::span<const std::uint32_t>& ends = remaining_.ends;
    const auto get_end_offset = [&] { return ends.empty() ? remaining_.start : ends.back() + 1; };
    CsvRow row(dialect);
    for (std::size_t count = split_.options.skip_footer.value_or(checked_footer_rows);
         count > 0 && !ends.empty();) {
      const std::span<const std::uint32_t> all_ends = ends;
      ends = ends.first(count_whole_row_ends(ends.first(ends.size() - 1)));
      row.assign(block_.data(), get_end_offset(), all_ends.subspan(ends.size()));
      if (!row.is_blank()) --count;
    }
    withheld_.clear();
    withheld_.append(block_.substr(get_end_offset()));
  }

  void process_footer() {
    const bool is_skipped = split_.options.skip_footer.has_value();
    std::size_t row_count = 0;  // From the first totals row to the end of the file.
    std::uint64_t totals_offset = 0;
    std::string totals_text;
    CsvRow row(dialect);
    remaining_.for_each(row, [&] {
      if (row_count > 0) ++row_count;
      if (row_count > 0 || row.offset >= split_.end || row.is_header()) return;
      if (is_skipped) return split_.count("CSV footer rows skipped", 1);
      if (dialect.is_faro_result) return;
      if (!dialect.column_order.empty() && row.size() >= reorderer_.get_min_field_count())
        reorderer_.reorder_fields(row);
      if (!is_totals_footer(row, format_)) return;
      row_count = 1;
      totals_offset = row.offset;
      totals_text = row.text;
    });
    if (is_skipped) remaining_.ends = {};
    if (row_count == 0) return;
    throw_at(totals_offset,
             fmt::format("{} looks like a totals row; specify {} if each file ends with {}, or {} "
                         "to read it as data",
                         quote(totals_text),
                         format_option(format_, "skip-footer", std::to_string(row_count)),
                         row_count == 1 ? "such a row" : "as many rows that are not data",
                         format_option(format_, "skip-footer", "0")));
  }

  /// Moves the remaining rows that start before an offset in the block to `rows_`.
  void select_rows_before(std::uint64_t limit) {
    const std::span<const std::uint32_t> ends = remaining_.ends;
    auto last = ends.begin();
    if (limit > remaining_.start) {
      last = std::find_if(std::lower_bound(last, ends.end(), limit - 1), ends.end(),
                          [&](std::uint32_t offset) { return is_line_end(block_[offset]); });
      if (last != ends.end()) ++last;
    }
    rows_ = remaining_;
    rows_.ends = {ends.begin(), last};
    remaining_.ends = {last, ends.end()};
    if (!rows_.ends.empty()) remaining_.start = rows_.ends.back() + 1;
  }

  /// The start of the first remaining row that has a stray quote or a quoted line end.
  std::uint64_t find_irregular_row() {
    while (!irregular_offsets_.empty() && irregular_offsets_.back() < remaining_.start)
      irregular_offsets_.pop_back();
    if (irregular_offsets_.empty()) return Split::end_of_item;
    const std::span<const std::uint32_t> ends = remaining_.ends;
    const std::size_t count = count_whole_row_ends(
        {ends.begin(), std::lower_bound(ends.begin(), ends.end(), irregular_offsets_.back())});
    return count == 0 ? remaining_.start : ends[count - 1] + 1;
  }

  /// Returns false if it has rejected the one row in `rows_`.
  bool check_irregular_row() {
    const std::uint64_t offset = rows_.block_offset + rows_.start;
    const auto stray = std::lower_bound(stray_quotes_.begin(), stray_quotes_.end(), rows_.start);
    if (stray != stray_quotes_.end() && *stray < rows_.ends.back()) {
      const auto field =
          std::lower_bound(rows_.ends.begin(), rows_.ends.end(), *stray) - rows_.ends.begin();
      split_.reject(split_.line_at(offset), get_row_text(),
                    fmt::format("field {} has text after its closing quote{}", field + 1,
                                format_quote_hint()));
      reject_continuation_lines();
      return false;
    }
    if (!split_.options.quote && !dialect.is_faro_result && are_lines_whole_rows()) {
      throw_at(offset, fmt::format("{} is either one row with a quoted line break or several rows "
                                   "with literal quotes; specify {} or {}",
                                   quote(get_row_text()), format_option(format_, "quote", "'\"'"),
                                   format_option(format_, "quote", "none")));
    }
    multiline_rejected_count_ = split_.rejected_count;
    return true;
  }

  /// Whether each line of the row would be a row without quoting. Files with tabs or bars often
  /// have none; for other separators, the lines must also start with numbers.
  bool are_lines_whole_rows() const {
    const char separator = dialect.separator;
    const std::vector<std::string_view> lines = split_lines(get_row_text());
    return dialect.column_count > 1 &&
           std::all_of(lines.begin(), lines.end(), [&](std::string_view line) {
             const std::vector<std::string_view> fields = split_at(line, separator);
             return line.empty() ||
                    (fields.size() >= dialect.column_count &&
                     (separator == '\t' || separator == '|' || parse_csv_number(fields[0])));
           });
  }

  /// A bad row of several lines may be several rows that a stray quote has joined, so each further
  /// line that has a separator counts as a bad record.
  void reject_continuation_lines() {
    const std::string_view text = get_row_text();
    for (const std::string_view line : split_lines(text)) {
      if (line.data() == text.data() || line.find(dialect.separator) == std::string_view::npos)
        continue;
      const auto offset = static_cast<std::uint64_t>(line.data() - rows_.block);
      split_.reject(split_.line_at(rows_.block_offset + offset), line,
                    "a quote joins this line to a bad row");
    }
  }

  std::string format_quote_hint() const {
    return fmt::format(
        "; specify {} if quotes are ordinary text, or {} if a backslash escapes them",
        format_option(format_, "quote", "none"), format_option(format_, "escape", "'\\'"));
  }

  Split& split_;
  const Csv& format_;
  bool is_in_earlier_row_;
  bool is_at_footer_ = false;
  LineBlocks blocks_;
  std::string_view block_;
  Buffer delimiters_;
  Buffer withheld_;  // The last rows of the block, and any unfinished row after them.
  CsvRows remaining_{nullptr, blocks_.get_offset(), 0, {}};
  CsvRows rows_;
  std::vector<std::uint32_t> stray_quotes_;
  std::vector<std::uint32_t> irregular_offsets_;           // In descending order.
  std::optional<std::uint64_t> multiline_rejected_count_;  // Set while a multi-line row is mapped.
  FieldReorderer reorderer_{dialect.column_order};
};

CsvBlocks::CsvBlocks(Split& split, const Csv& format)
    : parser_(std::make_unique<Parser>(split, format)) {}
CsvBlocks::~CsvBlocks() = default;

const CsvDialect& CsvBlocks::get_dialect() const { return parser_->dialect; }
const CsvRows* CsvBlocks::read_rows() { return parser_->read_rows(); }
bool CsvBlocks::reorder_fields(CsvRow& row) { return parser_->reorder_fields(row); }

}  // namespace faro::detail
