#include "reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dependencies.hpp"

namespace streaming {
namespace {

namespace fs = std::filesystem;

bool is_in_faro_result(const fs::path& file) {
  std::error_code error;
  for (fs::path path = fs::canonical(file, error); path.has_relative_path();) {
    path = path.parent_path();
    if (fs::exists(path / "_logs/report.json", error)) return true;
  }
  return false;
}

}  // namespace

void SplitLineReader::inspect(faro::InputFiles& files) const {
  // A job fails if a dependency changes while it runs, but a script may write to a file that its
  // command names. A file is therefore registered only if a resume or --overwrite can affect it.
  for (const std::string& path : find_dependencies(*settings)) {
    if (settings->has_checkpoint || is_in_faro_result(path)) files.add_dependency(path);
  }

  // Metadata is stored only in the private checkpoint, where a resume compares it.
  if (files.size() > 0) files.set_metadata(0, "-cmdenv hash " + settings->redacted_values_hash);

  // A script sees where its input starts and ends, so the rank count must not affect the size.
  const SplitSettings& split = settings->split;
  std::uint64_t total_bytes = 0;
  std::uint64_t max_file_bytes = 0;
  for (std::size_t index = 0; index < files.size(); ++index) {
    const std::uint64_t file_bytes = files.open(index)->file_size;
    total_bytes += file_bytes;
    max_file_bytes = std::max(max_file_bytes, file_bytes);
  }
  // A small file stays whole, as in Hadoop. If a file is split in any case, smaller splits balance
  // the ranks better.
  constexpr std::uint64_t hadoop_block_bytes = 32 << 20;
  const std::uint64_t default_block_bytes =
      max_file_bytes <= hadoop_block_bytes + hadoop_block_bytes / 10
          ? hadoop_block_bytes
          : std::clamp(total_bytes / 32, hadoop_block_bytes / 4, hadoop_block_bytes);
  std::uint64_t split_bytes =
      std::min(split.max_bytes, split.block_bytes == 0 ? default_block_bytes : split.block_bytes);
  if (split.map_count > 1) split_bytes = std::min(split_bytes, total_bytes / split.map_count);
  files.set_split_size(std::max(split.min_bytes, split_bytes));
}

std::uint64_t get_split_end(const faro::Split& split) {
  return std::min(split.end, split.file_size);
}

std::string describe_split(const faro::Split& split) {
  return fmt::format(
      "{} (from byte {} to {})", split.path, split.begin,
      split.end == faro::Split::end_of_item ? "the end" : fmt::format("byte {}", split.end));
}

}  // namespace streaming
