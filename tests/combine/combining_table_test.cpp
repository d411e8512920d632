#include <faro/detail/combine/combining_table.hpp>
#include <faro/faro.hpp>

#include <map>
#include <set>

#include "support/catch.hpp"
#include "support/random.hpp"
#include "support/workspace.hpp"
#include "util/detail_names.hpp"

namespace combining_table_test {

using namespace faro;

TEST_CASE("the combining table gives the counts of a std::map across rehashes and drains") {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    const auto key_size =
        random.choose<std::optional<std::size_t>>({std::nullopt, std::nullopt, 3, 8, 12, 16});
    const auto table =
        detail::CombiningTable::make({random.choose<std::size_t>({1 << 17, 1 << 26}), key_size, 8});
    std::map<std::string, std::uint64_t> actual;
    const auto drain = [&] {
      table->drain([&](std::string_view key, const char* count) {
        actual[std::string(key)] += load<std::uint64_t>(count);
      });
    };

    std::map<std::string, std::uint64_t> expected;
    detail::KeyBatch batch;
    for (int i = 0; i < 30; ++i) {
      batch.bytes.clear();
      batch.size = 0;
      for (std::string& key :
           random.make_edge_case_keys(random.next_below(detail::KeyBatch::capacity + 1))) {
        key.resize(key_size.value_or(key.size()));
        ++expected[key];
        batch.bytes.append(key);
        batch.starts.at(++batch.size) = static_cast<std::uint32_t>(batch.bytes.size());
      }
      table->find_or_insert_batch(batch);
      for (std::size_t k = 0; k < batch.size; ++k) {
        char* const count = batch.payloads.at(k);
        store<std::uint64_t>(count, batch.is_new.at(k) ? 1 : load<std::uint64_t>(count) + 1);
      }
      if (table->is_full(0)) drain();
    }
    drain();
    REQUIRE((actual == expected));
  }
}

/// Composes functions a * x + b, with a in the upper half of a value and b in the lower. That is
/// associative, so drains do not show in the result, but the order of the items does.
template <class KeyType>
struct OrderedHashJob {
  using Key = KeyType;
  using Value = std::uint64_t;
  static constexpr std::uint64_t record_count = 400'000;

  /// Frequent and rare keys. The numbers are sparse and include 0; the texts have 0 to 20 bytes.
  static Key make_key(std::uint64_t index) {
    const std::uint64_t number = index % 3 == 0 ? index % 50 : index * 7919 % 150'001;
    if constexpr (std::same_as<Key, Text>) {
      return number == 0 ? "" : std::to_string(number) + std::string(number % 15, 'x');
    } else {
      return number << 32;
    }
  }
  static void map(std::uint64_t first, std::uint64_t end, auto& out) {
    for (std::uint64_t i = 0; first != end && i < record_count; ++i)
      out.write(make_key(i), make_item(i));
  }
  static Value make_item(std::uint64_t index) { return std::uint64_t{31} << 32 | index; }
  static void combine(Value& hash, Value item) {
    const std::uint64_t factor = item >> 32;
    hash = (hash >> 32) * factor << 32 | ((hash * factor + item) & 0xFFFFFFFF);
  }
  void drive(Flow& flow) const { flow.write(*this, Numbers{1}); }
};

template <class Key>
void check_fold_order() {
  using Job = OrderedHashJob<Key>;
  std::map<Key, std::uint64_t> hashes;
  for (std::uint64_t i = 0; i < Job::record_count; ++i) {
    const auto [row, is_new] = hashes.emplace(Job::make_key(i), Job::make_item(i));
    if (!is_new) Job::combine(row->second, Job::make_item(i));
  }
  std::string expected;
  for (const auto& [key, hash] : hashes) expected += to_text(key) + '\t' + to_text(hash) + '\n';
  Workspace workspace;
  REQUIRE(workspace.run(Job(), {"none", "-o", "out", "--memory", "1G"}) == 0);
  CHECK((Workspace::read_concatenated("out") == expected));
}

TEST_CASE("a fold receives each key's items in order while its table grows") {
  check_fold_order<Text>();
  check_fold_order<std::uint64_t>();
}

struct DistinctItemsJob {
  using Key = Text;
  using Item = std::uint64_t;
  using Value = std::set<Item>;
  using OutputValue = std::pair<std::size_t, bool>;  // The item count, and whether it was drained.
  std::uint64_t repetition_count = 1;

  void map(std::uint64_t first, std::uint64_t end, auto& out) const {
    for (std::uint64_t i = 0; first != end && i < 60'000; ++i)
      out.write("key", i / repetition_count);
  }
  static void combine(Value& items, Item item) { items.insert(item); }
  static void reduce(std::string_view key, auto parts, auto& out) {
    Value items;
    std::size_t part_count = 0;
    for (const Value& part : parts) {
      items.insert(part.begin(), part.end());
      ++part_count;
    }
    out.write(key, OutputValue(items.size(), part_count > 1));
  }
  void drive(Flow& flow) const { flow.write(*this, Numbers{1}); }
};

TEST_CASE("a fold into a large set is drained early unless its items repeat") {
  Workspace workspace;
  REQUIRE(workspace.run(DistinctItemsJob{1}, {"none", "-o", "unique", "--memory", "1G"}) == 0);
  CHECK(Workspace::read_concatenated("unique") == "key\t60000\ttrue\n");
  REQUIRE(workspace.run(DistinctItemsJob{3}, {"none", "-o", "repeated", "--memory", "1G"}) == 0);
  CHECK(Workspace::read_concatenated("repeated") == "key\t20000\tfalse\n");
}

/// Its member is slow to copy, so its combiner runs on sorted runs.
struct SortedRunsJob {
  using Key = std::uint64_t;
  using Value = std::uint64_t;
  std::vector<int> unused{1};

  static void map(std::uint64_t first, std::uint64_t end, auto& out) {
    for (std::uint64_t i = 0; first != end && i < 100'000; ++i) out.write(i % 1000, 1);
  }
  void combine(Key key, auto counts, auto& out) { out.write(key, sum(counts)); }
  static void reduce(Key key, auto counts, auto& out) {
    for (const Value count : counts) out.write(key, count);
  }
  void drive(Flow& flow) const { flow.write(*this, Numbers{1}); }
};

TEST_CASE("a combiner that shrinks its sorted runs is applied to their union") {
  std::string expected;
  for (int key = 0; key < 1000; ++key) expected += std::to_string(key) + "\t100\n";
  Workspace workspace;
  REQUIRE(workspace.run(SortedRunsJob(), {"none", "-o", "out", "--memory", "2M"}) == 0);
  CHECK((Workspace::read_concatenated("out") == expected));
}

}  // namespace combining_table_test
