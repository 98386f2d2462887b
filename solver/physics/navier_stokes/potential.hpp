#pragma once
// What the kernels of a projection read.

#include "kernels/overlap.hpp"
#include "solver/finite_volume/staggered/staggered.hpp"

namespace septa {

/// The velocity one face up along an axis. On a periodic axis that wraps, which saves filling the
/// halo of a velocity that is about to change.
template <class Component>
SEPTA_HD auto upper_face(const Subdomain& domain, const Component& component, Cell cell, int a) {
  const Index stride = domain.step(a);
  if (a > 0) {
    const int period = domain.wraps(a) ? domain.cells(a) : 0;
    const int wraps =
        static_cast<int>(cell.along(a) + 1 == period);  // a branch would not vectorise
    return component[cell + (1 - wraps * period) * stride];
  }
  const auto first = component[domain.cell(0, cell.j, cell.k)];
  const auto next = component[cell + 1];
  return cell.i + 1 == (domain.wraps(0) ? domain.cells(0) : 0) ? first : next;
}

/// Calls visit(cells) to cover the interior, while the upper faces that other ranks hold arrive.
template <class B, class Visit>
void with_upper_faces(Subdomain domain, const AnyVelocityFields& u, Visit visit) {
  FieldSet across_seams = field_set({u[0], u[1], u[2]});
  for (int a = 0; a < 3; ++a)
    if (!domain.is_split(a)) across_seams.fields[a] = nullptr;
  for (int a = 0; a < 3; ++a) domain.periodic[a] = domain.periodic[a] && domain.is_split(a);
  overlap_halos<B>(domain, across_seams, nullptr,
                   [&](const Range& cells, double* /*sum*/) { visit(cells); });
}

template <int Dimensions, class G, class U>
SEPTA_HD RealOf<G> convergence(const G& geometry, const U& u, Cell cell) {
  RealOf<G> sum = 0;
  SEPTA_UNROLL
  for (int a = 0; a < Dimensions; ++a)
    sum += (u[a][cell] - upper_face(geometry.domain, u[a], cell, a)) *
           geometry.axis(a).inverse_width[cell.along(a)];
  return sum;
}

/// A potential with a halo only towards other ranks. Past a wall it repeats its last value, so its
/// gradient is zero.
template <class Values = AnyValues>
struct Potential {
  Range layout;
  Values values;
  /// By side: the position of the last cell, unless another rank goes on, and the steps from there.
  std::array<int, 6> end{};
  std::array<int, 6> wrap{};

  Potential(const Subdomain& domain, const Range& places, Values field)
      : layout(places), values(field) {
    for (int side = 0; side < 6; ++side) {
      const int a = axis_of(side);
      const int last = domain.cells(a) - 1;
      end[side] = domain.is_split(a) && !domain.is_boundary(side) ? -1 : (is_high(side) ? last : 0);
      wrap[side] = domain.wraps(a) ? (is_high(side) ? -last : last) : 0;
    }
  }

  SEPTA_HD auto beside(Cell cell, int a, int by) const {
    const int side = side_of(a, by > 0);
    const bool at_end = cell.along(a) == end[side];
    const Index own = layout.cell(cell.i, cell.j, cell.k);
    if (a > 0) return values[own + (at_end ? wrap[side] : by) * layout.step(a)];
    // Two loads and a choice vectorise along x; a chosen address would not.
    const auto next = values[own + by];
    const auto wrapped = values[layout.cell(end[side] + wrap[side], cell.j, cell.k)];
    return at_end ? wrapped : next;
  }
};

}  // namespace septa
