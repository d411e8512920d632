#pragma once

#include <vector>

#include "fields/encoder.hpp"
#include "fields/position.hpp"

namespace streaming {

/// The options of Hadoop's KeyFieldBasedPartitioner and KeyFieldBasedComparator.
class KeyFields {
 public:
  /// Throws UsageError.
  KeyFields(const std::string& options, std::string separator);

  std::uint32_t compute_hash(std::string_view key) const;
  void encode_key(std::string_view key, faro::KeyBuilder& encoded) const;

 private:
  struct Range : KeyRange {
    FieldOrder order;
  };

  void add_range(std::string_view definition);
  std::optional<std::string_view> find_field(std::string_view key, std::size_t field_number) const;
  /// Returns nullopt if the key ends before the range starts.
  std::optional<std::string_view> select_range(std::string_view key, const Range& range) const;

  std::string separator_;
  std::vector<Range> ranges_;
};

}  // namespace streaming
