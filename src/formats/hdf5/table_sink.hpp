#pragma once

#include "formats/hdf5/layout.hpp"
#include "io/outputs.hpp"
#include "storage/block_store.hpp"

namespace faro::hdf5 {

/// Converts a task's rows to columns, and buffers them in the block store. Datasets are created by
/// all ranks together and at their final size, so nothing can be written until every task is done.
class TableSink final : public OutputSink {
 public:
  TableSink(BlockStore& store, const RecordType& type, std::string table, std::string file);

  void flush() override;
  bool can_extend_rows() const override { return ends_in_text_; }
  void extend_last_row(std::string_view chunk) override;
  void shrink() override;
  void finish(Outputs& outputs) override;

 private:
  void split_value(const Column& column, const char*& row);
  void add_placeholder(const Column& column);
  void add_offset(std::size_t leaf_index, std::uint64_t element_count);
  std::size_t round_to_rows(std::size_t leaf_index, std::size_t size) const;
  /// Stores the first `size` of a leaf's pending bytes.
  void store_pending(std::size_t leaf_index, std::size_t size);
  void store_full_blocks(std::size_t size);

  BlockStore& store_;
  Layout layout_;
  bool ends_in_text_;
  TablePart part_;
  std::vector<Buffer> pending_;  // One per leaf.
  std::uint64_t last_count_ = 0;
};

}  // namespace faro::hdf5
