// Lines run along the levels' first axis, so they are contiguous whatever their colour. The layers
// that the next level keeps are smoothed first on the way down, and last on the way up. Weights
// follow Schaffer (SIAM J. Sci. Comput. 20, 1998), with line solves in place of his plane solves.

#include "kernels/loaded_lines.hpp"
#include "kernels/product.hpp"
#include "solver/linear/multigrid/interpolation.hpp"
#include "solver/linear/multigrid/steps.hpp"

namespace septa::multigrid {
namespace {

/// Where the kinds of neighbour lie in Rows: in other layers across the halved axis, on the cell's
/// own line, and on other lines of its layer.
template <class Rows>
struct Groups {
  static constexpr int on_line = 2 * Rows::side;
  static constexpr int in_layer = on_line + 2;
};

/// Levels with fewer neighbours have no lines.
template <class Run>
void with_line_rows(const Level& level, Run run) {
  with_rows(level, [&]<class Rows>(Rows rows) {
    if constexpr (Rows::rest >= 2) run(rows);
  });
}

/// A line's own entries. Rows of zeros become rows of the identity.
template <class Entry>
struct LineMatrix {
  const Entry* lower;
  const double* centre;
  const Entry* upper;

  SEPTA_HD TridiagonalRow operator()(Cell cell, double rhs) const {
    const double diagonal = centre[cell];
    return {lower[cell], diagonal > 0 ? diagonal : 1, upper[cell], rhs};
  }
};

/// The right-hand side, less the pull of the neighbouring lines that are not still zero.
template <class Rows, bool OtherLayers, bool OwnLayer>
struct LineLoad {
  Rows rows;
  const double* rhs;
  const double* x;

