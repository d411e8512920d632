#pragma once

#include "formats/hdf5/hdf5_handle.hpp"

namespace faro::hdf5 {

/// A bump allocator for the variable-length strings that HDF5 reads. Their size is unknown before
/// the read, so a read that exceeds the capacity fails.
class StringArena {
 public:
  /// Discards all strings, and lets reads that use `transfer` allocate up to `capacity` bytes.
  void reset(hid_t transfer, std::size_t capacity) {
    next_ = bytes_.reserve_tail(capacity);
    remaining_bytes_ = capacity;
    overflowed_ = false;
    check_call(H5Pset_vlen_mem_manager(transfer, allocate, this, release, nullptr),
               "read HDF5 strings");
  }

  bool has_overflowed() const { return overflowed_; }

 private:
  static void* allocate(std::size_t size, void* self) {
    StringArena& arena = *static_cast<StringArena*>(self);
    arena.overflowed_ = size > arena.remaining_bytes_;
    if (arena.overflowed_) return nullptr;
    arena.remaining_bytes_ -= size;
    return std::exchange(arena.next_, arena.next_ + size);
  }
  static void release(void* /*text*/, void* /*self*/) {}

  Buffer bytes_;
  char* next_ = nullptr;
  std::size_t remaining_bytes_ = 0;
  bool overflowed_ = false;
};

}  // namespace faro::hdf5
