#include <faro/detail/types/decode_buffer.hpp>
#include <faro/printer.hpp>
#include <faro/values.hpp>

#include <cmath>
#include <set>

#include "support/catch.hpp"
#include "support/random.hpp"

namespace {

using namespace faro;
using namespace faro::detail;

struct MixedOrderKey {
  Text name;
  double score = 0;
  ArrayWritable<Text> tags;
  std::int16_t level = 0;

  void serialize(auto& ar, unsigned /*version*/) {
    ar& descending("name", name) & field("score", score) & descending("tags", tags) &
        descending("level", level);
  }
};

/// Generates values from a small set, so that ties and common prefixes are frequent.
struct ValueGenerator {
  Random random{7};

  template <std::integral T>
  void fill(T& number) {
    using Limits = std::numeric_limits<T>;
    number = random.choose<T>({Limits::min(), Limits::max(), 0, 1, static_cast<T>(-1),
                               static_cast<T>(random.next_bits())});
  }
  template <std::floating_point T>
  void fill(T& number) {
    using Limits = std::numeric_limits<T>;
    number = random.choose<T>({0, 1, Limits::infinity(), Limits::quiet_NaN(), Limits::denorm_min(),
                               Limits::max(), static_cast<T>(random.next_bits())});
    if (random.next_bernoulli(2)) number = -number;
  }
  void fill(VLongWritable& number) { fill(number.value); }
  void fill(NullWritable& /*none*/) {}
  void fill(Text& text) {
    text = (random.next_bernoulli(8) ? Text(40, 'a') : "") +
           random.make_text({"\0\1\2a\xFE\xFF", 6}, 3);
  }
  void fill(BytesWritable& bytes) { fill(bytes.bytes); }
  template <class T>
  void fill(ArrayWritable<T>& array) {
    array.resize(random.next_bernoulli(10) ? 11 : random.next_below(3));
    for (T& element : array) fill(element);
  }
  template <class A, class B>
  void fill(std::pair<A, B>& pair) {
    fill(pair.first);
    fill(pair.second);
  }
  template <class T>
  void fill(std::optional<T>& optional) {
    if (!random.next_bernoulli(3)) fill(optional.emplace());
  }
  template <class K, class V>
  void fill(std::map<K, V>& map) {
    for (std::pair<K, V> entry; !random.next_bernoulli(3); map.insert(entry)) fill(entry);
  }
  void fill(AnyWritable& any) {
    any = random.choose<AnyWritable>(
        {null, true, IntWritable{}, LongWritable{}, 0.0, Text(), BytesWritable()});
    std::visit([&](auto& alternative) { this->fill(alternative); }, any);
  }
  void fill(MixedOrderKey& key) {
    fill(key.name);
    fill(key.score);
    fill(key.tags);
    fill(key.level);
  }
};

/// The order that Hadoop defines, written without any encoding.
struct ReferenceOrder {
  template <class T>
  static int compare(const T& a, const T& b) {
    if constexpr (std::floating_point<T>) {
      if (std::isnan(a) || std::isnan(b)) return compare(std::isnan(a), std::isnan(b));
      if (a == b) return compare(std::signbit(b), std::signbit(a));
    }
    return static_cast<int>(b < a) - static_cast<int>(a < b);
  }
  template <Array T>
  static int compare(const T& a, const T& b) {
    for (auto i = a.begin(), j = b.begin(); i != a.end() && j != b.end(); ++i, ++j) {
      if (const int order = compare(*i, *j)) return order;
    }
    return compare(a.size(), b.size());
  }
  template <class A, class B>
  static int compare(const std::pair<A, B>& a, const std::pair<A, B>& b) {
    const int order = compare(a.first, b.first);
    return order != 0 ? order : compare(a.second, b.second);
  }
  template <class T>
  static int compare(const std::optional<T>& a, const std::optional<T>& b) {
    return a && b ? compare(*a, *b) : compare(a.has_value(), b.has_value());
  }
  static int compare(const AnyWritable& a, const AnyWritable& b) {
    if (a.index() != b.index()) return compare(a.index(), b.index());
    return std::visit(
        [&]<class T>(const T& alternative) { return compare(alternative, std::get<T>(b)); }, a);
  }
  static int compare(const MixedOrderKey& a, const MixedOrderKey& b) {
    for (const int order : {compare(b.name, a.name), compare(a.score, b.score),
                            compare(b.tags, a.tags), compare(b.level, a.level)}) {
      if (order != 0) return order;
    }
    return 0;
  }
};

/// Decodes into `reused`, as the engine does, and returns the bytes.
template <Form F, class T>
std::string check_round_trip(const T& value, T& reused) {
  Buffer bytes;
  encode<T, F>(bytes, value);
  Decoder<F> decoder(bytes.data());
  decoder.read(reused);
  REQUIRE(decoder.get_position() == bytes.data() + bytes.size());
  REQUIRE(ReferenceOrder::compare(value, reused) == 0);
  return std::string(bytes.view());
}

template <class T>
void check_type() {
  ValueGenerator generator;
  T reused{};
  for (int i = 0; i < 2000; ++i) {
    T a{};
    T b{};
    generator.fill(a);
    generator.fill(b);
    INFO(to_text(a) << " and " << to_text(b));
    check_round_trip<Form::compact>(a, reused);
    REQUIRE(ReferenceOrder::compare(check_round_trip<Form::ordered>(a, reused),
                                    check_round_trip<Form::ordered>(b, reused)) ==
            ReferenceOrder::compare(a, b));
  }
}

template <class... Types>
void check_types() {
  (check_type<Types>(), ...);
}

}  // namespace

