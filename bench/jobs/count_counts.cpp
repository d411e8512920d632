#include <faro/faro.hpp>
#include <faro/sequence_files.hpp>

struct CountCounts {
  static constexpr auto description = "Counts how many words have each count, in SequenceFiles.";
  using Key = faro::LongWritable;
  using Value = faro::LongWritable;
  faro::SequenceFiles<faro::Text, faro::LongWritable> input;

  void map(std::string_view /*word*/, Key count, auto& out) { out.write(count, 1); }
  void combine(Value& sum, Value frequency) { sum += frequency; }
};

int main(int argc, char** argv) { return faro::run<CountCounts>(argc, argv); }
