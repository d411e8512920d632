#pragma once

#include "formats/hdf5/grid_sink.hpp"
#include "formats/hdf5/shared_file.hpp"

namespace faro::hdf5 {

/// Converts the cells that tasks wrote, in any order, to dense tiles. Each tile is a range of
/// row-major indices, and is assigned to one rank, which holds one tile in memory at a time.
class GridAssembler {
 public:
  /// Collective. Sends the CellRuns in `blocks` to the ranks of their tiles. Throws if a cell
  /// occurs twice.
  GridAssembler(Communicator& communicator, BlockStore& store, const RecordType& type,
                std::size_t buffer_size, Blocks blocks);

  /// This rank's tiles. They refer to this object, and each is valid until the next is read.
  std::vector<SharedFile::ElementRange> open_tiles();

 private:
  class TileSource;

  /// Calls `visit(run)` for each CellRun in `blocks`.
  void for_each_run(Blocks blocks, auto visit);
  void send_runs(Blocks blocks, std::size_t buffer_size, const Communicator::Send& send);
  void check_cells_are_unique(std::size_t tile_index);
  void assemble_tile(std::size_t tile_index, Buffer& cells);
  std::size_t get_cell_count(std::size_t tile_index) const {
    return boundaries_[tile_index + 1] - boundaries_[tile_index];
  }
  int get_rank(std::size_t tile_index) const {
    return static_cast<int>(tile_index % static_cast<std::size_t>(communicator_.size()));
  }

  Communicator& communicator_;
  BlockStore& store_;
  detail::GridType grid_;
  std::size_t width_;
  std::vector<std::uint64_t> boundaries_;  // Each tile's first index, then the cell count.
  std::map<std::size_t, Blocks> runs_by_tile_;
};

}  // namespace faro::hdf5
