// Compiles without macros. Each macro adds one error, whose message CMakeLists.txt expects.
#include <faro/faro.hpp>

#include <unordered_set>

struct NotWritable {
  int number;
};

struct Job {
#if defined(KEY_WITHOUT_ORDER)
  using Key = std::unordered_set<int>;
#elif defined(NOT_WRITABLE)
  using Key = NotWritable;
#else
  using Key = faro::Text;
#endif
  using Value = faro::LongWritable;

  void map(faro::Line /*line*/, auto& out) {
#if defined(WRONG_KEY)
    out.write(1, 1);
#elif defined(WRONG_VALUE)
    out.write(Key(), 0.5);
#elif defined(VIEW_IN_ITEM)
    out.write(Key(), Item(1, "text"));
#else
    out.write(Key(), 1);
#endif
  }

#if defined(WRONG_REDUCE)
  void reduce(int /*key*/, auto /*values*/, auto& /*out*/) {}
#elif defined(WRONG_COMBINE)
  void combine(Value& /*accumulator*/) {}
#elif defined(COMBINE_BY_VALUE)
  Value combine(Value accumulator, Value item) { return accumulator + item; }
#elif defined(ITEM_WITHOUT_REDUCE)
  using Item = int;
  void combine(Value& accumulator, Item /*item*/) { ++accumulator; }
#elif defined(VIEW_IN_ITEM)
  using Item = std::pair<int, std::string_view>;
  void combine(Value& accumulator, Item /*item*/) { ++accumulator; }
  void reduce(std::string_view /*key*/, auto /*values*/, auto& /*out*/) {}
#elif defined(THREE_WAY_LESS)
  int less(std::string_view a, std::string_view b) const { return a.compare(b); }
#elif defined(HADOOP_HOOK)
  void setup(auto& /*out*/) {}
#elif defined(WRONG_OUTPUT)
  void reduce(std::string_view key, auto /*values*/, auto& out) { out.write(key, "text"); }
#endif
};

#if defined(MISSPELT_MAPPED_BY)
struct Mapper {
  void Map(faro::Line /*line*/, auto& /*out*/) {}
};
void run_stage(faro::Flow& flow) { flow.write(Job(), faro::mapped_by(Mapper(), flow.inputs())); }
#endif

int main(int argc, char** argv) { return faro::run<Job>(argc, argv); }
