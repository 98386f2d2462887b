#pragma once
// On a small grid, a GPU finishes a kernel sooner than the host can launch the next.
//
//   as_batch(backend, domain, work)       work(), with its kernels launched together
//   side_by_side(backend, count, work)    work(0) to work(count - 1), which do not depend on each
//   side_by_side(backend, {one, ...})     other, so that in a batch their kernels may run at once
//
// The host does all its work, in the usual order, and may wait, copy or allocate as it likes: that
// only cuts the batch in two. So no result depends on batches. A CPU just does the work.

#include <functional>
#include <vector>

#include "kernels/subdomain.hpp"

namespace septa {

inline constexpr Index most_cells_in_a_batch = Index{1} << 20;

namespace cuda {

/// While one exists, launches are held back. See launch_queue.hpp.
class Batch {
 public:
  Batch();
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();

  static void launch();
};

/// Makes the launches between two calls of end_branch() follow only those before the fork.
class Fork {
 public:
  Fork();
  void end_branch();
  void join();

 private:
  std::vector<Index> start_;
  std::vector<Index> ends_;
};

}  // namespace cuda

template <class B, class Work>
void as_batch(B /*backend*/, [[maybe_unused]] const Subdomain& domain, Work work) {
  if constexpr (B::is_gpu) {
    if (domain.communicator->size() == 1 && domain.box.size() <= most_cells_in_a_batch) {
      const cuda::Batch batch;
      work();
      return cuda::Batch::launch();
    }
  }
  work();
}

template <class B, class Work>
void side_by_side(B /*backend*/, int count, Work work) {
  if constexpr (B::is_gpu) {
    cuda::Fork fork;
    for (int n = 0; n < count; ++n) {
      work(n);
      fork.end_branch();
    }
    fork.join();
  } else {
    for (int n = 0; n < count; ++n) work(n);
  }
}

template <class B>
void side_by_side(B backend, std::initializer_list<std::function<void()>> branches) {
  side_by_side(backend, static_cast<int>(branches.size()), [&](int n) { branches.begin()[n](); });
}

}  // namespace septa
