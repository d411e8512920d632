// Recognizes compressed data from its first bytes, for error messages. The extension of a file,
// not its content, selects its codec.
#pragma once

#include <optional>
#include <string_view>

namespace faro {

struct DetectedCompression {
  std::string_view name;
  /// The extension under which Faro reads the format, or empty if it does not read it.
  std::string_view extension{};
};

/// Recognizes the formats that have a magic number or a header that can be validated.
/// `is_whole_file` says that no data follows `prefix`.
std::optional<DetectedCompression> detect_compression(std::string_view prefix, bool is_whole_file);

/// Recognizes Hadoop's block framing from the plausibility of its first two size fields. UTF-16BE
/// text can satisfy the same conditions, so the caller must exclude it first.
std::optional<DetectedCompression> detect_hadoop_framing(std::string_view prefix,
                                                         bool is_whole_file);

}  // namespace faro
