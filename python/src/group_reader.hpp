#pragma once

#include "job.hpp"

namespace faro::python {

/// Iterates over the groups of sorted entries, and over their values as Python objects. If the job
/// has a fold, each key has one value.
class GroupReader {
 public:
  /// `layout` determines the groups. The arguments must outlive the reader.
  GroupReader(const Job& job, const KeyLayout& layout, Task& task, BlockSource& blocks);

  /// Advances to the next group, skipping any unread values. Returns false at the end.
  bool start_next_group();
  /// Returns a null object at the end of the group.
  py::object read_value();
  /// The key of the value last read, or else the group's first key.
  std::string_view get_key() const { return key_.view(); }
  std::uint64_t get_record_count() const { return record_count_; }

 private:
  std::string_view get_entry_key() const { return entry_.key().substr(prefix_size_); }
  void read_next_entry();
  void save_key();

  const Job& job_;
  const KeyLayout& layout_;
  std::size_t prefix_size_;
  EntryReader entries_;
  Entry entry_;  // Its count is that of the unread values.
  const char* next_value_ = nullptr;
  bool has_entry_ = false;
  bool is_in_group_ = false;
  Buffer group_;
  Buffer key_;
  std::uint64_t record_count_ = 0;
};

/// The `values` that a Python reducer receives. They are invalid once this object is destroyed.
class ScopedValues {
 public:
  explicit ScopedValues(GroupReader& reader);
  ScopedValues(const ScopedValues&) = delete;
  ~ScopedValues();

  py::handle get_object() const { return object_; }

 private:
  py::object object_;
};

}  // namespace faro::python
