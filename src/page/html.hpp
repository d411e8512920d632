// Formatting functions for the page of a run.
#pragma once

#include <fmt/format.h>

#include <string>

namespace faro::page {

/// Makes `text` safe as the content of an element or a quoted attribute. Control characters become
/// their visible Unicode symbols.
std::string escape_html(std::string_view text);

/// Rounded to an integer, with thousands separators.
std::string format_number(double value);
std::string format_size(double bytes);
std::string format_seconds(double seconds);
std::string format_percentage(double part, double total);
/// As in "rank 3" or "ranks 0–63". `end` is exclusive.
std::string format_range(std::string_view noun, std::size_t first, std::size_t end);

}  // namespace faro::page
