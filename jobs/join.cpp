#include <faro/csv.hpp>
#include <faro/faro.hpp>

#include "tables/join_command.hpp"

enum class Side : std::uint8_t { left, right };

/// Orders the rows of a key. A detected header or title is shuffled too: if its key matches a data
/// row of the other input, it may be a data row itself.
enum class RowKind : std::uint8_t { left_header, right_header, left, right };

/// Appends a comma and a CSV field, in quotes if it needs them to be read back as it is.
static void append_field(std::string& row, std::string_view field) {
  row += ',';
  const auto is_special = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; };
  if (std::none_of(field.begin(), field.end(), is_special) &&
      faro::trim(field).size() == field.size()) {
    row += field;
    return;
  }
  row += '"';
  for (const char c : field) row.append(c == '"' ? 2 : 1, c);
  row += '"';
}

/// The mapper of one input.
struct Table {
  Side side;
  std::size_t key_column = 1;  // From 1.
  faro::Csv input{.maps_detected_header = true};
  std::string other_fields{};

  void add_parameters(faro::Parameters& parameters, const std::string& name) {
    input.header_parameter = name + "_header";
    parameters.add(name + "_key", key_column, "The " + name + " input's key column, from 1");
    parameters.add(input.header_parameter, input.header,
                   "As --header, for the " + name + " input alone");
    input.overrides.add_parameters(parameters, name);
  }

  void map_header(const faro::CsvRow& row, auto& out) const {
    if (row.size() < key_column) return;
    const RowKind kind = side == Side::left ? RowKind::left_header : RowKind::right_header;
    out.write(std::pair(row[key_column - 1], kind), row.is_header_assumed() ? "assumed" : "");
  }

  void map(const faro::CsvRow& row, auto& out) {
    if (row.is_header()) return map_header(row, out);
    row.expect_fields(row.get_column_count());
    const std::string_view key = row[key_column - 1];
    if (key.empty()) {  // As with SQL's NULL, it matches nothing.
      ++out.counter("rows without a key");
      return;
    }
    other_fields.clear();
    for (std::size_t i = 0; i < row.get_column_count(); ++i) {
      if (i != key_column - 1) append_field(other_fields, row[i]);
    }
    out.write(std::pair(key, side == Side::left ? RowKind::left : RowKind::right), other_fields);
  }
};

struct Join {
  static constexpr auto description =
      "Joins two tables on the columns that --on names.\n"
      "Without --on, it joins CSV inputs as text, by column number, and writes no header: a row "
      "is\n"
      "the key, the left's other fields, then the right's.";
  static constexpr auto arguments = "LEFT RIGHT";
  using Key = std::pair<faro::Text, RowKind>;
  static constexpr int group_fields = 1;
  using Value = faro::Text;
  using OutputValue = faro::NullWritable;
  using OutputKey = faro::Text;
  static constexpr auto output_layout = faro::result_layout::csv;

  Table left_table{Side::left}, right_table{Side::right};
  std::string joined;
  JoinCommand by_name;
  faro::Format default_format = faro::Format::text;

  void rewrite_arguments(const std::vector<std::string>& command_line) {
    for (const std::string& argument : command_line) {
      if (argument == "--on" || argument.starts_with("--on="))
        default_format = by_name.default_format;
    }
  }

  void parameters(faro::Parameters& parameters) {
    by_name.add_parameters(parameters);
    left_table.add_parameters(parameters, "left");
    right_table.add_parameters(parameters, "right");
  }

  [[noreturn]] static void throw_ambiguous_header(const std::string& side, std::string_view key) {
    throw faro::Error("cannot determine whether the " + side +
                      " input has a header, because its key " + faro::quote(key) +
                      " matches a row of the other input; specify -D " + side +
                      "_header=yes or -D " + side + "_header=no, and for a title of N lines -D " +
                      side + "_skip_title=N");
  }

  void reduce(const Key& first, auto rows, auto& out) {
    if (first.second == RowKind::right) return;
    std::array<bool, 2> has_header{}, is_assumed{};  // By side.
    for (; !rows.empty() && rows.key().second < RowKind::left; ++rows) {
      const auto side = static_cast<std::size_t>(rows.key().second);
      has_header[side] = true;
      is_assumed[side] = !rows.front().empty();
    }
    auto left_rows = out.template spool<faro::Text>();
    for (; !rows.empty() && rows.key().second == RowKind::left; ++rows)
      left_rows.push_back(rows.front());
    if ((has_header[0] && !rows.empty()) || (is_assumed[0] && is_assumed[1]))
      throw_ambiguous_header("left", first.first);
    if (has_header[1] && left_rows.size() > 0) throw_ambiguous_header("right", first.first);

    joined.clear();
    append_field(joined, first.first);
    const std::size_t key_size = joined.size();
    for (std::string_view right : rows) {
      left_rows.for_each([&](std::string_view left) {
        joined.erase(key_size).append(left).append(right);
        out.write(std::string_view(joined).substr(1));
      });
    }
  }

  void drive(faro::Flow& flow) const {
    const std::vector<std::string>& inputs = flow.arguments();
    if (inputs.size() != 2)
      throw faro::UsageError("join takes two inputs; each may be a directory or a quoted glob");
    if (!by_name.on.empty()) {
      if (left_table.key_column != 1 || right_table.key_column != 1)
        throw faro::UsageError("specify either --on, or left_key and right_key");
      return by_name.run(flow, left_table.input, right_table.input);
    }
    by_name.check_no_options();
    if (left_table.key_column == 0 || right_table.key_column == 0)
      throw faro::UsageError("key columns count from 1");
    flow.write(*this, faro::mapped_by(left_table, faro::Files{{inputs[0]}}),
               faro::mapped_by(right_table, faro::Files{{inputs[1]}}));
  }
};

int main(int argc, char** argv) { return faro::run<Join>(argc, argv); }
