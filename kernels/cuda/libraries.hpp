#pragma once
// cuBLAS and cuFFT are loaded when a GPU is first used. Linked, they would cost every start a tenth
// of a second and 200 MB, and the program could not start without them.

#include <cublas_v2.h>
#include <cufft.h>

namespace septa::cuda {

// The functions that Septa calls. cuBLAS renames some by macros, which apply to these members too.
#define SEPTA_CUBLAS_FUNCTIONS(each)                                                     \
  each(cublasCreate) each(cublasSetStream) each(cublasGetStatusString) each(cublasDgemm) \
      each(cublasDgemmStridedBatched) each(cublasSgemm) each(cublasSgemmStridedBatched)
#define SEPTA_CUFFT_FUNCTIONS(each)                                                           \
  each(cufftCreate) each(cufftDestroy) each(cufftSetAutoAllocation) each(cufftMakePlanMany64) \
      each(cufftSetStream) each(cufftSetWorkArea) each(cufftExecD2Z) each(cufftExecZ2D)       \
          each(cufftExecR2C) each(cufftExecC2R)

struct Libraries {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name
#define SEPTA_DECLARE(function) decltype(&::function) function = nullptr;
  SEPTA_CUBLAS_FUNCTIONS(SEPTA_DECLARE)
  SEPTA_CUFFT_FUNCTIONS(SEPTA_DECLARE)
#undef SEPTA_DECLARE
};

/// Throws ResourceError, naming the library that is missing.
const Libraries& libraries();

}  // namespace septa::cuda
