#pragma once

#include <string_view>

namespace faro {

inline constexpr std::string_view version = FARO_VERSION;

}  // namespace faro
