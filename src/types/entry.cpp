#include <faro/detail/types/entry.hpp>

#include <faro/detail/util/errors.hpp>

namespace faro::detail {

void EntryBuilder::widen_header(Buffer& out, std::size_t start, std::size_t key_size,
                                std::uint32_t count) {
  const std::size_t size = out.size() - start - Entry::short_header_size;
  if (size > max_record_bytes) throw_record_too_large(max_record_bytes);
  out.extend(Entry::long_header_size - Entry::short_header_size);
  char* header = out.data() + start;
  std::memmove(header + Entry::long_header_size, header + Entry::short_header_size, size);
  store(header, count | Entry::long_header_marker << 8);
  store(header + 4, static_cast<std::uint32_t>(key_size));
  store(header + 8, static_cast<std::uint32_t>(size - key_size));
}

}  // namespace faro::detail
