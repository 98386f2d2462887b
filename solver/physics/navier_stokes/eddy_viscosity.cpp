#include "solver/physics/navier_stokes/eddy_viscosity.hpp"

#include <limits>

#include "kernels/in_rows.hpp"
#include "kernels/later_total.hpp"
#include "kernels/overlap.hpp"
#include "solver/physics/navier_stokes/stress_measures.hpp"

namespace septa {
namespace {

/// The columns of an axis's table, which has a row for each cell.
enum EddyColumn {
  /// The weights of the differences across the two faces, in the gradient at the centre of the sum
  /// of two nodes. A side whose stress is modelled has none, as the fluid seems to slip there.
  lower_weight,
  upper_weight,
  inverse_clearance,  ///< 1 / the distance to the nearer wall, or 0
  length_factor,      ///< the product of these is the root of the volume
  eddy_columns
};

template <class Real>
struct EddyTables {
  std::array<const Real*, 3> rows;
  Int3 cells;

  SEPTA_HD Real operator()(EddyColumn column, Cell cell, int axis) const {
    return rows[axis][column * cells[axis] + cell.along(axis)];
  }
};

template <int Dimensions, class Real>
using Gradient = std::array<std::array<Real, Dimensions>, Dimensions>;

/// ∂u_a/∂b at a cell's centre.
template <int Dimensions, class G, class U, class Real>
SEPTA_HD Gradient<Dimensions, Real> centre_gradient(const G& geometry, const U& u,
                                                    const EddyTables<Real>& tables, Cell cell) {
  Gradient<Dimensions, Real> gradient{};
  SEPTA_UNROLL
  for (int a = 0; a < Dimensions; ++a) {
    const auto both = [&](Index at) { return u[a][at] + u[a][at + geometry.domain.step(a)]; };
    SEPTA_UNROLL
    for (int b = 0; b < Dimensions; ++b) {
      const Index stride = geometry.domain.step(b);
      gradient[a][b] = a == b
                           ? side_gradient(geometry, u[a], cell, a, a, true)
                           : tables(lower_weight, cell, b) * (both(cell) - both(cell - stride)) +
                                 tables(upper_weight, cell, b) * (both(cell + stride) - both(cell));
    }
  }
  return gradient;
}

/// The anisotropic minimum-dissipation model of Rozema et al. (2015), less its constant:
/// Δ² max(0, −G_ak G_bk G_ab) / G:G. As in Verstappen (2018), G is the gradient with lengths and
/// velocities in units of the cell, and Δ² the harmonic mean of the squared widths. With the plain
/// gradient, flat cells would damp too much, and make steps ten times shorter.
template <int Dimensions, class Real, class G>
SEPTA_HD Real least_dissipating(const G& geometry, Gradient<Dimensions, Real> gradient, Cell cell) {
  Real square = 0;
  Real fineness = 0;
  SEPTA_UNROLL
  for (int a = 0; a < Dimensions; ++a) {
    const Real inverse = geometry.axis(a).inverse_width[cell.along(a)];
    fineness += inverse * inverse;
    SEPTA_UNROLL
    for (int b = 0; b < Dimensions; ++b) {
      if (a != b) gradient[a][b] *= geometry.width(cell, b) * inverse;
      square += gradient[a][b] * gradient[a][b];
    }
  }
  Real production = 0;
  SEPTA_UNROLL
  for (int k = 0; k < Dimensions; ++k) {
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a) {
      Real stretched = 0;
      SEPTA_UNROLL
      for (int b = 0; b < Dimensions; ++b) stretched += gradient[a][b] * gradient[b][k];
      production -= gradient[a][k] * stretched;
    }
  }
  return Dimensions * larger(production, Real{0}) /
         (square * fineness + std::numeric_limits<Real>::min());
}

/// Smagorinsky's l² √(2 S:S). Near a wall, l falls from CΔ to κ times the distance (Mason and
/// Thomson, 1992). Within the viscous layer it is damped about as by van Driest, with the Reynolds
/// number of that distance in the place of y⁺.
template <int Dimensions, class G, class U, class Real>
SEPTA_HD Real smagorinsky(const G& geometry, const U& u, const Gradient<Dimensions, Real>& gradient,
                          const EddyTables<Real>& tables, Real constant, Real viscosity,
                          Cell cell) {
  Real strain = 0;
  Real speed = 0;
  Real length = constant;
  Real nearness = 0;
  SEPTA_UNROLL
  for (int a = 0; a < Dimensions; ++a) {
    SEPTA_UNROLL
    for (int b = 0; b < Dimensions; ++b)
      strain += gradient[a][b] * (gradient[a][b] + gradient[b][a]);
    const Real mean = (u[a][cell] + u[a][cell + geometry.domain.step(a)]) / 2;
    speed += mean * mean;
    length *= tables(length_factor, cell, a);
    nearness = larger(nearness, tables(inverse_clearance, cell, a));
  }
  const Real viscous = 650 * viscosity * nearness;
  const Real outer = 1 - viscous / (std::sqrt(speed) + viscous + std::numeric_limits<Real>::min());
  const Real damping = outer * (2 - outer) / (1 + (1 - outer) * (1 - outer));
  const Real ratio = length * nearness * Real{1 / WallLaw::karman};
  return damping * length * length / (1 + ratio * ratio) * std::sqrt(larger(strain, Real{0}));
}

template <Subgrid::Model Model, int Dimensions, class Real, class B>
void store_eddy_viscosity(Form<Dimensions, Real> /*form*/, B backend, const AnyGeometry& metric,
                          const Range& cells, const std::array<RealTable<B>, 3>& columns,
                          const AnyVelocity& velocity, double model_constant, double own_viscosity,
                          AnyField result) {
  const auto geometry = metric.as<Real>();
  const auto u = velocity.as<Real>();
  const EddyTables<Real> tables{{columns[0].template as<Real>(), columns[1].template as<Real>(),
                                 columns[2].template as<Real>()},
                                geometry.domain.box.end};
  const Real constant = model_constant;
  const Real viscosity = own_viscosity;
  const auto compute = [=] SEPTA_HD(Cell cell) {
    const auto gradient = centre_gradient<Dimensions>(geometry, u, tables, cell);
    return Model == Subgrid::Model::amd
               ? constant * least_dissipating<Dimensions, Real>(geometry, gradient, cell)
               : smagorinsky<Dimensions>(geometry, u, gradient, tables, constant, viscosity, cell);
  };
  compute_and_store<Real>(backend, "eddy_viscosity", cells, compute,
                          StoreValue<Real>{cells, result.as<Real>()});
}

/// Only the fluid's own viscosity acts across a side.
template <class B>
void reflect_at_sides(B backend, const Subdomain& domain, AnyField values) {
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    const bool has_low = domain.is_boundary(side_of(axis, false));
    const bool has_high = domain.is_boundary(side_of(axis, true));
    if (!has_low && !has_high) continue;
    // The images of the earlier axes are reflected too, which fills the corners.
    Box cells = domain.box.layer(axis, 0);
    for (int earlier = 0; earlier < axis; ++earlier)
      cells = cells.with(earlier, -1, domain.cells(earlier) + 1);
    const Index stride = domain.stride[axis];
    const Index across = (domain.cells(axis) - 1) * stride;
    for_each_cell(backend, "reflect_eddy_viscosity", domain.over(cells), [=] SEPTA_HD(Cell cell) {
      if (has_low) values.set(cell - stride, -values[cell]);
      if (has_high) values.set(cell + across + stride, -values[cell + across]);
    });
  }
}

