#include <faro/faro.hpp>

struct SplitByKey {
  static constexpr auto description = "Writes each line to a file named after its key.";
  static constexpr bool lazy_output = true;
  using Value = faro::Text;
  faro::KeyValueLines input;

  void reduce(std::string_view key, auto values, auto& out) {
    auto file = out.to(key);
    for (std::string_view value : values) file.write(key, value);
  }
};

int main(int argc, char** argv) { return faro::run<SplitByKey>(argc, argv); }
