// Determines how the files of one input are read: first the separator, then the header, and then
// the decimal mark. A step that lacks evidence fails, and names the option that settles it.
#include "formats/csv/dialect.hpp"

#include <fmt/format.h>

#include <set>

#include "formats/csv/dates.hpp"
#include "formats/csv/header.hpp"
#include "formats/csv/numbers.hpp"
#include "formats/csv/overrides.hpp"
#include "formats/csv/separator.hpp"
#include "formats/csv/totals.hpp"
#include "util/serialization.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

using Verdict = HeaderEvidence::Verdict;

bool has_padded_field(std::string_view row, char separator) {
  const std::vector<std::string_view> fields = split_at(row, separator);
  return std::any_of(fields.begin(), fields.end(), [](std::string_view field) {
    return field.find('"') == std::string_view::npos && trim(field).size() != field.size();
  });
}

bool has_all_fields(SampleRows rows, std::size_t index) {
  return rows[index].fields.size() >= get_modal_width(rows);
}

/// The first file that has a row determines the columns, and each later file is compared with it.
class DialectDetector {
 public:
  std::vector<std::string> notes;

  explicit DialectDetector(CsvInput input)
      : input_(std::move(input)), delimiters_(detect_delimiters(input_)) {}

  std::vector<CsvDialect> detect_dialects() {
    std::vector<CsvDialect> dialects;
    for (; file_index_ < input_.file_count; ++file_index_)
      input_.visit_file(file_index_,
                        [&](Split& file) { dialects.push_back(detect_dialect(file)); });
    if (has_reordered_file_ && !continuation_path_.empty()) {
      throw Error(continuation_path_ +
                  " has no header, and the other files order their columns in different ways");
    }
    for (CsvDialect& dialect : dialects) {
      decimal_marks_.update_dialect(dialect);
      date_orders_.update_dialect(dialect);
    }
    return dialects;
  }

 private:
  bool is_first_file() const { return first_path_.empty(); }

