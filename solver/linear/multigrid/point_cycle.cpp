// A level that smooths costs two passes over its matrix. The first Jacobi step starts from zero,
// so it is only relaxation × rhs, and is recomputed rather than stored. A coarse level's answer
// replaces its right-hand side.

#include "kernels/product.hpp"
#include "solver/linear/multigrid/interpolation.hpp"
#include "solver/linear/multigrid/steps.hpp"

namespace septa::multigrid {
namespace {

struct FirstStep {
  const float* relaxation;
  const double* rhs;
  SEPTA_HD double operator()(Index cell) const { return relaxation[cell] * rhs[cell]; }
};

struct NoStep {
  SEPTA_HD double operator()(Index /*cell*/) const { return 0; }
};

/// Dividing by a row's magnitude keeps the smoother convergent on any positive definite matrix.
template <class B, class Rows>
void find_relaxation(B backend, const Level& level, Rows rows) {
  const double twice_damping = 2 * level.damping;
  float* relaxation = level.relaxation;
  for_each_cell(backend, "find_relaxation", level.domain, [=] SEPTA_HD(Cell cell) {
    const double centre = rows.centre[cell];
    const double damped = (centre + rows.magnitude(cell)) / twice_damping;
    const double divisor = damped > centre ? damped : centre;
    relaxation[cell] = static_cast<float>(centre > 0 ? 1 / (divisor + 0x1p-120) : 0);
  });
}

template <int Axis, class B, class Rows>
void collapse_weights(B backend, const Level& fine, const Level& coarse, Rows rows) {
  const Between<Axis> between(fine, coarse);
  Weights* weights = coarse.weights;
  for_each_cell(backend, "collapse_weights", between.coarse, [=] SEPTA_HD(Cell cell) {
    const Collapsed row = between.collapse(rows, cell);
    const double inverse = 1 / (row.total() > 0 ? row.total() : 1);
    weights[cell].low = static_cast<float>(row.low * inverse);
    weights[cell].high = static_cast<float>(row.high * inverse);
  });
}

template <class B>
void take_first_step(B backend, const Level& level, FirstStep step) {
  double* x = level.work;
  for_each_cell(backend, "first_step", level.domain,
                [=] SEPTA_HD(Cell cell) { x[cell] = step(cell); });
}

template <class B, class Rows>
void find_residual(B backend, const Level& level, const Range& cells, Rows rows, FirstStep step) {
  double* residual = level.work;
  for_each_cell(backend, "first_step_residual", cells, [=] SEPTA_HD(Cell cell) {
    const double centre = rows.centre[cell];
    const double left = step.rhs[cell] - centre * step(cell) -
                        rows.sum(cell, [&](double entry, Index at) { return entry * step(at); });
    residual[cell] = centre > 0 ? left : 0;
  });
}

template <int Axis, class B>
void restrict_residual(B backend, const Level& fine, const Level& coarse, const double* residual) {
  const Range from = fine.domain;
  const Index previous = coarse.domain.stride[Axis];
  const Weights* weights = coarse.weights;
  double* rhs = coarse.rhs;
  for_each_cell(backend, "restrict", coarse.domain, [=] SEPTA_HD(Cell cell) {
    const Index at = fine_place<Axis>(from, cell);
    rhs[cell] = residual[at] + weights[cell - previous].high * residual[at - from.step(Axis)] +
                weights[cell].low * residual[at + from.step(Axis)];
  });
}

/// The second Jacobi step, from the level's work vector.
template <class Rows>
struct SecondStep {
  Rows rows;
  FirstStep first;
  const double* x;
  Finest finest;

  SEPTA_HD double operator()(Cell cell) const {
    const double centre = rows.centre[cell];
    const double rhs = first.rhs[cell];
    const double found =
        x[cell] + first.relaxation[cell] * (rhs - centre * x[cell] - rows.times(x, cell));
    return Rows::is_finest ? finest.answer(cell, !(centre > 0), rhs, found) : found;
  }
};

template <class B, class Step>
void store_step(B backend, const Range& cells, Step step, double* answer) {
  for_each_cell(backend, "second_step", cells,
                [=] SEPTA_HD(Cell cell) { answer[cell] = step(cell); });
}

template <class B>
void descend(const Level& level, const Level& coarse, double* rhs) {
  if (level.move) return level.move->forward(B{}, rhs, coarse.rhs);
  double* residual = rhs;
  if (level.smooths) {
    overlap_halos<B>(level.domain, {{rhs}}, nullptr, [&](const Range& cells, double* /*sum*/) {
      with_rows(level, [&](auto rows) {
        find_residual(B{}, level, cells, rows, {level.relaxation, rhs});
      });
    });
    residual = level.work;
  }
  fill_halo_along(B{}, level.domain, level.halved, residual);
  with_axis(level.halved,
            [&](auto axis) { restrict_residual<axis>(B{}, level, coarse, residual); });
}

template <class B>
void correct(const Level& level, const Level& coarse, double* rhs) {
  if (level.move) return level.move->backward(B{}, coarse.rhs, rhs);
  fill_halo_along(B{}, coarse.domain, level.halved, coarse.rhs);
  const FirstStep step{level.relaxation, rhs};
  with_axis(level.halved, [&](auto axis) {
    level.smooths
        ? interpolate<axis>(B{}, level, coarse, coarse.domain, coarse.rhs, step, level.work)
        : interpolate<axis>(B{}, level, coarse, coarse.domain, coarse.rhs, NoStep{}, rhs);
  });
}

}  // namespace

template <class B>
void PointCycle<B>::prepare_smoothing(const Level& level) {
  if (!level.smooths) return;
  with_rows(level, [&](auto rows) { find_relaxation(B{}, level, rows); });
  fill_halo(B{}, level.domain, level.relaxation);
}

template <class B>
void PointCycle<B>::find_weights(const Level& fine, const Level& coarse) {
  with_rows(fine, [&]<class Rows>(Rows rows) {
    if constexpr (Rows::side > 0)
      with_axis(fine.halved, [&](auto axis) { collapse_weights<axis>(B{}, fine, coarse, rows); });
  });
}

template <class B>
void PointCycle<B>::apply(std::span<const Level> levels, const Finest& finest, double* r, double* z,
                          double* dot) {
  const auto rhs_of = [&](std::size_t n) { return n == 0 ? r : levels[n].rhs; };
  const std::size_t coarsest = levels.size() - 1;
  for (std::size_t n = 0; n < coarsest; ++n) descend<B>(levels[n], levels[n + 1], rhs_of(n));
  for (std::size_t n = levels.size(); n-- > 0;) {
    const Level& level = levels[n];
    const FirstStep first{level.relaxation, rhs_of(n)};
    n == coarsest ? take_first_step(B{}, level, first)
                  : correct<B>(level, levels[n + 1], rhs_of(n));
    if (!level.smooths) continue;
    with_rows(level, [&]<class Rows>(Rows rows) {
      const SecondStep<Rows> second{rows, first, level.work, finest};
      if constexpr (Rows::is_finest) {
        store_product(B{}, level.domain, second, z, r, dot, level.work);
      } else {
        overlap_halos<B>(level.domain, {{level.work}}, nullptr,
                         [&](const Range& cells, double* /*sum*/) {
                           store_step(B{}, cells, second, level.rhs);
                         });
      }
    });
  }
}

template struct PointCycle<CompiledBackend>;

}  // namespace septa::multigrid
