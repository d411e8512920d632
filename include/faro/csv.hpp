// CSV input. docs/csv.md has the rules by which the dialect and the header are detected.
#pragma once

#include <faro/lines.hpp>
#include <faro/parameters.hpp>
#include <faro/text.hpp>

#include <algorithm>
#include <deque>
#include <span>
#include <utility>
#include <vector>

namespace faro {

struct Csv;

namespace detail {

/// How one file is read. The members before `column_order` apply to the whole input.
struct CsvDialect {
  enum class DecimalMark { unknown, point, comma };
  enum class DateOrder { unknown, day_first, month_first };

  char separator = ',';
  char quote = '"';  ///< May be InputOptions::no_quote.
  char escape = 0;   ///< 0 for none.
  DecimalMark decimal_mark = DecimalMark::unknown;
  bool has_digit_groups = false;  ///< Whether the other mark is known to separate thousands.
  /// Whether the sample relies on `decimal_mark`, so that a number with the other is an error.
  bool rejects_other_mark = false;
  DateOrder date_order = DateOrder::unknown;
  bool is_date_order_specified = false;
  bool is_faro_result = false;
  bool is_header_assumed = false;
  std::size_t column_count = 0;
  std::vector<std::string> header{};

  std::vector<std::size_t> column_order{};  ///< The file's index of each column; may be empty.
  bool has_header_row = false;
  bool has_padding = false;  ///< Whether the header has spaces around its names.
  std::size_t title_row_count = 0;
  std::uint64_t first_row_offset = 0;  ///< Of the first row that is mapped.
  std::uint64_t data_offset = 0;       ///< Just after any title and header.

  void serialize(auto& ar, unsigned /*version*/) {
    ar& separator& quote& escape& decimal_mark& has_digit_groups& is_faro_result& is_header_assumed;
    ar& column_count& header& column_order& has_header_row& has_padding& title_row_count;
    ar& first_row_offset& data_offset& date_order& is_date_order_specified& rejects_other_mark;
  }
};

}  // namespace detail

/// One row. Its views remain valid until `map` returns. Fields count from 0, and from 1 in
/// messages.
class CsvRow {
 public:
  std::string_view text;  ///< As in the file, but in the input's column order, with no line end.
  std::string_view path;
  std::uint64_t offset = 0;
  bool starts_split = true;  ///< Set until a row of this split is accepted: the header may be new.

  explicit CsvRow(const detail::CsvDialect& dialect)
      : dialect_(dialect), is_standard_(dialect.quote == '"' && dialect.escape == 0) {}

  std::size_t size() const { return ends_.size(); }
  char separator() const { return dialect_.separator; }
  /// The column names; empty if the input has no header.
  const std::vector<std::string>& header() const { return dialect_.header; }
  /// The number of columns in the header or, without one, in most of the first rows.
  std::size_t get_column_count() const { return dialect_.column_count; }

  /// A field without its quotes and surrounding spaces. Throws BadRecord if the row is too short.
  std::string_view operator[](std::size_t index) const {
    const std::string_view field = trim(get_raw_field(index));
    return is_standard_ && !field.starts_with('"') ? field : decode_field(index);
  }
  /// Throws Error if the header has no such column.
  std::string_view operator[](std::string_view name) const { return (*this)[get_column(name)]; }

  /// Without an exact match, it ignores letter case, spaces, hyphens and underscores.
  std::optional<std::size_t> find_column(std::string_view name) const;

  /// Throws BadRecord unless the field holds a number that `T` can represent.
  template <class T>
  [[gnu::always_inline]] T number(std::size_t index) const {
    std::uint32_t digits = 0;
    const bool is_short = detail::parse_short_integer(get_raw_field(index), digits);
    if constexpr (std::floating_point<T>) {
      if (is_short) [[likely]]
        return static_cast<T>(digits);
      return static_cast<T>(parse_floating(index, std::same_as<T, float>));
    } else {
      if constexpr (std::unsigned_integral<T> && sizeof(T) == 8) {
        if (const std::optional<T> wide = is_short ? digits : try_parse<T>((*this)[index]))
          return *wide;
      }
      std::int64_t value = digits;
      if (!is_short) [[unlikely]]
        value = parse_integer(index);
      if (!std::in_range<T>(value)) refuse(index, "is out of range");
      return static_cast<T>(value);
    }
  }
  template <class T>
  T number(std::string_view name) const {
    return number<T>(get_column(name));
  }