  /// One rank samples every file, which for small files could take longer than the job. A file with
  /// the first file's header therefore yields few rows, unless another could affect the result.
  std::vector<SampleRow> parse_sample(const CsvSample& sample, const CsvDialect& dialect) const {
    // The checks for subtotals and for a header of two rows need the whole sample.
    if (sample.get_first_line() != first_header_text_ || first_data_rows_.empty() ||
        format_.numbers_from || std::ranges::count(header_, "") > 0)
      return sample.parse_rows(dialect);
    return sample.parse_rows(dialect, [&](const CsvRow& row) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        const std::string_view field = row[i];
        if (decimal_marks_.may_add_evidence(field) ||
            (DateOrderDetector::may_add_evidence(field) && is_like_date(field)))
          return false;
      }
      return row.size() == column_count_;
    });
  }

  CsvDialect detect_dialect(Split& file) {
    const CsvSample sample(file);
    CsvDialect dialect = find_result_dialect(input_, file, sample).value_or(delimiters_);
    const std::vector<SampleRow> all_rows = parse_sample(sample, dialect);
    SampleRows rows = all_rows;
    dialect.first_row_offset = dialect.data_offset = sample.start_offset;
    dialect.title_row_count = sample.skipped_title.size();
    for (const std::string& line : sample.skipped_title) add_note(file, "title", line);
    if (rows.empty()) return dialect;
    if (!is_first_file() && dialect.separator != first_separator_)
      throw Error(fmt::format("{} and {} have different separators", first_path_, file.path));

    const std::string_view layout = input_.layouts.find_layout(file.path);
    const bool is_result = !layout.empty();
    const bool has_known_header = layout == result_layout::csv_with_header;
    header_option_ = format_.header;
    if (!header_option_) header_option_ = is_result ? has_known_header : file.options.header;
    if (!header_option_ && format_.expects_header) header_option_ = true;
    if (const std::optional<std::size_t> title_count =
            has_known_header && *header_option_ ? 0 : find_header(file, rows, dialect)) {
      for (const SampleRow& row : rows.first(*title_count)) add_note(file, "title", row.text);
      const SampleRow& header = rows[*title_count];
      add_note(file, "header", header.text);
      dialect.has_header_row = true;
      dialect.has_padding = !is_result && has_padded_field(header.text, dialect.separator);
      dialect.title_row_count += *title_count;
      dialect.data_offset = header.offset + header.text.size() + 1;
      const bool is_mapped = format_.maps_detected_header && (!header_option_ || *title_count > 0);
      dialect.first_row_offset = is_mapped ? rows[0].offset : dialect.data_offset;
      rows = rows.subspan(*title_count + 1);
      set_columns_from_header(file, header, rows, dialect);
    } else {
      set_columns_without_header(file, rows, dialect);
    }
    if (is_first_file()) {
      first_path_ = file.path;
      first_separator_ = dialect.separator;
    }
    if (!is_result) check_subtotals(file, rows, dialect);
    decimal_marks_.add_rows(rows, dialect);
    date_orders_.add_rows(rows);
    return dialect;
  }

  /// Adds a note about a skipped row, unless an earlier file had the same row.
  void add_note(const Split& file, std::string_view kind, const std::string& text) {
    if (noted_rows_.insert(text).second)
      notes.push_back(fmt::format("{}: skipped the {} {}", file.path, kind, quote(text)));
  }

  /// The rows that a candidate is compared with. If its own file has none, other files have them.
  std::vector<SampleRow> get_data_rows(SampleRows following_rows) {
    std::vector<SampleRow> rows(following_rows.begin(), following_rows.end());
    if (rows.empty()) rows = first_data_rows_;
    for (std::size_t i = file_index_ + 1; rows.empty() && i < input_.file_count; ++i) {
      input_.visit_file(i, [&](Split& file) { rows = CsvSample(file).parse_rows(delimiters_); });
      const std::size_t skipped_count = std::min(count_title_candidates(rows) + 1, rows.size());
      rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(skipped_count));
    }
    return rows;
  }

  HeaderEvidence examine_first_row(SampleRows rows) {
    const SampleRow& row = rows.front();
    if (!header_.empty() && match_column_names(header_, row)) return {Verdict::header};
    return examine_header(row, get_data_rows(rows.subspan(1)), format_);
  }

  /// Returns the number of title rows above the header, or nothing if the file has no header.
  std::optional<std::size_t> find_header(const Split& file, SampleRows rows, CsvDialect& dialect) {
    if (header_option_ == false) return std::nullopt;
    if (const std::size_t count = file.options.skip_title ? 0 : count_title_rows(file, rows))
      return count;
    if (header_option_ && is_first_file()) return 0;

    const auto [verdict, reason] = examine_first_row(rows);
    if (verdict == Verdict::header) return 0;
    if (header_option_ && !header_.empty()) {
      const std::string& name = rows[0].fields[0];
      const bool repeats_first_name =
          !name.empty() && !parse_csv_number(name) && are_names_equivalent(name, header_[0]);
      if (repeats_first_name || (format_.allows_different_columns && verdict != Verdict::data))
        return 0;
    }
    if (verdict == Verdict::data) return std::nullopt;
    if (!header_.empty() && !format_.allows_different_columns)
      throw_different_columns(file, rows[0]);
    if (verdict == Verdict::no_evidence && !is_first_file() && header_.empty()) return std::nullopt;
    dialect.is_header_assumed = verdict == Verdict::no_evidence && is_first_file() &&
                                format_.maps_detected_header && rows.size() == 1 &&
                                get_data_rows({}).empty();
    if (dialect.is_header_assumed) return 0;
    throw_ambiguous_header(file, rows[0], reason);
  }

  /// Rows that do not fill the table are a title only above a clear header.
  std::size_t count_title_rows(const Split& file, SampleRows rows) {
    const std::size_t count = count_title_candidates(rows);
    if (count == 0) {
      // The upper row of a two-row header fills the table, and so is no clear title.
      if (may_name_column_groups(rows) &&
          examine_first_row(rows.subspan(1)).verdict == Verdict::header)
        throw_ambiguous_title(file, rows, 1);
      return 0;
    }
    const Verdict verdict = examine_first_row(rows.subspan(count)).verdict;
    if (verdict == Verdict::header) return count;
    // A data row may have empty fields, as may a header.
    if (verdict == Verdict::data && has_all_fields(rows, count - 1)) return 0;
    throw_ambiguous_title(file, rows, count);
  }

  [[noreturn]] void throw_ambiguous_title(const Split& file, SampleRows rows,
                                          std::size_t count) const {
    throw Error(fmt::format(
        "{}: {} may be a title or a row of the table; specify {} if each file has this title, or "
        "else {}{}",
        file.path, quote(rows[0].text), format_option(format_, "skip-title", std::to_string(count)),
        format_option(format_, "skip-title", "0"),
        has_all_fields(rows, count - 1) ? ""
                                        : " and " + format_option(format_, "separator", "CHAR")));
  }

  void set_columns_from_header(const Split& file, const SampleRow& header, SampleRows data_rows,
                               CsvDialect& dialect) {
    // Spreadsheets pad rows with empty fields, which are columns only if they have data.
    std::vector<std::string> names = header.fields;
    std::size_t width = std::max<std::size_t>(header.get_filled_width(), 1);
    for (const SampleRow& row : data_rows) width = std::max(width, row.get_filled_width());
    names.resize(std::min(names.size(), width));

    if (is_first_file()) {
      header_ = names;
      first_header_text_ = header.text;
      column_count_ = names.size();
    }
    if (first_data_rows_.empty() && names == header_)
      first_data_rows_.assign(data_rows.begin(), data_rows.end());
    const std::optional<std::vector<std::size_t>> order = match_column_names(header_, header);
    if (header_.empty() || (!order && !format_.allows_different_columns))
      throw_different_columns(file, header);
    dialect.header = order ? header_ : names;
    dialect.column_count = dialect.header.size();
    if (order && (!std::is_sorted(order->begin(), order->end()) || order->back() >= order->size()))
      dialect.column_order = *order;
    has_reordered_file_ = has_reordered_file_ || !order || !dialect.column_order.empty();
  }

  /// A file without a header continues the first file, as the pieces that split(1) makes do.
  void set_columns_without_header(const Split& file, SampleRows rows, CsvDialect& dialect) {
    if (is_first_file()) column_count_ = get_modal_width(rows);
    if (first_data_rows_.empty()) first_data_rows_.assign(rows.begin(), rows.end());
    if (!header_.empty()) continuation_path_ = file.path;
    dialect.header = header_;
    dialect.column_count = column_count_;
  }

  /// In rows of a name and numbers, rejects a totals row that is not in the footer.
  void check_subtotals(const Split& file, SampleRows rows, const CsvDialect& dialect) const {
    const std::optional<std::size_t> footer_count = file.options.skip_footer;
    if (format_.numbers_from.value_or(0) == 0 || footer_count == 0U) return;
    if (!footer_count) rows = rows.first(rows.size() - std::min(rows.size(), checked_footer_rows));
    for (const SampleRow& row : rows) {
      if (is_totals_label(
              row.get_field(dialect.column_order.empty() ? 0 : dialect.column_order[0]))) {
        throw Error(fmt::format(
            "{}: {} looks like a totals row; remove it, or specify {} to read every row as data",
            file.path, quote(row.text), format_option(format_, "skip-footer", "0")));
      }
    }
  }

  [[noreturn]] void throw_ambiguous_header(const Split& file, const SampleRow& row,
                                           const std::string& reason) const {
    throw Error(fmt::format("{}: cannot determine whether {} is a header, because {}; specify {}",
                            file.path, quote(row.text), reason,
                            is_first_file() || !header_.empty()
                                ? format_header_option("yes") + " or " + format_header_option("no")
                                : format_header_option("no") + " if no file has one"));
  }

  std::string format_header_option(std::string_view value) const {
    if (format_.header_parameter.empty()) return fmt::format("--header {}", value);
    return fmt::format("-D {0}={1} (for all inputs, --header {1})", format_.header_parameter,
                       value);
  }

  [[noreturn]] void throw_different_columns(const Split& file, const SampleRow& row) const {
    throw Error(fmt::format(
        "{} starts with {}, but {} has {}; the files of one input must have the same columns, so "
        "give each the same header{}",
        file.path, quote(row.text), first_path_,
        header_.empty() ? "no header" : "the columns " + quote_names(header_),
        header_option_ ? "" : ", or specify " + format_header_option("no") + " if none has one"));
  }

  CsvInput input_;
  const Csv& format_ = input_.format;
  const CsvDialect delimiters_;
  DecimalMarkDetector decimal_marks_{format_};
  DateOrderDetector date_orders_{format_};
  std::set<std::string> noted_rows_;
  std::string continuation_path_;
  bool has_reordered_file_ = false;

  // For the current file.
  std::size_t file_index_ = 0;
  std::optional<bool> header_option_;

  // From the first file that has a row.
  std::string first_path_;
  char first_separator_ = 0;
  std::vector<std::string> header_;
  std::optional<std::string> first_header_text_;
  std::size_t column_count_ = 0;
  std::vector<SampleRow> first_data_rows_;
};

}  // namespace

void Csv::inspect(InputFiles& files) const {
  const auto visit_file = [&](std::size_t index, const auto& visit) {
    const std::unique_ptr<Split> file = files.open(index);
    apply_overrides(*this, file->options);
    visit(*file);
  };
  DialectDetector detector({*this, files.size(), visit_file});
  std::size_t index = 0;
  for (const CsvDialect& dialect : detector.detect_dialects())
    files.set_metadata(index++, serialize_to_string(dialect));
  for (std::string& note : detector.notes) files.note(std::move(note));
}

CsvDialect load_dialect(Split& split, const Csv& format) {
  apply_overrides(format, split.options);
  if (!split.metadata.empty())
    return deserialize_from_string<CsvDialect>(std::string(split.metadata));
  const auto visit_file = [&](std::size_t /*index*/, const auto& visit) { visit(split); };
  return DialectDetector({format, 1, visit_file}).detect_dialects().front();
}

}  // namespace faro
