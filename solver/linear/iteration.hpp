#pragma once
// The loop that the Krylov methods share: when it stops, what it remembers, and how it is queued.

#include <cmath>
#include <functional>

#include "solver/linear/krylov.hpp"

namespace septa {

namespace cuda {
class Graph;
}

/// A solve's course. It stays on the device, and the host copies it between batches of iterations.
struct SolveProgress {
  static constexpr int capacity = 128;

  double target = 0;  ///< on ‖r‖², as are the other residuals here
  double latest = 0;
  int limit = 0;
  int iterations = 0;
  int stride = 1;
  bool stopped = false;
  /// Entry n is from iteration (n + 1) × stride. When it is full, the stride doubles.
  std::array<double, capacity> trace{};

  SEPTA_HD void start(double residual_norm, int most_iterations) {
    target = residual_norm * residual_norm;
    limit = most_iterations;
    iterations = 0;
    stride = 1;
    stopped = false;
  }

  /// Returns whether the solve has stopped. NaN stops it too.
  SEPTA_HD bool count_iteration(double residual_squared, bool broke_down) {
    if (stopped) return true;
    const int count = ++iterations;
    latest = residual_squared;
    if (count > capacity * Index{stride}) {
      for (int n = 0; n < capacity / 2; ++n) trace[n] = trace[2 * n + 1];
      stride *= 2;
    }
    if (count % stride == 0) trace[count / stride - 1] = residual_squared;
    stopped = broke_down || !(residual_squared > target) || count >= limit;
    return stopped;
  }
};

/// A method whose scalars stay on the device. Each look at its SolveProgress stalls a GPU, so
/// iterations are queued in batches; those queued after the stop must take steps of length zero.
template <class B>
class QueuedMethod : public KrylovMethod<B> {
 public:
  std::vector<ResidualSample> history() const final;
  /// The last of those norms.
  double residual() const { return std::sqrt(seen_.latest); }

 protected:
  explicit QueuedMethod(const Subdomain& domain);

  const Subdomain& domain() const { return domain_; }
  SolveProgress* progress() { return progress_.data(); }

  /// Calls iterate() until the SolveProgress says to stop, and returns its count. If `replayable`,
  /// a GPU may record one call and replay that. No recording outlives the solve, so none goes
  /// stale.
  int iterate_until_stopped(bool replayable, const std::function<void()>& iterate);

 private:
  bool try_recording(const std::function<void()>& iterate);
  void replay() const;

  Subdomain domain_;
  Buffer<B, SolveProgress> progress_;
  SolveProgress seen_;
  std::shared_ptr<cuda::Graph> graph_;
};

}  // namespace septa
