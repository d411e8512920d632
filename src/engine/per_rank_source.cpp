#include "engine/per_rank_source.hpp"

namespace faro {
namespace {

class PerRankSource final : public detail::Source {
 public:
  explicit PerRankSource(std::vector<std::uint64_t> sizes) : sizes_(std::move(sizes)) {}

  detail::InputListing list_items(const InputOptions& /*options*/) const override {
    detail::InputListing listing;
    for (const std::uint64_t size : sizes_) {
      listing.items.push_back(
          {.path = "", .size = size, .required_rank = static_cast<int>(listing.items.size())});
    }
    return listing;
  }

  bool is_splittable(const detail::InputItem& /*item*/,
                     const InputOptions& /*options*/) const override {
    return false;
  }

  bool has_fixed_tasks() const override { return true; }

  std::unique_ptr<detail::InputSplit> open_split(const detail::InputItem& /*item*/,
                                                 const detail::InputRange& /*range*/,
                                                 detail::SplitContext& /*context*/) const override {
    return std::make_unique<detail::InputSplit>();
  }

 private:
  std::vector<std::uint64_t> sizes_;  // By rank.
};

}  // namespace

std::shared_ptr<const detail::Source> make_per_rank_source(std::vector<std::uint64_t> sizes) {
  return std::make_shared<PerRankSource>(std::move(sizes));
}

}  // namespace faro
