#pragma once

#include <algorithm>

#include "grid/mesh.hpp"
#include "grid/sampler.hpp"
#include "solver/physics/problem.hpp"

namespace septa {

/// A condition and the faces that it may claim: those of one boundary.
template <class Condition>
struct Patch {
  const Condition* condition = nullptr;
  int boundary = 0;
  int first = 0;
  int count = 0;
};

/// Which condition applies at each boundary face of a mesh.
template <class Condition>
struct Patches {
  static constexpr int none = -1;
  std::vector<Patch<Condition>> list;  ///< only those that claim a face, on any rank
  std::vector<int> chosen;             ///< for each face, an entry of `list` or `none`
};

/// Refuses a `where` that holds on no face, which is nearly always a slip.
template <class B, class Condition>
Patches<Condition> assign_patches(const Mesh<B>& mesh, const Boundaries<Condition>& boundaries) {
  Patches<Condition> patches{{}, std::vector<int>(mesh.face_count(), Patches<Condition>::none)};
  std::vector<const Condition*> idle;
  for (const int boundary : mesh.boundaries()) {
    if (boundary >= 6 + static_cast<int>(boundaries.solids.size())) break;
    Patch<Condition> patch{nullptr, boundary, mesh.face_count(), 0};
    for (const FaceGroup& group : mesh.face_groups())
      if (group.boundary == boundary) {
        patch.first = std::min(patch.first, group.first);
        patch.count += group.count;
      }
    Buffer<B> holds(patch.count);
    for (const Condition& condition :
         boundary < 6 ? boundaries.sides[boundary] : boundaries.solids[boundary - 6]) {
      Sampler<B>(mesh.geometry(), condition.where)
          .at_locations(mesh.face_locations() + patch.first, patch.count, 0, holds.data());
      bool claims = false;
      int* chosen = patches.chosen.data() + patch.first;
      for (const double value : holds.to_host()) {
        if (value != 0 && *chosen == patches.none) {
          *chosen = static_cast<int>(patches.list.size());
          claims = true;
        }
        ++chosen;
      }
      patch.condition = &condition;
      claims = mesh.ranks().any(claims);
      if (claims) patches.list.push_back(patch);
      if (!claims && condition.where.varies_in_space()) idle.push_back(&condition);
    }
  }
  // A `default` entry appears on several boundaries, and needs to apply on only one.
  for (const Condition* condition : idle)
    if (std::ranges::none_of(patches.list, [&](const Patch<Condition>& patch) {
          const Origin& origin = patch.condition->where.origin;
          return origin.place == condition->where.origin.place &&
                 origin.key == condition->where.origin.key;
        }))
      refuse(condition->where.origin,
             "holds at the centre of no free face on its boundary. Widen it, or use finer cells.");
  return patches;
}

}  // namespace septa
