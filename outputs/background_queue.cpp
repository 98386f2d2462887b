#include "outputs/background_queue.hpp"

#include <utility>

namespace septa {

BackgroundQueue::BackgroundQueue(Limits limits) : limits_(limits), thread_([this] { work(); }) {}

BackgroundQueue::~BackgroundQueue() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void BackgroundQueue::wait_until(const std::function<bool()>& ready) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || ready(); });
  if (failure_) std::rethrow_exception(failure_);
}

void BackgroundQueue::wait_for_room() {
  wait_until([this] { return jobs_.size() < limits_.jobs && bytes_ < limits_.bytes; });
}

void BackgroundQueue::wait_until_empty() {
  wait_until([this] { return jobs_.empty(); });
}

void BackgroundQueue::check() {
  wait_until([] { return true; });
}

void BackgroundQueue::push(std::function<void()> job, Index bytes) {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  jobs_.push_back({std::move(job), bytes});
  bytes_ += bytes;
  changed_.notify_all();
}

void BackgroundQueue::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return closing_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    std::function<void()> job = std::move(jobs_.front().run);
    lock.unlock();
    std::exception_ptr failure;
    try {
      job();
    } catch (...) {
      failure = std::current_exception();
    }
    job = nullptr;  // frees its data before anyone is told that there is room
    lock.lock();
    bytes_ -= jobs_.front().bytes;
    jobs_.pop_front();
    if (failure) {
      failure_ = failure;
      jobs_.clear();
    }
    changed_.notify_all();
  }
}

}  // namespace septa
