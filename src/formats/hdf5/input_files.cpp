#include "formats/hdf5/input_files.hpp"

#include <fmt/format.h>

#include "formats/hdf5/cf_encoding.hpp"
#include "util/arithmetic.hpp"

namespace faro::hdf5 {

void throw_dataset_not_found(const std::string& path) {
  throw Error("no input file has the dataset " + path);
}

void inspect_files(InputFiles& inputs, const std::string& path,
                   const std::function<bool(FileSet&, const Split&)>& inspect_file) {
  inputs.set_min_split_size(std::uint64_t{16} << 20);  // Each split opens the datasets again.
  bool has_datasets = false;
  std::set<std::string> dependencies;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::unique_ptr<Split> split = inputs.open(i);
    FileSet files(split->path, FileSet::Purpose::inspect);
    has_datasets |= inspect_file(files, *split);
    dependencies.insert(files.get_dependencies().begin(), files.get_dependencies().end());
  }
  // A mistyped group name must not look like an empty input.
  if (!has_datasets) throw_dataset_not_found(path);
  for (const std::string& dependency : dependencies) inputs.add_dependency(dependency);
}

std::vector<std::unique_ptr<ColumnReader>> open_column_readers(
    FileSet& files, const Split& split, const std::vector<detail::ColumnRequest>& requests,
    Hdf5Values mode) {
  std::vector<std::unique_ptr<ColumnReader>> readers;
  std::optional<std::size_t> first_dataset_index;
  bool lacks_group = false;
  for (const detail::ColumnRequest& request : requests) {
    readers.push_back(open_column_reader(files, request, {mode, split.options.record_limit}));
    lacks_group |= !readers.back();
    if (!first_dataset_index && readers.back() && readers.back()->get_row_count())
      first_dataset_index = readers.size() - 1;
  }
  if (lacks_group && first_dataset_index)
    throw Error(split.path + " has the groups of some of the job's datasets, but not of all");
  if (lacks_group) return {};
  for (std::size_t i = 0; first_dataset_index && i < readers.size(); ++i) {
    const std::uint64_t expected_count = readers[*first_dataset_index]->get_row_count().value();
    const std::uint64_t row_count = readers[i]->get_row_count().value_or(expected_count);
    if (row_count == expected_count) continue;
    // A missing source shortens a virtual dataset of unlimited extent, and is the better message.
    for (const auto& reader : readers) reader->add_storage_to(files, {});
    throw Error(fmt::format("{}: {} has {} rows, but {} has {}; select columns of the same length",
                            split.path, requests[*first_dataset_index].path, expected_count,
                            requests[i].path, row_count));
  }
  return readers;
}

bool inspect_columns(FileSet& files, const Split& split,
                     const std::vector<detail::ColumnRequest>& requests, Hdf5Values mode) {
  const auto readers = open_column_readers(files, split, requests, mode);
  for (const auto& reader : readers) reader->add_storage_to(files, {});
  return !readers.empty();
}

RowRange get_split_range(const Split& split, std::uint64_t count) {
  const auto get_index_at = [&](std::uint64_t offset) {
    return multiply_divide(count, std::min(offset, split.file_size), split.file_size);
  };
  return {get_index_at(split.begin), get_index_at(split.end)};
}

bool can_deliver_missing_value(const detail::ColumnRequest& request, Hdf5Values mode) {
  return request.accepts_missing_flags ||
         (mode == Hdf5Values::decoded &&
          (request.type.kind == Kind::floating_point || request.type.kind == Kind::text));
}

void throw_missing_value(const std::string& path, const Split& split, const std::string& position,
                         Hdf5Values mode) {
  throw Error(fmt::format(
      "{} in {} has a missing value in {}; {}", path, split.path, position,
      mode == Hdf5Values::unspecified
          ? unspecified_values_hint
          : "read it as a double to get NaN, or use faro::Hdf5Values::decoded_skip_missing"));
}

}  // namespace faro::hdf5
