#pragma once

#include <faro/detail/job/typed_rows.hpp>

#include "io/table_format.hpp"

namespace faro {

/// The TableReader of a format that reads any range of a file without metadata.
class ScanReader final : public TableReader {
 public:
  using ScanSplit = void (*)(Split&, const TableScan&, const detail::LocatedBatchConsumer&);

  ScanReader(TableScan scan, ScanSplit scan_split, bool is_text)
      : scan_(std::move(scan)), scan_split_(scan_split), is_text_(is_text) {}

  bool is_splittable() const override { return true; }
  void inspect(InputFiles& /*files*/) const override {}
  bool declares_options() const override { return true; }
  bool uses_option(InputOption option) const override {
    return is_text_ && option == InputOption::encoding;
  }
  std::optional<std::uint64_t> find_next_record(Split& /*split*/) const override { return {}; }

  void read_batches(Split& split, const BatchConsumer& consume) const override {
    scan_split_(split, scan_,
                [&](const RecordBatch& batch, const detail::RowLocator&) { consume(batch); });
  }

 private:
  TableScan scan_;
  ScanSplit scan_split_;
  bool is_text_;
};

}  // namespace faro
