#include <faro/faro.hpp>

#include "top_words.hpp"

struct WordCount {
  static constexpr auto description = "Counts words.";
  using Key = faro::Text;
  using Value = faro::LongWritable;
  TopWords top;

  void parameters(faro::Parameters& parameters) {
    parameters.add("top", top.limit, "Keep only this many words, most frequent first; 0 for all");
  }

  void map(faro::Line line, auto& out) {
    for (std::string_view word : faro::words(line.text)) out.write(word, 1);
  }

  void combine(Value& sum, Value count) { sum += count; }

  void drive(faro::Flow& flow) const {
    if (top.limit == 0) return flow.write(*this, flow.inputs());
    flow.write(top, flow.run(*this, flow.inputs()));
  }
};

int main(int argc, char** argv) { return faro::run<WordCount>(argc, argv); }
