#include "configuration.hpp"

#include <faro/text.hpp>

#include <algorithm>
#include <array>

#include "util/parsing.hpp"

namespace streaming {
namespace {

const std::map<std::string, std::string> current_names_by_deprecated_name = {
    {"mapred.reduce.tasks", "mapreduce.job.reduces"},
    {"mapred.map.tasks", "mapreduce.job.maps"},
    {"mapred.min.split.size", "mapreduce.input.fileinputformat.split.minsize"},
    {"mapred.max.split.size", "mapreduce.input.fileinputformat.split.maxsize"},
    {"mapred.job.name", "mapreduce.job.name"},
    {"mapred.input.dir.recursive", "mapreduce.input.fileinputformat.input.dir.recursive"},
    {"key.value.separator.in.input.line",
     "mapreduce.input.keyvaluelinerecordreader.key.value.separator"},
    {"mapred.output.compress", "mapreduce.output.fileoutputformat.compress"},
    {"mapred.output.compression.codec", "mapreduce.output.fileoutputformat.compress.codec"},
    {"mapred.output.compression.type", "mapreduce.output.fileoutputformat.compress.type"},
    {"mapred.textoutputformat.separator", "mapreduce.output.textoutputformat.separator"},
    {"mapred.output.key.comparator.class", "mapreduce.job.output.key.comparator.class"},
    {"mapred.output.value.groupfn.class", "mapreduce.job.output.group.comparator.class"},
    {"map.output.key.field.separator", "mapreduce.map.output.key.field.separator"},
    {"mapred.text.key.partitioner.options", "mapreduce.partition.keypartitioner.options"},
    {"mapred.text.key.comparator.options", "mapreduce.partition.keycomparator.options"},
};

constexpr std::array hadoop_namespaces = {"mapred.", "mapreduce.", "stream.",
                                          "yarn.",   "dfs.",       "fs.",
                                          "io.",     "hadoop.",    "textinputformat."};

/// A Hadoop setting whose name contains one of these cannot change a result.
constexpr std::array tuning_substrings = {"yarn.",
                                          "dfs.",
                                          "fs.",
                                          "hadoop.",
                                          "io.sort.",
                                          "io.file.buffer",
                                          "memory",
                                          "java.opts",
                                          "cpu.vcores",
                                          "speculative",
                                          "timeout",
                                          "attempts",
                                          "queue",
                                          "job.name",
                                          "job.priority",
                                          "job.tags",
                                          "job.acl",
                                          "shuffle",
                                          "slowstart",
                                          "spill",
                                          "jvm",
                                          "log",
                                          "ubertask",
                                          "map.output.compress",
                                          "compress.map.output",
                                          "running.",
                                          "framework.name",
                                          "job.tracker",
                                          "jobtracker",
                                          "counters.",
                                          "buffer.percent",
                                          "merge.",
                                          "fileoutputcommitter.algorithm",
                                          "compress.type",
                                          "input.dir.recursive",
                                          "task.profile",
                                          "create.symlink"};

std::string make_variable_name(std::string key) {
  std::replace_if(
      key.begin(), key.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return key;
}

}  // namespace

void throw_unsupported(const std::string& feature) {
  throw faro::UsageError(feature + " is not supported, and ignoring it could change the result");
}

void Configuration::add_definition(const std::string& definition) {
  const auto [key, value] = faro::parse_definition(definition);
  const auto renamed = current_names_by_deprecated_name.find(key);
  settings_[renamed == current_names_by_deprecated_name.end() ? key : renamed->second] = {value};
}

std::optional<std::string> Configuration::read_string(const std::string& key) {
  const auto found = settings_.find(key);
  if (found == settings_.end()) return std::nullopt;
  found->second.is_used = true;
  return found->second.value;
}

bool Configuration::read_boolean(const std::string& key, bool default_value) try {
  const std::optional<std::string> text = read_string(key);
  return text ? faro::parse_boolean(*text) : default_value;
} catch (const faro::UsageError& error) {
  throw faro::UsageError(key + ": " + error.what());
}

std::optional<std::size_t> Configuration::read_integer(const std::string& key) {
  const std::optional<std::string> text = read_string(key);
  if (!text) return std::nullopt;
  const std::optional<std::size_t> number = faro::try_parse<std::size_t>(*text);
  if (!number)
    throw faro::UsageError(key + " must be a non-negative integer, not " + faro::quote(*text));
  return number;
}

std::vector<std::string> Configuration::find_ignored_keys() const {
  std::vector<std::string> ignored_keys;
  for (const auto& setting : settings_) {
    const std::string& key = setting.first;
    const auto is_key_prefix = [&](const char* prefix) { return key.starts_with(prefix); };
    const auto is_key_substring = [&](const char* substring) {
      return key.find(substring) != std::string::npos;
    };
    if (setting.second.is_used ||
        std::none_of(hadoop_namespaces.begin(), hadoop_namespaces.end(), is_key_prefix))
      continue;
    if (std::none_of(tuning_substrings.begin(), tuning_substrings.end(), is_key_substring))
      throw_unsupported("the setting " + key);
    ignored_keys.push_back(key);
  }
  return ignored_keys;
}

std::map<std::string, std::string> Configuration::make_environment() const {
  std::map<std::string, std::string> variables;
  for (const auto& [key, setting] : settings_) variables[make_variable_name(key)] = setting.value;
  for (const auto& [deprecated_name, current_name] : current_names_by_deprecated_name) {
    if (settings_.contains(current_name))
      variables[make_variable_name(deprecated_name)] = settings_.at(current_name).value;
  }
  return variables;
}

}  // namespace streaming
