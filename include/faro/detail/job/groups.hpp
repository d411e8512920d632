#pragma once

#include <faro/detail/job/key_comparer.hpp>
#include <faro/detail/types/entry.hpp>

namespace faro::detail {

enum class Grouping {
  equal_bytes,  ///< For a combiner.
  by_job,       ///< For a reducer.
};

/// Iterates over the groups of sorted entries, and over the values of each group.
template <class Job, class Value, Grouping GroupBy>
class Groups {
 public:
  Groups(const Job& job, BlockSource& blocks, std::size_t key_prefix_size)
      : entries_(blocks),
        comparer_(job),
        prefix_size_(key_prefix_size),
        has_entry_(entries_.next(entry_)) {}

  /// Advances to the next group, skipping any unread values. Returns false at the end.
  bool next_group() {
    while (in_group_) read_next_entry();
    if (!has_entry_) return false;
    key_.clear();
    key_.append(entry_.key());  // The group may span several blocks.
    if constexpr (HasGroupFields<Job>) {
      group_prefix_size_ =
          prefix_size_ + comparer_.get_group_prefix(key_.view().substr(prefix_size_)).size();
    }
    in_group_ = true;
    ++group_count_;
    start_entry();
    return true;
  }

  /// The group's first key, with its partition prefix.
  std::string_view key_bytes() const { return key_.view(); }
  const auto& first_key() { return first_key_.read_key(remove_prefix(key_.view())); }
  const auto& current_key() {
    if constexpr (HasGroupFields<Job> && GroupBy == Grouping::by_job) {
      // The grouping fields are the same as in the key last decoded.
      if (in_group_ && std::exchange(decoded_group_, group_count_) == group_count_)
        return current_key_.read_fields_from(Job::group_fields,
                                             entry_.key_data + group_prefix_size_);
    }
    return current_key_.read_key(remove_prefix(entry_.key()));
  }

  bool has_value() const { return in_group_; }
  const auto& value() const { return value_.get(); }
  void next_value() {
    if (--remaining_value_count_ > 0) {
      value_.read_value(next_value_);
    } else if (read_next_entry()) {
      start_entry();
    }
  }

  bool next_key() {
    if (!in_group_) return false;
    skipped_key_.clear();
    skipped_key_.append(entry_.key());
    while (read_next_entry() && equal_padded(skipped_key_.view(), entry_.key())) {
    }
    if (in_group_) start_entry();
    return in_group_;
  }

  std::uint64_t groups_read() const { return group_count_; }
  std::uint64_t records_read() const { return record_count_; }

 private:
  std::string_view remove_prefix(std::string_view key) const {
    return {key.data() + prefix_size_, key.size() - prefix_size_};
  }

  void start_entry() {
    remaining_value_count_ = entry_.count;
    next_value_ = entry_.values().data();
    value_.read_value(next_value_);
  }

  bool read_next_entry() {
    record_count_ += entry_.count;
    has_entry_ = entries_.next(entry_);
    in_group_ = has_entry_ && is_in_group(entry_.key());
    return in_group_;
  }

  bool is_in_group(std::string_view key) {
    if constexpr (GroupBy == Grouping::equal_bytes || !KeyComparer<Job>::has_custom_grouping) {
      return equal_padded(key_.view(), key);
    } else if constexpr (HasGroupFields<Job>) {
      return equal_padded({key_.data(), group_prefix_size_}, key.substr(0, group_prefix_size_));
    } else {
      return comparer_.same_group(remove_prefix(key_.view()), remove_prefix(key));
    }
  }

  EntryReader entries_;
  KeyComparer<Job> comparer_;
  std::size_t prefix_size_;
  Entry entry_;
  bool has_entry_;
  bool in_group_ = false;
  std::uint32_t remaining_value_count_ = 0;
  const char* next_value_ = nullptr;
  Buffer key_;
  Buffer skipped_key_;
  std::size_t group_prefix_size_ = 0;
  KeyDecodeBuffer<Job> first_key_;
  KeyDecodeBuffer<Job> current_key_;
  DecodeBuffer<Value> value_;
  std::uint64_t group_count_ = 0;
  std::uint64_t decoded_group_ = 0;  // The value of `group_count_` for `current_key_`.
  std::uint64_t record_count_ = 0;
};

}  // namespace faro::detail
