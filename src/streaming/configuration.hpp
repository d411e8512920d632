#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace streaming {

/// Throws UsageError for a Hadoop feature that Faro does not implement.
[[noreturn]] void throw_unsupported(const std::string& feature);

/// Hadoop's -D settings, under their current names. The `read_` functions mark a setting as used.
class Configuration {
 public:
  /// `definition` has the form key=value.
  void add_definition(const std::string& definition);
  std::optional<std::string> read_string(const std::string& key);
  bool read_boolean(const std::string& key, bool default_value);
  std::optional<std::size_t> read_integer(const std::string& key);

  /// Returns the unused Hadoop settings that only affect performance, and throws UsageError for any
  /// other unused one. Keys outside Hadoop's namespaces are user-defined.
  std::vector<std::string> find_ignored_keys() const;

  /// Every setting as an environment variable, under both its deprecated and its current name.
  std::map<std::string, std::string> make_environment() const;

 private:
  struct Setting {
    std::string value;
    bool is_used = false;
  };
  std::map<std::string, Setting> settings_;
};

}  // namespace streaming
