#pragma once

#include "io/outputs.hpp"
#include "storage/block_store.hpp"
#include "types/rows.hpp"

namespace faro::hdf5 {

/// Cells that are consecutive in row-major order. In a block, a run is its cell count as one byte,
/// its first index as a varint, and its values.
struct CellRun {
  static constexpr std::size_t max_cell_count = 255;

  std::uint64_t first_index;
  std::size_t cell_count;
  const char* values;

  static std::size_t get_max_size(std::size_t width) { return 16 + max_cell_count * width; }

  static CellRun read(const char*& cursor, std::size_t width) {
    const std::size_t cell_count = static_cast<std::uint8_t>(*cursor++);
    const std::uint64_t first_index = read_varint(cursor);
    return {first_index, cell_count, std::exchange(cursor, cursor + cell_count * width)};
  }

  void append_to(Buffer& out, std::size_t width) const {
    out.push_back(static_cast<char>(cell_count));
    out.append_varint(first_index);
    out.append({values, cell_count * width});
  }
};

/// Buffers a task's cells of one grid in the block store, as one column of CellRuns.
class GridSink final : public OutputSink {
 public:
  GridSink(BlockStore& store, const RecordType& type, std::string table, std::string file);

  void flush() override;
  void shrink() override;
  void finish(Outputs& outputs) override;

 private:
  void store_runs();

  BlockStore& store_;
  std::size_t width_;
  TablePart part_;
  Buffer runs_;
};

}  // namespace faro::hdf5
