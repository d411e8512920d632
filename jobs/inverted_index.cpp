#include <faro/faro.hpp>

struct InvertedIndex {
  static constexpr auto description =
      "Lists each host's ids, from lines like < id=1674  www.3OIF.com>.";

  // Host, the id's number of digits, and its digits: so ids of any length arrive in numeric order.
  using Key = std::tuple<faro::Text, std::uint32_t, faro::Text>;
  static constexpr int group_fields = 1;
  using OutputKey = faro::Text;
  using OutputValue = faro::Text;

  static bool consume_prefix(std::string_view& text, std::string_view prefix) {
    text = faro::trim(text);
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
  }

  void map(faro::Line line, auto& out) {
    std::string_view remaining = faro::trim(line.text);
    if (remaining.empty()) return;
    const bool has_delimiters =
        consume_prefix(remaining, "<") &&
        (consume_prefix(remaining, "id") || consume_prefix(remaining, "ID")) &&
        consume_prefix(remaining, "=") && consume_prefix(remaining, "") && remaining.ends_with('>');
    std::size_t digit_count = 0;
    while (has_delimiters && remaining[digit_count] >= '0' && remaining[digit_count] <= '9')
      ++digit_count;
    const std::string_view host =
        has_delimiters
            ? faro::trim(remaining.substr(digit_count, remaining.size() - digit_count - 1))
            : "";
    if (digit_count == 0 || host.empty() || host.data() == remaining.data() + digit_count)
      throw faro::BadRecord("expected < id=NUMBER HOST>");
    if (host.find('>') != std::string_view::npos)
      throw faro::BadRecord("expected one link per line");

    std::string_view id = remaining.substr(0, digit_count);
    while (id.size() > 1 && id.front() == '0') id.remove_prefix(1);
    out.write(std::tuple(host, static_cast<std::uint32_t>(id.size()), id));
  }

  void reduce(const Key& first_key, auto links, auto& out) {
    out.write_long(std::get<0>(first_key), [&](auto& ids) {
      ids << std::get<2>(first_key);
      while (links.next_key()) ids << ' ' << std::get<2>(links.key());
    });
  }
};

int main(int argc, char** argv) { return faro::run<InvertedIndex>(argc, argv); }
