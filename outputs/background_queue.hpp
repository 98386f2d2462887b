#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "kernels/box.hpp"

namespace septa {

/// Runs jobs in order on one other thread. When a job throws, those behind it are dropped and every
/// later call rethrows its exception.
class BackgroundQueue {
 public:
  /// The queue is full when its jobs, the running one included, reach either limit.
  struct Limits {
    std::size_t jobs = 16;
    Index bytes = Index{64} << 20U;
  };

  explicit BackgroundQueue(Limits limits);
  /// Finishes the jobs that are left.
  ~BackgroundQueue();
  BackgroundQueue(const BackgroundQueue&) = delete;
  BackgroundQueue& operator=(const BackgroundQueue&) = delete;

  /// Call this before gathering a job's data: large jobs then take turns with one set of buffers.
  void wait_for_room();
  /// `bytes` is the memory that the job holds until it has run.
  void push(std::function<void()> job, Index bytes);
  void wait_until_empty();
  /// Only rethrows; never waits.
  void check();

 private:
  struct Job {
    std::function<void()> run;
    Index bytes = 0;
  };

  void work();
  void wait_until(const std::function<bool()>& ready);

  Limits limits_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;  ///< the front one is running
  Index bytes_ = 0;
  std::exception_ptr failure_;
  bool closing_ = false;
  std::thread thread_;  ///< last, so that it starts when the rest is ready
};

}  // namespace septa
