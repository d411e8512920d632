#include <faro/faro.hpp>

struct WordIndex {
  static constexpr auto description =
      "Lists the file and byte offset of every occurrence of each word.";
  using Key = faro::Text;
  using Value = std::pair<faro::Text, std::uint64_t>;
  using OutputValue = faro::Text;

  void map(faro::Line line, auto& out) {
    for (std::string_view word : faro::words(line.text)) {
      const auto column = static_cast<std::uint64_t>(word.data() - line.text.data());
      out.write(word, std::pair(line.path, line.offset + column));
    }
  }

  void reduce(std::string_view word, auto occurrences, auto& out) {
    out.write_long(word, [&](auto& text) {
      std::string_view separator;
      for (const auto& [path, offset] : occurrences)
        text << std::exchange(separator, " ") << path << ':' << offset;
    });
  }
};

int main(int argc, char** argv) { return faro::run<WordIndex>(argc, argv); }
