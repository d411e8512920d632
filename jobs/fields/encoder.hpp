// Encodes the fields that `sort -k` and Streaming's comparator select as order-preserving bytes.
#pragma once

#include <faro/key_builder.hpp>

struct FieldOrder {
  bool numeric = false;
  bool reverse = false;
  bool general_numeric = false;

  bool operator==(const FieldOrder&) const = default;
};

/// A numeric field is an optional minus, digits and a fraction, of any length. Trailing text is
/// ignored, and a field without digits is zero. A general numeric field is what `strtold` reads;
/// fields that are not numbers sort first, and then NaN.
void add_field(faro::KeyBuilder& key, std::string_view field, FieldOrder order);
