// Charts as inline SVG. Their size does not grow with the rank count.
#pragma once

#include "page/run_record.hpp"

namespace faro::page {

inline constexpr std::size_t max_timeline_row_count = 32;
inline constexpr std::size_t max_bar_count = 64;

struct TimelineRow {
  std::string label;
  std::string tooltip;
  std::vector<RunRecord::Span> spans;
};

struct Bar {
  std::string label;
  double value = 0;
};

/// With its legend. Each span's waiting time is drawn at its end.
std::string render_timeline(const std::vector<TimelineRow>& rows, double total_seconds);

/// `bars` must not be empty.
std::string render_bar_chart(std::string_view title, const std::vector<Bar>& bars,
                             std::string (*format_value)(double));

/// A small square in the phase's colour, followed by its name.
std::string render_phase_label(std::string_view phase);

}  // namespace faro::page
