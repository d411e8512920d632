#pragma once

#include <faro/detail/util/pages.hpp>

#include <cstdint>

namespace faro {

/// Returns an array's memory to the kernel while it is read for the last time, so that the data
/// made from it can reuse that memory.
class PageReleaser {
 public:
  explicit PageReleaser(char* start)
      : start_(start), offset_(-reinterpret_cast<std::uintptr_t>(start) % detail::huge_page_size) {}

  /// The bytes before `position` become unspecified.
  void release_before(const char* position) {
    const auto size = static_cast<std::size_t>(position - start_);
    for (; offset_ + detail::huge_page_size <= size; offset_ += detail::huge_page_size)
      detail::release_pages(start_ + offset_, detail::huge_page_size);
  }

 private:
  char* start_;
  std::size_t offset_;  // Of the first whole huge page that is not yet released.
};

}  // namespace faro
