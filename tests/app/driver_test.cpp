#include <doctest/doctest.h>

#include "app/console.hpp"
#include "app/duration.hpp"
#include "app/progress.hpp"
#include "app/schedule.hpp"

namespace septa {
namespace {

using Times = std::vector<double>;

Times frame_times(std::optional<double> every, const Times& times, double end) {
  const Schedule schedule(every, times, end);
  Times frames{schedule.next_after(0)};
  while (frames.back() < end) frames.push_back(schedule.next_after(frames.back()));
  return frames;
}

}  // namespace

TEST_CASE("frame times are multiples of the interval, without drift") {
  const Times frames = frame_times(0.1, {}, 100);
  REQUIRE(frames.size() == 1000);
  for (int k = 1; k <= 1000; ++k) REQUIRE(frames[k - 1] == k * 0.1);
}

TEST_CASE("the end is always a frame") {
  CHECK(frame_times({}, {}, 7) == Times{7});
  CHECK(frame_times(10, {}, 7) == Times{7});
  CHECK(frame_times(3, {}, 7) == Times{3, 6, 7});
  CHECK(frame_times(1e6, {}, 7) == Times{7});
}

TEST_CASE("times that nearly coincide give one frame, at the time that the user wrote") {
  // 3 × 0.1 is just above 0.3, and 3 × 0.7 just below 2.1.
  CHECK(frame_times(0.1, {0.3}, 0.4) == Times{0.1, 0.2, 0.3, 0.4});
  CHECK(frame_times(0.7, {}, 2.1) == Times{0.7, 1.4, 2.1});
  CHECK(frame_times(0.3333, {}, 1) == Times{0.3333, 0.6666, 1});
  CHECK(frame_times({}, {0.3, 0.1 + 0.2, 1 - 1e-16}, 1) == Times{0.3, 1});
}

TEST_CASE("listed times may span many decades, and those outside the run are left out") {
  CHECK(frame_times(4, {0, 1e-12, 1e-6, 5, 20}, 10) == Times{1e-12, 1e-6, 4, 5, 8, 10});
}

TEST_CASE("a quarter done in ten seconds leaves thirty") {
  const RunState state{
      .step = 120, .time = 0.5, .step_size = 2e-3, .fraction = 0.25, .elapsed = 10};
  CHECK(progress_line(state) == " 25%  step 120  t 0.5  dt 0.002  30 s left");
  CHECK(progress_bar(state, 80) == "[####------------] " + progress_line(state));
  for (int columns = 1; columns < 200; ++columns)
    REQUIRE(std::ssize(progress_bar(state, columns)) < columns);
}

TEST_CASE("the time left follows steps that have grown") {
  // A second a step, and nine more steps like the last one.
  const RunState state{.step = 20, .fraction = 0.1, .last_fraction = 0.1, .elapsed = 20};
  CHECK(progress_line(state).ends_with("  9.00 s left"));
}

TEST_CASE("a tiny first step gives no estimate") {
  const RunState state{.step = 1, .time = 1e-6, .step_size = 1e-6, .fraction = 1e-6, .elapsed = 2};
  CHECK(progress_line(state) == "  0%  step 1  t 1e-06  dt 1e-06");
}

TEST_CASE("lengths of time are read with a unit, or as Slurm writes them") {
  CHECK(parse_duration("90") == 90);
  CHECK(parse_duration("0.5s") == 0.5);
  CHECK(parse_duration("1.5m") == 90);
  CHECK(parse_duration("2h") == 7200);
  CHECK(parse_duration("01:02:03") == 3723);
  CHECK(parse_duration("2-00:00:01") == 172801);
  for (const char* text :
       {"", "h", "0", "-5", "10:30", "1:2:", "1:-2:3", "1,5h", "2hours", "nan", "inf", "1:2:3:4:5"})
    CHECK_MESSAGE(!parse_duration(text), text);
}

TEST_CASE("quantities are written for people") {
  CHECK(format_duration(0.416) == "0.42 s");
  CHECK(format_duration(59.6) == "1 min 00 s");
  CHECK(format_duration(2 * 3600 + 190) == "2 h 03 min");
  CHECK(format_duration(3.5 * 86400) == "3.5 days");
  CHECK(format_bytes(999.9e3) == "1 MB");
  CHECK(format_bytes(16.1e9) == "16.1 GB");
  CHECK(format_count(1, "cell") == "1 cell");
  CHECK(format_count(134217728, "cell") == "134,217,728 cells");
}

}  // namespace septa
