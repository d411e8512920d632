// logrotate's copytruncate can leave as many NULs before the first line as the old log had bytes.
// That exceeds the limit on a line's size, so the first line is read apart from the others.
#include "reader.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace {

// A file's metadata is one of these, and then its count of leading NULs in decimal.
constexpr char log_tag = 'L';
constexpr char list_tag = 'U';

/// Passes blocks of the file from `offset` on to `consume`, until that returns false.
void scan_blocks(faro::Split& split, std::uint64_t offset, const auto& consume) {
  const std::unique_ptr<faro::ByteSource> source = split.open_text(offset);
  std::array<char, 1 << 14> block;
  while (const std::size_t size = source->read(block.data(), block.size())) {
    if (!consume(std::string_view(block.data(), size))) return;
  }
}

std::uint64_t count_leading_nuls(faro::Split& file) {
  std::uint64_t count = 0;
  scan_blocks(file, 0, [&](std::string_view block) {
    const std::size_t end = block.find_first_not_of('\0');
    count += std::min(end, block.size());
    return end == std::string_view::npos;
  });
  return count;
}

std::string read_line_at(faro::Split& split, std::uint64_t offset) {
  std::string line;
  scan_blocks(split, offset, [&](std::string_view block) {
    const std::size_t end = block.find_first_of("\r\n");
    line += block.substr(0, end);
    if (line.size() > split.options.record_limit)
      throw faro::Error(split.path + ": the first line exceeds the limit on a record's size");
    return end == std::string_view::npos;
  });
  return line;
}

std::string_view trim_nuls(std::string_view text) {
  return faro::trim(text.substr(std::min(text.find_first_not_of('\0'), text.size())));
}

/// The request of `HOST IDENT USER [TIME] "REQUEST" ...`, in which a backslash escapes a quote.
std::optional<std::string_view> find_request(std::string_view line) {
  constexpr std::string_view prefix = "] \"";
  const std::size_t prefix_index = line.find(prefix);
  if (prefix_index == std::string_view::npos) return std::nullopt;
  line.remove_prefix(prefix_index + prefix.size());
  for (std::size_t i = 0; i < line.size(); i += line[i] == '\\' ? 2 : 1) {
    if (line[i] == '"' && (i + 1 == line.size() || line[i + 1] == ' ')) return line.substr(0, i);
  }
  return std::nullopt;
}

/// The URL of `METHOD URL [HTTP/VERSION]`, or empty for a request such as "-" or a TLS handshake.
std::string_view get_request_url(std::string_view request) {
  const auto method_end = std::find_if(request.begin(), request.end(),
                                       [](char c) { return (c < 'A' || c > 'Z') && c != '-'; });
  if (method_end == request.end() || *method_end != ' ') return {};
  request = {method_end, request.end()};
  return faro::trim(request.substr(0, request.rfind(" HTTP/")));
}

/// Whether a line has several fields, rather than being one URL that may contain spaces.
bool has_multiple_fields(std::string_view line) {
  const std::size_t blank_index = line.find_first_of(" \t");
  return line.starts_with("{\"") || (blank_index != std::string_view::npos &&
                                     !line.starts_with('/') && !line.starts_with("http"));
}

bool detect_access_log(faro::Split& file, std::uint64_t nul_count) {
  constexpr std::size_t max_sample_lines = 100;
  std::vector<std::string> sample;
  const auto add_line = [&](std::string_view line) {
    if (!trim_nuls(line).empty()) sample.emplace_back(trim_nuls(line));
  };
  if (nul_count > 0) add_line(read_line_at(file, nul_count));
  faro::LineReader lines(file, nul_count > 0 ? nul_count + 1 : 0);
  for (faro::Line line; sample.size() < max_sample_lines && lines.next(line);) add_line(line.text);

  const auto is_log_line = [](std::string_view line) { return find_request(line).has_value(); };
  if (std::any_of(sample.begin(), sample.end(), is_log_line)) return true;
  if (2 * std::count_if(sample.begin(), sample.end(), has_multiple_fields) > std::ssize(sample)) {
    throw faro::Error(
        file.path +
        " is neither a list of URLs nor an access log in the common or combined "
        "format; specify -D access_log=no to count whole lines such as " +
        faro::quote(*std::find_if(sample.begin(), sample.end(), has_multiple_fields)));
  }
  return false;
}

}  // namespace

void UrlReader::inspect(faro::InputFiles& files) const {
  for (std::size_t index = 0; index < files.size(); ++index) {
    const std::unique_ptr<faro::Split> file = files.open(index);
    const std::uint64_t nul_count = count_leading_nuls(*file);
    const bool is_log = is_access_log ? *is_access_log : detect_access_log(*file, nul_count);
    files.set_metadata(index, (is_log ? log_tag : list_tag) + std::to_string(nul_count));
  }
}

UrlParser::UrlParser(faro::Split& split)
    : split_(split),
      is_log_(split.metadata.starts_with(log_tag)),
      nul_count_(faro::parse<std::uint64_t>(split.metadata.substr(1))),
      lines_(split, std::max(split.begin, nul_count_ > 0 ? nul_count_ + 1 : 0)),
      is_first_line_pending_(nul_count_ > 0 && split.begin <= nul_count_ &&
                             nul_count_ < split.end) {}

bool UrlParser::extract_url(const faro::Line& line, std::string_view& url) {
  url = trim_nuls(line.text);
  if (!is_log_ || url.empty()) return !url.empty();
  const std::optional<std::string_view> request = find_request(url);
  if (!request) {
    split_.reject(split_.line_at(line.offset), line.text,
                  "expected an access log line, HOST IDENT USER [TIME] \"REQUEST\" STATUS SIZE");
    return false;
  }
  url = get_request_url(*request);
  if (url.empty()) ++requests_without_url_;
  return !url.empty();
}

bool UrlParser::finish_split(std::string_view& url) {
  if (std::exchange(is_first_line_pending_, false)) {
    first_line_ = read_line_at(split_, nul_count_);
    if (extract_url({first_line_, split_.path, nul_count_}, url)) return true;
  }
  if (requests_without_url_ > 0) split_.count("requests without a URL", requests_without_url_);
  return false;
}
