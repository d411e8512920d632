#include "tera.hpp"

struct TeraGen {
  static constexpr auto description =
      "Writes the records of Hadoop's TeraGen. ROWS may end in k, m or b.";
  static constexpr auto arguments = "ROWS";
  static constexpr bool map_only = true;
  using Key = faro::BytesWritable;
  using Value = faro::BytesWritable;
  using Output = faro::RawBytes;

  /// One step, or a composition of steps, of a 128-bit linear congruential generator.
  struct LcgStep {
    __uint128_t multiplier, increment;

    __uint128_t operator()(__uint128_t state) const { return state * multiplier + increment; }
  };
  static constexpr LcgStep step{__uint128_t{0x2360ED051FC65DA4} << 64 | 0x4385DF649FCCF645,
                                __uint128_t{0x4A696D4772617952} << 64 | 0x4950202020202001};

  static __uint128_t compute_state(std::uint64_t step_count) {
    __uint128_t state = 0;
    for (LcgStep jump = step; step_count > 0;
         step_count /= 2, jump = {jump.multiplier * jump.multiplier, jump(jump.increment)}) {
      if (step_count % 2 == 1) state = jump(state);
    }
    return state;
  }

  static void fill_record(std::string& record, __uint128_t state, std::uint64_t row) {
    constexpr std::string_view hex_digits = "0123456789ABCDEF";
    const auto low_bits = static_cast<std::uint64_t>(state);
    for (std::size_t i = 0; i < tera::key_size; ++i)
      record[i] = static_cast<char>(state >> (120 - 8 * i));
    for (std::size_t i = 0; i < 16; ++i) record[28 + i] = hex_digits[row >> (60 - 4 * i) & 15];
    for (std::size_t i = 0; i < 12; ++i)
      std::fill_n(&record[48 + 4 * i], 4, hex_digits[low_bits >> (44 - 4 * i) & 15]);
  }

  void map(std::uint64_t first, std::uint64_t end, auto& out) {
    std::string record(tera::record_size, '0');
    record.replace(10, 2, "\x00\x11", 2)
        .replace(44, 4, "\x88\x99\xAA\xBB")
        .replace(96, 4, "\xCC\xDD\xEE\xFF");
    const std::string_view bytes = record;
    __uint128_t state = compute_state(first);
    for (std::uint64_t row = first; row < end; ++row) {
      state = step(state);
      fill_record(record, state, row);
      out.write(bytes.substr(0, tera::key_size), bytes.substr(tera::key_size));
    }
  }

  void drive(faro::Flow& flow) const {
    std::string text = flow.arguments().front();
    const std::size_t suffix_index =
        text.empty() ? std::string::npos : std::string_view("kmbKMB").find(text.back());
    if (suffix_index != std::string::npos)
      text.replace(text.size() - 1, 1, 3 * (suffix_index % 3 + 1), '0');
    const std::optional<std::uint64_t> row_count = faro::try_parse<std::uint64_t>(text);
    if (!row_count || flow.arguments().size() != 1)
      throw faro::UsageError("teragen requires one argument, a row count, such as 10m");
    flow.write(*this, faro::Numbers{*row_count, tera::record_size});
  }
};

int main(int argc, char** argv) { return faro::run<TeraGen>(argc, argv); }
