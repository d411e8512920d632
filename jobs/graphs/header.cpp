#include "header.hpp"

#include <faro/lines.hpp>
#include <faro/text.hpp>

#include <algorithm>
#include <set>

#include "field_splitter.hpp"

namespace graphs {
namespace {

// Normalised column names, in order of precedence.
constexpr std::string_view source_names = "source src from start origin sender citing follower 1";
constexpr std::string_view target_names =
    "target dst tgt dest destination to end receiver recipient cited followee followed 2";
constexpr std::string_view attribute_names = "index row edge weight time timestamp date";
constexpr std::size_t max_title_count = 5;

/// Reduces "FromNodeId", ":START_ID" and "node1" to "from", "start" and "1".
std::string normalise_column_name(std::string_view name) {
  if (is_integer(name)) return "integer";
  std::string result;
  for (const char character : name) {
    const auto byte = static_cast<unsigned char>(character);
    if (std::isalnum(byte) != 0 || byte > 127) result += static_cast<char>(std::tolower(byte));
  }
  for (const std::string_view affix : {"node", "vertex", "id", "name"}) {
    if (const std::size_t index = result.find(affix); index != std::string::npos)
      result.erase(index, affix.size());
  }
  return result;
}

std::optional<std::size_t> find_column(const Row& row, std::string_view names) {
  for (const std::string_view name : faro::words(names)) {
    for (std::size_t column = 0; column < row.fields.size(); ++column) {
      if (normalise_column_name(row.fields[column]) == name) return column;
    }
  }
  return std::nullopt;
}

bool has_node_column_names(const Row& row) {
  return find_column(row, source_names) && find_column(row, target_names);
}

bool is_number(std::string field) {
  std::replace(field.begin(), field.end(), ',', '.');
  return faro::try_parse<double>(field).has_value();
}

/// A pattern that node names share and that column names lack, or empty for ordinary words.
std::string get_name_pattern(std::string name) {
  if (is_integer(name)) return "<integer>";
  if (name.find_first_of("/@") != std::string::npos) return "<address>";
  const std::size_t digit_count = std::erase_if(name, [](char c) { return c >= '0' && c <= '9'; });
  if (digit_count > 0) return digit_count == 1 ? name + "<digit>" : "<code>";
  return name.substr(std::min(name.rfind('.'), name.size()));  // A domain or a file extension.
}

/// Compares one row with the sample's later rows.
class RowClassifier {
 public:
  RowClassifier(const Sample& sample, const Row& row, NodeColumns columns)
      : row_(row), columns_(columns) {
    for (const Row& other : sample.rows) {
      if (other.offset <= row.offset || other.fields == row.fields || !sample.is_well_formed(other))
        continue;
      later_rows_.push_back(&other);
      for (const std::size_t column : columns) later_nodes_.insert(other.fields[column]);
    }
  }

  bool has_header_evidence() const {
    if (has_node_column_names(row_) && !has_node_pattern()) return true;
    if (row_.fields.size() > 2 && row_.fields[0].empty()) return true;  // A data frame's index.
    for (std::size_t column = 0; column < row_.fields.size(); ++column) {
      const std::string& field = row_.fields[column];
      if (!is_missing_value(field) && !is_number(field) && !later_nodes_.contains(field) &&
          is_numeric_column(column))
        return true;
    }
    return false;
  }

  bool has_edge_evidence() const {
    if (row_.fields[0].empty()) return false;
    const auto is_node = [&](std::size_t column) {
      return later_nodes_.contains(row_.fields[column]);
    };
    return has_node_pattern() || std::any_of(columns_.begin(), columns_.end(), is_node) ||
           std::all_of(columns_.begin(), columns_.end(),
                       [&](std::size_t column) { return is_number(row_.fields[column]); }) ||
           (row_.fields.size() > 2 &&
            (is_number(row_.fields.back()) || row_.fields.back().starts_with('{')));
  }

  /// Whether no two later edges share a node, so that an isolated first edge is not unusual.
  bool are_edges_disjoint() const { return later_nodes_.size() == 2 * later_rows_.size(); }

 private:
  bool is_numeric_column(std::size_t column) const {
    return !later_rows_.empty() &&
           std::all_of(later_rows_.begin(), later_rows_.end(),
                       [&](const Row* other) { return is_number(other->fields[column]); });
  }

  bool has_node_pattern() const {
    return std::any_of(columns_.begin(), columns_.end(), [&](std::size_t column) {
      const std::string pattern = get_name_pattern(row_.fields[column]);
      return !pattern.empty() &&
             std::any_of(later_rows_.begin(), later_rows_.end(), [&](const Row* other) {
               return get_name_pattern(other->fields[column]) == pattern;
             });
    });
  }

