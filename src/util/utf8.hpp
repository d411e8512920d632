#pragma once

#include <string_view>

namespace faro {

bool is_valid_utf8(std::string_view text);

}  // namespace faro
