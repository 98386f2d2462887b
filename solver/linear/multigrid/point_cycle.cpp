// A level that smooths costs two passes over its matrix. The first Jacobi step starts from zero,
// so it is only relaxation × rhs, and is recomputed rather than stored. A coarse level's answer
// replaces its right-hand side.

#include "kernels/product.hpp"
#include "solver/linear/multigrid/steps.hpp"
#include "solver/linear/multigrid/transfer.hpp"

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

/// Smoothing needs only the number of neighbours.
template <int... Counts, class Run>
void with_count(const Level& level, Run run) {
  const auto count = static_cast<int>(level.neighbours.size());
  const bool found =
      ((count == Counts && (run(SummedRows<0, Counts>(level, level.rounded_entries)), true)) ||
       ...);
  if (!found) throw std::logic_error("no multigrid kernel for this stencil");
}

template <class Run>
void with_any_count(const Level& level, Run run) {
  with_count<0, 2, 4, 6, 8, 14, 18, 26>(level, run);
}

/// Calls run(transfer) for the halvings that start at this level. Their axes ascend.
template <class B, class Run>
void with_transfer(const Level* level, Run run) {
  unsigned axes = 0;
  for (int n = 0; n < level->span; ++n) axes |= 1U << static_cast<unsigned>(level[n].halved);
  if constexpr (B::is_gpu) {
    if (axes == 0b011) return run(Transfer<0, 1>(level));
    if (axes == 0b101) return run(Transfer<0, 2>(level));
    if (axes == 0b110) return run(Transfer<1, 2>(level));
    if (axes == 0b111) return run(Transfer<0, 1, 2>(level));
  } else {
    if (level->halved == 0 && level->kept.empty()) return run(EvenTransfer(level));
  }
  with_axis(level->halved, [&](auto axis) { run(Transfer<axis>(level)); });
}

/// Fills what the transfer from `level` reads of a field of `domain`.
template <class B>
void fill_for_transfer(const Level& level, const Subdomain& domain, double* field) {
  level.span == 1 ? fill_halo_along(B{}, domain, level.halved, field)
                  : fill_halo(B{}, domain, field);
}

/// Dividing by a row's magnitude keeps the smoother convergent on any positive definite matrix.
template <class B, class Rows>
void find_relaxation(B backend, const Level& level, Rows rows) {
  const double twice_damping = 2 * level.damping;
  float* relaxation = level.relaxation;
  for_each_cell(backend, "find_relaxation", level.domain, [=] SEPTA_HD(Cell cell) {
    const double centre = rows.diagonal(cell);
    const double damped = (centre + rows.magnitude(cell)) / twice_damping;
    const double divisor = damped > centre ? damped : centre;
    relaxation[cell] = static_cast<float>(centre > 0 ? 1 / (divisor + 0x1p-120) : 0);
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
    const double left = step.rhs[cell] - rows.product(step, cell);
    residual[cell] = step.relaxation[cell] > 0 ? left : 0;
  });
}

struct InWork {
  const double* work;
  SEPTA_HD double operator()(Index cell) const { return work[cell]; }
};

/// The second Jacobi step, from x(place).
template <class Rows, class Start, bool IsFinest>
struct SecondStep {
  Rows rows;
  FirstStep first;
  Start x;
  Finest finest;

  SEPTA_HD double operator()(Cell cell) const {
    const double relaxation = first.relaxation[cell];
    const double rhs = first.rhs[cell];
    const double found = x(cell) + relaxation * (rhs - rows.product(x, cell));
    return IsFinest ? finest.answer(cell, !(relaxation > 0), rhs, found) : found;
  }
};

template <class B, class Step>
void store_step(B backend, const Range& cells, Step step, double* answer) {
  for_each_cell(backend, "second_step", cells,
                [=] SEPTA_HD(Cell cell) { answer[cell] = step(cell); });
}

