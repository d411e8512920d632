#pragma once

#include "util/detail_names.hpp"

namespace faro {

/// Copies padded bytes to a padded destination. Short strings use an inline fixed-width copy.
inline void copy_between_padded(char* destination, std::string_view source) {
  constexpr std::size_t width = detail::padding;
  if (source.size() > 2 * width) {
    std::memcpy(destination, source.data(), source.size());
  } else {
    std::memcpy(destination, source.data(), width);
    if (source.size() > width) std::memcpy(destination + width, source.data() + width, width);
  }
}

/// Appends padded bytes, and returns the address of the copy.
inline char* append_padded(Buffer& out, std::string_view bytes) {
  char* const destination = out.reserve_tail(bytes.size());
  copy_between_padded(destination, bytes);
  out.commit_tail(destination + bytes.size());
  return destination;
}

}  // namespace faro
