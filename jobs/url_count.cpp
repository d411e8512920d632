#include <faro/faro.hpp>

#include "urls/reader.hpp"

struct UrlCount {
  static constexpr auto description =
      "Counts the URLs in access logs, or in lists of one per line.";
  using Key = faro::ArrayWritable<faro::Text>;
  using Value = faro::LongWritable;
  UrlReader input;

  void parameters(faro::Parameters& parameters) {
    parameters.add("access_log", input.is_access_log,
                   "Whether the lines are access log entries (default: detect it per file)");
  }

  void map(std::string_view url, auto& out) {
    out.write(std::array{url}, 1);  // An array of views converts to the key.
  }

  void combine(Value& sum, Value count) { sum += count; }
};

int main(int argc, char** argv) { return faro::run<UrlCount>(argc, argv); }
