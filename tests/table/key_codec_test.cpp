#include "table/key_codec.hpp"

#include "support/catch.hpp"
#include "types/column_values.hpp"

namespace key_codec_test {

using namespace faro;

/// The column's values must ascend, and it must end with a null.
void check_order_and_round_trip(const ColumnBuilder& builder) {
  const ColumnSchema schema{"x", builder.get_type()};
  const RecordBatch batch{builder.size(), {builder.get_column()}};
  for (const bool is_descending : {false, true}) {
    KeyCodec codec;
    codec.add_column(schema, 0, is_descending);
    detail::KeyBatch keys;
    codec.encode_batch(batch, keys);
    for (std::size_t row = 1; row < batch.row_count; ++row) {
      CAPTURE(format_type(schema.type), is_descending, row);
      const bool should_ascend = !is_descending || row + 1 == batch.row_count;
      CHECK(keys.get_key(row - 1) != keys.get_key(row));
      CHECK((keys.get_key(row - 1) < keys.get_key(row)) == should_ascend);
    }
    for (std::size_t row = 0; !is_descending && row < batch.row_count; ++row) {
      Buffer expected, actual;
      RowCodec({schema}).encode(expected, batch, row);
      const char* cursor = keys.get_key(row).data();
      convert_ordered_value(cursor, schema.type, true, actual);
      CHECK(actual.view() == expected.view());
      CHECK(cursor == keys.get_key(row).data() + keys.get_key(row).size());
    }
  }
}

TEST_CASE("keys of scalars sort as their values do, with nulls last") {
  using namespace std::string_literals;
  const std::string nines(38, '9');
  const std::vector<std::pair<std::string, std::vector<std::string>>> columns = {
      {"int8", {"-128", "-1", "0", "127"}},
      {"int64",
       {"-9223372036854775808", "-257", "-256", "-2", "-1", "0", "255", "256",
        "9223372036854775807"}},
      {"uint64", {"0", "9223372036854775807", "9223372036854775808", "18446744073709551615"}},
      {"decimal(38,0)",
       {"-" + nines, "-18446744073709551617", "-18446744073709551616", "-9223372036854775809", "-1",
        "18446744073709551616", nines}},
      {"float32", {"-inf", "-1", "0", "1e-40", "inf", "nan"}},
      {"date", {"0001-01-01", "1969-12-31", "1970-01-01"}},
      {"text", {"", "a", "ab", std::string(16, 'b'), std::string(200, 'b')}},
      {"bytes", {"", "\0"s, "\0\0"s, "\1", "\2", "\xFF"}}};
  for (const auto& [type, values] : columns) {
    ColumnBuilder builder(parse_type(type));
    for (const std::string& value : values) REQUIRE(append_parsed(builder, value));
    builder.append_null();
    check_order_and_round_trip(builder);
  }
}

TEST_CASE("keys of lists sort by their elements") {
  ColumnBuilder builder(parse_type("text[]"));
  using List = std::vector<const char*>;
  for (const List& list :
       {List{}, List{""}, List{"a"}, List{"a", "b"}, List{"ab"}, List{nullptr}}) {
    for (const char* element : list)
      element == nullptr ? builder.get_elements().append_null()
                         : builder.get_elements().append_string(element);
    builder.end_list();
  }
  builder.append_null();
  check_order_and_round_trip(builder);
}

TEST_CASE("a conversion never changes a value") {
  const auto convert = [](const char* from, const char* text, const char* to) -> std::string {
    ColumnBuilder source(parse_type(from)), target(parse_type(to));
    REQUIRE(append_parsed(source, text));
    if (!append_converted(target, source.get_column(), source.get_type(), 0)) return "rejected";
    return format_value(target.get_column(), target.get_type(), 0);
  };
  CHECK(convert("int64", "-1", "uint64") == "rejected");
  CHECK(convert("int64", "128", "int8") == "rejected");
  CHECK(convert("int64", "9007199254740993", "float64") == "rejected");
  CHECK(convert("float64", "0.5", "int64") == "rejected");
  CHECK(convert("float64", "0.1", "float32") == "rejected");
  CHECK(convert("float64", "0.1", "decimal(3,2)") == "0.10");
  CHECK(convert("decimal(3,2)", "1.25", "decimal(3,1)") == "rejected");
  CHECK(convert("decimal(3,2)", "1.25", "float64") == "1.25");
  CHECK(convert("date", "1969-12-31", "timestamp(0)") == "1969-12-31 00:00:00");
  CHECK(convert("timestamp", "2300-01-01", "timestamp(9)") == "rejected");
}

}  // namespace key_codec_test
