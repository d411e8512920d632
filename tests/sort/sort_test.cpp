#include "sort/galloping_merge_sort.hpp"
#include "sort/merge.hpp"
#include "sort/sort_buffer.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"
#include "util/strings.hpp"

using namespace faro;

namespace {

using Records = std::vector<std::pair<std::string, std::uint64_t>>;

void append_records(std::string_view block, Records& records) {
  for (const char* next = block.data(); next != block.data() + block.size();) {
    const Entry entry = Entry::parse_at(next);
    for (std::size_t i = 0; i < entry.count; ++i)
      records.emplace_back(entry.key(), load<std::uint64_t>(entry.values().data() + 8 * i));
    next = entry.end();
  }
}

Records sort_and_merge(const Records& input, const KeyOrder& order, Random& random) {
  MemoryBudget budget;
  budget.block_size = random.choose<std::size_t>({64, 1000, 8000});
  BlockStore store(budget, [] { return File::create_unnamed("."); });
  std::vector<Run> runs;
  SortBuffer buffer(budget, 0, order, [&](BlockSource& sorted, bool follows_previous_run) {
    if (!follows_previous_run) runs.emplace_back();
    for (const std::string_view block : BlockRange(sorted)) store.append(runs.back(), block);
  });
  buffer.flush_threshold = random.choose<std::size_t>({1, 300, 20'000, 10'000'000});
  for (const auto& [key, value] : input) {
    EntryBuilder entry(buffer.bytes);
    buffer.bytes.append(key);
    entry.end_key();
    buffer.bytes.append_raw(value);
    entry.finish();
    buffer.end_record();
  }
  buffer.flush();
  limit_fan_in(runs, budget.get_received_merge_bytes(), order, store);
  REQUIRE(runs.size() <= 512);

  Records output;
  const auto merged = merge(make_readers(std::move(runs)), order, budget.block_size);
  for (const std::string_view block : BlockRange(*merged)) append_records(block, output);
  return output;
}

}  // namespace

TEST_CASE("sorting and merging equal a stable sort") {
  const KeyOrder by_bytes;
  const KeyOrder by_length{
      .job_less = [](std::string_view a, std::string_view b) { return a.size() > b.size(); }};
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    INFO("seed " << seed);
    Random random(seed);
    const KeyOrder& order = random.next_bernoulli(4) ? by_length : by_bytes;
    Records records;
    for (std::string& key :
         random.make_edge_case_keys(random.choose<std::size_t>({0, 5, 100, 3000})))
      records.emplace_back(std::move(key), records.size());
    const Records sorted = sort_and_merge(records, order, random);
    std::stable_sort(records.begin(), records.end(),
                     [&](auto& a, auto& b) { return order.less(a.first, b.first); });
    REQUIRE((sorted == records));
  }
}

TEST_CASE("a buffer with more entries than its index can hold becomes several runs") {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    Records records;
    while (records.size() < 20'000) records.emplace_back(random.make_text("ab", 9), records.size());
    const Records sorted = sort_and_merge(records, KeyOrder(), random);
    std::sort(records.begin(), records.end());
    REQUIRE((sorted == records));
  }
}

TEST_CASE("keys that differ only after several megabytes still merge in order") {
  const MemoryBudget budget{.total = 1 << 30};
  BlockStore store(budget, [] { return File(); });
  std::vector<Run> runs;
  for (const std::string last_bytes : {"bd", "ad", "c"}) {
    Buffer block;
    for (const char last_byte : last_bytes) {
      EntryBuilder entry(block);
      block.append(std::string(5 << 20, 'x') + last_byte);
      entry.end_key();
      entry.finish();
    }
    store.append(runs.emplace_back(), block.view());
  }
  const KeyOrder order;
  const auto merged = merge(make_readers(std::move(runs)), order, budget.block_size);
  std::string last_bytes;
  EntryReader entries(*merged);
  for (Entry entry; entries.next(entry);) last_bytes += entry.key().back();
  CHECK(last_bytes == "abcdd");
}

TEST_CASE("the galloping merge sort equals a stable sort, and is linear on sorted input") {
  using Item = std::pair<std::size_t, std::size_t>;
  std::size_t comparisons = 0;
  const auto less = [&](const Item& a, const Item& b) { return ++comparisons, a.first < b.first; };
  std::vector<Item> buffer;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const std::size_t mean_run_length = 1 + random.next_below(40);
    std::vector<Item> items;
    for (std::size_t i = 0, size = random.next_below(600), key = 0; i < size; ++i) {
      key = random.next_bernoulli(mean_run_length) ? random.next_below(100)
                                                   : key + random.next_below(2);
      items.emplace_back(key, i);
    }
    std::vector<Item> expected = items;
    std::sort(expected.begin(), expected.end());
    galloping_merge_sort(std::span(items), buffer, less);
    REQUIRE((items == expected));
    comparisons = 0;
    galloping_merge_sort(std::span(items), buffer, less);
    CHECK(comparisons <= items.size());
  }
}
