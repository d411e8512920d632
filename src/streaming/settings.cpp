#include "settings.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>

#include "configuration.hpp"
#include "util/parsing.hpp"

namespace streaming {
namespace {

namespace fs = std::filesystem;

std::string get_class_name(const std::string& qualified_name) {
  return qualified_name.substr(qualified_name.rfind('.') + 1);
}

std::vector<std::string> parse_command(const std::string& flag, const std::string& command) {
  if (!command.starts_with("org.apache.hadoop.")) return split_command(command);
  if (!get_class_name(command).starts_with("Identity"))
    throw_unsupported("the Java class " + command + " as " + flag);
  return {};
}

std::string get_codec_name(const std::string& codec_class) {
  static const std::map<std::string, std::string> names = {
      {"GzipCodec", "gzip"},     {"BZip2Codec", "bzip2"}, {"ZStandardCodec", "zstd"},
      {"SnappyCodec", "snappy"}, {"Lz4Codec", "lz4"},     {"LzopCodec", "lzo"}};
  const auto found = names.find(get_class_name(codec_class));
  if (found == names.end())
    throw_unsupported("writing with " + codec_class + " (use GzipCodec instead)");
  return found->second;
}

class SettingsParser {
 public:
  explicit SettingsParser(std::vector<std::string>& faro_arguments)
      : faro_arguments_(faro_arguments) {}

  Settings parse_flags(const Flags& flags) && {
    for (const auto& [flag, value] : flags) {
      if (flag == "-D" || flag == "-jobconf") configuration_.add_definition(value);
    }
    for (const auto& [flag, value] : flags) read_flag(flag, value);
    settings_.has_checkpoint = !find_option_values("--checkpoint", faro_arguments_).empty();
    read_split_settings();
    read_protocols();
    read_key_fields();
    read_output();
    settings_.nonzero_exit_is_failure =
        configuration_.read_boolean("stream.non.zero.exit.is.failure", true);
    settings_.reporter_prefix = configuration_.read_string("stream.stderr.reporter.prefix")
                                    .value_or(settings_.reporter_prefix);
    settings_.environment.merge(configuration_.make_environment());
    for (std::string& key : configuration_.find_ignored_keys())
      settings_.ignored_settings.push_back(std::move(key));
    return std::move(settings_);
  }

 private:
  void add_faro_option(const std::string& option, const std::string& value) {
    faro_arguments_.insert(faro_arguments_.begin(), {option, value});
  }

  void read_flag(const std::string& flag, const std::string& value) {
    if (flag == "-input") {
      for (const std::string& path : split_paths(value))
        faro_arguments_.push_back(parse_local_path(path));
    } else if (flag == "-output") {
      add_faro_option("--output", parse_local_path(value));
    } else if (flag == "-mapper") {
      settings_.mapper = parse_command(flag, value);
    } else if (flag == "-combiner") {
      settings_.combiner = parse_command(flag, value);
    } else if (flag == "-reducer") {
      settings_.aggregate = value == "aggregate";
      settings_.map_only = value == "NONE";
      if (!settings_.aggregate && !settings_.map_only)
        settings_.reducer = parse_command(flag, value);
    } else if (flag == "-numReduceTasks") {
      configuration_.add_definition("mapreduce.job.reduces=" + value);
    } else if (flag == "-files" || flag == "-file" || flag == "-cacheFile") {
      for (const std::string& file : split_paths(value)) add_file(file);
    } else if (flag == "-cmdenv") {
      const auto [name, text] = faro::parse_definition(value);
      settings_.environment[name] = text;
    } else if (flag == "-lazyOutput") {
      settings_.lazy_output = true;
    } else if (flag != "-D" && flag != "-jobconf") {
      read_other_flag(flag, value);
    }
  }

  void read_other_flag(const std::string& flag, const std::string& value) {
    const std::string flag_and_class = flag + ' ' + get_class_name(value);
    if (flag_and_class == "-inputformat KeyValueTextInputFormat") {
      settings_.input_key_separator =
          (configuration_
               .read_string("mapreduce.input.keyvaluelinerecordreader.key.value.separator")
               .value_or("") +
           '\t')
              .front();
    } else if (flag_and_class == "-outputformat SequenceFileOutputFormat") {
      add_faro_option("--format", "seq");
    } else if (flag_and_class == "-partitioner KeyFieldBasedPartitioner") {
      partitions_by_fields_ = true;
    } else if (flag == "-libjars" || flag == "-jt" || flag == "-verbose" || flag == "-background" ||
               flag.ends_with("debug")) {
      settings_.ignored_settings.push_back(flag);
    } else if (flag_and_class != "-inputformat TextInputFormat" &&
               flag_and_class != "-outputformat TextOutputFormat" &&
               flag_and_class != "-partitioner HashPartitioner" && flag_and_class != "-io text" &&
               flag_and_class != "-fs local" && flag_and_class != "-fs file:///") {
      throw_unsupported(flag + ' ' + value);
    }
  }

