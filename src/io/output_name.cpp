#include "io/output_name.hpp"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "io/output_layout.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

// With the task suffix and the staging directory added, these stay within NAME_MAX and PATH_MAX.
constexpr std::size_t max_component_bytes = 200;
constexpr std::size_t max_path_bytes = 1024;

/// Whether a directory called `name` could have the same path as a file that Faro writes.
bool can_collide_with_file(std::string_view name) {
  for (const std::string_view infix : {"-m-", "-r-", "part-"}) {
    const std::size_t position = name.rfind(infix);
    if (position != std::string_view::npos &&
        try_parse<unsigned>(name.substr(position + infix.size(), 5)))
      return true;
  }
  return name == hdf5_result_name;
}

/// Returns a prefix of `name`, followed by the hash of the entire name.
std::string truncate_with_hash(std::string_view name) {
  std::size_t size = 0;
  while (size < max_component_bytes - 40 && name[size] != '/')
    size += get_utf8_character_length(name.substr(size));
  const XXH128_hash_t hash = XXH3_128bits(name.data(), name.size());
  return fmt::format("{}%~{:016x}{:016x}", name.substr(0, size), hash.high64, hash.low64);
}

std::string escape_component(std::string_view name, bool is_reserved) {
  if (name.empty()) return "%";
  std::string escaped;
  for (bool must_escape = is_reserved || name.starts_with('_') || name.starts_with('.');
       !name.empty(); must_escape = false) {
    const auto first_byte = static_cast<unsigned char>(name.front());
    const std::size_t length =
        must_escape || first_byte < ' ' || first_byte == '%' || first_byte == 0x7F
            ? 0
            : get_utf8_character_length(name);
    escaped +=
        length == 0 ? fmt::format("%{:02X}", first_byte) : std::string(name.substr(0, length));
    name.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return escaped.size() > max_component_bytes ? truncate_with_hash(escaped) : escaped;
}

}  // namespace

std::string escape_output_name(std::string_view name) {
  const std::vector<std::string_view> components = split_at(name, '/');
  std::string path;
  for (std::size_t i = 0; i + 1 < components.size(); ++i) {
    const std::string directory = escape_component(components[i], false);
    path += directory + (can_collide_with_file(directory) ? "%/" : "/");
  }
  path += escape_component(components.back(), name == default_output_name);
  return path.size() > max_path_bytes ? truncate_with_hash(path) : path;
}

}  // namespace faro
