// Parses the values of options. Each function throws UsageError for invalid text.
#pragma once

#include <string_view>

namespace faro {

/// Returns seconds. Accepts 90, 90s, 15m, 2h or 1d, and Slurm's M:S, H:M:S and D-H:M:S.
double parse_duration(std::string_view text);

std::size_t parse_size_in_range(std::string_view text, std::size_t min_size,
                                std::size_t max_size = 1ULL << 62);

/// Accepts any character but a line end and NUL.
char parse_csv_character(std::string_view text);

}  // namespace faro
