#pragma once

#include <faro/lines.hpp>

#include <array>

#include "settings.hpp"

namespace streaming {

/// Reads lines, and passes the split with its first line, so that a mapper starts for each split.
struct SplitLineReader {
  static constexpr bool splittable = true;
  static constexpr std::array options{faro::InputOption::encoding};
  const Settings* settings;

  /// Sets the split size, and registers the files that the scripts depend on.
  void inspect(faro::InputFiles& files) const;

  void read(faro::Split& split, auto&& map) const {
    const faro::Split* new_split = &split;
    faro::Lines().read(
        split, [&](const faro::Line& line) { map(line, std::exchange(new_split, nullptr)); });
  }
};

/// The offset at which a split ends. For the last split of a file, it is the size on disk.
std::uint64_t get_split_end(const faro::Split& split);

/// Names a split's file and byte range, for messages.
std::string describe_split(const faro::Split& split);

}  // namespace streaming
