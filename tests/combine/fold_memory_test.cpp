// The memory and the time of folds whose accumulators grow.
#include <faro/boost.hpp>
#include <faro/faro.hpp>

#include <boost/serialization/vector.hpp>

#include "support/catch.hpp"
#include "support/workspace.hpp"

namespace {

std::size_t allocated_bytes = 0;
std::size_t peak_allocated_bytes = 0;

template <class T>
struct CountingAllocator {
  using value_type = T;

  T* allocate(std::size_t count) {
    allocated_bytes += count * sizeof(T);
    peak_allocated_bytes = std::max(peak_allocated_bytes, allocated_bytes);
    return std::allocator<T>().allocate(count);
  }
  void deallocate(T* elements, std::size_t count) {
    allocated_bytes -= count * sizeof(T);
    std::allocator<T>().deallocate(elements, count);
  }
  bool operator==(const CountingAllocator&) const = default;
};

using Histogram = std::vector<std::int64_t, CountingAllocator<std::int64_t>>;

struct HistogramAggregate {
  Histogram counts;
  void serialize(auto& ar, unsigned /*version*/) { ar& counts; }
};

/// Not an aggregate, so only serialisation can measure it.
struct HistogramClass : HistogramAggregate {
  virtual ~HistogramClass() = default;
};

Histogram& get_histogram(Histogram& value) { return value; }
Histogram& get_histogram(HistogramAggregate& value) { return value.counts; }
Histogram& get_histogram(std::vector<Histogram>& value) {
  value.resize(20);
  return value[13];
}

/// Gives each key a small accumulator, and then grows each to 16 KiB with one item.
template <class ValueType>
struct GrowingHistogramJob {
  using Key = std::int64_t;
  using Item = std::uint32_t;
  using Value = ValueType;
  using OutputValue = std::int64_t;
  static constexpr Key key_count = 500;
  Key key_stride = 1;

  void map(std::uint64_t first, std::uint64_t end, auto& out) const {
    if (first == end) return;
    for (const Item bin : {0U, 2047U, 5U}) {
      for (Key key = 0; key < key_count; ++key) out.write(key * key_stride, bin);
    }
  }
  static void combine(Value& accumulator, Item bin) {
    Histogram& counts = get_histogram(accumulator);
    if (counts.size() <= bin) counts.resize(bin + 1);
    ++counts[bin];
  }
  static void reduce(Key key, auto values, auto& out) {
    std::int64_t count = 0;
    for (auto value : values) count += faro::sum(get_histogram(value));
    out.write(key, count);
  }
  void drive(faro::Flow& flow) const { flow.write(*this, faro::Numbers{1}); }
};

template <class Value>
void check_histogram_memory() {
  using Job = GrowingHistogramJob<Value>;
  // A stride of 1 selects the dense aggregator, and a large one the hash aggregator.
  for (const std::int64_t key_stride : {std::int64_t{1}, std::int64_t{1} << 40}) {
    INFO("key stride " << key_stride);
    Workspace workspace;
    peak_allocated_bytes = 0;
    REQUIRE(workspace.run(Job{key_stride}, {"none", "-o", "out", "--memory=4M"}) == 0);
    CHECK(peak_allocated_bytes < 3 << 19);  // The aggregator has 1 MiB; all keys need 8 MiB.
    std::string expected;
    for (std::int64_t key = 0; key < Job::key_count; ++key)
      expected += std::to_string(key * key_stride) + "\t3\n";
    CHECK(Workspace::read_concatenated("out") == expected);
  }
}

std::uint64_t element_visit_count = 0;

struct CountedElement {
  std::uint64_t index = 0;
  std::string text;
  void serialize(auto& ar, unsigned /*version*/) {
    ++element_visit_count;
    ar& index& text;
  }
};

/// Appends every item to its key's vector, and counts the items that arrive in input order.
struct AppendingJob {
  using Key = std::uint64_t;
  using Item = std::uint64_t;
  using Value = std::vector<CountedElement>;
  using OutputValue = std::uint64_t;
  static constexpr std::uint64_t record_count = 60'000;
  Key key_count = 1;
  Key key_stride = 1;

  void map(std::uint64_t first, std::uint64_t end, auto& out) const {
    for (std::uint64_t i = first; i < end; ++i)
      out.write(i % key_count * key_stride, i / key_count);
  }
  static void combine(Value& accumulator, Item item) {
    accumulator.push_back({item, std::string(40, 'x')});
  }
  static void reduce(Key key, auto values, auto& out) {
    std::uint64_t count = 0;
    for (const Value& value : values) {
      for (const CountedElement& element : value) count += element.index == count ? 1 : 0;
    }
    out.write(key, count);
  }
  void drive(faro::Flow& flow) const { flow.write(*this, faro::Numbers{record_count}); }
};

}  // namespace

TEST_CASE("accumulators that grow within one batch stay within the budget", "[ranks]") {
  SECTION("a vector") { check_histogram_memory<Histogram>(); }
  SECTION("a nested vector") { check_histogram_memory<std::vector<Histogram>>(); }
  SECTION("an archived aggregate") { check_histogram_memory<faro::Archived<HistogramAggregate>>(); }
  SECTION("an archived class") { check_histogram_memory<faro::Archived<HistogramClass>>(); }
}

TEST_CASE("a fold into vectors is linear, ordered and within the record limit", "[ranks]") {
  for (const AppendingJob job :
       {AppendingJob{1, 1}, {2, 1ULL << 40}, {300, 1}, {300, 1ULL << 40}}) {
    for (const std::string memory : {"--memory=1M", "--memory=1G"}) {
      INFO(job.key_count << " keys with stride " << job.key_stride << ", " << memory);
      Workspace workspace;
      element_visit_count = 0;
      REQUIRE(workspace.run(job, {"none", "-o", "out", memory}) == 0);
      CHECK(element_visit_count < 20 * AppendingJob::record_count);
      std::string expected;
      for (std::uint64_t key = 0; key < job.key_count; ++key) {
        expected +=
            faro::to_text(std::pair(key * job.key_stride, job.record_count / job.key_count)) + '\n';
      }
      CHECK(Workspace::read_concatenated("out") == expected);
    }
  }
}
