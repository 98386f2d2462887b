// Runs the CPU's tests or, with --gpu, the GPU's. Without a GPU those are reported as skipped.

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdio>
#include <string_view>

#include "kernels/backend.hpp"

int main(int count, char** arguments) {
  constexpr int skipped = 77;
  const bool on_gpu =
      std::find(arguments, arguments + count, std::string_view("--gpu")) != arguments + count;
#ifdef SEPTA_HAS_CUDA
  const bool has_gpu = on_gpu && septa::Cuda::available();
#else
  const bool has_gpu = false;
#endif
  if (on_gpu && !has_gpu) {
    std::puts("skipped: there is no GPU");
    return skipped;
  }
  doctest::Context context(count, arguments);
  context.addFilter("test-case-exclude", on_gpu ? "*<septa::Cpu>" : "*<septa::Cuda>");
  return context.run();
}
