#include <boost/algorithm/string/join.hpp>

#include "job.hpp"

struct Streaming {
  static constexpr auto description =
      "Runs a Hadoop Streaming command, with mappers and reducers in any language.\n\n"
      "  -input PATH[,PATH...]  -output DIR\n"
      "  -mapper COMMAND  -combiner COMMAND  -reducer COMMAND|aggregate|NONE\n"
      "  -numReduceTasks N  -files FILE[#NAME][,...]  -cmdenv NAME=VALUE  -D KEY=VALUE\n"
      "  -partitioner CLASS  -inputformat CLASS  -outputformat CLASS  -lazyOutput\n";

  streaming::Settings settings;
  std::vector<std::string> hadoop_flags;

  void parameters(faro::Parameters& parameters) {
    // A hidden parameter, which records the command in the report and the checkpoint.
    parameters.add("--hadoop", hadoop_flags, "");
  }

  void rewrite_arguments(std::vector<std::string>& arguments) {
    const streaming::Flags flags = streaming::extract_hadoop_flags(arguments);
    settings = streaming::parse_settings(flags, arguments);
    for (const std::string& partitioner : streaming::find_option_values("--partitioner", arguments))
      settings.check_partitioner(partitioner);
    for (const auto& [flag, value] : streaming::redact_flags(flags)) {
      if (flag != "-output")
        arguments.emplace_back("--hadoop=").append(flag).append(" ").append(value);
    }
    settings.redacted_values_hash = streaming::hash_redacted_values(flags);
  }

  template <class Writer>
  void run_job(faro::Flow& flow) const {
    if (settings.map_only)
      return flow.write(streaming::Mapper<Writer, true>(settings), flow.inputs());
    flow.write(streaming::Job<Writer>(settings), flow.inputs());
  }

  void drive(faro::Flow& flow) const {
    if (!settings.ignored_settings.empty())
      flow.note("ignored, since they only tune Hadoop: " +
                boost::join(settings.ignored_settings, " "));
    if (settings.output_separator == "\t") return run_job<faro::TextLines>(flow);
    streaming::SeparatedLineWriter::separator = settings.output_separator;
    run_job<streaming::SeparatedLineWriter>(flow);
  }
};

int main(int argc, char** argv) { return faro::run<Streaming>(argc, argv); }
