#include <faro/faro.hpp>

struct Bigrams {
  static constexpr auto description = "Counts each pair of adjacent words within a line.";
  using Key = std::pair<faro::Text, faro::Text>;
  using Value = faro::LongWritable;

  void map(faro::Line line, auto& out) {
    std::string_view previous;
    for (std::string_view word : faro::words(line.text)) {
      if (!previous.empty()) out.write(std::pair{previous, word}, 1);
      previous = word;
    }
  }

  void combine(Value& sum, Value count) { sum += count; }
};

int main(int argc, char** argv) { return faro::run<Bigrams>(argc, argv); }
