#include "formats/hdf5/table_writer.hpp"

#include <faro/text.hpp>

#include <fmt/format.h>

#include "formats/hdf5/leaf_blocks.hpp"
#include "util/strings.hpp"

namespace faro::hdf5 {
namespace {

/// The offset at which the first row starts.
struct LeadingZero final : BlockSource {
  std::string_view remaining{"\0\0\0\0\0\0\0\0", 8};
  std::string_view next() override { return std::exchange(remaining, {}); }
};

/// Offsets start with 0, and each part's continue from the previous part. 128-bit integers, which
/// h5py cannot read, become 64-bit integers if all fit.
PlannedDataset plan_numbers(const std::string& group, const Leaf& leaf, std::size_t leaf_index,
                            std::vector<TablePart>& parts, bool is_root) {
  std::vector<SharedFile::ElementRange> local_ranges;
  const bool is_narrowed =
      leaf.width > 8 && std::none_of(parts.begin(), parts.end(), [&](const TablePart& part) {
        return part.columns[leaf_index].total > 0;
      });
  const auto open_blocks = [&](Blocks blocks, std::uint64_t base) -> std::unique_ptr<BlockSource> {
    if (leaf.holds_offsets()) return open_rebased_offsets(std::move(blocks), base);
    if (is_narrowed) return open_narrowed_integers(std::move(blocks));
    return std::make_unique<BlockReader>(std::move(blocks));
  };
  if (leaf.holds_offsets() && is_root) local_ranges.push_back({0, std::make_unique<LeadingZero>()});
  std::uint64_t element_count = leaf.holds_offsets() ? 1 : 0;
  std::uint64_t base = 0;
  for (TablePart& part : parts) {
    TablePart::Column& column = part.columns[leaf_index];
    if (!column.blocks.empty())
      local_ranges.push_back({element_count, open_blocks(std::move(column.blocks), base)});
    element_count += column.size / leaf.width;
    base += column.total;
  }
  Shape shape = leaf.row_shape;
  shape.insert(shape.begin(), element_count / count_elements(leaf.row_shape));
  return {{group + '/' + leaf.path, make_number_type(leaf.kind, is_narrowed ? 8 : leaf.width),
           std::move(shape)},
          std::move(local_ranges)};
}

PlannedDataset plan_fixed_strings(const std::string& group, const Leaf& leaf,
                                  std::size_t leaf_index, std::vector<TablePart>& parts) {
  std::uint64_t width = 1;
  std::uint64_t text_bytes = 0;
  for (const TablePart& part : parts) {
    width = std::max(width, part.columns[leaf_index].longest);
    text_bytes += part.columns[leaf_index].total;
  }
  std::vector<SharedFile::ElementRange> local_ranges;
  std::uint64_t element_count = 0;
  for (TablePart& part : parts) {
    TablePart::Column& offsets = part.columns[leaf_index];
    if (!offsets.blocks.empty()) {
      local_ranges.push_back(
          {element_count,
           open_padded_texts(std::move(offsets.blocks),
                             std::move(part.columns[leaf_index + 1].blocks), width)});
    }
    element_count += offsets.size / leaf.width;
  }
  constexpr std::uint64_t max_width = 64 << 20;
  if (width > max_width || (element_count * width > (std::uint64_t{4} << 30) &&
                            element_count * width / 100 > text_bytes)) {
    throw Error(fmt::format(
        "--hdf5-strings fixed would pad {} of text in {} to {}, for one value of {}; omit the "
        "option",
        format_bytes(text_bytes), leaf.get_group_path(), format_bytes(element_count * width),
        format_bytes(width)));
  }
  return {{group + '/' + leaf.get_group_path(), make_string_type(width), {element_count}},
          std::move(local_ranges)};
}

/// Describes a date, timestamp or decimal with the attributes of the CF conventions.
void add_logical_type(const std::string& path, const Leaf& leaf, ResultAttributes& attributes) {
  using Logical = Schema::Logical;
  if (leaf.logical == Logical::decimal && leaf.scale != 0)
    attributes.add_reserved(path, "scale_factor", parse<double>(fmt::format("1e-{}", leaf.scale)));
  if (leaf.logical == Logical::decimal || leaf.logical == Logical::none) return;
  constexpr std::array time_units{"seconds", "milliseconds", "microseconds", "nanoseconds"};
  const char* unit = leaf.logical == Logical::date
                         ? "days"
                         : time_units.at(static_cast<std::size_t>(leaf.scale / 3));
  attributes.add_reserved(path, "units", fmt::format("{} since 1970-01-01", unit));
  attributes.add_reserved(path, "calendar", "proleptic_gregorian");
}

}  // namespace

std::vector<PlannedDataset> plan_table(const std::string& group, const RecordType& type,
                                       std::vector<TablePart>& parts, bool is_root,
                                       bool fixed_strings, ResultAttributes& attributes) {
  std::vector<PlannedDataset> datasets;
  const Layout layout(type);
  for (std::size_t i = 0; i < layout.leaves.size(); ++i) {
    const Leaf& leaf = layout.leaves[i];
    if (leaf.role == Leaf::Role::null_mask) {
      const auto has_null = [&](const TablePart& part) { return part.columns[i].total > 0; };
      if (std::none_of(parts.begin(), parts.end(), has_null)) continue;
      attributes.add_reserved(
          group + '/' + leaf.masked_path,
          leaf.row_shape.empty() ? null_mask_attribute : element_null_mask_attribute,
          leaf.path.substr(leaf.path.rfind('/') + 1));
    }
    add_logical_type(group + '/' + leaf.path, leaf, attributes);
    datasets.push_back(leaf.role == Leaf::Role::text_offsets && fixed_strings
                           ? plan_fixed_strings(group, leaf, i++, parts)
                           : plan_numbers(group, leaf, i, parts, is_root));
  }
  return datasets;
}

}  // namespace faro::hdf5
