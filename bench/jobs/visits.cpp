#include <faro/faro.hpp>

struct PageView {
  faro::Text user;
  std::int64_t time = 0;

  void serialize(auto& ar, unsigned) { ar& faro::field("user", user) & faro::field("time", time); }
};

struct Visits {
  static constexpr auto description =
      "Counts each user's visits and page views, from lines of `user time page`.";
  using Key = PageView;
  using OutputKey = faro::Text;
  using OutputValue = std::pair<std::int64_t, std::int64_t>;  // Visits and page views.
  static constexpr int group_fields = 1;  // One call of reduce per user, in time order.
  static constexpr std::int64_t session_timeout = 1800;

  void map(faro::Line line, auto& out) {
    const auto [user, time, page] = faro::words<3>(line.text);
    out.write(PageView{faro::Text(user), faro::parse<std::int64_t>(time)});
  }

  void reduce(const PageView& first_view, auto views, auto& out) {
    std::int64_t visit_count = 1, view_count = 0, previous_time = first_view.time;
    for (; !views.empty(); ++views) {
      const std::int64_t time = views.key().time;
      if (time - previous_time > session_timeout) ++visit_count;
      previous_time = time;
      ++view_count;
    }
    out.write(first_view.user, OutputValue{visit_count, view_count});
  }
};

int main(int argc, char** argv) { return faro::run<Visits>(argc, argv); }
