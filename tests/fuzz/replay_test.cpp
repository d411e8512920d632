#include "fuzz/parsers.hpp"
#include "io/input_list.hpp"
#include "support/catch.hpp"
#include "util/file.hpp"

TEST_CASE("the fuzzer's corpus files, and all their prefixes, are handled") {
  const std::vector<faro::InputItem> files = faro::list_inputs({FARO_TESTS "/fuzz/corpus"});
  REQUIRE(!files.empty());
  for (const faro::InputItem& file : files) {
    const std::string bytes = faro::read_file(file.path);
    INFO(file.path);
    for (std::size_t size = 0; size <= bytes.size(); ++size)
      CHECK_NOTHROW(exercise_parsers(bytes.substr(0, size)));
  }
}
