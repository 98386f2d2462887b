#pragma once

#include <set>

#include "grid/mesh.hpp"
#include "solver/physics/problem.hpp"

namespace septa {

/// How many connected pieces the outflow faces form. `kinds` has an entry for each boundary face.
template <class B>
int count_outlets(const Mesh<B>& mesh, const std::vector<VelocityCondition::Kind>& kinds) {
  const Subdomain& domain = mesh.domain();
  int pieces = 0;
  for (const FaceGroup& group : mesh.face_groups()) {
    if (group.boundary >= 6) continue;
    // The group lists the side's open cells in memory order.
    std::set<Int3> unseen;
    int face = group.first;
    for_each_position(domain.box.face(group.side), [&](Int3 cell) {
      if (mesh.filling(cell) == Mesh<B>::open && kinds[face++] == VelocityCondition::Kind::outflow)
        unseen.insert(cell);
    });
    for (; !unseen.empty(); ++pieces)
      for (std::vector<Int3> front{unseen.extract(unseen.begin()).value()}; !front.empty();) {
        const Int3 cell = front.back();
        front.pop_back();
        for (int side = 0; side < 2 * domain.dimensions; ++side) {
          const int axis = axis_of(side);
          Int3 next = cell;
          next[axis] += is_high(side) ? 1 : -1;
          if (domain.periodic[axis])
            next[axis] = (next[axis] + domain.cells(axis)) % domain.cells(axis);
          if (unseen.erase(next) > 0) front.push_back(next);
        }
      }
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
      if (condition.kind == VelocityCondition::Kind::outflow)
        own.kind = ScalarCondition::Kind::value;
    }
  return boundaries;
}

}  // namespace septa