  SEPTA_HD double operator()(Cell cell) const {
    double load = rhs[cell];
    if constexpr (OtherLayers) load -= rows.template times<0, Groups<Rows>::on_line>(x, cell);
    if constexpr (OwnLayer) load -= rows.template times<Groups<Rows>::in_layer>(x, cell);
    return load;
  }
};

/// Solves the lines of one colour: in odd layers or even, and odd or even within their layer.
template <bool OtherLayers, bool OwnLayer, class B, class Rows>
void relax_colour(B backend, const Level& level, const Rows& rows, int layer, int line) {
  const int axis = level.split_axis();
  const Range lines = alternate_layers(alternate_layers(level.domain, axis, layer), 3 - axis, line);
  constexpr int on_line = Groups<Rows>::on_line;
  const LineMatrix<typename Rows::Value> matrix{rows.entry[on_line], rows.centre,
                                                rows.entry[on_line + 1]};
  const auto solve = [&](auto load) {
    solve_loaded_lines(backend, "relax_lines", lines, level.domain.periodic[0], matrix, load,
                       level.work);
  };
  if constexpr (OtherLayers || OwnLayer) {
    solve(LineLoad<Rows, OtherLayers, OwnLayer>{rows, level.rhs, level.work});
  } else {
    solve(StoredValues{level.rhs});
  }
}

/// Between the two colours of the same layers. The first and last layers of an odd ring touch, and
/// must not see each other's progress, or the two sweeps would not mirror each other.
template <class B>
void fill_halo_within_layers(B backend, const Level& level) {
  Subdomain layers = level.domain;
  layers.periodic[level.split_axis()] = false;
  fill_halo(backend, layers, level.work);
}

template <class B, class Rows>
void smooth_from_zero(B backend, const Level& level, const Rows& rows) {
  relax_colour<false, false>(backend, level, rows, 0, 0);
  fill_halo_within_layers(backend, level);
  relax_colour<false, true>(backend, level, rows, 0, 1);
  fill_halo(backend, level.domain, level.work);
  relax_colour<true, false>(backend, level, rows, 1, 0);
  fill_halo_within_layers(backend, level);
  relax_colour<true, true>(backend, level, rows, 1, 1);
  fill_halo(backend, level.domain, level.work);
}

template <class B, class Rows>
void smooth_in_reverse(B backend, const Level& level, const Rows& rows) {
  for (const int layer : {1, 0}) {
    relax_colour<true, true>(backend, level, rows, layer, 1);
    fill_halo_within_layers(backend, level);
    relax_colour<true, true>(backend, level, rows, layer, 0);
    fill_halo(backend, level.domain, level.work);
  }
}

/// After smooth_from_zero(), a line's residual is the pull of just the lines that it did not see.
template <int Axis, class B, class Rows>
void restrict_residual(B backend, const Level& fine, const Level& coarse, Rows rows) {
  const Range from = fine.domain;
  const Index step = fine.domain.stride[Axis];
  const Index previous = coarse.domain.stride[Axis];
  const Weights* weights = coarse.weights;
  const double* x = fine.work;
  double* rhs = coarse.rhs;
  for_each_cell(backend, "restrict_lines", coarse.domain, [=] SEPTA_HD(Cell cell) {
    const auto in_layer = [&](Index at) {
      return rows.template times<Groups<Rows>::in_layer>(x, at);
    };
    const Index at = fine_place<Axis>(from, cell);
    double pull = rows.template times<0, Groups<Rows>::on_line>(x, at);
    if (cell.along(3 - Axis) % 2 == 0)
      pull += in_layer(at) + weights[cell - previous].high * in_layer(at - step) +
              weights[cell].low * in_layer(at + step);
    rhs[cell] = -pull;
  });
}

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
  for_each_cell(backend, "collapse_lines", between.coarse, [=] SEPTA_HD(Cell cell) {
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
  solve_lines<0>(backend, "solve_weights", between.coarse, periodic, to_low,
                 StoreWeight{&coarse.weights->low});
  solve_lines<0>(backend, "solve_weights", between.coarse, periodic, to_high,
                 StoreWeight{&coarse.weights->high});
}

/// Summing a layer ignores how the weights vary from line to line. One sweep over the layer's own
/// equations mends most of that, and saves a tenth of the iterations on rough media.
template <int Axis, int First, class B, class Rows>
void relax_weights(B backend, const Level& fine, const Level& coarse, Rows rows, float* weights) {
  const Between<Axis> between(fine, coarse);
  double* rhs = fine.rhs;
  double* x = fine.work;
  for_each_cell(backend, "spread_weights", between.coarse, [=] SEPTA_HD(Cell cell) {
    const Index at = between.place(cell);
    rhs[at] = -rows.template sum<First, First + Rows::side>(at);
    x[at] = weights[2 * cell.at];
  });
  for (const int line : {1, 0}) {
    fill_halo_within_layers(backend, fine);
    relax_colour<false, true>(backend, fine, rows, 1, line);
  }
  for_each_cell(backend, "gather_weights", between.coarse, [=] SEPTA_HD(Cell cell) {
    weights[2 * cell.at] = static_cast<float>(x[between.place(cell)]);
  });
}

/// Calls run(rows, the halved axis as a constant).
template <class Run>
void with_halving(const Level& level, Run run) {
  with_line_rows(level, [&]<class Rows>(Rows rows) {
    if constexpr (Rows::side > 0)
      level.halved == 1 ? run(rows, std::integral_constant<int, 1>{})
                        : run(rows, std::integral_constant<int, 2>{});
  });
}

template <class B>
void turn_in(B backend, const Level& level, const Finest& finest, const double* r) {
  const Turned source = finest.in_grid();
  const double* centre = level.centre;
  double* rhs = level.rhs;
  for_each_cell(backend, "turn_in", level.domain, [=] SEPTA_HD(Cell cell) {
    const double value = r[source(cell)];
    rhs[cell] = centre[cell] > 0 ? value : 0;
  });
}

struct TurnOut {
  Finest finest;
  Turned source;
  const double* centre;
  const double* x;
  const double* r;

  SEPTA_HD double operator()(Cell cell) const {
    const Index at = source(cell);
    return finest.answer(cell, !(centre[at] > 0), r[cell], x[at]);
  }
};

}  // namespace

template <class B>
void LineCycle<B>::find_weights(const Level& fine, const Level& coarse) {
  with_halving(fine, [&]<class Rows>(Rows rows, auto axis) {
    solve_weights<axis>(B{}, fine, coarse, rows);
    if (fine.domain.cells(axis) == 2 || fine.domain.cells(3 - axis) == 1) return;
    relax_weights<axis, 0>(B{}, fine, coarse, rows, &coarse.weights->low);
    relax_weights<axis, Rows::side>(B{}, fine, coarse, rows, &coarse.weights->high);
  });
}

template <class B>
void LineCycle<B>::apply(std::span<const Level> levels, const Finest& finest, double* r, double* z,
                         double* dot) {
  const Level& top = levels.front();
  turn_in(B{}, top, finest, r);
  for (std::size_t n = 0; n < levels.size(); ++n) {
    const Level& level = levels[n];
    with_line_rows(level, [&](auto rows) { smooth_from_zero(B{}, level, rows); });
    if (level.halved == Stage::none) break;
    with_halving(level, [&](auto rows, auto axis) {
      restrict_residual<axis>(B{}, level, levels[n + 1], rows);
    });
  }
  for (std::size_t n = levels.size(); n-- > 0;) {
    const Level& level = levels[n];
    if (level.halved != Stage::none) {
      const Level& coarse = levels[n + 1];
      (level.halved == 1 ? interpolate<1, B, StoredValues>
                         : interpolate<2, B, StoredValues>)(B{}, level, coarse, coarse.work,
                                                            {level.work}, level.work);
      fill_halo(B{}, level.domain, level.work);
    }
    // A single line is solved already.
    if (level.domain.box.size() > level.domain.cells(0))
      with_line_rows(level, [&](auto rows) { smooth_in_reverse(B{}, level, rows); });
  }
  const TurnOut answer{finest, finest.in_level(top), top.centre, top.work, r};
  store_product(B{}, finest.grid, answer, z, r, dot);
}

template struct LineCycle<CompiledBackend>;

}  // namespace septa::multigrid