template <class B>
void descend(const Level* level, double* rhs) {
  const Level& coarse = level[level->span];
  if (level->move) return level->move->forward(B{}, rhs, coarse.rhs);
  double* residual = rhs;
  if (level->smooths) {
    overlap_halos<B>(level->domain, {{rhs}}, nullptr, [&](const Range& cells, double* /*sum*/) {
      with_any_count(*level, [&](auto rows) {
        find_residual(B{}, *level, cells, rows, {level->relaxation, rhs});
      });
    });
    residual = level->work;
  }
  fill_for_transfer<B>(*level, level->domain, residual);
  with_transfer<B>(level, [&](auto transfer) {
    restrict_to(B{}, transfer, coarse.domain, residual, coarse.rhs);
  });
}

template <class B>
void correct(const Level* level, double* rhs) {
  const Level& coarse = level[level->span];
  if (level->move) return level->move->backward(B{}, coarse.rhs, rhs);
  fill_for_transfer<B>(*level, coarse.domain, coarse.rhs);
  const FirstStep step{level->relaxation, rhs};
  with_transfer<B>(level, [&]<class Transfer>(Transfer transfer) {
    if (level->smooths)
      interpolate(B{}, transfer, coarse.domain, coarse.rhs, step, level->work);
    else if constexpr (Transfer::span == 1)
      interpolate(B{}, transfer, coarse.domain, coarse.rhs, NoStep{}, rhs);
  });
}

template <class B>
void smooth_coarse(const Level& level) {
  with_count<0, 2, 4, 8, 14, 26>(level, [&]<class Rows>(Rows rows) {
    const SecondStep<Rows, InWork, false> second{
        rows, {level.relaxation, level.rhs}, {level.work}, {}};
    overlap_halos<B>(
        level.domain, {{level.work}}, nullptr,
        [&](const Range& cells, double* /*sum*/) { store_step(B{}, cells, second, level.rhs); });
  });
}

/// `start` reads the neighbours in the field `wide`.
template <class B, class Start>
void smooth_finest(const Level& level, const Finest& finest, Start start, double* wide, double* r,
                   double* z, double* dot) {
  with_count<0, 2, 4, 6, 8, 18>(level, [&]<class Rows>(Rows rows) {
    const SecondStep<Rows, Start, true> second{rows, {level.relaxation, r}, start, finest};
    store_product(B{}, level.domain, second, z, r, dot, wide);
  });
}

}  // namespace

template <class B>
void PointCycle<B>::prepare_smoothing(const Level& level) {
  if (!level.smooths) return;
  with_any_count(level, [&](auto rows) { find_relaxation(B{}, level, rows); });
  fill_halo(B{}, level.domain, level.relaxation);
}

template <class B>
void PointCycle<B>::apply(std::span<const Level> levels, const Finest& finest, double* r, double* z,
                          double* dot) {
  const Level& top = levels.front();
  if (levels.size() == 1)
    return smooth_finest<B>(top, finest, FirstStep{top.relaxation, r}, r, r, z, dot);
  const auto rhs_of = [&](std::size_t n) { return n == 0 ? r : levels[n].rhs; };
  const std::size_t coarsest = levels.size() - 1;
  for (std::size_t n = 0; n < coarsest; n += levels[n].span) descend<B>(&levels[n], rhs_of(n));
  take_first_step(B{}, levels.back(), {levels.back().relaxation, rhs_of(coarsest)});
  for (std::size_t n = coarsest; n > 0; --n) {
    if (levels[n].smooths) smooth_coarse<B>(levels[n]);
    if (levels[n - 1].span > 0) correct<B>(&levels[n - 1], rhs_of(n - 1));
  }
  smooth_finest<B>(top, finest, InWork{top.work}, top.work, r, z, dot);
}

template void PointCycle<CompiledBackend>::prepare_smoothing(const Level&);
template void PointCycle<CompiledBackend>::apply(std::span<const Level>, const Finest&, double*,
                                                 double*, double*);

}  // namespace septa::multigrid