  void add_file(const std::string& file) {
    const std::size_t fragment_start = file.find('#');
    const fs::path path =
        fs::absolute(parse_local_path(file.substr(0, fragment_start))).lexically_normal();
    const fs::path name = fragment_start == std::string::npos
                              ? (path.has_filename() ? path : path.parent_path()).filename()
                              : fs::path(file.substr(fragment_start + 1));
    if (!fs::exists(path)) throw faro::UsageError("-files: " + path.string() + " does not exist");
    if (name != name.filename() || name == "." || name == ".." || name.empty())
      throw faro::UsageError("-files: " + faro::quote(name.native()) +
                             " is not a valid link name; expected a file name with no directory");
    if (settings_.files.emplace(name, path).first->second != path.native()) {
      throw faro::UsageError("-files: two files have the name " + faro::quote(name.native()) +
                             "; rename one with FILE#NAME");
    }
  }

  std::string read_separator(const std::string& key) {
    std::string separator = configuration_.read_string(key).value_or("\t");
    if (separator.empty()) throw faro::UsageError(key + " is empty");
    return separator;
  }

  void read_split_settings() {
    const auto read_positive = [&](const std::string& key, std::uint64_t& value) {
      if (const auto number = configuration_.read_integer(key); number && *number > 0)
        value = *number;
    };
    read_positive("mapreduce.input.fileinputformat.split.minsize", settings_.split.min_bytes);
    read_positive("mapreduce.input.fileinputformat.split.maxsize", settings_.split.max_bytes);
    read_positive("mapreduce.job.maps", settings_.split.map_count);
    read_positive("fs.local.block.size", settings_.split.block_bytes);
  }

  void read_protocols() {
    for (const std::string phase : {"map", "reduce"}) {
      Protocol& protocol = phase == "map" ? settings_.map_protocol : settings_.reduce_protocol;
      protocol.input_separator = read_separator("stream." + phase + ".input.field.separator");
      protocol.output_separator = read_separator("stream." + phase + ".output.field.separator");
      const auto key_field_count =
          configuration_.read_integer("stream.num." + phase + ".output.key.fields");
      protocol.key_field_count = std::max<std::size_t>(key_field_count.value_or(1), 1);
    }
    const bool ignores_key =
        configuration_.read_boolean("stream.map.input.ignoreKey", !settings_.input_key_separator);
    settings_.writes_input_key = !ignores_key;
  }

  void read_key_fields() {
    const std::string separator = read_separator("mapreduce.map.output.key.field.separator");
    std::string options =
        configuration_.read_string("mapreduce.partition.keypartitioner.options").value_or("");
    if (const auto count = configuration_.read_integer("num.key.fields.for.partition"))
      options = "-k1," + std::to_string(*count);
    if (partitions_by_fields_) settings_.partition_fields.emplace(options, separator);

    options = configuration_.read_string("mapreduce.partition.keycomparator.options").value_or("");
    if (const auto comparator =
            configuration_.read_string("mapreduce.job.output.key.comparator.class")) {
      if (get_class_name(*comparator) != "KeyFieldBasedComparator")
        throw_unsupported("the comparator " + *comparator);
      if (!options.empty()) settings_.sort_fields.emplace(options, separator);
    }
  }

  void read_output() {
    const std::optional<std::size_t> reducer_count =
        configuration_.read_integer("mapreduce.job.reduces");
    settings_.map_only = settings_.map_only || reducer_count == 0U;
    if (reducer_count && !settings_.map_only)
      add_faro_option("--reducers", std::to_string(*reducer_count));
    settings_.output_separator =
        configuration_.read_string("mapreduce.output.textoutputformat.separator").value_or("\t");
    const std::string codec =
        configuration_.read_string("mapreduce.output.fileoutputformat.compress.codec")
            .value_or("DefaultCodec");
    if (configuration_.read_boolean("mapreduce.output.fileoutputformat.compress", false))
      add_faro_option("--compress", get_codec_name(codec));
  }

  std::vector<std::string>& faro_arguments_;
  Configuration configuration_;
  Settings settings_;
  bool partitions_by_fields_ = false;
};

}  // namespace

void Settings::check_partitioner(const std::string& name) const {
  if (partition_fields || (sort_fields && !boost::iequals(name, "range"))) {
    throw faro::UsageError(
        "--partitioner conflicts with the partitioning that the key-field settings require");
  }
}

Settings parse_settings(const Flags& flags, std::vector<std::string>& faro_arguments) {
  return SettingsParser(faro_arguments).parse_flags(flags);
}

}  // namespace streaming