  const Row& row_;
  NodeColumns columns_;
  std::vector<const Row*> later_rows_;
  std::set<std::string_view> later_nodes_;
};

/// Searches beyond the sample for another edge with one of the nodes of `row`.
bool has_adjacent_edge(faro::Split& file, char separator, const Row& row, NodeColumns columns) {
  constexpr int max_line_count = 1'000'000;
  faro::LineReader lines(file, row.offset + 1);
  FieldSplitter splitter(separator, file.options);
  faro::Line line;
  for (int i = 0; i < max_line_count && lines.next(line); ++i) {
    if (line.text == row.text || splitter.split(line.text) != nullptr ||
        splitter.fields.size() != row.fields.size())
      continue;
    for (const std::size_t column : columns) {
      const std::string_view node = splitter.fields[column];
      if (node == row.fields[columns[0]] || node == row.fields[columns[1]]) return true;
    }
  }
  return false;
}

/// A row that names the node columns, and that only titles precede.
const Row* find_named_header(const Sample& sample, NodeColumns columns) {
  for (std::size_t i = 0; i < std::min(sample.rows.size(), max_title_count + 1); ++i) {
    const Row& row = sample.rows[i];
    if (!sample.is_well_formed(row)) continue;
    if (RowClassifier(sample, row, columns).has_edge_evidence()) break;
    if (has_node_column_names(row)) return &row;
  }
  return nullptr;
}

/// Whether a row after the first has the evidence of a header, so that the first may be a title.
bool has_later_header(const Sample& sample, NodeColumns columns) {
  for (std::size_t i = 1; i < std::min(sample.rows.size(), max_title_count + 1); ++i) {
    if (!sample.is_well_formed(sample.rows[i])) continue;
    const RowClassifier classifier(sample, sample.rows[i], columns);
    if (classifier.has_edge_evidence()) break;
    if (classifier.has_header_evidence()) return true;
  }
  return false;
}

}  // namespace

Header find_header(faro::Split& file, const Sample& sample, NodeColumns columns) {
  const auto first_row = std::find_if(sample.rows.begin(), sample.rows.end(),
                                      [&](const Row& row) { return sample.is_well_formed(row); });
  if (first_row == sample.rows.end() || file.options.header == false) return {};
  if (const Row* row = find_named_header(sample, columns)) return {row, true};

  const RowClassifier classifier(sample, *first_row, columns);
  const bool is_header = classifier.has_header_evidence();
  const bool is_edge = classifier.has_edge_evidence();
  if (is_header && !is_edge) return {&*first_row, true};

  // SNAP and NumPy write the header as the last comment.
  const Row* comment = sample.comments.empty() ? nullptr : &sample.comments.back();
  if (comment != nullptr && sample.is_well_formed(*comment) && !is_header &&
      (has_node_column_names(*comment) || (is_edge && file.options.header)))
    return {comment, false};

  if (file.options.header) {
    if (first_row == sample.rows.begin() && !has_later_header(sample, columns))
      return {&*first_row, false};
    throw_row_error(file, sample.rows.front(),
                    "expected one header row of " + std::to_string(sample.field_count) +
                        " fields; start any other row above the edges with #");
  }
  if (!is_header) {
    // Space-separated files rarely have a header.
    const bool is_space_separated =
        sample.separator == blank_separator && first_row->text.find('\t') == std::string::npos;
    if (is_edge || (is_space_separated && classifier.are_edges_disjoint()) ||
        has_adjacent_edge(file, sample.separator, *first_row, columns))
      return {};
  }
  throw_row_error(file, *first_row,
                  "cannot determine whether this row is a header or an edge; specify --header yes "
                  "or --header no");
}

NodeColumns find_node_columns(faro::Split& file, const Row& header) {
  const std::optional<std::size_t> source = find_column(header, source_names);
  const std::optional<std::size_t> target = find_column(header, target_names);
  // Further right, names such as "start" and "end" may be an edge's attributes.
  if (source && target &&
      (std::min(*source, *target) < 2 || find_column(header, "source src") == source))
    return {*source, *target};

  const std::size_t first = header.fields.size() > 2 && header.fields[0].empty() ? 1 : 0;
  const bool starts_with_attribute =
      header.fields.size() > first + 2 && (normalise_column_name(header.fields[first]).empty() ||
                                           find_column(header, attribute_names) == first);
  if (starts_with_attribute || source.value_or(first) != first ||
      target.value_or(first + 1) != first + 1) {
    throw_row_error(file, header,
                    "cannot determine which columns hold the nodes; specify -D source_column=N "
                    "-D target_column=N");
  }
  return {first, first + 1};
}

}  // namespace graphs
