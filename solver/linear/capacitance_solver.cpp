#include "solver/linear/capacitance_solver.hpp"

#include "kernels/global_sum.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

Subdomain small_grid(const std::array<ShortAxis, 3>& axes, int dimensions) {
  return {{axes[0].axis.cells(), axes[1].axis.cells(), axes[2].axis.cells()},
          dimensions,
          {axes[0].axis.periodic, axes[1].axis.periodic, axes[2].axis.periodic}};
}

struct SmallMetric {
  Subdomain domain;
  std::array<const double*, 3> tables;

  SEPTA_HD double volume(Cell cell) const {
    return tables[0][cell.i] * tables[1][cell.j] * tables[2][cell.k];
  }
  SEPTA_HD double conductance(Cell cell, int a, int high) const {
    const int place = cell.along(a);
    return domain.cells(a) == 1
               ? 0
               : volume(cell) / tables[a][place] * tables[a][domain.cells(a) + place + high];
  }
};

}  // namespace

template <class B>
CapacitanceSolver<B>::CapacitanceSolver(const Subdomain& domain,
                                        const std::array<ShortAxis, 3>& axes)
    : domain_(domain),
      small_(small_grid(axes, domain.dimensions)),
      places_(small_),
      inverse_(small_, {axes[0].axis, axes[1].axis, axes[2].axis}, 1),
      matrix_(small_, star_stencil(domain.dimensions), Symmetry::symmetric),
      cg_(make_cg<B>(small_)),
      relaxation_(small_.size),
      values_(small_.size),
      residual_(small_.size),
      change_(small_.size) {
  places_.origin += small_.offset(domain.global({axes[0].shift, axes[1].shift, axes[2].shift}));
  for (int a = 0; a < 3; ++a) {
    std::vector<double> table = axes[a].axis.widths;
    table.insert(table.end(), axes[a].axis.conductance.begin(), axes[a].axis.conductance.end());
    tables_[a] = Buffer<B>(table);
    if (a < domain.dimensions) losses_[a].ensure(small_.size);
  }
}

template <class B>
std::array<double*, 3> CapacitanceSolver<B>::clear_losses() {
  for (Buffer<B>& loss : losses_) loss.zero();
  return {losses_[0].data(), losses_[1].data(), losses_[2].data()};
}

template <class B>
double* CapacitanceSolver<B>::clear_values() {
  values_.zero();
  return values_.data();
}

/// Cells that are nearly shut off would converge last, so Jacobi's step makes up what A₀ misses.
template <class B>
void CapacitanceSolver<B>::assemble() {
  const std::array<double*, 3> losses{losses_[0].data(), losses_[1].data(), losses_[2].data()};
  for (Buffer<B>& loss : losses_) sum_over_ranks(B{}, domain_, loss.data(), loss.size());
  fill_halos(B{}, small_, {losses[0], losses[1], losses[2]});
  const SmallMetric metric{small_, {tables_[0].data(), tables_[1].data(), tables_[2].data()}};
  const StencilView matrix = matrix_.view();
  double* relaxation = relaxation_.data();
  const auto store = [=] SEPTA_HD(Cell cell) {
    double plain = 0;
    double centre = 0;
    for (int a = 0; a < metric.domain.dimensions; ++a) {
      const double low = metric.conductance(cell, a, 0);
      const double high = metric.conductance(cell, a, 1);
      plain += low + high;
      centre += low * (1 - losses[a][cell]) + high * (1 - losses[a][cell + metric.domain.step(a)]);
      matrix.lower[a][cell] =
          metric.domain.is_cell(a, cell.along(a) - 1) ? -low * (1 - losses[a][cell]) : 0;
    }
    matrix.centre[cell] = centre;
    relaxation[cell] =
        centre > 1e-12 * plain ? 0.5 * (1 - centre / plain) * (1 / centre - 1 / plain) : 0;
  };
  for_each_cell(B{}, "capacitance_matrix", small_, seldom(store));
  matrix_.share_rows();
}

template <class B>
void CapacitanceSolver<B>::apply(double* r, double* z, double* dot) {
  inverse_.apply(r, z, nullptr);
  const double* relaxation = relaxation_.data();
  const auto relax = [=] SEPTA_HD(Cell cell) {
    const double sum = z[cell] + relaxation[cell] * r[cell];
    z[cell] = sum;
    return Sum{{r[cell] * sum}};
  };
  reduce_cells(B{}, "capacitance_relax", small_, relax, StoreSum{dot});
}

template <class B>
void CapacitanceSolver<B>::store_charge(double* x, bool per_volume, double* y) const {
  fill_halo(B{}, small_, x);
  const std::array<const double*, 3> losses{losses_[0].data(), losses_[1].data(),
                                            losses_[2].data()};
  const SmallMetric metric{small_, {tables_[0].data(), tables_[1].data(), tables_[2].data()}};
  const auto store = [=] SEPTA_HD(Cell cell) {
    double sum = 0;
    for (int a = 0; a < metric.domain.dimensions; ++a)
      for (int high = 0; high < 2; ++high) {
        const Index stride = metric.domain.step(a);
        if (const double loss = losses[a][cell + high * stride]; loss != 0)
          sum += loss * metric.conductance(cell, a, high) *
                 (x[cell] - x[cell + (2 * high - 1) * stride]);
      }
    y[cell] = per_volume ? sum / metric.volume(cell) : sum;
  };
  for_each_cell(B{}, "capacitance_charge", small_, seldom(store));
}

template <class B>
int CapacitanceSolver<B>::solve(double target, int limit, bool is_rounded) {
  sum_over_ranks(B{}, domain_, values_.data(), values_.size());
  store_charge(values_.data(), false, residual_.data());
  change_.zero();
  const double* centre = matrix_.view().centre;
  const double* charge = residual_.data();
  const auto shut_in = [=] SEPTA_HD(Cell cell) {
    return Sum{{centre[cell] == 0 ? charge[cell] * charge[cell] : 0}};
  };
  if (is_rounded)
    target = std::max(
        target, 3 * std::sqrt(total(B{}, "capacitance_rounding", small_, seldom(shut_in)).sum()));
  const auto residual = [&] {
    return Vectors<B>::combine(small_, 1, residual_.data(), 0, residual_.data());
  };
  int iterations = 0;
  residual_norm_ = residual();
  if (residual_norm_ > target) {
    iterations = cg_->improve(MatrixOperator<B, StencilMatrix<B>>(matrix_), *this, residual_.data(),
                              change_.data(), target, limit);
    residual_norm_ = residual();
  }
  const double* values = values_.data();
  double* change = change_.data();
  for_each_cell(B{}, "capacitance_sum", small_,
                [=] SEPTA_HD(Cell cell) { change[cell] += values[cell]; });
  store_charge(change, true, values_.data());
  return iterations;
}

template class CapacitanceSolver<CompiledBackend>;

}  // namespace septa
