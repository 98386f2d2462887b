#include "outputs/background_queue.hpp"

#include <doctest/doctest.h>

#include <atomic>
#include <latch>
#include <memory>
#include <numeric>
#include <vector>

#include "kernels/error.hpp"

namespace septa {

TEST_CASE("jobs run in order, and all of them before the queue ends") {
  std::vector<int> done;
  {
    BackgroundQueue queue({});
    for (int n = 0; n < 100; ++n) queue.push([&done, n] { done.push_back(n); }, 0);
  }
  std::vector<int> expected(100);
  std::iota(expected.begin(), expected.end(), 0);
  CHECK(done == expected);
}

TEST_CASE("the caller goes on while a job runs") {
  std::latch caller_went_on(1);
  std::thread::id worker = std::this_thread::get_id();
  BackgroundQueue queue({});
  queue.push(
      [&] {
        caller_went_on.wait();
        worker = std::this_thread::get_id();
      },
      1);
  queue.wait_for_room();
  queue.check();
  caller_went_on.count_down();
  queue.wait_until_empty();
  CHECK(worker != std::this_thread::get_id());
}

TEST_CASE("a large job has freed its data when there is room for the next") {
  BackgroundQueue queue({.jobs = 16, .bytes = 1000});
  std::weak_ptr<int> previous;
  for (int n = 0; n < 200; ++n) {
    queue.wait_for_room();
    REQUIRE(previous.expired());
    auto data = std::make_shared<int>(n);
    previous = data;
    queue.push([held = std::move(data)] { std::this_thread::yield(); }, 1000);
  }
}

TEST_CASE("small jobs do not pile up") {
  std::atomic<int> done = 0;
  BackgroundQueue queue({.jobs = 3, .bytes = 1000});
  for (int pushed = 0; pushed < 200; ++pushed) {
    queue.wait_for_room();
    REQUIRE(pushed - done < 3);
    queue.push([&] { ++done; }, 0);
  }
}

TEST_CASE("a job's exception reaches the caller, and the jobs behind it are dropped") {
  std::latch both_queued(1);
  bool second_ran = false;
  BackgroundQueue queue({});
  queue.push(
      [&] {
        both_queued.wait();
        throw ResourceError("disk full");
      },
      0);
  queue.push([&] { second_ran = true; }, 0);
  both_queued.count_down();

  CHECK_THROWS_WITH_AS(queue.wait_until_empty(), "disk full", ResourceError);
  CHECK_THROWS_AS(queue.check(), ResourceError);
  CHECK_THROWS_AS(queue.push([] {}, 0), ResourceError);
  CHECK_FALSE(second_ran);
}

}  // namespace septa
