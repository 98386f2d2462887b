#pragma once

#include <functional>

#include "kernels/cuda/context.hpp"

namespace septa::cuda {

/// Work that is recorded once and launched as a whole. On an H100 the host spends 3.5 µs to launch
/// a kernel, and the device runs a short one from a graph in 1 µs. Recording costs 4 µs a kernel,
/// or 1 µs if the recording that it replaces had the same kernels.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  /// Records what `work` queues, without running it. False if it needs new memory: then run it
  /// directly, and ask again. Throws std::logic_error if it exchanges data with the host or waits.
  bool record(const std::function<void()>& work);
  /// The recording holds addresses, so it is good only until memory is next allocated or released.
  void launch() const;

 private:
  cudaGraphExec_t executable_ = nullptr;
  std::size_t nodes_ = 0;
};

bool is_recording();
/// The back end calls these first, since a graph cannot repeat such things.
void refuse_allocation_in_recording();
void refuse_in_recording(const char* what);

/// True if an environment variable is `off`.
bool is_switched_off(const char* variable);

}  // namespace septa::cuda
