#include "tera.hpp"

struct TeraValidate {
  static constexpr auto description =
      "Prints the checksum of TeraSort's output, and fails unless it is in order.";
  static constexpr bool needs_output = false;
  static constexpr bool map_only = true;

  /// The boundary keys, first unsorted record and checksum of one map task's input.
  struct SplitSummary {
    faro::Text first_key, first_location, last_key, unsorted_location;
    std::uint64_t checksum_high = 0, checksum_low = 0;

    void serialize(auto& ar, unsigned /*version*/) {
      ar& first_key& first_location& last_key& unsorted_location& checksum_high& checksum_low;
    }
  };
  using Key = faro::NullWritable;
  using Value = SplitSummary;

  faro::FixedRecords input{.size = tera::record_size};
  SplitSummary summary;

  static std::string format_location(const faro::FixedRecord& record) {
    return std::string(record.path) + ", byte " + std::to_string(record.offset);
  }

  void map(faro::FixedRecord record, auto& /*out*/) {
    const std::string_view key = record.bytes.substr(0, tera::key_size);
    if (summary.first_key.empty()) {
      summary.first_key = key;
      summary.first_location = format_location(record);
    }
    if (key < summary.last_key && summary.unsorted_location.empty())
      summary.unsorted_location = format_location(record);
    summary.last_key = key;
    summary.checksum_high += __builtin_add_overflow(
        summary.checksum_low, tera::compute_checksum(record.bytes), &summary.checksum_low);
  }

  void map_cleanup(auto& out) {
    if (!summary.first_key.empty()) out.write(faro::null, summary);
  }

  /// With -o, the checksum is also written to a part file.
  struct WriteChecksum {
    static constexpr int reducers = 1;
    using Value = faro::Text;
    std::string checksum;

    void map(std::uint64_t first, std::uint64_t end, auto& out) {
      if (first < end) out.write("checksum", checksum);
    }
  };

  void drive(faro::Flow& flow) const {
    __uint128_t sum = 0;
    std::string last_key;
    std::string unsorted_location;
    for (const auto& [null_key, split_summary] : flow.collect(flow.run(*this, flow.inputs()))) {
      sum += __uint128_t{split_summary.checksum_high} << 64 | split_summary.checksum_low;
      if (unsorted_location.empty())
        unsorted_location = split_summary.first_key < last_key ? split_summary.first_location
                                                               : split_summary.unsorted_location;
      last_key = split_summary.last_key;
    }
    std::string hex_checksum;
    for (; sum != 0 || hex_checksum.empty(); sum >>= 4)
      hex_checksum.insert(hex_checksum.begin(), "0123456789abcdef"[sum & 15]);
    flow.print("checksum\t" + hex_checksum + '\n');
    if (!unsorted_location.empty())
      throw faro::Error(unsorted_location + ": this key is smaller than the one before it");
    if (flow.has_output()) flow.write(WriteChecksum{hex_checksum}, faro::Numbers{1});
  }
};

int main(int argc, char** argv) { return faro::run<TeraValidate>(argc, argv); }
