// Exchange alone, against a stable sort of all segments' entries.
#include "shuffle/exchange.hpp"

#include <mpi.h>

#include <filesystem>

#include "storage/spill_file.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace exchange_test {

/// A key, and a value that is unique among all segments.
using Record = std::pair<std::string, std::string>;
using Records = std::vector<Record>;

void sort_by_key(Records& records) {
  std::stable_sort(records.begin(), records.end(),
                   [](const Record& a, const Record& b) { return a.first < b.first; });
}

faro::Run store_run(const Records& records, faro::BlockStore& store) {
  faro::Run run;
  faro::detail::Buffer block;
  for (const auto& [key, value] : records) {
    faro::detail::EntryBuilder entry(block);
    block.append(key);
    entry.end_key();
    block.append(value);
    entry.finish();
    if (block.size() < store.get_block_size() / 2) continue;
    store.append(run, block.view());
    block.clear();
  }
  store.append(run, block.view());
  return run;
}

Records read_records(faro::detail::BlockSource& blocks) {
  Records records;
  faro::detail::EntryReader reader(blocks);
  for (faro::detail::Entry entry; reader.next(entry);)
    records.emplace_back(entry.key(), entry.values());
  return records;
}

/// Random segments and partitions. Every rank generates the same ones.
struct Scenario {
  std::vector<std::vector<Records>> segments;  ///< The sorted runs of each.
  faro::Partitioning partitioning;
  std::vector<bool> is_pending;
  std::vector<Records> expected_partitions;

  Scenario(Random& random, int rank_count) {
    const auto generate_key = [&] { return random.make_text("abc", 3); };
    Records all_records;
    segments.resize(random.choose<std::size_t>({0, 1, 5, 60}));  // 60 exceed the open merges.
    // The longer runs are sent in slices, and the shorter ones are merged first.
    const auto max_run_size = random.choose<std::size_t>({60, segments.size() > 5 ? 60U : 900U});
    std::vector<std::size_t> record_segments;
    for (std::vector<Records>& runs : segments) {
      runs.resize(random.next_below(4));
      for (Records& run : runs) {
        for (std::size_t count = 1 + random.next_below(max_run_size); count > 0; --count)
          run.push_back(
              all_records.emplace_back(generate_key(), std::to_string(all_records.size())));
        sort_by_key(run);
      }
      record_segments.resize(all_records.size(), static_cast<std::size_t>(&runs - segments.data()));
    }
    sort_by_key(all_records);

    std::vector<std::string> lower_bounds(random.choose<std::size_t>({0, 1, 4, 12}));
    std::generate(lower_bounds.begin(), lower_bounds.end(), generate_key);
    std::sort(lower_bounds.begin(), lower_bounds.end());
    partitioning.count = static_cast<int>(lower_bounds.size()) + 1;
    for (const std::string& key : lower_bounds) {
      faro::Splitter& splitter = partitioning.splitters.emplace_back(faro::Splitter{key});
      if (random.next_bernoulli(2)) continue;
      splitter.segment = random.next_below(segments.size() + 1) << 32;
      splitter.weight = random.next_below(40);
    }
    const auto get_position = [](const faro::Splitter& splitter) {
      return std::tie(splitter.key, splitter.segment, splitter.weight);
    };
    const auto precedes = [&](const faro::Splitter& a, const faro::Splitter& b) {
      return get_position(a) < get_position(b);
    };
    std::vector<faro::Splitter>& splitters = partitioning.splitters;
    std::sort(splitters.begin(), splitters.end(), precedes);
    expected_partitions.resize(splitters.size() + 1);
    faro::Splitter position;
    for (const Record& record : all_records) {
      const std::uint64_t segment = record_segments[std::stoul(record.second)] << 32;
      if (position.key != record.first || position.segment != segment)
        position = {record.first, segment};
      const auto bound = std::upper_bound(splitters.begin(), splitters.end(), position, precedes);
      expected_partitions[static_cast<std::size_t>(bound - splitters.begin())].push_back(record);
      position.weight += record.first.size() + 1 + record.second.size();
    }

    std::vector<std::uint64_t> weights;
    for (const Records& partition : expected_partitions) {
      weights.push_back(partition.size());
      is_pending.push_back(!random.next_bernoulli(6));
    }
    if (random.next_bernoulli(2)) partitioning.assign_by_weight(weights, rank_count);
  }
};

