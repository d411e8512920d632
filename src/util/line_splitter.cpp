#include <faro/detail/util/line_splitter.hpp>

#include "util/scan.hpp"

namespace faro::detail {

std::size_t find_complete_lines(std::string_view text, std::size_t searched_bytes) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  std::size_t size = 0;
  for (const char line_end : {'\n', '\r'}) {
    const std::size_t start = std::max(size, searched_bytes);
    if (start >= text.size()) break;
    if (const void* last = memrchr(text.data() + start, line_end, text.size() - start))
      size = static_cast<std::size_t>(static_cast<const char*>(last) + 1 - text.data());
  }
  return size;
}

void LineSplitter::reset(std::string_view block) {
  const std::span<std::uint32_t> ends = find_delimiters(block, '\n', '\n', line_ends_);
  block_ = block.data();
  next_end_ = ends.data();
  last_end_ = next_end_ + ends.size();
  line_start_ = 0;
}

std::string_view LineSplitter::find_previous_line() const {
  std::string_view text(block_, line_start_);
  if (!text.empty()) text.remove_suffix(text.ends_with("\r\n") ? 2 : 1);
  return text.substr(text.find_last_of("\r\n") + 1);
}

}  // namespace faro::detail
