#include "formats/hdf5/grid_sink.hpp"

#include "formats/hdf5/layout.hpp"
#include "util/padded_copy.hpp"

namespace faro::hdf5 {

GridSink::GridSink(BlockStore& store, const RecordType& type, std::string table, std::string file)
    : OutputSink(Encoding::rows),
      store_(store),
      width_(type.value.width),
      part_{std::move(table), std::move(file), to_json(type)} {
  part_.columns.resize(1);
}

void GridSink::flush() {
  const std::size_t row_size = sizeof(std::uint64_t) + width_;
  const std::size_t block_size = std::min(flush_threshold, store_.get_block_size());
  for (const char *row = bytes.data(), *end = row + bytes.size(); row != end;) {
    if (runs_.size() + CellRun::get_max_size(width_) > block_size) store_runs();
    const std::size_t run_offset = runs_.size();
    const auto first_index = load<std::uint64_t>(row);
    CellRun{first_index, 0, row}.append_to(runs_, width_);
    std::size_t cell_count = 0;
    for (; row != end && cell_count < CellRun::max_cell_count &&
           load<std::uint64_t>(row) == first_index + cell_count;
         row += row_size, ++cell_count) {
      append_padded(runs_, {row + sizeof(std::uint64_t), width_});
    }
    runs_.data()[run_offset] = static_cast<char>(cell_count);
  }
  part_.content.append(bytes.view());
  bytes.clear();
}

void GridSink::store_runs() {
  store_.append(part_.columns[0].blocks, runs_.view());
  part_.columns[0].size += runs_.size();
  runs_.clear();
}

void GridSink::shrink() {
  OutputSink::shrink();
  store_runs();
  runs_ = Buffer();
}

void GridSink::finish(Outputs& outputs) {
  flush();
  store_runs();
  part_.rows = record_count;
  outputs.tables.push_back(std::move(part_));
}

}  // namespace faro::hdf5
