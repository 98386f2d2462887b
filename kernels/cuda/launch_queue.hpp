#pragma once
// Every launch() passes through here. In a batch (see kernels/batch.hpp) launches are held back
// until something else needs the stream. A sequence that keeps coming back is then run from a CUDA
// graph, in which only the arguments that have changed are replaced. The host spends 3 µs to launch
// a kernel, 0.7 µs to replace its arguments, and 2 µs to launch a graph.

#include <cuda_runtime_api.h>

#include <cstddef>

namespace septa::cuda {

struct LaunchShape {
  int blocks;
  dim3 threads;
  int shared_bytes = 0;
};

struct KernelCall {
  const char* name;
  const void* kernel;
  LaunchShape shape;
  int arguments;
  const void* const* values;
  const std::size_t* sizes;
};

/// Launches the kernel, or holds a copy of the call back.
void submit(const KernelCall& call);
/// Launches what has been held back. Cuda::stream() does so too.
void flush_launches();
/// The next launch will follow all earlier ones, in whatever branch. For users of shared scratch.
void follow_all_branches();

}  // namespace septa::cuda
