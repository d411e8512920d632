#include <faro/detail/util/buffer.hpp>

#include <faro/detail/util/pages.hpp>

#include <algorithm>
#include <cstdlib>
#include <new>

namespace faro::detail {
namespace {

bool is_mapped(std::size_t capacity) {
  return !has_address_sanitizer && capacity + padding >= huge_page_size;
}

}  // namespace

Buffer::~Buffer() {
  if (is_mapped(capacity())) {
    unmap_pages(begin_, capacity() + padding);
  } else {
    std::free(begin_);
  }
}

void Buffer::grow(std::size_t count) {
  const std::size_t used_bytes = size();
  std::size_t bytes = std::max(used_bytes + count + 1, 2 * capacity()) + padding;
  char* new_begin = nullptr;
  if (!is_mapped(bytes - padding)) {
    new_begin = static_cast<char*>(std::realloc(begin_, bytes));
    if (new_begin == nullptr) throw std::bad_alloc();
  } else {
    bytes = (bytes + huge_page_size - 1) / huge_page_size * huge_page_size;
    if (is_mapped(capacity())) {
      new_begin = remap_pages(begin_, capacity() + padding, bytes);
    } else {
      new_begin = map_pages(bytes);
      std::copy_n(begin_, used_bytes, new_begin);
      std::free(begin_);
    }
  }
  begin_ = new_begin;
  end_ = new_begin + used_bytes;
  limit_ = new_begin + bytes - padding;
}

}  // namespace faro::detail
