#include <faro/faro.hpp>

struct WordCountByLetter {
  static constexpr auto description = "Counts words, into one file per first letter or digit.";
  static constexpr bool lazy_output = true;  // No empty part files.
  using Key = faro::Text;
  using Value = faro::LongWritable;

  void map(faro::Line line, auto& out) {
    for (std::string_view word : faro::words(line.text)) out.write(word, 1);
  }

  void combine(Value& sum, Value count) { sum += count; }

  void reduce(std::string_view word, auto counts, auto& out) {
    char initial = word.front();
    if (initial >= 'A' && initial <= 'Z') initial += 'a' - 'A';
    const bool is_alphanumeric =
        (initial >= 'a' && initial <= 'z') || (initial >= '0' && initial <= '9');
    out.to(is_alphanumeric ? std::string_view(&initial, 1) : "other")
        .write(word, faro::sum(counts));
  }
};

int main(int argc, char** argv) { return faro::run<WordCountByLetter>(argc, argv); }
