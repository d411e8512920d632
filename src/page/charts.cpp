#include "page/charts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "page/html.hpp"

namespace faro::page {
namespace {

struct PhaseStyle {
  std::string_view phase;
  std::string_view colour;
};

constexpr std::string_view waiting_name = "waiting";
/// Mostly from the palette of Okabe and Ito, which suits readers with colour blindness.
constexpr std::array<PhaseStyle, 8> phase_styles = {{{"start-up", "#6b7280"},
                                                     {"plan", "#56b4e9"},
                                                     {"map", "#0072b2"},
                                                     {"splitters", "#cc79a7"},
                                                     {"exchange", "#e69f00"},
                                                     {"reduce", "#009e73"},
                                                     {"write", "#d55e00"},
                                                     {waiting_name, "#e2e5e9"}}};

constexpr double timeline_left = 120;
constexpr double timeline_width = 860;

std::string_view get_colour(std::string_view phase) {
  for (const PhaseStyle& style : phase_styles) {
    if (style.phase == phase) return style.colour;
  }
  return "#000";
}

std::string render_text(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>", x, y, anchor,
                     escape_html(text));
}

/// Draws the spans as one thick line per colour, which keeps the page small.
std::string render_row(const TimelineRow& row, double pixels_per_second, double y, double height) {
  constexpr double min_separated_width = 3;
  std::map<std::string_view, std::string> paths;  // By colour.
  std::string separators;
  const auto add_line = [&](std::string& path, double x, double width) {
    if (width >= 0.005) path += fmt::format("M{:.2f} {:.0f}h{:.2f}", timeline_left + x, y, width);
  };
  std::string_view previous_phase;
  for (const RunRecord::Span& span : row.spans) {
    const double x = span.start_seconds * pixels_per_second;
    const double width = span.end_seconds * pixels_per_second - x;
    const double wait_width = span.wait_seconds * pixels_per_second;
    add_line(paths[get_colour(span.phase)], x, width - wait_width);
    add_line(paths[get_colour(waiting_name)], x + width - wait_width, wait_width);
    if (span.phase == previous_phase && width >= min_separated_width) add_line(separators, x, 0.7);
    previous_phase = span.phase;
  }
  std::string svg = fmt::format("<g class='row' stroke-width='{:.0f}'><title>{}</title>{}", height,
                                escape_html(row.tooltip),
                                render_text(timeline_left - 8, y + 4, "end", row.label));
  for (const auto& [colour, path] : paths)
    svg += fmt::format("<path stroke='{}' d='{}'/>", colour, path);
  return svg + fmt::format("<path stroke='#fff' d='{}'/></g>\n", separators);
}

std::string render_time_axis(double total_seconds, double y) {
  constexpr int max_tick_count = 10;
  const double magnitude = std::pow(10, std::floor(std::log10(total_seconds / max_tick_count)));
  double step = magnitude;
  for (const int factor : {2, 5, 10}) {
    if (total_seconds / step > max_tick_count) step = factor * magnitude;
  }
  std::string svg;
  for (int tick = 0; tick <= max_tick_count && tick * step <= total_seconds; ++tick) {
    const double x = timeline_left + timeline_width * tick * step / total_seconds;
    svg += fmt::format("<path stroke='#6b7280' d='M{:.1f} {:.0f}v5'/>", x, y) +
           render_text(x, y + 18, "middle", fmt::format("{:g} s", tick * step));
  }
  return svg;
}

}  // namespace

std::string render_phase_label(std::string_view phase) {
  return fmt::format("<span><i style='background:{}'></i>{}</span>", get_colour(phase),
                     escape_html(phase));
}

std::string render_timeline(const std::vector<TimelineRow>& rows, double total_seconds) {
  const double row_height = rows.size() <= 8 ? 32 : 16;
  std::set<std::string_view> phases = {waiting_name};
  std::string svg;
  double y = 0;
  for (const TimelineRow& row : rows) {
    svg += render_row(row, timeline_width / total_seconds, y + row_height / 2, row_height * 7 / 8);
    y += row_height;
    for (const RunRecord::Span& span : row.spans) phases.insert(span.phase);
  }
  std::string legend;
  for (const PhaseStyle& style : phase_styles) {
    if (phases.contains(style.phase)) legend += render_phase_label(style.phase) + ' ';
  }
  return fmt::format(
      "<p class='legend'>{}</p><div class='wide'><svg role='img' aria-label='Timeline' "
      "viewBox='0 0 1000 {:.0f}'>\n{}{}</svg></div>\n",
      legend, y + 24, svg, render_time_axis(total_seconds, y));
}

std::string render_bar_chart(std::string_view title, const std::vector<Bar>& bars,
                             std::string (*format_value)(double)) {
  constexpr double left = 80;
  constexpr double top = 8;
  constexpr double width = 400;
  constexpr double height = 100;
  double max_value = 0;
  for (const Bar& bar : bars) max_value = std::max(max_value, bar.value);
  const double pitch = width / static_cast<double>(bars.size());
  std::string svg = fmt::format("<path stroke='#c4c9d0' d='M{0} {1}h{2}M{0} {3}h{2}'/>", left, top,
                                width, top + height);
  double x = left;
  for (const Bar& bar : bars) {
    const double bar_height = bar.value > 0 ? std::max(1.0, height * bar.value / max_value) : 0;
    svg += fmt::format(
        "<rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}'><title>{}: {}</title></rect>",
        x + pitch * 0.1, top + height - bar_height, pitch * 0.8, bar_height, escape_html(bar.label),
        format_value(bar.value));
    x += pitch;
  }
  svg += render_text(left - 6, top + 4, "end", format_value(max_value)) +
         render_text(left - 6, top + height + 4, "end", "0") +
         render_text(left, top + height + 18, "start", bars.front().label);
  if (bars.size() > 1) svg += render_text(x, top + height + 18, "end", bars.back().label);
  return fmt::format(
      "<figure><figcaption>{0}</figcaption><svg role='img' aria-label='{0}' "
      "viewBox='0 0 484 132'>{1}</svg></figure>\n",
      escape_html(title), svg);
}

}  // namespace faro::page
