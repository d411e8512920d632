// Folds over Archived values whose pointers refer to objects that the mapper reuses.
#include <faro/boost.hpp>
#include <faro/faro.hpp>

#include <boost/serialization/shared_ptr.hpp>

#include "support/catch.hpp"
#include "support/workspace.hpp"

namespace {

constexpr std::int64_t pointer_record_count = 3000;
constexpr std::int64_t pointer_key_count = 7;

struct Pointee {
  std::int64_t number = 0;
  void serialize(auto& ar, unsigned /*version*/) { ar& number; }
};

struct SharedNumber {
  std::shared_ptr<Pointee> pointee;
  void serialize(auto& ar, unsigned /*version*/) { ar& pointee; }
};
using ArchivedNumber = faro::Archived<SharedNumber>;

struct NestedNumber {
  std::vector<ArchivedNumber> elements{1};
  void serialize(auto& ar, unsigned /*version*/) { ar& elements; }
};

std::shared_ptr<Pointee>& get_pointer(SharedNumber& value) { return value.pointee; }
std::shared_ptr<Pointee>& get_pointer(NestedNumber& value) {
  return value.elements[0].value.pointee;
}
template <class T>
std::int64_t get_number(T value) {
  return get_pointer(value) ? get_pointer(value)->number : -1;
}

/// Finds each key's maximum. The accumulator retains the pointer of a later item.
template <class ItemType, class ValueType>
struct MaxPointerJob {
  using Key = std::int64_t;
  using Item = ItemType;
  using Value = ValueType;
  using OutputValue = std::int64_t;
  Key key_stride = 1;

  void map(std::uint64_t first, std::uint64_t end, auto& out) const {
    Item reused{};
    get_pointer(reused) = std::make_shared<Pointee>();
    for (auto i = static_cast<Key>(first); i < static_cast<Key>(end); ++i) {
      get_pointer(reused)->number = i;
      out.write(i % pointer_key_count * key_stride, reused);
      get_pointer(reused)->number = -2;
    }
  }
  static void combine(Value& accumulator, Item item) {
    if (get_number(item) > get_number(accumulator)) get_pointer(accumulator) = get_pointer(item);
  }
  static void reduce(Key key, auto values, auto& out) {
    std::int64_t maximum = -1;
    for (const auto& value : values) maximum = std::max(maximum, get_number(value));
    out.write(key, maximum);
  }
  void drive(faro::Flow& flow) const { flow.write(*this, faro::Numbers{pointer_record_count}); }
};

template <class Item, class Value>
void check_pointer_fold() {
  for (const std::int64_t key_stride : {std::int64_t{1}, std::int64_t{1} << 40}) {
    std::map<std::int64_t, std::int64_t> maxima;
    for (std::int64_t i = 0; i < pointer_record_count; ++i)
      maxima[i % pointer_key_count * key_stride] = i;
    std::string expected;
    for (const std::pair<std::int64_t, std::int64_t> row : maxima)
      expected += faro::to_text(row) + '\n';
    Workspace workspace;
    REQUIRE(workspace.run(MaxPointerJob<Item, Value>{key_stride}, {"none", "-o", "out"}) == 0);
    CHECK(Workspace::read_concatenated("out") == expected);
  }
}

struct OwningFields {
  int number;
  std::string text;
  std::map<std::string, std::vector<Pointee>> nested;
};
struct ViewField {
  int number;
  std::string_view text;
};
struct DerivedFields : Pointee {
  int* pointer;
};
struct ArrayField {
  int numbers[2];
  std::string text;
};
struct OptionalPointerField {
  int number;
  std::optional<std::shared_ptr<int>> pointer;
};
struct UnionField {
  union {
    int number;
    int* pointer;
  };
};
struct RecursiveField {
  std::vector<RecursiveField> children;
};

}  // namespace

TEST_CASE("a fold over Archived values does not alias the mapper's object", "[ranks]") {
  check_pointer_fold<ArchivedNumber, ArchivedNumber>();
  check_pointer_fold<NestedNumber, ArchivedNumber>();
}

TEST_CASE("only types that provably share no memory are self-contained") {
  using faro::detail::is_self_contained;
  STATIC_REQUIRE(is_self_contained<OwningFields>());
  STATIC_REQUIRE(!is_self_contained<SharedNumber>());
  STATIC_REQUIRE(!is_self_contained<std::vector<SharedNumber>>());
  STATIC_REQUIRE(!is_self_contained<ViewField>());
  STATIC_REQUIRE(!is_self_contained<DerivedFields>());
  STATIC_REQUIRE(!is_self_contained<ArrayField>());
  STATIC_REQUIRE(!is_self_contained<OptionalPointerField>());
  STATIC_REQUIRE(!is_self_contained<UnionField>());
  STATIC_REQUIRE(!is_self_contained<RecursiveField>());
}

TEST_CASE("an Archived accumulator is exact only if it provably has no floating-point number") {
  using faro::Archived;
  using faro::detail::may_hold_floating_point;
  struct FloatField {
    std::string name;
    std::vector<std::pair<int, float>> weights;
  };
  CHECK(!may_hold_floating_point<Archived<Pointee>>());
  CHECK(may_hold_floating_point<Archived<FloatField>>());
  CHECK(may_hold_floating_point<Archived<SharedNumber>>());
}
