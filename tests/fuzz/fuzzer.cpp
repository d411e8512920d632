#include <cstdint>

#include "fuzz/parsers.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  exercise_parsers({reinterpret_cast<const char*>(data), size});
  return 0;
}
