#include "kernels/star_factor.hpp"

#ifdef __CUDACC__
#include "kernels/cuda/wavefront.cuh"
#else
#include "kernels/cpu/wavefront.hpp"
#endif

namespace septa {

template <class B>
PivotRatios factor_star(B backend, const Layout& layout, const StarView& matrix, double shift,
                        double* inverse) {
  StarPivots pivots{Sweep(layout, true), matrix.lower, matrix.upper,
                    matrix.centre,       1 + shift,    inverse};
  for (int axis = layout.dimensions; axis < 3; ++axis)
    pivots.lower[axis] = pivots.upper[axis] = matrix.centre;
  run_wavefront(backend, pivots);
  const double* centre = matrix.centre;
  return least_ratios(total(backend, "pivot_ratios", layout, [=] SEPTA_HD(Cell cell) {
    if (centre[cell] == 0) return pivot_totals(std::isfinite(inverse[cell]) ? 1 : NAN);
    return pivot_totals(1 / (inverse[cell] * centre[cell]));
  }));
}

template <class B>
void invert_centre(B backend, const Layout& layout, const StarView& matrix, double* inverse) {
  const double* centre = matrix.centre;
  for_each_cell(backend, "invert_centre", layout, [=] SEPTA_HD(Cell cell) {
    inverse[cell] = centre[cell] == 0 ? 0 : 1 / centre[cell];
  });
}

template <class B>
void solve_star(B backend, const Layout& layout, const StarView& matrix, const double* inverse,
                Part triangle, const double* b, double* x) {
  const bool forwards = triangle == Part::lower;
  std::array<const double*, 3> band = forwards ? matrix.lower : matrix.upper;
  for (int axis = layout.dimensions; axis < 3; ++axis) band[axis] = band[0];
  run_wavefront(backend, StarSweep{Sweep(layout, forwards), band, inverse, forwards, b, x});
}

template PivotRatios factor_star(CompiledBackend, const Layout&, const StarView&, double, double*);
template void invert_centre(CompiledBackend, const Layout&, const StarView&, double*);
template void solve_star(CompiledBackend, const Layout&, const StarView&, const double*, Part,
                         const double*, double*);

}  // namespace septa
