#include "util/check.hpp"

#include <faro/error.hpp>

#include <fmt/format.h>

#include <filesystem>

namespace faro {

void throw_check_failure(const char* condition, const char* file, int line) {
  throw Error(fmt::format("internal error: the check `{}` failed at {}:{}", condition,
                          std::filesystem::path(file).filename().native(), line));
}

}  // namespace faro
