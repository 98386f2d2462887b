#pragma once
// For templates that launch no kernel of their own. The C++ compiler alone instantiates these for
// every back end of the build, which is much quicker than a pass through nvcc.

#include "kernels/backend.hpp"

#ifdef SEPTA_HAS_CUDA
#define SEPTA_FOR_EACH_BACKEND(instantiate) instantiate(Cpu) instantiate(Cuda)
#else
#define SEPTA_FOR_EACH_BACKEND(instantiate) instantiate(Cpu)
#endif

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a template's name
#define SEPTA_CLASS_FOR(Class, B) template class Class<B>;
#ifdef SEPTA_HAS_CUDA
#define SEPTA_INSTANTIATE_CLASS(Class) SEPTA_CLASS_FOR(Class, Cpu) SEPTA_CLASS_FOR(Class, Cuda)
#else
#define SEPTA_INSTANTIATE_CLASS(Class) SEPTA_CLASS_FOR(Class, Cpu)
#endif
