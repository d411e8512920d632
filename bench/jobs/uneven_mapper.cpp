// A word count whose mapper spends nearly all of its time in the first fifth of one input file.
#include <faro/faro.hpp>

struct UnevenMapper {
  using Value = faro::LongWritable;
  std::uint64_t expensive_bytes = 0;

  void parameters(faro::Parameters& parameters) {
    parameters.require("expensive_bytes", expensive_bytes,
                       "Lines before this offset are expensive");
  }

  void map(faro::Line line, auto& out) {
    const int round_count = line.offset < expensive_bytes ? 200 : 1;
    std::uint32_t hash = 0;
    for (int round = 0; round < round_count; ++round) hash = faro::hash_bytes(line.text, hash);
    out.write(std::to_string(hash % 100), 1);
  }

  void combine(Value& total, Value count) { total += count; }
};

int main(int argc, char** argv) { return faro::run<UnevenMapper>(argc, argv); }
