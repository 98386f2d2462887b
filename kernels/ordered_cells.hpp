#pragma once
// Runs cells that depend on the cell before them along each axis:
//
//   mark_pending(backend, range, results)
//   for_each_cell_in_order(backend, name, sweep, attempt)
//
// attempt(cell) returns false, to be called again, if a neighbour's result is still pending.

#include "kernels/ordered_rows.hpp"

#ifndef __CUDACC__
#include <omp.h>

#include <atomic>
#endif

namespace septa {

/// A box of cells in the order of a sweep. Going backwards, (0, 0, 0) is its last cell.
struct Sweep {
  Int3 cells;
  Index origin;
  std::array<Index, 3> step;  ///< in memory, to the next cell of the sweep

  /// With several values a cell, places are those of a cell's first value.
  Sweep(const Layout& layout, bool forwards, int values_a_cell = 1)
      : cells{layout.cells(0) / values_a_cell, layout.cells(1), layout.cells(2)},
        origin(layout.origin),
        step{values_a_cell, layout.stride[1], layout.stride[2]} {
    if (forwards) return;
    origin = cell(cells[0] - 1, cells[1] - 1, cells[2] - 1);
    for (Index& distance : step) distance = -distance;
  }

  SEPTA_HD Cell cell(int i, int j, int k) const {
    return {i, j, k, origin + i * step[0] + j * step[1] + k * step[2]};
  }
  Index size() const { return Index{cells[0]} * cells[1] * cells[2]; }
};

#ifdef __CUDACC__

namespace cuda {

/// A thread takes `run` cells of a line along x, one in each attempt.
template <class Attempt>
struct MarchAlongX {
  Sweep sweep;
  int run;
  Divisor runs_in_line;
  Divisor lines_in_plane;
  Attempt attempt;

  __device__ bool operator()(Team<1>, unsigned position, int& done) const {
    const unsigned line = runs_in_line.quotient(position);
    const unsigned k = lines_in_plane.quotient(line);
    const int i = (position - line * runs_in_line.value) * run + done;
    if (attempt(sweep.cell(i, line - k * lines_in_plane.value, k))) ++done;
    return done == run;
  }
};

struct MarkPending {
  double* results;
  __device__ void operator()(Cell cell) const { results[cell] = pending(); }
};

}  // namespace cuda

inline void mark_pending(Cuda backend, const Range& range, double* results) {
  for_each_cell(backend, "mark_pending", range, cuda::MarkPending{results});
}

/// A thread a cell is quickest while most cells can be resident together. Beyond that only a few
/// planes would be in flight, so a thread takes a whole line.
template <class Attempt>
void for_each_cell_in_order(Cuda backend, const char* name, const Sweep& sweep, Attempt attempt) {
  constexpr Index most_single_cells = 1 << 17;
  const int run = sweep.size() > most_single_cells ? sweep.cells[0] : 1;
  const cuda::Divisor runs{static_cast<unsigned>(sweep.cells[0] / run)};
  const cuda::Divisor lines{static_cast<unsigned>(sweep.cells[1])};
  for_each_row_in_order<1>(backend, name, static_cast<int>(sweep.size() / run), 0,
                           cuda::MarchAlongX<Attempt>{sweep, run, runs, lines, attempt});
}

#else

namespace cpu {

/// Calls visit(first cell, length) for runs along x, each after those that it depends on. Every
/// thread keeps to one strip of each layer, a layer behind the thread before it.
template <class Visit>
void for_each_run_in_order(const Sweep& sweep, Visit visit) {
  constexpr int most_strips = 64;
  constexpr int least_strip_cells = 512;
  const int layer_axis = sweep.cells[2] > 1 ? 2 : 1;
  const int strip_axis = layer_axis - 1;
  const int layers = sweep.cells[layer_axis];
  const Index width = sweep.cells[strip_axis];
  const int strips = static_cast<int>(
      std::clamp<Index>(std::min<Index>({sweep.size() / layers / least_strip_cells, width, layers}),
                        1, std::min(most_strips, omp_get_max_threads())));
  struct alignas(64) Progress {
    std::atomic<int> layers{0};
  };
  std::array<Progress, most_strips> finished;
  share(strips, [&](int strip) {
    Box part = Box{{}, sweep.cells}.with(strip_axis, static_cast<int>(width * strip / strips),
                                         static_cast<int>(width * (strip + 1) / strips));
    for (int layer = 0; layer < layers; ++layer) {
      while (strip > 0 && finished[strip - 1].layers.load(std::memory_order_acquire) <= layer)
        std::this_thread::yield();
      part = part.layer(layer_axis, layer);
      for (int j = part.begin[1]; j < part.end[1]; ++j)
        visit(sweep.cell(part.begin[0], j, part.begin[2]), part.extent(0));
      finished[strip].layers.store(layer + 1, std::memory_order_release);
    }
  });
}

}  // namespace cpu

/// The CPU's strips need no flags: an attempt never comes too early.
inline void mark_pending(Cpu /*backend*/, const Range& /*range*/, double* /*results*/) {}

template <class Attempt>
void for_each_cell_in_order(Cpu /*backend*/, const char* /*name*/, const Sweep& sweep,
                            Attempt attempt) {
  cpu::for_each_run_in_order(sweep, [&](Cell first, int length) {
    const Attempt own = attempt;  // so that its members can stay in registers
    for (Cell cell = first; cell.i < first.i + length; ++cell.i, cell.at += sweep.step[0])
      own(cell);
  });
}

#endif

}  // namespace septa
