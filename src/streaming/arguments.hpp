#pragma once

#include <string>
#include <vector>

namespace streaming {

/// Hadoop's flags with their values, in order.
using Flags = std::vector<std::pair<std::string, std::string>>;

/// Removes Hadoop Streaming's flags from `arguments` and returns them. Faro's options remain.
Flags extract_hadoop_flags(std::vector<std::string>& arguments);

/// Returns `flags` without the values that may be secret: those of -cmdenv, and of -D settings
/// whose name suggests a credential.
Flags redact_flags(Flags flags);

/// One hash of all the values that `redact_flags` removes, by which a resume detects a change. It
/// has only 32 bits, so that it does not identify a long value.
std::string hash_redacted_values(const Flags& flags);

/// The values of one of Faro's options, given as `option value` or `option=value`.
std::vector<std::string> find_option_values(const std::string& option,
                                            const std::vector<std::string>& arguments);

/// Splits a list at commas that are outside a glob's braces.
std::vector<std::string> split_paths(const std::string& list);

/// Splits a command as Hadoop does: at spaces, with quotes that group words, and no shell.
std::vector<std::string> split_command(const std::string& command);

/// Returns a path as it is, and the path of a `file:` URI. Throws UsageError for any other URI.
std::string parse_local_path(const std::string& uri);

}  // namespace streaming
