// Finds delimiters in text, with the widest vectors that the CPU supports.
#pragma once

#include <span>

#include "util/detail_names.hpp"

namespace faro {

/// Returns the offsets of each CR, LF, `a` and `b` in a padded text. `storage` holds the result.
std::span<std::uint32_t> find_delimiters(std::string_view text, char a, char b, Buffer& storage);

inline std::span<std::uint32_t> find_line_ends(std::string_view text, Buffer& storage) {
  return find_delimiters(text, '\n', '\n', storage);
}

inline bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

/// The number of CRs and LFs in a padded text.
std::size_t count_line_end_bytes(std::string_view text);

}  // namespace faro
