// A job's comparator and grouping, applied to encoded keys.
#pragma once

#include <faro/detail/job/job_traits.hpp>

namespace faro::detail {

template <class Job>
class KeyComparer {
 public:
  /// Whether keys with different bytes can share a group.
  static constexpr bool has_custom_grouping =
      HasLess<Job> || HasSameGroup<Job> || HasGroupFields<Job>;

  explicit KeyComparer(const Job& job) : job_(job) {}

  bool less(std::string_view a, std::string_view b) {
    return job_.less(left_key_.read_key(a), right_key_.read_key(b));
  }

  bool same_group(std::string_view a, std::string_view b) {
    static_assert(
        !HasGroupFields<Job> || !(HasLess<Job> || HasSameGroup<Job>),
        "faro: `group_fields` requires the key type's default order; with `less`, group by "
        "`same_group` alone");
    if constexpr (HasGroupFields<Job>) {
      return b.starts_with(get_group_prefix(a));
    } else if constexpr (HasSameGroup<Job>) {
      return job_.same_group(left_key_.read_key(a), right_key_.read_key(b));
    } else if constexpr (HasLess<Job>) {
      return a == b || (!less(a, b) && !job_.less(right_key_.get(), left_key_.get()));
    } else {
      return a == b;
    }
  }

  /// The bytes of the key's first `group_fields` fields.
  std::string_view get_group_prefix(std::string_view key) {
    static_assert(Record<KeyOf<Job>>, "faro: `group_fields` needs a struct, pair or tuple as Key");
    Decoder<Form::ordered> decoder(key.data());
    int remaining_fields = Job::group_fields;
    for_each_field<KeyOf<Job>>(decoded_fields_, [&](auto info, auto& member) {
      if (remaining_fields-- > 0) decoder.read_field(info, member);
    });
    return key.substr(0, static_cast<std::size_t>(decoder.get_position() - key.data()));
  }

 private:
  const Job& job_;
  KeyDecodeBuffer<Job> left_key_;
  KeyDecodeBuffer<Job> right_key_;
  KeyOf<Job> decoded_fields_{};
};

}  // namespace faro::detail
