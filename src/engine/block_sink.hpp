#pragma once

#include <functional>

#include "storage/memory_budget.hpp"
#include "util/detail_names.hpp"

namespace faro {

/// Groups incoming entries into blocks, for a combiner's output or a dataset.
class BlockSink final : public Sink {
 public:
  BlockSink(const MemoryBudget& budget, std::function<void(std::string_view)> on_block)
      : Sink(Encoding::entries),
        record_limit_(budget.get_record_limit()),
        on_block_(std::move(on_block)) {
    flush_threshold = budget.get_flush_threshold();
  }

  void flush() override {
    if (bytes.size() > flush_threshold + record_limit_)
      detail::throw_record_too_large(record_limit_);
    if (!bytes.empty()) on_block_(bytes.view());
    bytes.clear();
  }

 private:
  std::size_t record_limit_;
  std::function<void(std::string_view)> on_block_;
};

}  // namespace faro
