#pragma once
// Runs rows that depend on earlier rows, with no barrier and no analysis (Su et al., 2020):
//
//   for_each_row_in_order<Lanes>(backend, name, count, chunk, attempt)
//
// attempt(team, position, progress) does what it can without waiting, and returns true once its
// row is finished. `progress` starts at 0 and is kept between attempts.

#include <thread>

#include "kernels/handover.hpp"
#include "kernels/team.hpp"

namespace septa {

#ifdef __CUDACC__

namespace cuda {

/// Lanes that are done stay in the loop, so none waits for a parked lane.
template <int Lanes, class Attempt>
__global__ void __launch_bounds__(block_size)
    attempt_rows(int count, const __grid_constant__ Attempt attempt, unsigned* tickets) {
  await_earlier_kernels();
  const unsigned position = draw_block_ticket(tickets) * (block_size / Lanes) + threadIdx.x / Lanes;
  const auto team = Team<Lanes>::of_this_thread();
  int progress = 0;
  bool done = position >= static_cast<unsigned>(count);
  for (Patience patience; __any_sync(all_lanes, !done); patience.spend())
    if (!done) done = attempt(team, static_cast<int>(position), progress);
}

}  // namespace cuda

template <int Lanes, class Attempt>
void for_each_row_in_order(Cuda, const char* name, int count, int /*chunk*/, Attempt attempt) {
  cuda::launch(name, cuda::attempt_rows<Lanes, Attempt>,
               {cuda::ceil_div(count, cuda::block_size / Lanes), cuda::block_size}, count, attempt,
               cuda::ticket_counters());
}

#else

/// A thread takes `chunk` rows at a time. With a plane a chunk, threads follow each other through
/// consecutive planes as a pipeline.
template <int Lanes, class Attempt>
void for_each_row_in_order(Cpu /*backend*/, const char* /*name*/, int count, int chunk,
                           Attempt attempt) {
  Index tickets = 0;
#pragma omp parallel firstprivate(attempt) if (chunk < count)
  for (Index first = 0; (first = __atomic_fetch_add(&tickets, chunk, __ATOMIC_RELAXED)) < count;) {
    const int end = static_cast<int>(std::min<Index>(count, first + chunk));
    for (int position = static_cast<int>(first); position < end; ++position)
      // Yielding lets the leader get ahead, so the two stop sharing cache lines.
      for (int progress = 0; !attempt(Team<1>{}, position, progress);) std::this_thread::yield();
  }
}

#endif

}  // namespace septa
