#include <faro/detail/job/source.hpp>

namespace faro::detail {
namespace {

/// The numbers are planned as one item, whose size is that of the data that they generate.
class NumberSource final : public Source {
 public:
  explicit NumberSource(Numbers numbers)
      : count_(numbers.count), bytes_each_(std::max<std::uint64_t>(numbers.bytes_each, 1)) {}

  InputListing list_items(const InputOptions& /*options*/) const override {
    if (count_ >= (1ULL << 62) / bytes_each_)
      throw UsageError("the job would generate more than 4 EiB of data");
    return {.items = {{"", count_ * bytes_each_}}, .min_split_size = bytes_each_};
  }

  bool is_splittable(const InputItem& /*item*/, const InputOptions& /*options*/) const override {
    return true;
  }

  std::unique_ptr<InputSplit> open_split(const InputItem& item, const InputRange& range,
                                         SplitContext& /*context*/) const override {
    auto split = std::make_unique<InputSplit>();
    split->begin = range.begin / bytes_each_;
    split->end = std::min(range.end, item.size) / bytes_each_;
    return split;
  }

 private:
  std::uint64_t count_;
  std::uint64_t bytes_each_;
};

}  // namespace

std::shared_ptr<const Source> make_number_source(Numbers numbers) {
  return std::make_shared<NumberSource>(numbers);
}

}  // namespace faro::detail
