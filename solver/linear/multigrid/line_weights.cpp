// Interpolation after Schaffer (1998): a cell's weight towards one side is what its layer would
// take on if that side were 1 and the other 0. Line solves stand in for his plane solves.

#include "solver/linear/multigrid/interpolation.hpp"
#include "solver/linear/multigrid/line_relaxation.hpp"
#include "solver/linear/multigrid/steps.hpp"

namespace septa::multigrid {
namespace {

/// The lines between coarse ones, each summed over its layer, in arrays that the set-up can spare.
struct WeightEquations {
  Range between;  ///< of the fine level, where `lower` and `upper` are
  double* lower;
  double* upper;
  double* diagonal;
  double* rhs;

  SEPTA_HD TridiagonalRow operator()(Cell cell) const {
    const Index at = between.cell(cell.ijk());
    return {lower[at], diagonal[cell], upper[at], rhs[cell]};
  }
};

/// The coarse cells that have a dropped cell above them.
Range below_dropped(const Level& fine, const Level& coarse) {
  return coarse.domain.over(
      coarse.domain.box.with(fine.halved, 0, fine.domain.cells(fine.halved) / 2));
}

struct StoreWeight {
  float* first;
  SEPTA_HD void operator()(Cell cell, double value) const {
    first[2 * cell.at] = static_cast<float>(value);
  }
};

template <int Axis, class B, class Rows>
void solve_weights(B backend, const Level& fine, const Level& coarse, Rows rows) {
  const Between<Axis> between(fine, coarse);
  const WeightEquations to_low{alternate_layers(fine.domain, Axis, 1), fine.rhs, fine.work,
                               coarse.centre, coarse.rhs};
  WeightEquations to_high = to_low;
  to_high.rhs = coarse.work;
  double* high = to_high.rhs;
  for_each_cell(backend, "collapse_lines", below_dropped(fine, coarse), [=] SEPTA_HD(Cell cell) {
    constexpr int on_line = Groups<Rows>::on_line;
    // Only the widest stencils reach diagonally into the layer, twice downwards and twice upwards.
    constexpr int each = Rows::rest == 8 ? 2 : 0;
    constexpr int diagonals = Rows::count - 2 * each;
    const Index at = between.place(cell);
    const Collapsed row = between.collapse(rows, cell);
    const double lower = Collapsed::positive_part(
        -(rows.entry[on_line][at] + rows.template sum<diagonals, diagonals + each>(at)));
    const double upper = Collapsed::positive_part(
        -(rows.entry[on_line + 1][at] + rows.template sum<diagonals + each>(at)));
    const double diagonal = row.total() + lower + upper;
    to_low.lower[at] = -lower;
    to_low.upper[at] = -upper;
    to_low.diagonal[cell] = diagonal > 0 ? diagonal : 1;
    to_low.rhs[cell] = row.low;
    high[cell] = row.high;
  });
  const bool periodic = fine.domain.periodic[0];
  solve_lines<0>(backend, "solve_weights", below_dropped(fine, coarse), periodic, to_low,
                 StoreWeight{&coarse.weights->low});
  solve_lines<0>(backend, "solve_weights", below_dropped(fine, coarse), periodic, to_high,
                 StoreWeight{&coarse.weights->high});
}

/// Summing a layer ignores how the weights vary from line to line. One sweep over the layer's own
/// equations mends most of that, and saves a tenth of the iterations on rough media.
template <int Axis, int First, class B, class Rows>
void relax_weights(B backend, const Level& fine, const Level& coarse, Rows rows, float* weights) {
  const Between<Axis> between(fine, coarse);
  double* rhs = fine.rhs;
  double* x = fine.work;
  for_each_cell(backend, "spread_weights", below_dropped(fine, coarse), [=] SEPTA_HD(Cell cell) {
    const Index at = between.place(cell);
    rhs[at] = -rows.template sum<First, First + Rows::side>(at);
    x[at] = weights[2 * cell.at];
  });
  for (const int line : {1, 0}) {
    fill_halo(backend, within_layers(fine), x);
    relax_colour<false, true>(backend, fine, rows, 1, line);
  }
  for_each_cell(backend, "gather_weights", below_dropped(fine, coarse), [=] SEPTA_HD(Cell cell) {
    weights[2 * cell.at] = static_cast<float>(x[between.place(cell)]);
  });
}

}  // namespace

template <class B>
void LineCycle<B>::find_weights(const Level& fine, const Level& coarse) {
  with_halving(fine, [&]<class Rows>(Rows rows, auto axis) {
    solve_weights<axis>(B{}, fine, coarse, rows);
    const Int3 cells = fine.domain.global_cells;
    if (cells[axis] == 2 || cells[3 - axis] == 1) return;
    relax_weights<axis, 0>(B{}, fine, coarse, rows, &coarse.weights->low);
    relax_weights<axis, Rows::side>(B{}, fine, coarse, rows, &coarse.weights->high);
  });
}

template void LineCycle<CompiledBackend>::find_weights(const Level&, const Level&);

}  // namespace septa::multigrid
