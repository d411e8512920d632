#include <faro/faro.hpp>

struct HadoopWordCount {
  static constexpr auto description =
      "Counts words, with a combiner that has the signature of reduce.";
  using Value = faro::LongWritable;

  void map(faro::Line line, auto& out) {
    for (std::string_view word : faro::words(line.text)) out.write(word, 1);
  }
  void combine(std::string_view word, auto counts, auto& out) {
    out.write(word, faro::sum(counts));
  }
};

int main(int argc, char** argv) { return faro::run<HadoopWordCount>(argc, argv); }