  /// Like `number`, but returns nothing for a missing value: an empty field, NA, \N and the like.
  template <class T>
  [[gnu::always_inline]] std::optional<T> optional_number(std::size_t index) const {
    std::uint32_t digits = 0;
    const bool is_short = detail::parse_short_integer(get_raw_field(index), digits);
    if constexpr (std::floating_point<T>) {
      if (is_short) [[likely]]
        return static_cast<T>(digits);
    }
    if (!is_short && is_missing(index)) return std::nullopt;
    return number<T>(index);
  }
  template <class T>
  std::optional<T> optional_number(std::string_view name) const {
    return optional_number<T>(get_column(name));
  }

  /// Throws BadRecord unless the row has `count` fields, not counting empty ones after those.
  void expect_fields(std::size_t count) const {
    if (size() != count) [[unlikely]]
      check_field_count(count);
  }

  /// Throws BadRecord about a field. In the message, `reason` follows its number and its text.
  [[noreturn]] void refuse(std::size_t index, std::string_view reason) const;

  /// Whether this is a header or title row, which only Csv::maps_detected_header passes to `map`.
  bool is_header() const { return offset < dialect_.data_offset; }
  /// Whether the header is the input's only row, so that no data row confirms it.
  bool is_header_assumed() const { return dialect_.is_header_assumed; }
  bool is_blank() const;

  /// For a reader: makes this the row at `start` in a padded block, with fields that end at `ends`.
  void assign(const char* block, std::uint32_t start, std::span<const std::uint32_t> ends) {
    block_ = block;
    start_ = start;
    ends_ = ends;
    text = {block + start, ends.back() - start};
    if (!decoded_fields_.empty()) [[unlikely]]
      decoded_fields_.clear();
  }

  /// For a reader: the arguments of `assign`.
  const char* get_block() const { return block_; }
  std::uint32_t get_start() const { return start_; }
  std::span<const std::uint32_t> get_ends() const { return ends_; }

  /// For a reader: the field as it is in the file.
  std::string_view get_raw_field(std::size_t index) const {
    if (index >= size()) [[unlikely]]
      check_field_count(index + 1);
    const std::uint32_t start = index == 0 ? start_ : ends_[index - 1] + 1;
    return {block_ + start, ends_[index] - start};
  }

 private:
  std::size_t get_column(std::string_view name) const;
  std::string_view decode_field(std::size_t index) const;
  bool is_missing(std::size_t index) const;
  double parse_floating(std::size_t index, bool must_fit_float = false) const;
  std::int64_t parse_integer(std::size_t index) const;
  void check_field_count(std::size_t count) const;

  const detail::CsvDialect& dialect_;
  bool is_standard_;
  const char* block_ = nullptr;
  std::uint32_t start_ = 0;
  std::span<const std::uint32_t> ends_;
  mutable std::deque<std::string> decoded_fields_;  // Those that had doubled quotes or escapes.
};

namespace detail {

/// Consecutive whole rows in a padded block.
struct CsvRows {
  const char* block = nullptr;
  std::uint64_t block_offset = 0;       ///< In the file.
  std::uint32_t start = 0;              ///< Of the first row in `block`.
  std::span<const std::uint32_t> ends;  ///< Of the fields: separators and line ends.

  /// A fast filter: false only if a row that starts with `first_byte` is not blank.
  static bool may_be_blank(char first_byte, char separator) {
    return static_cast<unsigned char>(first_byte) <= '\'' || first_byte == separator;
  }

  /// Assigns each row that is not blank to `row`, and calls `visit()`.
  [[gnu::always_inline]] void for_each(CsvRow& row, auto&& visit) const {
    for_each(row, visit, [] {});
  }

