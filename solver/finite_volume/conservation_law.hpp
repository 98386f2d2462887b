#pragma once
// The finite-volume form of ∂M(u)/∂t + ∇·F(u) = Q(u), for any law.
//
// A law is three pure functions of a number type T, which is real for the residual and dual for
// the Jacobian:
//
//   T accumulation(Cell, T u)                  M, integrated over the cell
//   T flux(Face, T below, T above, T datum)    F, along +axis and through the whole face
//   T source(Cell, T u)                        Q, integrated over the cell
//
// What a fluid carries is counted from the `datum`, the value of the cell whose balance is taken.
// A uniform field then stays exactly uniform, even where the flow is not quite free of divergence.
//
// A law of N unknowns returns a PerEquation from each. It takes the state of a cell from its own
// type of `Fields`, which gives it in reals by [cell] and in Dual<2 N> by seeded(cell, side).

#include "grid/geometry.hpp"
#include "solver/nonlinear/dual.hpp"

namespace septa {

/// The low face of a cell along an axis.
struct Face {
  Cell above;
  int axis;

  SEPTA_HD operator Index() const { return above; }  // NOLINT(*-explicit-*)
};

/// One value for each equation of a system.
template <class T, int N>
struct PerEquation {
  std::array<T, N> of;

  SEPTA_HD T& operator[](int n) { return of[n]; }
  SEPTA_HD const T& operator[](int n) const { return of[n]; }
};

/// The term of the n-th equation, for a system and for a scalar.
template <class T, int N>
SEPTA_HD const T& term_of(const PerEquation<T, N>& terms, int n) {
  return terms[n];
}
template <class T>
SEPTA_HD const T& term_of(const T& term, int /*n*/) {
  return term;
}

/// The field that a scalar law takes, as a function of the unknown that Newton's method corrects.
struct Argument {
  CellView<const double> values{};  ///< may be null for a linear law
  CellView<const double> slopes{};  ///< by the unknown; null for 1

  SEPTA_HD Dual<2> seeded(Index cell, int side) const {
    return {values == nullptr ? 0 : values[cell], side, slopes == nullptr ? 1 : slopes[cell]};
  }
};

/// What the assembly passes to a law, for its residual and for its Jacobian.
template <class Law, class = void>
struct Operands {
  static constexpr int unknowns = 1;
  using Values = CellView<const double>;
  using Seeds = Argument;
};
template <class Law>
struct Operands<Law, std::void_t<typename Law::Fields>> {
  static constexpr int unknowns = Law::unknowns;
  using Values = typename Law::Fields;
  using Seeds = typename Law::Fields;
};
template <class Law>
using ValuesOf = typename Operands<Law>::Values;
template <class Law>
using SeedsOf = typename Operands<Law>::Seeds;

template <class Law>
concept ConservationLaw = requires(const Law law, Cell cell, Face face, ValuesOf<Law> values,
                                   SeedsOf<Law> seeds) {
  law.flux(face, values[cell], values[cell], values[cell]);
  law.source(cell, values[cell]);
  law.accumulation(cell, seeds.seeded(cell, 0));
  law.flux(face, seeds.seeded(cell, 1), seeds.seeded(cell, 0), seeds.seeded(cell, 0));
  law.source(cell, seeds.seeded(cell, 0));
};

/// Stores Q − ∇·F over a cell, its equations together. Along an unused axis the two faces are one,
/// and cancel.
template <ConservationLaw Law>
SEPTA_HD void store_net_inflow_of(const Law& law, const Range& layout, const ValuesOf<Law>& values,
                                  CellView<double> inflow, Cell cell) {
  constexpr int count = Operands<Law>::unknowns;
  const auto own = values[cell];
  const auto source = law.source(cell, own);
  std::array<double, count> gain{};
  for (int n = 0; n < count; ++n) gain[n] = term_of(source, n);
  SEPTA_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const Cell next = layout.shifted(cell, axis, 1);
    const auto low = law.flux({cell, axis}, values[cell - layout.step(axis)], own, own);
    const auto high = law.flux({next, axis}, own, values[next], own);
    for (int n = 0; n < count; ++n) gain[n] += term_of(low, n) - term_of(high, n);
  }
  for (int n = 0; n < count; ++n) inflow[count * cell + n] = gain[n];
}

