#include "solver/physics/diffusion/connectivity.hpp"

#include <numeric>

#include "grid/mesh.hpp"

namespace septa {

RegionList find_unanchored_regions(const Subdomain& domain, const std::vector<std::uint8_t>& links,
                                   const std::vector<std::pair<Index, Index>>& bridges) {
  // Place 0 lies in the halo and stands for the anchor. The lowest place is a region's root.
  constexpr Index anchor = 0;
  std::vector<Index> parent(links.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](Index place) {
    while (parent[place] != place) place = parent[place] = parent[parent[place]];
    return place;
  };
  const auto join = [&](Index a, Index b) {
    a = root(a);
    b = root(b);
    parent[std::max(a, b)] = std::min(a, b);
  };
  for_each_position(domain.box, [&](Int3 position) {
    const Cell cell = domain.cell(position);
    if ((links[cell] & anchored_bit) != 0 || (links[cell] & active_bit) == 0) join(cell, anchor);
    for (int axis = 0; axis < domain.dimensions; ++axis)
      if ((links[cell] >> axis & 1U) != 0)
        join(cell, domain.shifted(cell, axis, position[axis] > 0 ? -1 : domain.cells(axis) - 1));
  });

  for (const auto& [from, to] : bridges) join(from, to);

  RegionList regions;
  std::vector<int> number(links.size());
  for_each_position(domain.box, [&](Int3 position) {
    const Index place = domain.cell(position);
    if (root(place) == anchor) return;
    if (root(place) == place) {
      number[place] = regions.count();
      regions.start.push_back(0);
    }
    ++regions.start[number[root(place)] + 1];
  });
  std::partial_sum(regions.start.begin(), regions.start.end(), regions.start.begin());
  regions.members.resize(regions.start.back());
  std::vector<Index> next = regions.start;
  for_each_position(domain.box, [&](Int3 position) {
    const Cell cell = domain.cell(position);
    if (root(cell) != anchor) regions.members[next[number[root(cell)]]++] = cell;
  });
  return regions;
}

}  // namespace septa
