#include "reader.hpp"

#include <algorithm>
#include <cstring>

namespace graphs {
namespace {

/// A file's metadata is its `Dialect`, and then the header row if that may be repeated.
std::string serialize_dialect(const DetectedDialect& detected) {
  std::string metadata(sizeof(Dialect), '\0');
  std::memcpy(metadata.data(), &detected.dialect, sizeof(Dialect));
  return detected.skips_repeated_headers ? metadata + detected.header : metadata;
}

Dialect deserialize_dialect(std::string_view metadata) {
  Dialect dialect;
  std::memcpy(&dialect, metadata.data(), sizeof(Dialect));
  return dialect;
}

/// Whether `name` is a missing value, or a number such as 2.0 that would differ from the node 2.
bool is_malformed_integer(std::string_view name) {
  if (is_integer(name.substr(name.starts_with('-') ? 1 : 0))) return false;
  return is_missing_value(name) || faro::try_parse<double>(name).has_value();
}

/// Throws if two files of one graph differ in a way that suggests that only one has the preamble.
void check_same_graph_type(const DetectedDialect& a, const DetectedDialect& b,
                           const std::string& paths) {
  if (a.dialect.is_bipartite != b.dialect.is_bipartite)
    throw faro::Error("only one of " + paths + " declares a bipartite graph");
  if (a.dialect.is_undirected != b.dialect.is_undirected) {
    throw faro::Error("only one of " + paths +
                      " declares an undirected graph; specify -D undirected=yes or no");
  }
  if (a.header.empty() != b.header.empty() && a.dialect.columns != b.dialect.columns) {
    throw faro::Error("only one of " + paths +
                      " has a header; specify -D source_column=N -D target_column=N");
  }
}

}  // namespace

void EdgeListReader::inspect(faro::InputFiles& files) const {
  std::optional<DetectedDialect> first;
  std::string first_path;
  std::array<std::string, 3> notes;  // Each kind of note names only the first file that has it.
  for (std::size_t index = 0; index < files.size(); ++index) {
    const std::unique_ptr<faro::Split> file = files.open(index);
    const DetectedDialect detected = detect_dialect(*file, overrides);
    files.set_metadata(index, serialize_dialect(detected));
    if (!detected.has_rows) continue;
    if (!first) std::tie(first, first_path) = std::pair(detected, file->path);
    check_same_graph_type(*first, detected, first_path + " and " + file->path);

    const auto [source_column, target_column] = detected.dialect.columns;
    if (notes[0].empty() && !detected.header.empty())
      notes[0] = file->path + ": skipped the header " + faro::quote(detected.header);
    if (notes[1].empty() && detected.dialect.is_undirected)
      notes[1] = file->path + ": the graph is undirected, so each edge counts in both directions";
    if (notes[2].empty() && detected.has_ignored_columns) {
      notes[2] = file->path + ": the nodes are in columns " + std::to_string(source_column + 1) +
                 " and " + std::to_string(target_column + 1) +
                 "; weights and other columns are ignored";
    }
  }
  for (const std::string& note : notes) {
    if (is_first_pass && !note.empty()) files.note(note);
  }
}

EdgeParser::EdgeParser(faro::Split& split, bool reports_bad_records)
    : split_(split),
      reports_bad_records_(reports_bad_records),
      dialect_(deserialize_dialect(split.metadata)),
      repeated_header_(split.metadata.substr(sizeof(Dialect))),
      is_plain_(dialect_.separator == blank_separator && dialect_.field_count <= 2 &&
                dialect_.columns == NodeColumns{0, 1} && repeated_header_.empty() &&
                dialect_.matrix_size == 0 && !dialect_.is_bipartite && !split.options.quote),
      lines_(split, std::max(split.begin, dialect_.data_offset)),
      splitter_(dialect_.separator, split.options) {
  if (split.begin == 0) end_node_ = dialect_.matrix_size;  // It declares all nodes of a matrix.
}

bool EdgeParser::read_declared_node(Edge& edge) {
  if (++next_node_ % 65536 == 0) split_.advance(0);
  names_[0] = std::to_string(next_node_);
  edge = {names_[0], {}, false};
  return true;
}

void EdgeParser::count_missing_entries() {
  if (dialect_.matrix_size == 0) return;
  const std::uint64_t declared_count = split_.begin == 0 ? dialect_.matrix_entry_count : 0;
  split_.count(missing_entries_counter, static_cast<std::int64_t>(declared_count - row_count_));
}

/// In CSV with named nodes, `#a,b` may be a comment or an edge from the node `#a`.
bool EdgeParser::is_ambiguous_comment(std::string_view text) {
  return !dialect_.has_integer_nodes && dialect_.separator != blank_separator && text.size() > 1 &&
         std::string_view(" \t#%").find(text[1]) == std::string_view::npos &&
         splitter_.split(text) == nullptr && splitter_.fields.size() == dialect_.field_count;
}

bool EdgeParser::parse_line(const faro::Line& line, Edge& edge) {
  std::string_view text = line.text;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);  // From concatenated files.
  if (text == repeated_header_) return false;
  std::string reason;
  if (is_comment(faro::trim(text))) {
    if (!is_ambiguous_comment(faro::trim(text))) return false;
    reason =
        "this line may be a comment or an edge; quote the name, or add a space after the marker";
  } else if (const char* syntax_error = splitter_.split(text)) {
    reason = syntax_error;
  } else {
    const auto is_empty = [](std::string_view field) { return field.empty(); };
    if (std::all_of(splitter_.fields.begin(), splitter_.fields.end(), is_empty)) return false;
    ++row_count_;
    reason = extract_edge(edge);
    if (reason.empty()) return true;
  }
  if (reports_bad_records_) split_.reject(split_.line_at(line.offset), line.text, reason);
  return false;
}

/// Sets `edge` from the splitter's fields. Returns the reason why they are not an edge, or empty.
std::string EdgeParser::extract_edge(Edge& edge) {
  const std::vector<std::string_view>& fields = splitter_.fields;
  const auto [source_column, target_column] = dialect_.columns;
  if (dialect_.field_count != 0 && fields.size() != dialect_.field_count) {
    return "expected " + std::to_string(dialect_.field_count) + " fields, separated by " +
           (dialect_.separator == blank_separator ? "blanks"
                                                  : faro::quote({&dialect_.separator, 1})) +
           " (--separator), or a comment that starts with #";
  }
  if (fields.size() <= std::max(source_column, target_column) || fields[source_column].empty() ||
      fields[target_column].empty())
    return "the source or the target is missing";
  edge = {fields[source_column], fields[target_column], dialect_.is_undirected};

  for (const std::string_view name : {edge.source, edge.target}) {
    if (dialect_.has_integer_nodes && is_malformed_integer(name))
      return faro::quote(name) + " is not an integer, unlike the other nodes";
  }
  const auto is_matrix_index = [&](std::string_view name) {
    const std::optional<std::uint64_t> index = faro::try_parse<std::uint64_t>(name);
    return name.front() > '0' && index && *index <= dialect_.matrix_size;
  };
  if (dialect_.matrix_size != 0 && !(is_matrix_index(edge.source) && is_matrix_index(edge.target)))
    return "expected two indices from 1 to " + std::to_string(dialect_.matrix_size);
  if (dialect_.is_bipartite) {
    edge.source = names_[0].assign("left:").append(edge.source);
    edge.target = names_[1].assign("right:").append(edge.target);
  }
  return {};
}

}  // namespace graphs
