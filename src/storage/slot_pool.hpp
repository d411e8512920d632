#pragma once

#include <deque>
#include <set>
#include <vector>

#include "util/detail_names.hpp"

namespace faro {

/// Allocates fixed-size slots from huge pages. Free slots are reused first. When many are free,
/// empty pages are returned to the kernel, so that a job's output can reuse the memory of its runs.
class SlotPool {
 public:
  struct Page;
  struct Slot {
    char* bytes = nullptr;
    Page* page = nullptr;
  };

  /// A slot holds `max_size` bytes and padding. The pool subtracts the memory that it maps from
  /// `available_bytes`, which must outlive it.
  SlotPool(std::size_t max_size, std::size_t& available_bytes);

  /// Copies `bytes` to a slot, or returns a null slot if no memory is available. Slots of one
  /// `group` share pages, and should be freed at about the same time.
  Slot store_bytes(std::string_view bytes, std::size_t group);
  void release_slot(Slot slot);

  struct Page {
    char* start = nullptr;
    std::size_t allocated_count =
        0;  ///< The number of slots that have been allocated at least once.
    std::vector<char*> free_slots{};
  };

 private:
  Slot acquire_slot(std::size_t group);
  Page* allocate_page();

  std::size_t slot_size_;
  std::size_t page_size_;
  std::size_t slots_per_page_;
  std::size_t& available_bytes_;
  std::vector<Pages> arenas_;
  std::deque<Page> pages_;
  std::vector<Page*> unused_pages_;
  std::vector<Page*> group_pages_;  // For each group, the page from which it allocates, or null.
  std::set<Page*> pages_with_free_slots_;
  std::size_t free_slot_count_ = 0;
};

}  // namespace faro
