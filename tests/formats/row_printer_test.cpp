#include <faro/detail/job/writer.hpp>

#include "formats/csv/csv_format.hpp"
#include "formats/jsonl/jsonl_format.hpp"
#include "io/textual_format.hpp"
#include "support/catch.hpp"
#include "types/logical_text.hpp"

namespace faro {
namespace {

struct PrintedPoint {
  float x = 0;
  std::optional<Text> label;

  void serialize(auto& ar, unsigned /*version*/) { ar& field("x", x) & field("a,\"b\"", label); }
};

template <class Key, class Value>
std::string print_record(const std::shared_ptr<const OutputFormat>& format, const Key& key,
                         const Value& value) {
  Buffer row;
  detail::encode<Key, detail::Form::row>(row, key);
  detail::encode<Value, detail::Form::row>(row, value);
  const auto printer = dynamic_cast<const TextualFormat&>(*format).make_printer(
      detail::get_record_type<Key, Value, TextLines>());
  Buffer text;
  printer->print_header(text);
  printer->print_rows(row.view(), 1, text);
  return std::string(text.view());
}

std::string print_to_string(const auto& print, auto... arguments) {
  Buffer text;
  print(text, arguments...);
  return std::string(text.view());
}

TEST_CASE("CSV distinguishes a null from an empty text") {
  CHECK(print_record(make_csv_format(), Text(), PrintedPoint{0.5F, std::nullopt}) ==
        "key,x,\"a,\"\"b\"\"\"\n\"\",0.5,\n");
  CHECK(print_record(make_csv_format(), null, Text("a\r\nb")) == "value\n\"a\r\nb\"\n");
  CHECK(print_record(make_csv_format(), null, null) == "value\n\n");
}

TEST_CASE("nested values are printed as JSON") {
  const std::pair key{true, BytesWritable{"a\xFF\\"}};
  const std::map<int, std::vector<std::pair<Text, AnyWritable>>> value{
      {1, {{"\n", 2.5}, {"é", null}}}, {2, {}}};
  CHECK(print_record(make_jsonl_format(), key, value) ==
        R"({"key_0":true,"key_1":"a\\xFF\\x5C","value":{"1":[{"field_0":"\n","field_1":2.5},)"
        R"({"field_0":"é","field_1":null}],"2":[]}})"
        "\n");
  CHECK(print_record(make_csv_format(), key, std::vector<Text>{"a", "b"}) ==
        "key_0,key_1,value\n"
        R"(true,a\xFF\x5C,"[""a"",""b""]")"
        "\n");
}

TEST_CASE("repeated column names get a suffix") {
  CHECK(print_record(make_csv_format(), PrintedPoint(), PrintedPoint())
            .starts_with(R"(x,"a,""b""",x_2,)"));
}

TEST_CASE("dates, timestamps and decimals are printed exactly") {
  CHECK(print_to_string(print_date, 0) == "1970-01-01");
  CHECK(print_to_string(print_date, 11'016) == "2000-02-29");
  CHECK(print_to_string(print_date, -719'162) == "0001-01-01");
  CHECK(print_to_string(print_date, 2'932'897) == "10000-01-01");
  CHECK(print_to_string(print_timestamp, -1, 6) == "1969-12-31 23:59:59.999999");
  CHECK(print_to_string(print_timestamp, 86'400'050, 3) == "1970-01-02 00:00:00.05");
  CHECK(print_to_string(print_timestamp, 3661, 0) == "1970-01-01 01:01:01");
  CHECK(print_to_string(print_decimal, -5, 3) == "-0.005");
  CHECK(print_to_string(print_decimal, 1200, 0) == "1200");
  CHECK(print_to_string(print_decimal, -(Int128{1} << 126) * 2, 38) ==
        "-1.70141183460469231731687303715884105728");
}

}  // namespace
}  // namespace faro
