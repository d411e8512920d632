#include "formats/hdf5/grid_assembler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace faro::hdf5 {

class GridAssembler::TileSource final : public BlockSource {
 public:
  TileSource(GridAssembler& assembler, std::size_t tile_index, std::shared_ptr<Buffer> cells)
      : assembler_(assembler), tile_index_(tile_index), cells_(std::move(cells)) {}

  std::string_view next() override {
    if (std::exchange(is_read_, true)) return {};
    assembler_.assemble_tile(tile_index_, *cells_);
    return cells_->view();
  }

 private:
  GridAssembler& assembler_;
  std::size_t tile_index_;
  std::shared_ptr<Buffer> cells_;
  bool is_read_ = false;
};

void GridAssembler::for_each_run(Blocks blocks, auto visit) {
  BlockReader reader(std::move(blocks));
  for (const std::string_view block : BlockRange(reader)) {
    for (const char* cursor = block.data(); cursor != block.data() + block.size();)
      visit(CellRun::read(cursor, width_));
  }
}

GridAssembler::GridAssembler(Communicator& communicator, BlockStore& store, const RecordType& type,
                             std::size_t buffer_size, Blocks blocks)
    : communicator_(communicator), store_(store), grid_(*type.grid), width_(type.value.width) {
  const Shape shape(grid_.shape.begin(), grid_.shape.end());
  const std::uint64_t cells_per_rank =
      grid_.cell_count / static_cast<std::uint64_t>(communicator.size());
  const Tiling tiling(shape, make_tile_shape(shape, SharedFile::make_chunk_shape(shape, width_),
                                             std::min(buffer_size / width_, cells_per_rank)));
  constexpr hsize_t max_tile_count = 1 << 22;
  if (tiling.get_tile_count() > max_tile_count) {
    throw Error(fmt::format("the grid {}, whose shape is ({}), is too large for the memory budget",
                            grid_.name, fmt::join(shape, ", ")));
  }
  for (hsize_t tile_index = 0; tile_index < tiling.get_tile_count(); ++tile_index)
    boundaries_.push_back(tiling.get_first_index(tile_index));
  boundaries_.push_back(grid_.cell_count);

  communicator.all_to_all(
      buffer_size,
      [&](const Communicator::Send& send) { send_runs(std::move(blocks), buffer_size, send); },
      [&](std::string_view message) {
        store_.append(runs_by_tile_[load<std::size_t>(message.data())],
                      message.substr(sizeof(std::size_t)));
      });
  for (const auto& [tile_index, runs] : runs_by_tile_) check_cells_are_unique(tile_index);
}

void GridAssembler::send_runs(Blocks blocks, std::size_t buffer_size,
                              const Communicator::Send& send) {
  std::map<std::size_t, Buffer> pending_by_tile;
  std::size_t pending_size = 0;
  const auto send_pending = [&](std::size_t tile_index, Buffer& runs) {
    if (get_rank(tile_index) == communicator_.rank()) {
      store_.append(runs_by_tile_[tile_index], runs.view());
    } else if (!runs.empty()) {
      send(get_rank(tile_index), {reinterpret_cast<const char*>(&tile_index), sizeof tile_index},
           runs.view());
    }
    pending_size -= runs.size();
    runs = Buffer();
  };
  const auto send_all_pending = [&] {
    for (auto& [tile_index, runs] : pending_by_tile) send_pending(tile_index, runs);
  };

  for_each_run(std::move(blocks), [&](CellRun run) {
    auto tile_end = std::upper_bound(boundaries_.begin(), boundaries_.end(), run.first_index);
    for (; run.cell_count > 0; ++tile_end) {
      const auto tile_index = static_cast<std::size_t>(tile_end - boundaries_.begin() - 1);
      const std::size_t count = std::min(run.cell_count, *tile_end - run.first_index);
      Buffer& runs = pending_by_tile[tile_index];
      if (runs.size() + CellRun::get_max_size(width_) > store_.get_block_size())
        send_pending(tile_index, runs);
      pending_size -= runs.size();
      CellRun{run.first_index, count, run.values}.append_to(runs, width_);
      pending_size += runs.size();
      run = {run.first_index + count, run.cell_count - count, run.values + count * width_};
    }
    if (pending_size > buffer_size) send_all_pending();
  });
  send_all_pending();
}

void GridAssembler::check_cells_are_unique(std::size_t tile_index) {
  std::vector<std::uint8_t> is_written(get_cell_count(tile_index));
  for_each_run(runs_by_tile_[tile_index], [&](const CellRun& run) {
    std::uint8_t* const flags = &is_written[run.first_index - boundaries_[tile_index]];
    if (const auto* flag = static_cast<std::uint8_t*>(std::memchr(flags, 1, run.cell_count))) {
      const Shape cell = unravel_index(run.first_index + static_cast<std::size_t>(flag - flags),
                                       {grid_.shape.begin(), grid_.shape.end()});
      throw Error(fmt::format(
          "the cell ({}) of the grid {} is written twice; use the cell as a key, and write it in "
          "`reduce`",
          fmt::join(cell, ", "), grid_.name));
    }
    std::fill_n(flags, run.cell_count, 1);
  });
  communicator_.poll();
}

void GridAssembler::assemble_tile(std::size_t tile_index, Buffer& cells) {
  const std::size_t size = get_cell_count(tile_index) * width_;
  cells.clear();
  char* const data = cells.extend(size);
  grid_.fill_value.copy(data, width_);
  for (std::size_t filled_size = width_; filled_size < size; filled_size *= 2)
    std::memcpy(data + filled_size, data, std::min(filled_size, size - filled_size));
  for_each_run(std::move(runs_by_tile_[tile_index]), [&](const CellRun& run) {
    std::memcpy(data + (run.first_index - boundaries_[tile_index]) * width_, run.values,
                run.cell_count * width_);
  });
}

std::vector<SharedFile::ElementRange> GridAssembler::open_tiles() {
  const auto cells = std::make_shared<Buffer>();
  std::vector<SharedFile::ElementRange> tiles;
  for (std::size_t tile_index = 0; tile_index + 1 < boundaries_.size(); ++tile_index) {
    if (get_rank(tile_index) != communicator_.rank()) continue;
    tiles.push_back(
        {boundaries_[tile_index], std::make_unique<TileSource>(*this, tile_index, cells)});
  }
  return tiles;
}

}  // namespace faro::hdf5
