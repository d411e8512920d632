#include <faro/faro.hpp>

struct StatefulWordCount {
  static constexpr auto description =
      "Counts words, with a data member and a non-const combiner that has the signature of reduce.";
  using Value = faro::LongWritable;
  std::size_t min_length = 1;

  void map(faro::Line line, auto& out) {
    for (std::string_view word : faro::words(line.text)) {
      if (word.size() >= min_length) out.write(word, 1);
    }
  }
  void combine(std::string_view word, auto counts, auto& out) {
    out.write(word, faro::sum(counts));
  }
};

int main(int argc, char** argv) { return faro::run<StatefulWordCount>(argc, argv); }
