#include "dialect.hpp"

#include <faro/text.hpp>

#include <algorithm>

#include "field_splitter.hpp"

namespace graphs {
namespace {

std::vector<std::string> split_lowercase_words(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  std::replace(text.begin(), text.end(), ',', ' ');
  const faro::Words words = faro::words(text);
  return {words.begin(), words.end()};
}

/// Reads `%%MatrixMarket matrix coordinate FIELD SYMMETRY` and `ROWS COLUMNS ENTRIES`.
void parse_matrix_market(faro::Split& file, const Sample& sample,
                         const std::vector<std::string>& banner, Dialect& dialect) {
  if (banner.size() < 5 || banner[2] != "coordinate" || sample.rows.empty()) {
    throw_row_error(file, sample.comments.front(),
                    "expected a Matrix Market file in coordinate format, with a size line");
  }
  const Row& size_line = sample.rows.front();
  std::vector<std::optional<std::uint64_t>> sizes;
  for (const std::string_view word : faro::words(size_line.text))
    sizes.push_back(faro::try_parse<std::uint64_t>(word));
  if (sizes.size() != 3 || !sizes[0] || sizes[0] != sizes[1] || !sizes[2])
    throw_row_error(file, size_line, "expected the size line of a square matrix, N N ENTRIES");
  dialect = {.data_offset = size_line.offset + 1,
             .field_count = 0,
             .matrix_size = *sizes[0],
             .matrix_entry_count = *sizes[2],
             .separator = blank_separator,
             .is_undirected = banner[4] != "general"};
}

/// Reads KONECT's `% sym|asym|bip WEIGHTS` or SNAP's `# Undirected graph`, if present.
void parse_graph_type(faro::Split& file, const Sample& sample,
                      const std::vector<std::string>& banner, Dialect& dialect) {
  const std::string type = banner.empty() ? "" : banner.front();
  if (type == "sym" || type == "asym" || type == "bip") {
    if (banner.size() > 1 && banner[1] == "dynamic") {
      throw_row_error(file, sample.comments.front(),
                      "a dynamic KONECT file also removes edges, which is not supported");
    }
    dialect.field_count = 0;
    dialect.is_undirected = type != "asym";
    dialect.is_bipartite = type == "bip";
  } else {
    dialect.is_undirected = type == "undirected" || type == "undirected:";
  }
}

NodeColumns get_specified_columns(faro::Split& file, const Sample& sample,
                                  const DialectOverrides& overrides) {
  if (overrides.source_column == 0) return {0, 1};
  if (std::max(overrides.source_column, overrides.target_column) > sample.field_count) {
    throw faro::Error(file.path + " has " + std::to_string(sample.field_count) +
                      " columns, fewer than source_column or target_column");
  }
  return {overrides.source_column - 1, overrides.target_column - 1};
}

void apply_header(faro::Split& file, const Sample& sample, const DialectOverrides& overrides,
                  DetectedDialect& result) {
  Dialect& dialect = result.dialect;
  dialect.columns = get_specified_columns(file, sample, overrides);
  const Header header = find_header(file, sample, dialect.columns);
  if (header.row == nullptr) return;
  dialect.data_offset = std::max(dialect.data_offset, header.row->offset + 1);
  if (overrides.source_column == 0) dialect.columns = find_node_columns(file, *header.row);
  result.header = header.row->text;
  result.skips_repeated_headers = header.is_distinct_from_edges;
}

/// Rejects a file of only comments if they look like edges, such as `#python,#java`.
void check_no_hashtag_edges(faro::Split& file, const Sample& sample) {
  for (const Row& comment : sample.comments) {
    if (!comment.text.starts_with(' ') && comment.text.find('#') != std::string::npos)
      throw_row_error(file, comment, "every line is a comment; quote the names that start with #");
  }
}

/// Sets `has_integer_nodes` and `has_ignored_columns`.
void inspect_fields(const Sample& sample, DetectedDialect& result) {
  Dialect& dialect = result.dialect;
  int node_count = 0, number_count = 0, integer_count = 0;
  for (const Row& row : sample.rows) {
    if (row.offset < dialect.data_offset || row.text == result.header) continue;
    for (std::size_t column = 0; column < row.fields.size(); ++column) {
      const std::string& field = row.fields[column];
      if (column == dialect.columns[0] || column == dialect.columns[1]) {
        ++node_count;
        number_count += faro::try_parse<double>(field).has_value();
        integer_count += is_integer(field);
      } else if (!field.empty() && field != "{}") {
        result.has_ignored_columns = true;
      }
    }
  }
  dialect.has_integer_nodes = integer_count > 0 && 2 * number_count > node_count;
}

}  // namespace

DetectedDialect detect_dialect(faro::Split& file, const DialectOverrides& overrides) {
  const Sample sample = read_sample(file);
  DetectedDialect result{{.data_offset = sample.data_offset,
                          .field_count = sample.field_count,
                          .separator = sample.separator},
                         !sample.rows.empty()};
  Dialect& dialect = result.dialect;
  const std::vector<std::string> banner =
      split_lowercase_words(sample.comments.empty() ? "" : sample.comments.front().text);
  if (!banner.empty() && banner.front() == "matrixmarket") {
    parse_matrix_market(file, sample, banner, dialect);
  } else if (result.has_rows) {
    parse_graph_type(file, sample, banner, dialect);
    apply_header(file, sample, overrides, result);
  } else {
    check_no_hashtag_edges(file, sample);
  }
  dialect.is_undirected = overrides.undirected.value_or(dialect.is_undirected);
  inspect_fields(sample, result);
  return result;
}

}  // namespace graphs
