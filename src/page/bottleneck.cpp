#include "page/bottleneck.hpp"

#include <algorithm>
#include <bitset>
#include <cstdlib>

#include "page/html.hpp"
#include "util/strings.hpp"

namespace faro::page {
namespace {

/// Whether some host has more ranks than CPUs that they may use.
bool is_oversubscribed(const RunRecord& run) {
  struct Host {
    std::size_t rank_count = 0;
    std::bitset<8192> cpus;  // Linux's maximum.
  };
  std::map<std::string, Host> hosts;
  for (const RunRecord::Rank& rank : run.ranks) {
    Host& host = hosts[rank.host];
    ++host.rank_count;
    for (const std::string_view range : split_at(rank.cpus, ',')) {
      const auto parse_cpu = [](std::string_view text) {
        return std::strtoul(std::string(text).c_str(), nullptr, 10);
      };
      const std::size_t last = parse_cpu(range.substr(range.find('-') + 1));
      for (std::size_t cpu = parse_cpu(range); cpu <= last && cpu < host.cpus.size(); ++cpu)
        host.cpus.set(cpu);
    }
  }
  return std::any_of(hosts.begin(), hosts.end(), [](const auto& host) {
    return host.second.rank_count > host.second.cpus.count();
  });
}

std::string describe_hottest_key(const RunRecord& run) {
  RunRecord::HotKey hottest;
  for (const RunRecord::Shuffle& shuffle : run.shuffles) {
    for (const RunRecord::HotKey& hot_key : shuffle.hot_keys) {
      if (hot_key.fraction > hottest.fraction) hottest = hot_key;
    }
  }
  if (hottest.fraction == 0) return "";
  return fmt::format(" The key “{}” has {} of its stage's map output.", hottest.key,
                     format_percentage(hottest.fraction, 1));
}

std::string describe_longest_phase(const RunRecord& run) {
  const RunRecord::Phase& phase = *std::max_element(
      run.phases.begin(), run.phases.end(),
      [](const auto& a, const auto& b) { return a.get_seconds() < b.get_seconds(); });
  const std::string time_percentage = format_percentage(phase.get_seconds(), run.seconds);
  if (phase.name == "start-up")
    return fmt::format("Start-up limited the run: it took {} of the time.", time_percentage);

  constexpr double significant_wait_fraction = 0.25;
  if (phase.mean_wait_seconds <= significant_wait_fraction * phase.get_seconds()) {
    return fmt::format(
        "The {} phase limited the run: it took {} of the time, and the ranks worked for {} of it.",
        phase.name, time_percentage,
        format_percentage(phase.mean_work_seconds, phase.get_seconds()));
  }
  // The busiest rank's extra work explains a part of the wait. In the rest, it waited too.
  if (phase.max_work_seconds - phase.mean_work_seconds < phase.mean_wait_seconds / 2) {
    return fmt::format(
        "Waiting between ranks limited the run: the {} phase took {} of the time, and the ranks "
        "waited for {} of it.",
        phase.name, time_percentage,
        format_percentage(phase.mean_wait_seconds, phase.get_seconds()));
  }
  return fmt::format(
      "Load imbalance limited the run: the {} phase took {} of the time, and its busiest rank "
      "worked for {}, against a mean of {}.{}",
      phase.name, time_percentage, format_seconds(phase.max_work_seconds),
      format_seconds(phase.mean_work_seconds),
      phase.name == "reduce" ? describe_hottest_key(run) : "");
}

}  // namespace

std::string describe_bottleneck(const RunRecord& run) {
  std::string text = describe_longest_phase(run);
  if (run.spilled_bytes > 0) {
    text += fmt::format(" The ranks spilled {}, which a larger --memory would reduce.",
                        format_size(run.spilled_bytes));
  }
  if (is_oversubscribed(run)) text += " A host had more ranks than CPUs, which distorts the times.";
  return text;
}

}  // namespace faro::page
