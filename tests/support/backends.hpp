#pragma once

#include <doctest/doctest.h>

#include "kernels/backend.hpp"

// TEST_CASE_TEMPLATE("...", B, SEPTA_BACKENDS) runs a test on each back end of the build.
TYPE_TO_STRING(septa::Cpu);
#ifdef SEPTA_HAS_CUDA
TYPE_TO_STRING(septa::Cuda);
#define SEPTA_BACKENDS septa::Cpu, septa::Cuda
#else
#define SEPTA_BACKENDS septa::Cpu
#endif