/// Either model's stress grows with the square of the strain.
template <int Dimensions, class Real, class B>
Later<Totals<1, 1>> sum_eddy_stresses(Form<Dimensions, Real> /*form*/, B backend,
                                      const AnyGeometry& metric, const Range& cells,
                                      const AnyVelocity& velocity, AnyValues values) {
  const auto geometry = metric.as<Real>();
  const auto u = velocity.as<Real>();
  const EddyMean<CellView<const Real>> eddies{values.as<Real>()};
  return total_in_rows_later<Real>(backend, "measure_eddies", cells, [=] SEPTA_HD(Cell cell) {
    const double volume = geometry.flat_area(cell, 0) * geometry.width(cell, 0);
    const Real own = eddies.values[cell];
    return Totals<1, 1>{{volume * stress_dissipation<Dimensions>(geometry, u, eddies, cell),
                         diffusion_rate<Dimensions>(geometry, cell, own, 2 * own)}};
  });
}

std::vector<double> tabulate_for_eddies(const Problem& problem, const Subdomain& domain, int axis) {
  using Kind = VelocityCondition::Kind;
  const auto has = [&](bool high, auto test) {
    return std::ranges::any_of(problem.flow.boundaries.sides[side_of(axis, high)], test);
  };
  const auto is_modelled = [](const VelocityCondition& condition) {
    return condition.kind == Kind::wall_law || condition.kind == Kind::stress;
  };
  const auto is_wall = [=](const VelocityCondition& condition) {
    return condition.kind == Kind::wall || condition.kind == Kind::wall_law ||
           (condition.kind == Kind::velocity && condition.velocity[axis].is_zero());
  };
  const GridAxis& line = problem.grid.axes[axis];
  const std::vector<double> widths = line.widths();
  const int all = line.cells();
  const auto width = [&](int i) {
    return widths[line.periodic ? (i + all) % all : std::clamp(i, 0, all - 1)];
  };
  const int cells = domain.cells(axis);
  std::vector<double> table(std::size_t{eddy_columns} * cells);
  for (int n = 0; n < cells; ++n) {
    const int i = domain.first[axis] + n;
    const double lacks_lower = i == 0 && has(false, is_modelled) ? 1 : 0;
    const double lacks_upper = i == all - 1 && has(true, is_modelled) ? 1 : 0;
    table[lower_weight * cells + n] =
        (1 - lacks_lower) * (1 + lacks_upper) / (2 * (width(i - 1) + width(i)));
    table[upper_weight * cells + n] =
        (1 - lacks_upper) * (1 + lacks_lower) / (2 * (width(i) + width(i + 1)));
    table[inverse_clearance * cells + n] =
        std::max(has(false, is_wall) ? 1 / (line.centre(i) - line.faces.front()) : 0,
                 has(true, is_wall) ? 1 / (line.faces.back() - line.centre(i)) : 0);
    table[length_factor * cells + n] = std::pow(width(i), 1.0 / domain.dimensions);
  }
  return table;
}

}  // namespace

