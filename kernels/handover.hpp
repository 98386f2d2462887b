#pragma once
// How a thread hands a result to others with no barrier. A result is its own ready flag: its slot
// holds `pending` beforehand. Work is dealt out by ticket, in an order in which nothing depends on
// what comes later, so whatever a thread waits for is held by a thread that is already running.

#include "kernels/launch.hpp"

namespace septa {

/// A NaN with every bit set, which publish() never stores.
inline constexpr int pending_byte = 0xff;

SEPTA_HD inline double pending() {
  const Index bits = -1;
  double value = 0;
  __builtin_memcpy(&value, &bits, sizeof bits);
  return value;
}

SEPTA_HD inline bool is_pending(double value) {
  Index bits = 0;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return bits == -1;
}

/// Whether a result stands alone, or also vouches for what its row wrote before it.
enum class Covers { itself, earlier_writes };

template <Covers What = Covers::itself>
SEPTA_HD double peek(const double* slot) {
  double value = 0;
#ifdef __CUDA_ARCH__
  // Acquiring empties the L1 cache, so it is left until there is something to acquire.
  asm volatile("ld.relaxed.gpu.f64 %0, [%1];" : "=d"(value) : "l"(slot) : "memory");
  if (What == Covers::earlier_writes && !is_pending(value))
    asm volatile("ld.acquire.gpu.f64 %0, [%1];" : "=d"(value) : "l"(slot) : "memory");
#else
  __atomic_load(slot, &value, What == Covers::itself ? __ATOMIC_RELAXED : __ATOMIC_ACQUIRE);
#endif
  return value;
}

template <Covers What = Covers::itself>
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

/// Every wait ends unless something else overwrites the results. If that happens, the kernel
/// fails after a minute or so, and does not hold the GPU for ever.
class Patience {
 public:
  __device__ void spend() {
    if (++polls_ == 1U << 28U) __trap();
  }

 private:
  unsigned polls_ = 0;
};

/// The counters that these kernels share. The first is zero between kernels.
inline unsigned* ticket_counters() {
  follow_all_branches();
  return context().tickets.ensure(4);
}

/// Numbers the blocks of a grid in the order in which they start.
__device__ inline unsigned draw_block_ticket(unsigned* counter) {
  __shared__ unsigned ticket;
  if (threadIdx.x == 0) ticket = atomicInc(counter, gridDim.x - 1);  // the last leaves 0 behind
  __syncthreads();
  return ticket;
}

}  // namespace cuda

#endif

}  // namespace septa