  /// Also calls `visit_blank()` for each blank row. One with no text may be part of a CRLF.
  [[gnu::always_inline]] void for_each(CsvRow& row, auto&& visit, auto&& visit_blank) const {
    const char* const text = block;
    const char separator = row.separator();
    std::uint32_t row_start = start;
    for (const std::uint32_t *first = ends.data(), *end = first + ends.size(); first != end;) {
      const std::uint32_t* last = first;
      while (text[*last] == separator) ++last;
      row.offset = block_offset + row_start;
      row.assign(text, row_start, {first, last + 1});
      const bool is_candidate = may_be_blank(text[row_start], separator);
      row_start = *last + 1;
      first = last + 1;
      if (is_candidate && (row.text.empty() || row.is_blank())) {
        visit_blank();
      } else {
        visit();
      }
    }
  }
};

/// Finds the rows that start in a split, a block at a time.
class CsvBlocks {
 public:
  CsvBlocks(Split& split, const Csv& format);
  ~CsvBlocks();

  const CsvDialect& get_dialect() const;
  /// The next well-formed rows, or null after the last. It reports malformed rows itself.
  const CsvRows* read_rows();
  /// Puts the fields of a row in the input's column order. Returns false if it rejects the row.
  bool reorder_fields(CsvRow& row);

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace detail

/// Replacements for the command line's CSV options, for one of a job's inputs. Each is the text of
/// an option's value, or empty.
struct CsvOverrides {
  std::string parameter_prefix{};
  std::string separator{}, quote{}, escape{}, skip_title{}, skip_footer{};

  /// Declares a parameter for each option, such as `left_quote`. Messages then name these.
  void add_parameters(Parameters& parameters, const std::string& input_name) {
    parameter_prefix = input_name + '_';
    const auto add_parameter = [&](std::string option, std::string& member) {
      const std::string help = "As --" + option + ", for the " + input_name + " input alone";
      std::replace(option.begin(), option.end(), '-', '_');
      parameters.add(parameter_prefix + option, member, help);
    };
    add_parameter("separator", separator);
    add_parameter("quote", quote);
    add_parameter("escape", escape);
    add_parameter("skip-title", skip_title);
    add_parameter("skip-footer", skip_footer);
  }
};

/// Reads CSV, and calls `map(const faro::CsvRow&, out)` for each data row. Declaring the numeric
/// columns helps to detect the header and the separator.
struct Csv {
  static constexpr bool splittable = true;
  static constexpr std::array options{
      InputOption::encoding, InputOption::header,     InputOption::separator,  InputOption::quote,
      InputOption::escape,   InputOption::skip_title, InputOption::skip_footer};

  std::vector<std::size_t> numbers{};
  std::optional<std::size_t> numbers_from{};  ///< This column and all after it.
  std::optional<bool> header{};    ///< Overrides --header, for a job whose inputs differ.
  std::string header_parameter{};  ///< The parameter that sets `header`, for messages.
  /// Makes --header yes the default, instead of detection.
  bool expects_header = false;
  /// Lets each file have its own columns, if it has a header. Otherwise that is an error.
  bool allows_different_columns = false;
  /// Also maps a header or title that was detected and not specified, for the job to verify.
  bool maps_detected_header = false;
  std::string decimal_mark{};  ///< "point" or "comma"; empty to detect it.
  std::string date_order{};    ///< For tables: "dmy" or "mdy"; empty to detect it.
  CsvOverrides overrides{};

  bool has_declared_numbers() const { return !numbers.empty() || numbers_from; }

  /// Determines the dialect and the header, once for all files.
  void inspect(InputFiles& files) const;
  std::uint64_t find_next_record(Split& split) const;

  void read(Split& split, auto&& map) const {
    detail::CsvBlocks blocks(split, *this);
    CsvRow row(blocks.get_dialect());
    row.path = split.path;
    const RecordLocator locator(split, [&] {
      return RecordLocation{split.line_at(row.offset), std::string(row.text)};
    });
    const bool is_reordered = !blocks.get_dialect().column_order.empty();
    std::uint64_t rejected_count = split.rejected_count;
    while (const detail::CsvRows* rows = blocks.read_rows()) {
      rows->for_each(
          row, [&]() __attribute__((always_inline)) {
            if (is_reordered && !blocks.reorder_fields(row)) [[unlikely]]
              return;
            map(std::as_const(row));
            if (row.starts_split) [[unlikely]]
              row.starts_split =
                  std::exchange(rejected_count, split.rejected_count) != split.rejected_count;
          });
    }
  }
};

}  // namespace faro
