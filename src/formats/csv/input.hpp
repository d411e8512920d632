#pragma once

#include "formats/csv/sample.hpp"
#include "io/result_layout.hpp"

namespace faro {

/// The files of one input, while their dialect is detected.
struct CsvInput {
  const Csv& format;
  std::size_t file_count;
  /// Calls `visit` with a split of the file at `index`, whose options include the overrides.
  std::function<void(std::size_t index, const std::function<void(Split&)>& visit)> visit_file;
  ResultLayouts layouts{};
};

}  // namespace faro
