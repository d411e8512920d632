#pragma once

#include <cstddef>
#include <memory>

namespace faro::detail {

inline constexpr std::size_t huge_page_size = 2 << 20;

/// Maps zeroed memory, in huge pages if available. Large arrays use it because page faults and TLB
/// misses are expensive, and because freed memory must leave the resident set.
char* map_pages(std::size_t size);
char* remap_pages(char* pages, std::size_t old_size, std::size_t new_size);
void unmap_pages(char* pages, std::size_t size) noexcept;
/// Returns the physical memory to the kernel, and keeps the mapping.
void release_pages(char* pages, std::size_t size) noexcept;

struct PageDeleter {
  std::size_t size = 0;
  void operator()(char* pages) const noexcept { unmap_pages(pages, size); }
};
using Pages = std::unique_ptr<char, PageDeleter>;

inline Pages make_pages(std::size_t size) { return {map_pages(size), PageDeleter{size}}; }

/// An allocator for a std::vector that may become large.
template <class T>
struct PageAllocator {
  using value_type = T;

  T* allocate(std::size_t count) { return reinterpret_cast<T*>(map_pages(count * sizeof(T))); }
  void deallocate(T* pages, std::size_t count) noexcept {
    unmap_pages(reinterpret_cast<char*>(pages), count * sizeof(T));
  }
  bool operator==(const PageAllocator&) const = default;
};

}  // namespace faro::detail
