// A record reader for edge lists: SNAP, KONECT, Matrix Market, NetworkX, CSV and TSV.
#pragma once

#include <faro/lines.hpp>
#include <faro/text.hpp>

#include "dialect.hpp"
#include "field_splitter.hpp"

namespace graphs {

/// The views remain valid until the next edge is read.
struct Edge {
  std::string_view source;
  std::string_view target;  ///< Empty if the record only declares that `source` exists.
  bool is_undirected = false;
};

/// The counter that holds the entries that Matrix Market files declare, less those that they have.
inline constexpr std::string_view missing_entries_counter = "_missing matrix entries";

/// Parses the edges of one split, in the dialect that `EdgeListReader::inspect` stored.
class EdgeParser {
 public:
  EdgeParser(faro::Split& split, bool reports_bad_records);

  bool next(Edge& edge) {
    if (next_node_ != end_node_) return read_declared_node(edge);
    for (faro::Line line; lines_.next(line);) {
      if ((is_plain_ && parse_plain_line(line.text, edge)) || parse_line(line, edge)) return true;
    }
    count_missing_entries();
    return false;
  }

 private:
  /// The fast path: exactly two words, neither of which starts with a quote, #, % or a BOM.
  bool parse_plain_line(std::string_view text, Edge& edge) const {
    faro::Words words(text);
    edge = {*words, *++words, dialect_.is_undirected};
    return !edge.target.empty() && ++words == words.end() &&
           static_cast<unsigned char>(edge.source.front()) > '%' && edge.source.front() != '\xEF' &&
           static_cast<unsigned char>(edge.target.front()) > '%';
  }

  bool parse_line(const faro::Line& line, Edge& edge);
  std::string extract_edge(Edge& edge);
  bool is_ambiguous_comment(std::string_view text);
  bool read_declared_node(Edge& edge);
  void count_missing_entries();

  faro::Split& split_;
  bool reports_bad_records_;
  Dialect dialect_;
  std::string_view repeated_header_;
  bool is_plain_;
  faro::LineReader lines_;
  FieldSplitter splitter_;
  std::array<std::string, 2> names_;  // Backs the node names that are not in the line.
  std::uint64_t next_node_ = 0, end_node_ = 0;
  std::uint64_t row_count_ = 0;
};

/// Calls `map(const Edge&, out)`.
struct EdgeListReader {
  static constexpr bool splittable = true;
  static constexpr std::array options{faro::InputOption::encoding, faro::InputOption::header,
                                      faro::InputOption::separator, faro::InputOption::quote};
  DialectOverrides overrides;
  bool is_first_pass = true;  ///< A later pass repeats neither notes nor bad records.

  void inspect(faro::InputFiles& files) const;

  void read(faro::Split& split, auto&& map) const {
    EdgeParser parser(split, is_first_pass);
    for (Edge edge; parser.next(edge);) map(edge);
  }
};

}  // namespace graphs