/// Where the derivatives of a law's equations by its unknowns go, in a star stencil. Null bands are
/// left out, as the upper ones of a symmetric matrix are.
struct JacobianBlock {
  double* centre = nullptr;
  std::array<double*, 3> lower{};
  std::array<double*, 3> upper{};
  int spacing = 1;  ///< between the entries of neighbouring cells
  Index pitch = 0;  ///< between those of two unknowns; a cell's equations lie together
};

/// A cell's rows of ∂/∂u (rate × M + ∇·F − Q), added to `keep` times what the block holds. With
/// `Axes` above 0, so many are used and have both their bands, and nothing is kept: the CPU's loop
/// then has no branch.
template <int Axes, ConservationLaw Law>
SEPTA_HD void add_jacobian_rows(const Law& law, const Subdomain& domain, const SeedsOf<Law>& seeds,
                                double rate, bool keep, const JacobianBlock& block, Cell cell) {
  constexpr int count = Operands<Law>::unknowns;
  const auto put = [&](double* band, int row, int column, double entry) {
    const Index at = cell * (Axes > 0 ? count : block.spacing) + row + column * block.pitch;
    if (Axes > 0 || band != nullptr) band[at] = Axes == 0 && keep ? band[at] + entry : entry;
  };
  const auto own = seeds.seeded(cell, 0);
  const auto stored = law.accumulation(cell, own);
  const auto source = law.source(cell, own);
  std::array<double, std::size_t{count} * count> centre{};
  SEPTA_UNROLL
  for (int n = 0; n < count * count; ++n)
    centre[n] = rate * term_of(stored, n % count).derivative[n / count] -
                term_of(source, n % count).derivative[n / count];
  SEPTA_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if (axis >= (Axes > 0 ? Axes : domain.dimensions)) continue;
    const Cell next = domain.shifted(cell, axis, 1);
    const auto low = law.flux({cell, axis}, seeds.seeded(cell - domain.step(axis), 1), own, own);
    const auto high = law.flux({next, axis}, own, seeds.seeded(next, 1), own);
    // Beyond a boundary lies data, not an unknown. A ring of one cell is its own neighbour.
    const int place = domain.first[axis] + cell.along(axis);
    const int last = domain.global_cells[axis] - 1;
    const int wraps = static_cast<int>(domain.periodic[axis]);
    const bool is_ring = wraps > last;
    const bool has_lower = place + wraps * last > 0;
    const bool has_upper = place - wraps * last < last;
    SEPTA_UNROLL
    for (int n = 0; n < count * count; ++n) {
      const int row = n % count;
      const int column = n / count;
      const auto& by_low = term_of(low, row).derivative;
      const auto& by_high = term_of(high, row).derivative;
      centre[n] += is_ring ? 0 : by_high[column] - by_low[column];
      put(block.lower[axis], row, column, has_lower ? -by_low[count + column] : 0);
      put(block.upper[axis], row, column, has_upper ? by_high[count + column] : 0);
    }
  }
  SEPTA_UNROLL
  for (int n = 0; n < count * count; ++n) put(block.centre, n % count, n / count, centre[n]);
}

/// The kernels of a law; assembly.hpp defines them, and assembly.cpp lists the scalar laws.
template <class B, ConservationLaw Law>
struct Assembly {
  /// Fills the halos of `stale` as it works.
  static void store_net_inflow(const Law& law, const Subdomain& domain, const ValuesOf<Law>& values,
                               CellView<double> inflow, const FieldSet& stale = {});
  static void add_jacobian(const Law& law, const Subdomain& domain, const SeedsOf<Law>& seeds,
                           double rate, bool keep, const JacobianBlock& block);
  /// The same for a system, whose matrix is its own: every entry is written.
  template <int Axes>
  static void store_jacobian(const Law& law, const Subdomain& domain, const SeedsOf<Law>& seeds,
                             double rate, const JacobianBlock& block);
  /// For a scalar: adds weight × F, counted from the field `datum`, on the faces between active
  /// cells.
  static void add_fluxes(const Law& law, const Geometry& geometry, CellView<const double> values,
                         CellView<const double> datum, double weight,
                         const std::array<FaceView<double>, 3>& fluxes);
};

}  // namespace septa
