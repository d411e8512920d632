#include <faro/faro.hpp>

struct TeraSort {
  static constexpr auto description = "Sorts 100-byte records by their first 10 bytes.";
  using Key = faro::BytesWritable;
  using Value = faro::BytesWritable;
  using Output = faro::RawBytes;
  faro::FixedRecords input{.size = 100};

  void map(faro::FixedRecord record, auto& out) {
    out.write(record.bytes.substr(0, 10), record.bytes.substr(10));
  }
};

int main(int argc, char** argv) { return faro::run<TeraSort>(argc, argv); }
