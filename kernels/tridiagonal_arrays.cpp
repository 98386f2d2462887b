#include "kernels/tridiagonal_arrays.hpp"

#include "kernels/tridiagonal.hpp"

namespace septa {

template <class B>
void solve_stored_lines(B backend, const Range& range, int axis, bool periodic,
                        const TridiagonalArrays& rows, double* x) {
  solve_lines(backend, "solve_stored_lines", range, axis, periodic, rows,
              [=] SEPTA_HD(Cell cell, double value) { x[cell] = value; });
}

template <class B>
void solve_tridiagonal(B backend, const Range& range, int axis, bool periodic,
                       const TridiagonalArrays& rows, double* x) {
  // From here a block of solve_lines() holds too few lines side by side, or too little of one.
  // Beyond the longest, solve_batch() would allocate in every call.
  const int shortest = axis == 0 ? 4097 : 1024;
  const int longest = axis == 0 ? 1 << 17 : 1 << 13;
  const Box& box = range.box;
  if (!B::is_gpu || box.empty() || box.extent(axis) < shortest || box.extent(axis) > longest)
    return solve_stored_lines(backend, range, axis, periodic, rows, x);
  const Index first = range.cell(box.begin);
  solve_batch<B, double>(backend, lines_of(range, axis, periodic),
                         {rows.lower + first, rows.diagonal + first, rows.upper + first},
                         rows.rhs + first, x + first, Pivoting::never);
}

template void solve_stored_lines(CompiledBackend, const Range&, int, bool, const TridiagonalArrays&,
                                 double*);
template void solve_tridiagonal(CompiledBackend, const Range&, int, bool, const TridiagonalArrays&,
                                double*);

}  // namespace septa
