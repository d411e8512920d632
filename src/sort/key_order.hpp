#pragma once

#include "util/detail_names.hpp"

namespace faro {

/// The order of encoded keys: bytewise, unless the job has a comparator.
struct KeyOrder {
  std::size_t prefix = 0;  ///< The size of the partition number before each key.
  detail::KeyPredicate job_less{};
  detail::KeyPredicate job_same_group{};
  /// Orders keys bytewise if the comparator finds them equal. A combiner needs this, because it
  /// does not preserve the input order of distinct keys.
  bool ties_by_bytes = false;

  bool is_bytewise() const { return !job_less; }

  bool less(std::string_view a, std::string_view b) const {
    if (is_bytewise() || (prefix != 0 && a.substr(0, prefix) != b.substr(0, prefix))) return a < b;
    a.remove_prefix(prefix);
    b.remove_prefix(prefix);
    return job_less(a, b) || (ties_by_bytes && a < b && !job_less(b, a));
  }

  /// A three-way comparison in which keys of one group are equal. Requires `prefix == 0`.
  int compare_groups(std::string_view a, std::string_view b) const {
    if (!job_same_group) return a.compare(b);
    if (job_same_group(a, b)) return 0;
    return less(a, b) ? -1 : 1;
  }
};

}  // namespace faro
