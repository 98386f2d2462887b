// The layers that the next level keeps are smoothed first on the way down, and last on the way up.

#include "kernels/product.hpp"
#include "solver/linear/multigrid/line_relaxation.hpp"
#include "solver/linear/multigrid/steps.hpp"
#include "solver/linear/multigrid/transfer.hpp"

namespace septa::multigrid {
namespace {

/// After smoothing from zero, a line's residual is the pull of just the lines that it did not see.
template <int Axis, class B, class Rows>
void restrict_residual(B backend, const Level& fine, const Level& coarse, Rows rows,
                       Planes planes) {
  const Halving<Axis> halving(fine, coarse);
  const Index step = fine.domain.stride[Axis];
  const Index previous = coarse.domain.stride[Axis];
  const Weights* weights = coarse.weights;
  const double* x = fine.work;
  double* rhs = coarse.rhs;
  for_each_cell(backend, "restrict_lines", planes.of(coarse.domain, Axis == 2 ? 2 : 1),
                [=] SEPTA_HD(Cell cell) {
                  const auto in_layer = [&](Index at) {
                    return rows.template times<Groups<Rows>::in_layer>(x, at);
                  };
                  const Index at = halving.place(cell);
                  double pull = rows.template times<0, Groups<Rows>::on_line>(x, at);
                  if (cell.along(3 - Axis) % 2 == 0)
                    pull += in_layer(at) + weights[cell - previous].high * in_layer(at - step) +
                            weights[cell].low * in_layer(at + step);
                  rhs[cell] = -pull;
                });
}

template <bool OtherLayers, bool OwnLayer, class B, class Rows>
auto colour(B backend, const Level& level, const Rows& rows, int layer, int line) {
  return [=, &level, &rows](Planes planes) {
    relax_colour<OtherLayers, OwnLayer>(backend, level, rows, layer, line, planes);
  };
}

template <class B, class Rows>
void smooth_from_zero(const Level& level, const Rows& rows, const WavefrontStep& last) {
  const Subdomain layers = within_layers(level);
  run_as_wavefront(B{}, level.domain, level.work,
                   {{colour<false, false>(B{}, level, rows, 0, 0), &layers},
                    {colour<false, true>(B{}, level, rows, 0, 1), &level.domain},
                    {colour<true, false>(B{}, level, rows, 1, 0), &layers},
                    {colour<true, true>(B{}, level, rows, 1, 1), &level.domain},
                    last});
}

template <class B, class Rows>
void smooth_in_reverse(const Level& level, const Rows& rows, const WavefrontStep& first) {
  const Subdomain layers = within_layers(level);
  run_as_wavefront(B{}, level.domain, level.work,
                   {first,
                    {colour<true, true>(B{}, level, rows, 1, 1), &layers},
                    {colour<true, true>(B{}, level, rows, 1, 0), &level.domain},
                    {colour<true, true>(B{}, level, rows, 0, 1), &layers},
                    {colour<true, true>(B{}, level, rows, 0, 0), &level.domain}});
}

template <class B>
void descend(const Level& level, const Level& coarse) {
  if (level.move) return level.move->forward(B{}, level.rhs, coarse.rhs);
  with_halving(level, [&](auto rows, auto axis) {
    const auto hand_down = [&](Planes planes) {
      restrict_residual<decltype(axis)::value>(B{}, level, coarse, rows, planes);
    };
    smooth_from_zero<B>(level, rows, {hand_down});
  });
}

template <class B>
void smooth_coarsest(const Level& level) {
  with_line_rows(level, [&](auto rows) {
    const WavefrontStep nothing{[](Planes /*planes*/) {}};
    smooth_from_zero<B>(level, rows, nothing);
    // A single line is solved already.
    const Int3 cells = level.domain.global_cells;
    if (cells[1] > 1 || cells[2] > 1) smooth_in_reverse<B>(level, rows, nothing);
  });
}

template <class B>
void ascend(const Level& level, const Level& coarse) {
  if (level.move) {
    level.move->backward(B{}, coarse.work, level.work);
    return fill_halo(B{}, level.domain, level.work);
  }
  with_halving(level, [&](auto rows, auto axis) {
    const auto correct = [&](Planes planes) {
      constexpr int halved = decltype(axis)::value;
      interpolate(B{}, Transfer<halved>(&level), planes.of(coarse.domain, halved == 2 ? 2 : 1),
                  coarse.work, StoredValues{level.work}, level.work);
    };
    smooth_in_reverse<B>(level, rows, {correct, &level.domain});
  });
}

template <class B>
void turn_in(B backend, const Level& level, Turned in_grid, const double* r) {
  double* rhs = level.rhs;
  for_each_cell(backend, "turn_in", level.domain,
                [=] SEPTA_HD(Cell cell) { rhs[cell] = r[in_grid(cell)]; });
}

/// Stores a cell's answer in the caller's field, and returns it for the dot product.
struct TurnOut {
  Finest finest;
  Turned in_grid;
  const double* centre;
  const double* rhs;
  const double* x;
  double* z;

  SEPTA_HD double operator()(Cell cell) const {
    const Index at = in_grid(cell);
    return z[at] = finest.answer(at, !(centre[cell] > 0), rhs[cell], x[cell]);
  }
};

}  // namespace

template <class B>
void LineCycle<B>::apply(std::span<const Level> levels, const Finest& finest, double* r, double* z,
                         double* dot) {
  const Level& top = levels.front();
  turn_in(B{}, top, finest.in_grid(), r);
  for (std::size_t n = 1; n < levels.size(); ++n) descend<B>(levels[n - 1], levels[n]);
  smooth_coarsest<B>(levels.back());
  for (std::size_t n = levels.size() - 1; n > 0; --n) ascend<B>(levels[n - 1], levels[n]);
  const TurnOut answer{finest, finest.in_grid(), top.centre, top.rhs, top.work, z};
  store_product(B{}, top.domain, answer, top.work, top.rhs, dot);
}

template void LineCycle<CompiledBackend>::apply(std::span<const Level>, const Finest&, double*,
                                                double*, double*);

}  // namespace septa::multigrid
