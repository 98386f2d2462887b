#include "kernels/stencil_matrix.hpp"

namespace septa {

Arms star_stencil(int dimensions) {
  Arms arms(dimensions);
  for (int axis = 0; axis < dimensions; ++axis) arms[axis][axis] = -1;
  return arms;
}

Arms edge_stencil(int dimensions) {
  Arms arms = star_stencil(dimensions);
  for (int slow = 1; slow < dimensions; ++slow)
    for (int fast = 0; fast < slow; ++fast)
      for (const int direction : {-1, 1}) {
        Int3 arm{};
        arm[slow] = -1;
        arm[fast] = direction;
        arms.push_back(arm);
      }
  return arms;
}

}  // namespace septa