void check_exchange(faro::Communicator& communicator, const Scenario& scenario,
                    const std::vector<int>& segment_ranks,
                    const std::optional<faro::Topology>& topology = std::nullopt) {
  faro::MemoryBudget budget;
  budget.block_size = 256;
  faro::BlockStore store(budget, [] {
    return faro::open_spill_file(std::filesystem::temp_directory_path().string(), "");
  });
  std::vector<faro::Segment> local_segments;
  for (std::size_t index = 0; index < scenario.segments.size(); ++index) {
    if (segment_ranks[index] != communicator.rank()) continue;
    local_segments.push_back({index << 32, {}});  // As large as the ids of tasks.
    for (const Records& run : scenario.segments[index])
      local_segments.back().runs.push_back(store_run(run, store));
  }

  const faro::KeyOrder order;
  faro::Exchange exchange(communicator, store, budget, scenario.partitioning, order);
  exchange.run(std::move(local_segments), scenario.is_pending, topology);
  for (int partition = 0; partition < scenario.partitioning.count; ++partition) {
    const auto index = static_cast<std::size_t>(partition);
    if (scenario.is_pending[index] &&
        scenario.partitioning.get_owner(partition, communicator.size()) == communicator.rank())
      CHECK((read_records(*exchange.open_partition(partition)) ==
             scenario.expected_partitions[index]));
  }
  if (communicator.size() == 1) CHECK(exchange.get_sent_bytes() == 0);
}

TEST_CASE("exchange: values keep segment order under any assignment of segments", "[ranks]") {
  faro::Communicator communicator(MPI_Comm_c2f(MPI_COMM_WORLD));
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    INFO("seed " << seed);
    Random random(seed);
    const Scenario scenario(random, communicator.size());
    std::vector<int> segment_ranks(scenario.segments.size());
    for (int& rank : segment_ranks)
      rank = static_cast<int>(random.next_below(static_cast<std::size_t>(communicator.size())));
    check_exchange(communicator, scenario, segment_ranks);
    std::sort(segment_ranks.begin(), segment_ranks.end());
    check_exchange(communicator, scenario, segment_ranks);
    std::reverse(segment_ranks.begin(), segment_ranks.end());
    check_exchange(communicator, scenario, segment_ranks);
  }
}

TEST_CASE("exchange: two-level routing keeps the order on any assignment of nodes", "[ranks]") {
  faro::Communicator communicator(MPI_Comm_c2f(MPI_COMM_WORLD));
  const auto rank_count = static_cast<std::size_t>(communicator.size());
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    INFO("seed " << seed);
    Random random(seed);
    const Scenario scenario(random, communicator.size());
    std::vector<int> segment_ranks(scenario.segments.size());
    for (int& rank : segment_ranks) rank = static_cast<int>(random.next_below(rank_count));
    std::vector<int> node_ids(rank_count);
    for (int& node_id : node_ids) node_id = static_cast<int>(random.next_below(2 + seed % 2));
    check_exchange(communicator, scenario, segment_ranks, faro::Topology(node_ids));
  }
}

TEST_CASE("assign_by_weight minimises the largest load") {
  faro::Partitioning partitioning{6};
  partitioning.assign_by_weight({900, 10, 500, 400, 450, 450}, 3);
  CHECK(partitioning.first_partitions == std::vector{0, 2, 4});
  partitioning.assign_by_weight({9000, 10, 10, 10, 10, 10}, 3);
  CHECK(partitioning.get_owner(0, 3) == 0);
  CHECK(partitioning.get_owner(1, 3) == 1);
  CHECK(partitioning.get_first_partition(3, 3) == 6);
}

}  // namespace exchange_test
