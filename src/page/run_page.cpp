#include "page/run_page.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>

#include "page/bottleneck.hpp"
#include "page/charts.hpp"
#include "page/html.hpp"

namespace faro::page {
namespace {

constexpr std::string_view document_head = R"(<!doctype html>
<html lang='en'><meta charset='utf-8'>
<meta name='viewport' content='width=device-width, initial-scale=1'>
<meta http-equiv='Content-Security-Policy' content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2328; background: #fff; max-width: 1000px;
  margin: 1.5em auto; padding: 0 1em; overflow-wrap: anywhere }
h1 { font-size: 1.6em; margin: 0 } h2 { font-size: 1.2em; margin: 1.5em 0 0.4em }
h3 { font-size: 1em; margin: 1em 0 0 } p { margin: 0.4em 0 }
code { white-space: pre-wrap; unicode-bidi: isolate; font-size: 0.9em }
.note, figcaption { color: #57606a; font-size: 0.9em }
.bottleneck { background: #f3f6f9; border-left: 4px solid #0072b2; padding: 0.6em 1em; margin: 1em 0 }
.legend span { margin-right: 1em; white-space: nowrap }
i { display: inline-block; width: 0.8em; height: 0.8em; margin-right: 0.4em }
.wide { overflow-x: auto } .wide svg { min-width: 700px }
.columns { display: flex; flex-wrap: wrap; gap: 0 30px; align-items: start }
.columns > * { flex: 0 1 484px } figure { margin: 0.5em 0 }
svg { display: block; width: 100%; overflow: visible } text { font-size: 12px; fill: #57606a }
rect { fill: #0072b2 } table { border-collapse: collapse; font-variant-numeric: tabular-nums }
td, th { padding: 0.15em 0 0.15em 1.5em; text-align: right; border-bottom: 1px solid #e2e5e9 }
td:first-child, th:first-child { padding-left: 0; text-align: left }
td + td, .wide td { white-space: nowrap }
</style>
)";

/// Calls `visit(first, end)` for at most `max_group_count` consecutive ranges of equal size.
void for_each_group(std::size_t count, std::size_t max_group_count, const auto& visit) {
  const std::size_t group_size = (count + max_group_count - 1) / max_group_count;
  for (std::size_t first = 0; first < count; first += group_size)
    visit(first, std::min(count, first + group_size));
}

std::string render_note(std::string_view text) {
  return fmt::format("<p class='note'>{}</p>\n", escape_html(text));
}

std::string render_heading(const RunRecord& run) {
  constexpr std::size_t max_argument_count = 40;
  std::set<std::string_view> hosts;
  for (const RunRecord::Rank& rank : run.ranks) hosts.insert(rank.host);
  const auto format_count = [](std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", format_number(static_cast<double>(count)), noun,
                       count == 1 ? "" : "s");
  };
  const std::span arguments(run.command_line.data(),
                            std::min(run.command_line.size(), max_argument_count));
  return fmt::format(
      "<title>{0} – Faro run</title>\n<h1>{0}</h1>\n<p><code>{1}{2}</code></p>\n"
      "<p class='note'>{3} · {4} on {5} · {6} shuffled · Faro {7}{8}</p>\n"
      "<p class='bottleneck'>{9}</p>\n",
      escape_html(run.job), escape_html(fmt::format("{}", fmt::join(arguments, " "))),
      arguments.size() < run.command_line.size() ? " …" : "", format_seconds(run.seconds),
      format_count(run.ranks.size(), "rank"), format_count(hosts.size(), "host"),
      format_size(run.shuffled_bytes), escape_html(run.faro_version),
      run.is_resumed ? " · resumed from a checkpoint; earlier runs are not shown" : "",
      escape_html(describe_bottleneck(run)));
}

/// A row for several ranks shows the busiest, because a mean would hide a straggler.
std::vector<TimelineRow> make_rank_rows(const RunRecord& run) {
  std::vector<TimelineRow> rows;
  for_each_group(run.ranks.size(), max_timeline_row_count, [&](std::size_t first, std::size_t end) {
    std::size_t busiest = first;
    for (std::size_t index = first + 1; index < end; ++index) {
      if (run.ranks[index].get_work_seconds() > run.ranks[busiest].get_work_seconds())
        busiest = index;
    }
    const RunRecord::Rank& rank = run.ranks[busiest];
    rows.push_back(
        {format_range("rank", first, end),
         fmt::format("rank {} on {}: worked for {}; map tasks: {}", busiest, rank.host,
                     format_seconds(rank.get_work_seconds()), rank.task_count.value_or(0)),
         rank.spans});
  });
  return rows;
}

TimelineRow make_mean_row(const RunRecord& run) {
  TimelineRow row{"mean of ranks", "The phases of all stages, summed by name", {}};
  double start_seconds = 0;
  for (const RunRecord::Phase& phase : run.phases) {
    row.spans.push_back(
        {phase.name, start_seconds, start_seconds + phase.get_seconds(), phase.mean_wait_seconds});
    start_seconds += phase.get_seconds();
  }
  return row;
}

std::string render_timeline_section(const RunRecord& run) {
  std::string html = "<h2>Timeline</h2>\n";
  if (run.ranks.front().spans.empty()) {
    return html + render_timeline({make_mean_row(run)}, run.seconds) +
           render_note("This report has no times per rank, so the row shows each phase's total.");
  }
  const double seconds =
      run.is_timeline_truncated ? run.ranks.front().spans.back().end_seconds : run.seconds;
  std::string note =
      "White lines separate tasks. Waiting is drawn at the end of its task or phase.";
  if (run.ranks.size() > max_timeline_row_count) note += " Each row shows its busiest rank.";
  if (run.is_timeline_truncated)
    note += fmt::format(" Only the first {} were recorded.", format_seconds(seconds));
  return html + render_timeline(make_rank_rows(run), std::max(seconds, 1e-6)) + render_note(note);
}

std::string render_phase_table(const RunRecord& run) {
  std::string html =
      "<h2>Phases</h2>\n<div class='wide'><table><tr><th>Phase<th>Of the run<th>Working, mean"
      "<th>Working, busiest rank<th>Waiting, mean\n";
  for (const RunRecord::Phase& phase : run.phases) {
    html +=
        fmt::format("<tr><td>{}<td>{}<td>{}<td>{}<td>{}\n", render_phase_label(phase.name),
                    format_percentage(phase.get_seconds(), run.seconds),
                    format_seconds(phase.mean_work_seconds), format_seconds(phase.max_work_seconds),
                    format_seconds(phase.mean_wait_seconds));
  }
  return html + "</table></div>\n";
}

std::string render_partition_chart(const RunRecord::Shuffle& shuffle) {
  if (shuffle.partition_maxima.empty()) return "";
  const std::size_t bar_count = shuffle.partition_maxima.size();
  std::vector<Bar> bars;
  for (std::size_t index = 0; index < bar_count; ++index) {
    bars.push_back({format_range("partition", index * shuffle.partition_count / bar_count,
                                 (index + 1) * shuffle.partition_count / bar_count),
                    shuffle.partition_maxima[index]});
  }
  return render_bar_chart(bar_count < shuffle.partition_count
                              ? "Records in the largest partition of each group"
                              : "Records per partition",
                          bars, format_number);
}

std::string render_hot_keys(std::vector<RunRecord::HotKey> hot_keys) {
  constexpr std::size_t max_key_count = 10;
  if (hot_keys.empty()) return render_note("No hot keys were recorded.");
  std::stable_sort(hot_keys.begin(), hot_keys.end(),
                   [](const auto& a, const auto& b) { return a.fraction > b.fraction; });
  std::string html = "<table><tr><th>Hot key<th>Of the map output\n";
  for (std::size_t index = 0; index < std::min(hot_keys.size(), max_key_count); ++index) {
    html += fmt::format("<tr><td><code>{}</code><td>{}\n", escape_html(hot_keys[index].key),
                        format_percentage(hot_keys[index].fraction, 1));
  }
  if (hot_keys.size() > max_key_count)
    html += fmt::format("<tr><td>and {} more<td>\n", hot_keys.size() - max_key_count);
  return html + "</table>\n";
}

std::string render_partition_section(const RunRecord& run) {
  constexpr std::size_t max_stage_count = 4;
  if (run.shuffles.empty()) return "";
  std::string html = "<h2>Partitions</h2>\n";
  std::vector<RunRecord::Shuffle> shuffles = run.shuffles;
  if (shuffles.size() > max_stage_count) {
    html += render_note(fmt::format("Of {} stages with partitions, these {} have the largest.",
                                    shuffles.size(), max_stage_count));
    std::stable_sort(shuffles.begin(), shuffles.end(),
                     [](const auto& a, const auto& b) { return a.max_records > b.max_records; });
    shuffles.resize(max_stage_count);
  }
  for (const RunRecord::Shuffle& shuffle : shuffles) {
    html += fmt::format(
        "<h3>Stage {}, {} exchange</h3>\n<p>Records per partition: minimum {}, mean {}, maximum "
        "{}.</p>\n<div class='columns'>{}{}</div>\n",
        shuffle.stage_number, escape_html(shuffle.exchange), format_number(shuffle.min_records),
        format_number(shuffle.mean_records), format_number(shuffle.max_records),
        render_partition_chart(shuffle), render_hot_keys(shuffle.hot_keys));
  }
  return html;
}

std::string render_rank_chart(const RunRecord& run, std::string title, const auto& get_bytes) {
  std::vector<Bar> bars;
  for_each_group(run.ranks.size(), max_bar_count, [&](std::size_t first, std::size_t end) {
    Bar& bar = bars.emplace_back(Bar{format_range("rank", first, end)});
    for (std::size_t index = first; index < end; ++index)
      bar.value = std::max(bar.value, get_bytes(run.ranks[index]));
  });
  if (bars.size() < run.ranks.size()) title += ", maximum of each group";
  return render_bar_chart(title, bars, format_size);
}

std::string render_memory_section(const RunRecord& run) {
  std::string charts = render_rank_chart(run, "Peak resident memory, with MPI",
                                         [](const auto& rank) { return rank.peak_memory; });
  if (run.spilled_bytes > 0 && run.ranks.front().spilled_bytes) {
    charts += render_rank_chart(run, "Spilled to scratch",
                                [](const auto& rank) { return rank.spilled_bytes.value_or(0); });
  }
  return fmt::format(
      "<h2>Memory and spills</h2>\n<p>The budget was {} per rank. The ranks spilled {}.</p>\n"
      "<div class='columns'>{}</div>\n",
      format_size(run.memory_budget),
      run.spilled_bytes > 0 ? format_size(run.spilled_bytes) : "nothing", charts);
}

std::string render_counter_section(const RunRecord& run) {
  std::string html = "<h2>Counters</h2>\n<table>\n";
  for (const auto& [name, value] : run.counters)
    html += fmt::format("<tr><td>{}<td>{}\n", escape_html(name), value);
  html += "</table>\n";
  for (const std::string& note : run.notes) html += render_note(note);
  return html;
}

}  // namespace

std::string render_run_page(const RunRecord& run) {
  return std::string(document_head) + render_heading(run) + render_timeline_section(run) +
         render_phase_table(run) + render_partition_section(run) + render_memory_section(run) +
         render_counter_section(run);
}

}  // namespace faro::page