TEST_CASE("scalars preserve their order when encoded, and round-trip") {
  check_types<bool, ByteWritable, ShortWritable, IntWritable, LongWritable, std::uint8_t,
              std::uint64_t, VLongWritable, float, double, Text, BytesWritable, NullWritable>();
}

TEST_CASE("composite keys preserve their order when encoded, and round-trip") {
  check_types<ArrayWritable<Text>, ArrayWritable<bool>, ArrayWritable<ArrayWritable<double>>,
              ArrayWritable<AnyWritable>, std::pair<Text, Text>, std::optional<float>,
              MapWritable<Text, int>, MixedOrderKey, ArrayWritable<MixedOrderKey>>();
}

TEST_CASE("a view has the same encoding as its owning type") {
  Buffer owner_bytes;
  Buffer view_bytes;
  using Key = std::pair<ArrayWritable<Text>, LongWritable>;
  encode<Key, Form::ordered>(owner_bytes, Key{{"a", "bc"}, -3});
  encode<Key, Form::ordered>(view_bytes,
                             std::tuple(std::array<std::string_view, 2>{"a", "bc"}, -3));
  CHECK(owner_bytes.view() == view_bytes.view());
  CHECK_CONTAINS(get_error_message([] { convert_number<LongWritable>(~0ULL); }),
                 "cannot write 18446744073709551615 as int64_t");
  CHECK_CONTAINS(get_error_message([] { convert_number<std::uint32_t>(-3); }),
                 "cannot write -3 as uint32_t: the value must be in [0, 4294967295]");
  CHECK_CONTAINS(get_error_message([] {
                   sum(std::array{2'000'000'000, 2'000'000'000});
                 }),
                 "the sum overflows int32_t: the value must be in [-2147483648, 2147483647]");
  STATIC_REQUIRE(!is_writable_as<double, LongWritable>());
  STATIC_REQUIRE(!is_writable_as<LongWritable, IntWritable>());
  STATIC_REQUIRE(!is_writable_as<Text, ArrayWritable<ByteWritable>>());
}

TEST_CASE("standard containers round-trip") {
  const std::tuple<std::set<int>, std::vector<bool>, std::array<float, 2>> value{
      {3, -1}, {true, false}, {0.5F, 2}};
  auto reused = decltype(value){{9}, {false}, {}};
  Buffer bytes;
  encode<std::remove_const_t<decltype(value)>, Form::ordered>(bytes, value);
  Decoder<Form::ordered>(bytes.data()).read(reused);
  CHECK(to_text(reused) == "-1,3\ttrue,false\t0.5,2.0");
}
