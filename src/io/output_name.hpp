#pragma once

#include <string>
#include <string_view>

namespace faro {

/// Converts `name` to the relative path of a named output. It percent-escapes the characters that
/// would escape the output directory, hide the file or collide with another file. The mapping is
/// injective, and a name without such characters is unchanged.
std::string escape_output_name(std::string_view name);

}  // namespace faro
