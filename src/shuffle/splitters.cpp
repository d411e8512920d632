#include "shuffle/splitters.hpp"

#include "util/serialization.hpp"

namespace faro {

std::vector<Splitter> deserialize_proposals(std::vector<std::string> serialized) {
  std::vector<Splitter> proposals;
  for (std::string& bytes : serialized) {
    for (Splitter& proposal : deserialize_from_string<std::vector<Splitter>>(std::move(bytes)))
      proposals.push_back(std::move(proposal));
  }
  return proposals;
}

SplitterSet choose_splitters(Communicator& communicator, Sampler& sampler, int partition_count,
                             const KeyOrder& order, bool split_equal_keys) {
  const std::vector<SampledKey> sample = sampler.finish(order, split_equal_keys);
  std::uint64_t local_weight = 0;
  for (const SampledKey& sampled : sample) local_weight += sampled.weight;

  SplitterSearch search(partition_count, communicator.all_reduce_sum(local_weight), order,
                        split_equal_keys);
  std::mt19937_64 generator(
      static_cast<std::uint64_t>(communicator.rank()));  // Seeded for reproducibility.
  while (!search.is_done()) {
    search.set_probes(deserialize_proposals(
        communicator.all_gather(serialize_to_string(search.propose_probes(sample, generator)))));
    search.refine_intervals(communicator.all_reduce_sum(search.compute_local_histogram(sample)));
  }
  return {search.get_splitters(), search.get_hot_keys()};
}

}  // namespace faro
