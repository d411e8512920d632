#include <faro/faro.hpp>

#include "sequences/reader.hpp"

struct KmerCount {
  static constexpr auto description = "Counts canonical k-mers in FASTA and FASTQ files.";
  // Two bits per base, most significant first, so that keys sort as their text does.
  using Key = std::uint64_t;
  using Value = faro::LongWritable;
  using OutputKey = faro::Text;

  SequenceReader input;
  unsigned k = 21;
  Value min_count = 1;

  void parameters(faro::Parameters& parameters) {
    parameters.add("k", k, "Bases per k-mer, from 1 to 32");
    parameters.add("min_count", min_count, "Omit k-mers with a lower count");
  }

  static constexpr std::string_view base_letters = "ACGT";
  static constexpr std::uint8_t invalid_code = 4;
  static constexpr auto base_codes = [] {
    std::array<std::uint8_t, 256> table{};
    table.fill(invalid_code);
    for (std::uint8_t code = 0; code < 4; ++code) {
      const auto uppercase = static_cast<std::size_t>(base_letters[code]);
      table[uppercase] = table[uppercase + 'a' - 'A'] = code;
    }
    table['U'] = table['u'] = table['T'];
    return table;
  }();

  void map(std::string_view bases, auto& out) {
    const unsigned unused_bits = 64 - 2 * k;
    Key forward = 0;
    Key reverse_complement = 0;
    std::size_t valid_base_count = 0;  // Bases since the last N.
    for (const char base : bases) {
      const Key code = base_codes[static_cast<unsigned char>(base)];
      valid_base_count = code == invalid_code ? 0 : valid_base_count + 1;
      forward = forward << 2 | (code & 3) << unused_bits;
      reverse_complement = (reverse_complement >> 2 | ~code << 62) >> unused_bits << unused_bits;
      if (valid_base_count >= k) out.write(std::min(forward, reverse_complement), 1);
    }
  }

  void combine(Value& sum, Value count) { sum += count; }

  void reduce(Key kmer, auto counts, auto& out) {
    const Value count = faro::sum(counts);
    if (count < min_count) return;
    std::array<char, 32> text{};
    for (unsigned i = 0; i < k; ++i, kmer <<= 2) text[i] = base_letters[kmer >> 62];
    out.write(std::string_view(text.data(), k), count);
  }

  void drive(faro::Flow& flow) {
    if (k < 1 || k > 32) throw faro::UsageError("-D k must be from 1 to 32");
    input.overlap = k - 1;
    flow.write(*this, flow.inputs());
  }
};

int main(int argc, char** argv) { return faro::run<KmerCount>(argc, argv); }
