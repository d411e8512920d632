#include <faro/detail/util/pages.hpp>

#include <sys/mman.h>

#include <new>

namespace faro::detail {
namespace {

char* check_mapping(void* pages) {
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return static_cast<char*>(pages);
}

}  // namespace

char* map_pages(std::size_t size) {
  char* pages = check_mapping(
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  madvise(pages, size, MADV_HUGEPAGE);  // Only a hint.
  return pages;
}

char* remap_pages(char* pages, std::size_t old_size, std::size_t new_size) {
  return check_mapping(mremap(pages, old_size, new_size, MREMAP_MAYMOVE));
}

void release_pages(char* pages, std::size_t size) noexcept { madvise(pages, size, MADV_DONTNEED); }

void unmap_pages(char* pages, std::size_t size) noexcept { munmap(pages, size); }

}  // namespace faro::detail
