#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "key_fields.hpp"
#include "program.hpp"

namespace streaming {

/// The conversion between records and the lines of a script's stdin and stdout.
struct Protocol {
  std::string input_separator = "\t";
  std::string output_separator = "\t";
  std::size_t key_field_count = 1;
};

/// The terms of Hadoop's formula for the split size.
struct SplitSettings {
  std::uint64_t min_bytes = 1;
  std::uint64_t max_bytes = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t map_count = 1;
  std::uint64_t block_bytes = 0;  ///< 0 for the default, which depends on the input.
};

/// A parsed Hadoop Streaming command line.
struct Settings {
  /// Commands, split into words. An empty one is the identity.
  std::vector<std::string> mapper, combiner, reducer;
  bool aggregate = false;
  bool map_only = false;
  bool lazy_output = false;
  bool has_checkpoint = false;
  std::string redacted_values_hash;

  SplitSettings split;
  Protocol map_protocol, reduce_protocol;
  std::optional<char> input_key_separator;  ///< For KeyValueTextInputFormat.
  bool writes_input_key = false;
  std::string output_separator = "\t";

  std::optional<KeyFields> partition_fields;
  std::optional<KeyFields> sort_fields;

  LinkedFiles files;
  std::map<std::string, std::string> environment;
  bool nonzero_exit_is_failure = true;
  std::string reporter_prefix = "reporter:";

  std::vector<std::string> ignored_settings;  ///< Settings that only tune YARN or the JVM.

  /// Throws UsageError if this value of --partitioner contradicts the key-field settings.
  void check_partitioner(const std::string& name) const;
};

/// Parses `flags`, and adds those that have an equivalent Faro option to `faro_arguments`. Throws
/// UsageError for any unsupported flag or setting that could change the result.
Settings parse_settings(const Flags& flags, std::vector<std::string>& faro_arguments);

}  // namespace streaming
