#include <faro/split.hpp>

#include <map>

#include "engine/task_plan.hpp"
#include "io/output_name.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"
#include "util/strings.hpp"

using namespace faro;

namespace {

double heaviest_over_mean(const std::vector<InputItem>& files, const std::vector<TaskGroup>& tasks,
                          int ranks) {
  std::vector<double> loads(static_cast<std::size_t>(ranks));
  double total = 0;
  for (const TaskGroup& task : tasks) {
    for (const InputRange& piece : task.ranges) {
      const auto size =
          static_cast<double>(std::min(piece.end, files[piece.item_index].size) - piece.begin);
      loads.at(static_cast<std::size_t>(task.rank)) += size;
      total += size;
    }
  }
  return *std::max_element(loads.begin(), loads.end()) * ranks / total;
}

bool is_plain(const InputItem& file) { return !file.path.ends_with(".gz"); }

}  // namespace

TEST_CASE("tasks cover the input once, in order") {
  Random random(1);
  for (int i = 0; i < 500; ++i) {
    std::vector<InputItem> files(1 + random.next_below(9));
    for (InputItem& file : files)
      file = {random.choose({"a", "a.gz"}),
              random.next_below(random.choose<std::size_t>({1, 10, 50'000}))};
    const auto task_size = random.choose<std::optional<std::uint64_t>>({std::nullopt, 700, 20'000});
    InputRange expected;
    for (const TaskGroup& task :
         plan_groups(files, 1 + static_cast<int>(random.next_below(9)), task_size, is_plain)) {
      for (const InputRange& piece : task.ranges) {
        REQUIRE((piece.item_index == expected.item_index && piece.begin == expected.begin &&
                 piece.begin < piece.end));
        REQUIRE((is_plain(files[piece.item_index]) || piece.end == Split::end_of_item));
        expected = piece.end == Split::end_of_item ? InputRange{piece.item_index + 1}
                                                   : InputRange{piece.item_index, piece.end};
      }
    }
    REQUIRE(expected.item_index == files.size());
  }
}

TEST_CASE("ranks get even shares of one large file, many small ones, or uneven compressed ones") {
  const std::vector<InputItem> large = {{"a", 5ULL << 40}};
  CHECK(heaviest_over_mean(large, plan_groups(large, 7, {}, is_plain), 7) < 1.001);
  const std::vector<InputItem> small(10'000, {"a", 900});
  CHECK(plan_groups(small, 3, {}, is_plain).size() == 3);
  std::vector<InputItem> uneven;
  for (const std::uint64_t size : {10U, 60U, 50U, 20U, 10U, 10U, 20U})
    uneven.push_back({"a.gz", size << 20});
  CHECK(heaviest_over_mean(uneven, plan_groups(uneven, 3, {}, is_plain), 3) < 1.07);
}

TEST_CASE("no name from data can escape, hide or collide") {
  CHECK(escape_output_name("2026/张 三.x") == "2026/张 三.x");
  CHECK(escape_output_name("../_logs/part") == "%2E./%5Flogs/part");
  CHECK(escape_output_name("part") == "%70art");

  Random random(2);
  std::map<std::string, std::string> originals;
  for (int i = 0; i < 20'000; ++i) {
    std::string name;
    for (std::size_t left = random.next_below(5); left > 0; --left) {
      name += random.choose<std::string>({"/",
                                          ".",
                                          "..",
                                          "_",
                                          "%",
                                          "%2E",
                                          "a",
                                          "part",
                                          "-r-00000",
                                          "result.h5",
                                          {"\0", 1},
                                          "\xFF",
                                          std::string(150, 'x')});
    }
    const std::string safe = escape_output_name(name);
    INFO(quote(name) << " becomes " << safe);
    REQUIRE(originals.emplace(safe, name).first->second == name);
    const std::vector<std::string_view> components = split_at(safe, '/');
    for (const std::string_view& component : components) {
      REQUIRE(
          (!component.empty() && component.size() <= 200 && component.find_first_of("._") != 0));
      const bool could_be_file = component.ends_with("-r-00000") || component == "result.h5";
      REQUIRE((&component == &components.back() || !could_be_file));
    }
  }
}
