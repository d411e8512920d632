#pragma once

#include "encoder.hpp"
#include "position.hpp"

/// A key of GNU sort in the C locale.
class SortKey {
 public:
  /// `definition` is the argument of -k. A key with no letters uses `default_order`. Without a
  /// `separator`, a field starts at the blanks in front of it. Throws UsageError.
  SortKey(std::string_view definition, FieldOrder default_order, std::optional<char> separator);

  void add_to(faro::KeyBuilder& key, std::string_view line) const;

 private:
  std::size_t find_field_end(std::string_view line, std::size_t field_start) const;
  std::size_t find_next_field(std::string_view line, std::size_t field_start) const;

  KeyRange range_;
  bool skips_start_blanks_;
  bool skips_end_blanks_;
  FieldOrder order_;
  std::optional<char> separator_;
};
