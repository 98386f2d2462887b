#pragma once
// Runs rows that depend on earlier rows, with no barrier and no analysis (Su et al., 2020):
//
//   for_each_row_in_order(backend, name, count, chunk, attempt)
//
// attempt(position, progress) does what it can without waiting and returns true once its row is
// finished. A row's result is its own ready flag: the array is filled with `pending` beforehand.
// Rows are dealt out by ticket, so whatever a row waits for is held by a thread that is running.

#include <thread>

#include "kernels/launch.hpp"

namespace septa {

/// What a row keeps between attempts.
struct RowProgress {
  int entries_done = 0;
  double sum = 0;
};

/// A NaN with every bit set, which publish() never stores.
inline constexpr int pending_byte = 0xff;

SEPTA_HD inline bool is_pending(double value) {
  Index bits = 0;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return bits == -1;
}

/// Whether a result stands alone, or also vouches for what its row wrote before it.
enum class Covers { itself, earlier_writes };

template <Covers What>
SEPTA_HD double peek(const double* slot) {
  double value = 0;
#ifdef __CUDA_ARCH__
  if constexpr (What == Covers::itself) {
    asm volatile("ld.relaxed.gpu.f64 %0, [%1];" : "=d"(value) : "l"(slot) : "memory");
  } else {
    asm volatile("ld.acquire.gpu.f64 %0, [%1];" : "=d"(value) : "l"(slot) : "memory");
  }
#else
  __atomic_load(slot, &value, What == Covers::itself ? __ATOMIC_RELAXED : __ATOMIC_ACQUIRE);
#endif
  return value;
}

template <Covers What>
SEPTA_HD void publish(double* slot, double value) {
  if (is_pending(value)) value = NAN;
#ifdef __CUDA_ARCH__
  if constexpr (What == Covers::itself) {
    asm volatile("st.relaxed.gpu.f64 [%0], %1;" ::"l"(slot), "d"(value) : "memory");
  } else {
    asm volatile("st.release.gpu.f64 [%0], %1;" ::"l"(slot), "d"(value) : "memory");
  }
#else
  __atomic_store(slot, &value, What == Covers::itself ? __ATOMIC_RELAXED : __ATOMIC_RELEASE);
#endif
}

#ifdef __CUDACC__

namespace cuda {

/// One thread a row. Lanes that are done stay in the loop, so none waits for a parked lane.
template <class Attempt>
__global__ void __launch_bounds__(block_size)
    attempt_rows(int count, const __grid_constant__ Attempt attempt, unsigned* tickets) {
  __shared__ unsigned ticket;
  await_earlier_kernels();
  if (threadIdx.x == 0) ticket = atomicInc(tickets, gridDim.x - 1);  // the last leaves 0 behind
  __syncthreads();
  const unsigned position = ticket * block_size + threadIdx.x;
  RowProgress progress;
  bool done = position >= static_cast<unsigned>(count);
  while (__any_sync(all_lanes, !done))
    if (!done) done = attempt(static_cast<int>(position), progress);
}

}  // namespace cuda

template <class Attempt>
void for_each_row_in_order(Cuda, const char* name, int count, int /*chunk*/, Attempt attempt) {
  cuda::launch(name, cuda::attempt_rows<Attempt>,
               {cuda::ceil_div(count, cuda::block_size), cuda::block_size}, count, attempt,
               cuda::context().tickets.ensure(1));
}

#else

/// A thread takes `chunk` rows at a time. With a plane a chunk, threads follow each other through
/// consecutive planes as a pipeline.
template <class Attempt>
void for_each_row_in_order(Cpu /*backend*/, const char* /*name*/, int count, int chunk,
                           Attempt attempt) {
  Index tickets = 0;
#pragma omp parallel firstprivate(attempt) if (chunk >= cpu::min_parallel_cells && chunk < count)
  for (Index first = 0; (first = __atomic_fetch_add(&tickets, chunk, __ATOMIC_RELAXED)) < count;) {
    const int end = static_cast<int>(std::min<Index>(count, first + chunk));
    for (int position = static_cast<int>(first); position < end; ++position)
      // Yielding lets the leader get ahead, so the two stop sharing cache lines.
      for (RowProgress progress; !attempt(position, progress);) std::this_thread::yield();
  }
}

#endif

}  // namespace septa
