#include "page/html.hpp"

#include <algorithm>

#include "util/strings.hpp"

namespace faro::page {

std::string escape_html(std::string_view text) {
  constexpr int first_control_picture = 0x2400;
  std::string escaped;
  for (const char character : text) {
    const int code = static_cast<unsigned char>(character);
    if (code < ' ') {
      escaped += fmt::format("&#{};", first_control_picture + code);
    } else if (std::string_view("<>&\"'").find(character) != std::string_view::npos) {
      escaped += fmt::format("&#{};", code);
    } else {
      escaped += character;
    }
  }
  return escaped;
}

std::string format_number(double value) {
  std::string text = fmt::format("{:.0f}", value);
  for (std::size_t end = text.size(); end > (value < 0 ? 4 : 3);) text.insert(end -= 3, ",");
  return text;
}

std::string format_size(double bytes) {
  return format_bytes(static_cast<std::uint64_t>(std::clamp(bytes, 0.0, 0x1p63)));
}

std::string format_seconds(double seconds) {
  return fmt::format("{:.{}f} s", seconds, seconds < 1 ? 3 : seconds < 100 ? 2 : 0);
}

std::string format_percentage(double part, double total) {
  return fmt::format("{:.0f}%", total > 0 ? 100 * part / total : 0);
}

std::string format_range(std::string_view noun, std::size_t first, std::size_t end) {
  return end == first + 1 ? fmt::format("{} {}", noun, first)
                          : fmt::format("{}s {}–{}", noun, first, end - 1);
}

}  // namespace faro::page
