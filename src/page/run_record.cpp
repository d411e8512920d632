#include "page/run_record.hpp"

#include <faro/detail/util/errors.hpp>

#include <fmt/format.h>

#include "io/output_layout.hpp"
#include "io/report_file.hpp"
#include "util/file.hpp"

namespace faro::page {
namespace {

using Json = nlohmann::ordered_json;  // The phases are in the order in which they run.

RunRecord::Rank parse_rank(const Json& json) {
  RunRecord::Rank rank;
  json.at("host").get_to(rank.host);
  json.at("cpus").get_to(rank.cpus);
  json.at("peak_memory").get_to(rank.peak_memory);
  if (json.contains("bytes_spilled")) rank.spilled_bytes = json["bytes_spilled"].get<double>();
  if (json.contains("tasks")) rank.task_count = json["tasks"].get<std::uint64_t>();
  return rank;
}

RunRecord::Shuffle parse_shuffle(const Json& stage, std::size_t stage_number) {
  const Json& records = stage.at("partition_records");
  RunRecord::Shuffle shuffle{stage_number,
                             stage.value("exchange", "direct"),
                             stage.value("partitions", std::uint64_t{0}),
                             records.at("min").get<double>(),
                             records.at("mean").get<double>(),
                             records.at("max").get<double>(),
                             stage.value("partition_maxima", std::vector<double>()),
                             {}};
  for (const Json& hot_key : stage.at("hot_keys")) {
    shuffle.hot_keys.push_back(
        {hot_key.at("key").get<std::string>(), hot_key.at("share").get<double>()});
  }
  return shuffle;
}

void parse_timeline(const Json& timeline, RunRecord& run) {
  timeline.at("truncated").get_to(run.is_timeline_truncated);
  const Json& phases = timeline.at("phases");
  for (std::size_t rank = 0; rank < run.ranks.size(); ++rank) {
    double start_seconds = 0;
    for (const Json& span : timeline.at("ranks").at(rank)) {
      const double end_seconds = std::max(start_seconds, span.at(1).get<double>());
      run.ranks[rank].spans.push_back(
          {phases.at(span.at(0).get<std::size_t>()).at("name").get<std::string>(), start_seconds,
           end_seconds, std::clamp(span.at(2).get<double>(), 0.0, end_seconds - start_seconds)});
      start_seconds = end_seconds;
    }
  }
}

RunRecord parse_run(const Json& report) {
  RunRecord run;
  report.at("job").get_to(run.job);
  report.at("command_line").get_to(run.command_line);
  report.at("faro_version").get_to(run.faro_version);
  report.at("resumed").get_to(run.is_resumed);
  report.at("seconds").get_to(run.seconds);
  report.at("settings").at("memory").get_to(run.memory_budget);
  report.at("bytes_shuffled").get_to(run.shuffled_bytes);
  report.at("bytes_spilled").get_to(run.spilled_bytes);
  report.at("counters").get_to(run.counters);
  run.notes = report.value("notes", run.notes);
  for (const Json& rank : report.at("ranks")) run.ranks.push_back(parse_rank(rank));
  for (const auto& [name, phase] : report.at("phases").items()) {
    run.phases.push_back({name, phase.at("working").at("mean").get<double>(),
                          phase.at("working").at("max").get<double>(),
                          phase.at("waiting").at("mean").get<double>()});
  }
  std::size_t stage_number = 0;
  for (const Json& stage : report.at("stages")) {
    ++stage_number;
    if (stage.contains("partition_records"))
      run.shuffles.push_back(parse_shuffle(stage, stage_number));
  }
  if (report.contains("timeline")) parse_timeline(report["timeline"], run);
  return run;
}

}  // namespace

double RunRecord::Rank::get_work_seconds() const {
  double work_seconds = 0;
  for (const Span& span : spans)
    work_seconds += span.end_seconds - span.start_seconds - span.wait_seconds;
  return work_seconds;
}

RunRecord read_run_record(std::filesystem::path path) {
  if (std::filesystem::is_directory(path)) path /= report_path;
  const auto make_error = [&](std::string_view reason) {
    return Error(fmt::format("cannot read {} as a Faro report: {}", path.string(), reason));
  };
  try {
    const Json report = Json::parse(read_file(path), nullptr, false);
    if (report.is_discarded()) throw make_error("it is not valid JSON");
    if (const int version = report.at(report_field::version).get<int>(); version > report_version) {
      throw make_error(fmt::format("its format version is {}, and this Faro reads up to {}",
                                   version, report_version));
    }
    RunRecord run = parse_run(report);
    if (run.ranks.empty() || run.phases.empty() || run.seconds <= 0)
      throw make_error("`ranks` and `phases` must not be empty, and `seconds` must be positive");
    return run;
  } catch (const Json::exception& error) {
    throw make_error(error.what());
  }
}

}  // namespace faro::page
