#include <faro/csv.hpp>
#include <faro/detail/job/reader_format.hpp>
#include <faro/printer.hpp>

#include "support/catch.hpp"
#include "support/memory_split.hpp"
#include "support/random.hpp"

using namespace faro;

namespace {

using CsvFields = std::vector<std::vector<std::string>>;

/// Reads a split as the engine does, which handles BadRecord.
void read_rows(MemorySplit& split, const Csv& format,
               const std::function<void(const CsvRow&)>& map) {
  detail::read_split(
      split, [&](auto&& map_record) { format.read(split, map_record); }, map, std::identity());
}

/// Reads rows of a name and two numbers, and formats them, and any bad rows, as one line.
std::string read_scores(std::string_view text, std::size_t split_size = 1000) {
  std::string output;
  for_each_split(text, split_size, [&](MemorySplit& split) {
    read_rows(split, {.numbers_from = 1}, [&](const CsvRow& row) {
      row.expect_fields(3);
      output += to_text(std::tuple(Text(row[0]), row.number<double>(1), row.number<int>(2))) + '|';
    });
    for (const std::string& message : split.rejected) output += message + '|';
  });
  return output;
}

int count_rows(std::string_view text, const Csv& format = {}) {
  MemorySplit split(text);
  int row_count = 0;
  read_rows(split, format, [&](const CsvRow& /*row*/) { ++row_count; });
  return row_count;
}

CsvFields read_table(std::string_view text, char separator, std::size_t split_size) {
  CsvFields table;
  for_each_split(text, split_size, [&](MemorySplit& split) {
    split.options = {.header = false, .separator = separator, .quote = '"'};
    Csv().read(split, [&](const CsvRow& row) {
      table.emplace_back();
      for (std::size_t i = 0; i < row.size(); ++i) table.back().emplace_back(row[i]);
    });
    REQUIRE(split.rejected.empty());
  });
  return table;
}

std::string quote_field(const std::string& field) {
  std::string quoted = "\"";
  for (const char c : field) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

TEST_CASE("every dialect of a table gives the same rows") {
  for (const char* text :
       {"Ann,1.5,2\nBo,3,4\n", "\xEF\xBB\xBFname,a,b\r\nAnn,1.5,2\r\nBo,3,4", "Ann;1,5;2\rBo;3;4\r",
        "Ann\t1.5\t2\nBo\t3\t4\n", "||\nname|a|b\nAnn|1,5|2\nBo|3|4\n", "Ann\t1,5\t2\nBo\t3\t4\n",
        "Term 1,,\n\n,,\nname,a,b\nAnn,1.5,2\n , ,\nBo,3,4\n,,\n",
        "Results, term 1\nname;a;b\nAnn;1,5;2\nBo;3;4\n", " Ann , 1.5 , 2 \n\"Bo\", \"3\" ,\"4\"\n",
        "Ann,\"1,5\",2,,\nBo,+3,4.00,,\n", "sep=;\nAnn;1.5;2\nBo;3;4\n",
        "\"na\nme\",a,b\nAnn,15e-1,2\nBo,3,4\n"}) {
    INFO(text);
    for (const std::size_t split_size : {1000U, 7U, 1U})
      CHECK(read_scores(text, split_size) == "Ann\t1.5\t2|Bo\t3.0\t4|");
  }
}

TEST_CASE("an invalid row is reported with its line and field") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a,1,2\r\n\r\nb,x,2\n", "line 3: field 2, \"x\", is not a number"},
      {"a,1,2\nb,1\n", "line 2: field 3 is missing"},
      {"a,1,2\nb,1,5,2\nc,1,2\n", "line 2: field 4, \"2\", is beyond the 3"},
      {"a,1,2\nb,,2\n", "field 2, \"\", is a missing value"},
      {"a,1,2\nb,1,2.5\n", "is not an integer"},
      {"a,1,2\nb,1,99999999999\n", "is out of range"},
      {"a,\"1,234\",2\n", "is ambiguous"},
      {"a;1,5;2\nb;1.234;2\n", "is ambiguous"},
      {"a,1,2\n\"b,1,2\n\"c\",1,2\nd,1,2\n", "line 2: field 1 has text after its closing quote"},
      {"a 1 2\n", "--separator"},
  };
  for (const auto& [text, message] : cases) {
    CHECK_CONTAINS(read_scores(text), message);
    CHECK_CONTAINS(read_scores(text, 2), message);
  }
  for (const std::size_t split_size : {1000U, 3U}) {
    CHECK_CONTAINS(get_error_message([&] { read_scores("a,1,2\n\"b,1,2\nc,1,2\n", split_size); }),
                   "line 2: a quote is opened but never closed");
  }
}

