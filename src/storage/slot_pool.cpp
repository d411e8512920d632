#include "storage/slot_pool.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <bit>

#include "util/check.hpp"

namespace faro {
namespace {

constexpr std::size_t pages_per_arena = 8;
/// Limits the partly allocated pages, one per group, to 1/64 of the memory.
constexpr std::size_t min_pages_per_group = 64;
/// Free slots up to this total size stay resident for reuse.
constexpr std::size_t max_retained_bytes = 32 << 20;
constexpr std::size_t slot_alignment = 16;

/// Copies with non-temporal stores, which neither read the destination nor evict cached data.
void copy_non_temporal(char* destination, std::string_view source) {
#ifdef __SSE2__
  for (; source.size() >= sizeof(__m128i);
       source.remove_prefix(sizeof(__m128i)), destination += sizeof(__m128i))
    _mm_stream_si128(reinterpret_cast<__m128i*>(destination), load<__m128i>(source.data()));
  _mm_sfence();
#endif
  source.copy(destination, source.size());
}

}  // namespace

SlotPool::SlotPool(std::size_t max_size, std::size_t& available_bytes)
    : slot_size_((max_size + detail::padding + slot_alignment - 1) / slot_alignment *
                 slot_alignment),
      page_size_(std::max(std::bit_ceil(slot_size_),
                          std::min(detail::huge_page_size, std::bit_floor(available_bytes / 8)))),
      slots_per_page_(page_size_ / slot_size_),
      available_bytes_(available_bytes),
      group_pages_(std::max<std::size_t>(available_bytes / page_size_ / min_pages_per_group, 1)) {}

SlotPool::Slot SlotPool::store_bytes(std::string_view bytes, std::size_t group) {
  FARO_CHECK(bytes.size() + detail::padding <= slot_size_);
  const Slot slot = acquire_slot(group);
  if (slot.bytes != nullptr) copy_non_temporal(slot.bytes, bytes);
  return slot;
}

SlotPool::Slot SlotPool::acquire_slot(std::size_t group) {
  if (!pages_with_free_slots_.empty()) {
    Page* const page = *pages_with_free_slots_.begin();
    const Slot slot{page->free_slots.back(), page};
    page->free_slots.pop_back();
    --free_slot_count_;
    if (page->free_slots.empty()) pages_with_free_slots_.erase(page);
    return slot;
  }
  Page*& page = group_pages_[std::min(group, group_pages_.size() - 1)];
  if (page == nullptr) page = allocate_page();
  if (page == nullptr) return {};
  const Slot slot{page->start + page->allocated_count * slot_size_, page};
  if (++page->allocated_count == slots_per_page_) page = nullptr;
  return slot;
}

void SlotPool::release_slot(Slot slot) {
  Page& page = *slot.page;
  page.free_slots.push_back(slot.bytes);
  pages_with_free_slots_.insert(&page);
  if (++free_slot_count_ * slot_size_ <= max_retained_bytes ||
      page.free_slots.size() < slots_per_page_)
    return;
  detail::release_pages(page.start, page_size_);
  free_slot_count_ -= slots_per_page_;
  pages_with_free_slots_.erase(&page);
  page = {page.start};
  unused_pages_.push_back(&page);
}

SlotPool::Page* SlotPool::allocate_page() {
  if (unused_pages_.empty()) {
    const std::size_t page_count = std::min(pages_per_arena, available_bytes_ / 2 / page_size_);
    if (page_count == 0) return nullptr;
    char* const arena = arenas_.emplace_back(detail::make_pages(page_count * page_size_)).get();
    available_bytes_ -= page_count * page_size_;
    for (std::size_t i = 0; i < page_count; ++i)
      unused_pages_.push_back(&pages_.emplace_back(Page{arena + i * page_size_}));
  }
  Page* const page = unused_pages_.back();
  unused_pages_.pop_back();
  return page;
}

}  // namespace faro
