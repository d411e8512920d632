#include <faro/faro.hpp>

#include <set>

struct DistinctTimes {
  static constexpr auto description =
      "Counts each page's distinct times in lines of user, time and page, by a fold into sets.";
  using Item = std::int64_t;
  using Value = std::set<std::int64_t>;
  using OutputValue = faro::LongWritable;

  void map(faro::Line line, auto& out) {
    const auto [user, time, page] = faro::words<3>(line.text);
    out.write(page, faro::parse<std::int64_t>(time));
  }
  void combine(Value& times, Item time) { times.insert(time); }
  void reduce(std::string_view page, auto sets, auto& out) {
    Value times;
    for (const Value& set : sets) times.insert(set.begin(), set.end());
    out.write(page, times.size());
  }
};

int main(int argc, char** argv) { return faro::run<DistinctTimes>(argc, argv); }