TEST_CASE("an ambiguous file is an error that names an option") {
  const std::vector<std::pair<std::string_view, std::string>> cases = {
      {"a,b\nc,d\n", "--header"},
      {"a,absent,absent\nb,1,2\n", "--header"},
      {"a,x,2\nb,1,2\n", "--header"},
      {"0,1\nann,5\n", "--header"},
      {"Title\na,1,5\n", "--skip-title 1"},
      {"1,a;2\n3,b;4\n", "--separator"},
      {"1|Lee, Ann\n2|Wu, Bo\n", "--separator"},
      {"1,10|20\n2,30|40\n", "--separator"},
  };
  for (const auto& test_case : cases)
    CHECK_CONTAINS(get_error_message([&] { count_rows(test_case.first); }), test_case.second);
}

TEST_CASE("only a title and a header are skipped") {
  CHECK(count_rows("id\ttext\n1\ta,b|c\n2\td,e|f\n") == 2);
  CHECK(count_rows("id,name\n1,a\n") == 1);
  CHECK(count_rows("year,NA,EU\n2020,5,6\n") == 1);
  CHECK(count_rows("a,5\nb,NA\n") == 2);
  CHECK(count_rows("a,N/A\nb,5\nc,6\n") == 3);
  CHECK(count_rows("2024-01-01,a\n2024-01-02,b\n") == 2);
  CHECK(count_rows("1 3 x\n", {.numbers = {0, 1}}) == 1);
  CHECK(count_rows("1,a|b\n2,c|d|e\n") == 2);
  CHECK(count_rows("Title,\nid,name\n1,a\n", {.header = true}) == 1);
  CHECK(count_rows("id,\n1,a\n2,b\n", {.header = true}) == 2);
  CHECK(count_rows(",score\n0,5\n1,7\n2,9\n", {.header = true}) == 3);
  CHECK(count_rows("name\na\nb,c\nd\n", {.header = true}) == 3);
}

TEST_CASE("columns are found by name") {
  MemorySplit split("Name,unit_price,Unit Price,note\nAnn,2.5,7,NA\n");
  int row_count = 0;
  read_rows(split, {}, [&](const CsvRow& row) {
    ++row_count;
    CHECK(row["Name"] == "Ann");
    CHECK(row["name"] == "Ann");
    CHECK(row.number<double>("UNIT-PRICE") == 2.5);
    CHECK(row.number<int>("Unit Price") == 7);
    CHECK(row.optional_number<int>("Unit Price") == 7);
    CHECK(!row.optional_number<double>("note"));
    CHECK(!row.find_column("unit"));
    CHECK_CONTAINS(get_error_message([&] { row["age"]; }),
                   R"(no column "age"; its columns are "Name", )");
  });
  CHECK(row_count == 1);

  MemorySplit headerless("Ann,1\n");
  CHECK_CONTAINS(
      get_error_message([&] { read_rows(headerless, {}, [](const CsvRow& row) { row["name"]; }); }),
      "--header");
}

TEST_CASE("the quote and escape options apply at every split size") {
  for (const std::size_t split_size : {1000U, 4U, 1U}) {
    std::string output;
    for_each_split("1,'a\\'\nb'\n2,c\\,d\n3,\"e\\\\\n4,\\N\n", split_size, [&](MemorySplit& split) {
      split.options = {.quote = '\'', .escape = '\\'};
      read_rows(split, {}, [&](const CsvRow& row) { output.append(row[1]).append("|"); });
    });
    CHECK(output == "a'\nb|c,d|\"e\\|\\N|");
  }
}

TEST_CASE("quoted line breaks give the same rows at every split size") {
  Random random(5);
  for (int i = 0; i < 250; ++i) {
    const char separator = random.choose({',', ';', '\t'});
    const bool is_large =
        i % 25 == 0;  // Large enough that a split does not look back to the start.
    const auto alphabet =
        random.choose<std::string_view>({"a,;\t\"\n\r ", "\n", "\n,", "abcdefgh\n"});
    CsvFields table(is_large ? 20'000 : 1 + random.next_below(8));
    std::string text;
    for (std::vector<std::string>& row : table) {
      row = {random.make_text(alphabet, 5) + alphabet.back(), random.make_text(alphabet, 5),
             "5\" disk"};
      text += quote_field(row[0]) + separator + quote_field(row[1]) + separator + row[2] +
              random.choose({"\n", "\r\n"});
      if (random.next_bernoulli(2)) {  // Every field of the row is quoted.
        text.replace(text.rfind("5\" disk"), 7, "\"\"");
        row[2].clear();
      }
    }
    REQUIRE((read_table(text, separator,
                        is_large ? 40'000 + random.next_below(99) : 1 + random.next_below(20)) ==
             table));
  }
}
