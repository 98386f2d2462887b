#include "kernels/tridiagonal_arrays.hpp"

#include "kernels/tridiagonal.hpp"

namespace septa {

template <class B>
void solve_tridiagonal(B backend, const Range& range, int axis, bool periodic,
                       const TridiagonalArrays& rows, double* x) {
  solve_lines(backend, "solve_tridiagonal", range, axis, periodic, rows,
              [=] SEPTA_HD(Cell cell, double value) { x[cell] = value; });
}

template void solve_tridiagonal(CompiledBackend, const Range&, int, bool, const TridiagonalArrays&,
                                double*);

}  // namespace septa
