#include "engine/timeline.hpp"

#include "support/catch.hpp"

namespace timeline_test {

TEST_CASE("a timeline has one span per task, with the wait time of that span") {
  faro::Timeline timeline({"map"}, 1);
  timeline.begin_task({1, 0});
  timeline.begin_task({3, 1});
  timeline.begin_phase({"reduce"}, {7, 4});
  const auto& spans = timeline.get_spans();
  REQUIRE(spans.size() == 2);
  CHECK((spans[0].end_seconds == 3 && spans[0].wait_seconds == 1));
  CHECK((spans[1].end_seconds == 7 && spans[1].wait_seconds == 3 && spans[1].phase_index == 0));
  CHECK(!timeline.is_truncated());
}

TEST_CASE("the timeline of one of 4,096 ranks has at most 128 spans") {
  faro::Timeline timeline({"start-up"}, 4096);
  for (int phase = 0; phase < 1000; ++phase) {
    timeline.begin_phase({"map"}, {});
    for (int task = 0; task < 100; ++task) timeline.begin_task({});
  }
  CHECK(timeline.is_truncated());
  CHECK(timeline.get_spans().size() <= 128);
  CHECK(timeline.get_spans().back().phase_index + 1 == timeline.get_phases().size());
}

}  // namespace timeline_test
