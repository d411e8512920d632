#include "formats/hdf5/dataset_printer.hpp"

#include <faro/hdf5_rows.hpp>

#include "types/rows.hpp"

namespace faro::hdf5 {
namespace {

void print_cell(const Schema& type, const detail::ColumnSlice& slice, std::size_t row,
                Buffer& out) {
  if (slice.offsets != nullptr) {
    for (std::size_t i = slice.offsets[row]; i < slice.offsets[row + 1]; ++i) {
      if (i > slice.offsets[row]) out.push_back(',');
      print_cell(type, *slice.elements, i, out);
    }
    return;
  }
  if (type.kind == Kind::text) return out.append(slice.texts[row]);
  for (std::size_t i = 0; i < slice.count; ++i) {
    const std::size_t index = row * slice.stride + i;
    if (i > 0) out.push_back(',');
    if (slice.is_missing != nullptr && slice.is_missing[index] != 0) {
      out.append("NaN");
    } else {
      print_rows({type, {}}, {slice.data + index * type.width, type.width}, out);
      out.truncate(out.size() - 1);  // Removes the line end.
    }
  }
}

}  // namespace

void print_datasets(Split& file, const std::vector<std::string>& paths, bool is_raw,
                    const std::function<void(std::string_view)>& write) {
  const Hdf5Values mode = is_raw ? Hdf5Values::raw : Hdf5Values::decoded;
  std::vector<detail::ColumnRequest> requests;
  for (const std::string& path : paths) {
    const Schema type = detail::get_hdf5_column_schema({{file.path}}, path, mode);
    requests.push_back({.path = path,
                        .type = type,
                        .is_whole_row = type.kind != Kind::text,
                        .accepts_missing_flags = true});
  }
  detail::Hdf5Slices source(file, requests, mode);
  std::vector<detail::ColumnSlice> slices(requests.size());
  Buffer text;
  while (const std::size_t row_count = source.read_next(slices.data()).count) {
    text.clear();
    for (std::size_t row = 0; row < row_count; ++row) {
      for (std::size_t i = 0; i < requests.size(); ++i) {
        print_cell(requests[i].type, slices[i], row, text);
        text.push_back(i + 1 < requests.size() ? '\t' : '\n');
      }
    }
    write(text.view());
  }
}

}  // namespace faro::hdf5
