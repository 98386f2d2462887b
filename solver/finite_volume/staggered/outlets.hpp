#pragma once

#include "grid/mesh.hpp"
#include "grid/program.hpp"
#include "solver/finite_volume/diffusion/connectivity.hpp"
#include "solver/problem/problem.hpp"

namespace septa {

/// The cells along a side of a subdomain, at position 0 of the side's axis, packed inside a halo.
inline Subdomain side_layout(const Subdomain& domain, int axis) {
  Subdomain side = domain.unlinked(axis);
  side.box = domain.box.layer(axis, 0);
  side.first[axis] = 0;
  side.global_cells[axis] = 1;
  for (int a = 0; a < domain.dimensions; ++a) side.halo[a] = a == axis ? 0 : 1;
  side.size = side.with_halo().size();
  static_cast<Range&>(side) = Range::packed(side.with_halo()).over(side.box);
  return side;
}

/// How many connected pieces the open faces form. `kinds` has an entry for each boundary face.
template <class B>
int count_outlets(const Mesh<B>& mesh, const std::vector<VelocityCondition::Kind>& kinds) {
  std::vector<Location> locations(mesh.face_count());
  if (!locations.empty())
    B::download(locations.data(), mesh.face_locations(), locations.size() * sizeof(Location));
  int pieces = 0;
  for (const int side : mesh.boundaries()) {
    if (side >= 6) break;
    const int axis = axis_of(side);
    const Subdomain layout = side_layout(mesh.domain(), axis);
    std::vector<std::uint8_t> links(layout.size);
    const auto group = std::ranges::find(mesh.face_groups(), side, &FaceGroup::boundary);
    for (int n = 0; group != mesh.face_groups().end() && n < group->count; ++n) {
      Int3 cell = locations[group->first + n].cell;
      cell[axis] = 0;
      if (is_open(kinds[group->first + n]))
        links[layout.cell(cell)] = active_bit | 7U;  // linked along every axis
    }
    pieces += find_unanchored_regions(layout, links).count;
  }
  return pieces;
}

/// Conditions for a potential that is zero on a flow's outlets, and has no gradient elsewhere.
inline Boundaries<ScalarCondition> zero_on_outlets(const Flow& flow) {
  Boundaries<ScalarCondition> boundaries;
  for (int side = 0; side < 6; ++side)
    for (const VelocityCondition& condition : flow.boundaries.sides[side]) {
      ScalarCondition& own = boundaries.sides[side].emplace_back();
      own.where = condition.where;
      if (is_open(condition.kind)) own.kind = ScalarCondition::Kind::value;
    }
  return boundaries;
}

}  // namespace septa