template <class B>
EddyViscosity<B>::EddyViscosity(const AnyGeometry& geometry, const Problem& problem)
    : geometry_(geometry),
      subgrid_(problem.flow.subgrid),
      values_(geometry.wide.domain.size, problem.is_single) {
  for (int axis = 0; axis < problem.grid.dimensions; ++axis)
    tables_[axis] = RealTable<B>(tabulate_for_eddies(problem, geometry.wide.domain, axis));
}

template <class B>
FieldSet EddyViscosity<B>::update(const AnyVelocity& u, double viscosity, const FieldSet& stale) {
  using Model = Subgrid::Model;
  const Subdomain& domain = geometry_.wide.domain;
  const AnyField values = values_.view();
  overlap_halos<B>(domain, stale, nullptr, [&](const Range& cells, double* /*sum*/) {
    with_form(domain.dimensions, u.is_single(), [&](auto form) {
      if (subgrid_.model == Model::amd)
        store_eddy_viscosity<Model::amd>(form, B{}, geometry_, cells, tables_, u, subgrid_.constant,
                                         viscosity, values);
      else
        store_eddy_viscosity<Model::smagorinsky>(form, B{}, geometry_, cells, tables_, u,
                                                 subgrid_.constant, viscosity, values);
    });
  });
  reflect_at_sides(B{}, domain, values);
  return field_set({values});
}

template <class B>
Later<StressMeasures> EddyViscosity<B>::measure_later(const AnyVelocity& u, const FieldSet& stale) {
  const Subdomain& domain = geometry_.wide.domain;
  Halos<B>::fill(domain, stale);
  const auto later =
      over_ranks(domain, with_form(domain.dimensions, u.is_single(), [&](auto form) {
                   return sum_eddy_stresses(form, B{}, geometry_, domain, u, values());
                 }));
  return [later] {
    const Totals<1, 1> found = later();
    return StressMeasures{found.sum(), found.max()};
  };
}

template class EddyViscosity<CompiledBackend>;

}  // namespace septa
