#include "app/gpu_choice.hpp"

#ifdef SEPTA_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

namespace septa {

void take_turn_at_gpus([[maybe_unused]] int place_on_machine) {
#ifdef SEPTA_HAS_CUDA
  int count = 0;
  // The back end looks for itself, and tells the user what is wrong.
  if (cudaGetDeviceCount(&count) == cudaSuccess && count > 1)
    cudaSetDevice(place_on_machine % count);
  cudaGetLastError();
#endif
}

}  // namespace septa
