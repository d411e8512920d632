// A record reader for lists of URLs, and for access logs in the common and combined formats.
#pragma once

#include <faro/lines.hpp>
#include <faro/text.hpp>

#include <array>

/// Parses the URLs of one split, in the format that `UrlReader::inspect` stored.
class UrlParser {
 public:
  explicit UrlParser(faro::Split& split);

  /// `url` remains valid until the next call.
  bool next(std::string_view& url) {
    for (faro::Line line; lines_.next(line);) {
      url = faro::trim(line.text);
      if (url.empty()) continue;
      if ((!is_log_ && url.front() != '\0') || extract_url(line, url)) return true;
    }
    return finish_split(url);
  }

 private:
  bool extract_url(const faro::Line& line, std::string_view& url);
  bool finish_split(std::string_view& url);

  faro::Split& split_;
  bool is_log_;
  std::uint64_t nul_count_;  // At the start of the file.
  faro::LineReader lines_;
  std::string first_line_;
  bool is_first_line_pending_;
  std::int64_t requests_without_url_ = 0;
};

/// Calls `map(std::string_view url, out)`, in no particular order.
struct UrlReader {
  static constexpr bool splittable = true;
  static constexpr std::array options{faro::InputOption::encoding};
  std::optional<bool> is_access_log;  ///< Detected per file if it is not specified.

  void inspect(faro::InputFiles& files) const;

  void read(faro::Split& split, auto&& map) const {
    UrlParser parser(split);
    for (std::string_view url; parser.next(url);) map(url);
  }
};
