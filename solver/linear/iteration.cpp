#include "solver/linear/iteration.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/instantiate.hpp"
#include "kernels/interruption.hpp"

#ifdef SEPTA_HAS_CUDA
#include "kernels/cuda/graph.hpp"
#endif

namespace septa {
namespace {

/// Beyond this the host launches kernels faster than the device finishes them.
constexpr Index most_replayed_cells = Index{1} << 24;
constexpr double longest_batch = 32;

/// At the mean rate since the earliest residual in the trace.
double iterations_left(const SolveProgress& seen) {
  const double allowed = seen.limit - seen.iterations;
  if (seen.iterations <= seen.stride) return allowed;
  const double rate = std::log(seen.trace[0] / seen.latest) / (seen.iterations - seen.stride);
  const double needed = std::log(seen.latest / seen.target) / rate;
  return needed > 0 && needed < allowed ? needed : allowed;
}

/// Iterations past the stop are wasted, so batches shrink as the end comes near. They grow sooner
/// for replayed iterations, which take hardly longer than a look.
int batch_after(const SolveProgress& seen, bool replays) {
  const double affordable = seen.iterations / (replays ? 1.0 : 8.0);
  return static_cast<int>(
      std::clamp(std::min(affordable, iterations_left(seen) / 2), 1.0, longest_batch));
}

/// Among repeated solves a recording only updates the graph, which two iterations repay. The first
/// graph takes about four, or eight where kernels are long and a replay gains less.
bool recording_pays(const SolveProgress& seen, int last_solve, Index cells) {
  if (last_solve > 0) return last_solve > 1 || seen.iterations > 0;
  return seen.iterations >= 2 && iterations_left(seen) > (cells > Index{1} << 20 ? 8 : 4);
}

}  // namespace

template <class B>
QueuedMethod<B>::QueuedMethod(const Subdomain& domain) : domain_(domain), progress_(1) {}

template <class B>
int QueuedMethod<B>::iterate_until_stopped(bool replayable, const std::function<void()>& iterate) {
  const bool may_replay = B::is_gpu && replayable && domain_.communicator->size() == 1 &&
                          domain_.box.size() < most_replayed_cells;
  const int last_solve = seen_.iterations;
  bool replays = false;
  for (seen_ = {}; !seen_.stopped; seen_ = progress_.read(0)) {
    InterruptionScope::ask();
    if (may_replay && !replays && recording_pays(seen_, last_solve, domain_.box.size()))
      replays = try_recording(iterate);
    const int batch = B::is_gpu ? batch_after(seen_, replays) : 1;
    for (int n = 0; n < batch; ++n) replays ? replay() : iterate();
  }
  return seen_.iterations;
}

template <class B>
bool QueuedMethod<B>::try_recording([[maybe_unused]] const std::function<void()>& iterate) {
#ifdef SEPTA_HAS_CUDA
  if (!cuda::is_switched_off("SEPTA_GRAPHS")) {
    if (!graph_) graph_ = std::make_shared<cuda::Graph>();
    return graph_->record(iterate);
  }
#endif
  return false;
}

template <class B>
void QueuedMethod<B>::replay() const {
#ifdef SEPTA_HAS_CUDA
  graph_->launch();
#endif
}

template <class B>
std::vector<ResidualSample> QueuedMethod<B>::history() const {
  std::vector<ResidualSample> samples;
  samples.reserve(SolveProgress::capacity);
  for (int n = 0; n < seen_.iterations / seen_.stride; ++n)
    samples.push_back({(n + 1) * seen_.stride, std::sqrt(seen_.trace.at(n))});
  return samples;
}

SEPTA_INSTANTIATE_CLASS(QueuedMethod)

}  // namespace septa
