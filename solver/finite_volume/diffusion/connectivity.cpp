// Each rank first finds the pieces within its own cells. Pieces that meet across seams or through
// bridges are then joined, by all ranks alike.

#include "solver/finite_volume/diffusion/connectivity.hpp"

#include <map>
#include <numeric>

#include "grid/mesh.hpp"

namespace septa {
namespace {

/// A piece is named by its rank and its lowest place; bridges come after all pieces.
using Name = std::uint64_t;
constexpr Name anchor = 0;  // place 0 lies in the halo
constexpr unsigned place_bits = 40;
constexpr Name first_bridge = Name{1} << 63U;
constexpr Name nameless = ~Name{0};

bool is_linked(std::uint8_t links, int axis) { return (links >> axis & 1U) != 0; }

/// Union-find, in which the lowest name is the root. `Parents` maps a name to its parent.
template <class Parents>
struct Forest {
  Parents parent;

  Name root(Name name) {
    while (parent[name] != name) name = parent[name] = parent[parent[name]];
    return name;
  }
  void join(Name a, Name b) {
    a = root(a);
    b = root(b);
    parent[std::max(a, b)] = std::min(a, b);
  }
};

/// Every name starts as its own parent.
struct SparseParents {
  std::map<Name, Name> known;
  Name& operator[](Name name) { return known.try_emplace(name, name).first->second; }
};

/// The name of each cell's piece, in the interior.
std::vector<Name> name_pieces(const Subdomain& domain, const std::vector<std::uint8_t>& links) {
  Forest<std::vector<Name>> forest{std::vector<Name>(links.size())};
  std::iota(forest.parent.begin(), forest.parent.end(), 0);
  const auto is_active = [&](Index place) { return (links[place] & active_bit) != 0; };
  for_each_position(domain.box, [&](Int3 position) {
    const Cell cell = domain.cell(position);
    if (!is_active(cell)) return;
    if ((links[cell] & anchored_bit) != 0) forest.join(cell, anchor);
    for (int axis = 0; axis < domain.dimensions; ++axis) {
      if (!is_linked(links[cell], axis) || (position[axis] == 0 && !domain.wraps(axis))) continue;
      const Cell below =
          domain.shifted(cell, axis, position[axis] > 0 ? -1 : domain.cells(axis) - 1);
      if (is_active(below)) forest.join(cell, below);
    }
  });
  const Name of_rank = static_cast<Name>(domain.communicator->rank()) << place_bits;
  std::vector<Name> names(links.size(), nameless);
  for_each_position(domain.box, [&](Int3 position) {
    const Index place = domain.cell(position);
    if (is_active(place))
      names[place] = forest.root(place) == anchor ? anchor : of_rank + forest.root(place);
  });
  return names;
}

Forest<SparseParents> join_pieces(const Subdomain& domain, const std::vector<std::uint8_t>& links,
                                  const std::vector<Bridge>& bridges, std::vector<Name>& names) {
  fill_halo(Cpu{}, domain, names.data());
  std::vector<std::array<Name, 2>> meetings;
  for (int axis = 0; axis < domain.dimensions; ++axis)
    for_each_position(domain.is_split(axis) ? domain.box.layer(axis, 0) : Box{}, [&](Int3 at) {
      const Cell cell = domain.cell(at);
      if (is_linked(links[cell], axis))
        meetings.push_back({names[cell], names[domain.shifted(cell, axis, -1)]});
    });
  for (const Bridge& bridge : bridges)
    meetings.push_back({names[bridge.cell], first_bridge + bridge.number});
  std::ranges::sort(meetings);
  meetings.erase(std::unique(meetings.begin(), meetings.end()), meetings.end());

  Forest<SparseParents> forest;
  for (const auto& [one, other] : domain.communicator->gather(meetings))
    if (one != nameless && other != nameless) forest.join(one, other);
  return forest;
}

}  // namespace

RegionList find_unanchored_regions(const Subdomain& domain, const std::vector<std::uint8_t>& links,
                                   const std::vector<Bridge>& bridges) {
  std::vector<Name> names = name_pieces(domain, links);
  Forest<SparseParents> joined = join_pieces(domain, links, bridges, names);
  const Name of_rank = static_cast<Name>(domain.communicator->rank()) << place_bits;
  std::vector<Name> roots;
  for_each_position(domain.box, [&](Int3 position) {
    const Index place = domain.cell(position);
    const Name own = of_rank + place;
    if (joined.parent.known.contains(names[place])) names[place] = joined.root(names[place]);
    if (names[place] == own) roots.push_back(own);
  });
  roots = domain.communicator->gather(roots);  // in ascending order

  const auto for_each_member = [&](auto visit) {
    for_each_position(domain.box, [&](Int3 position) {
      const Cell cell = domain.cell(position);
      if (names[cell] != anchor && names[cell] != nameless)
        visit(cell, std::ranges::lower_bound(roots, names[cell]) - roots.begin());
    });
  };
  RegionList regions{{}, std::vector<Index>(roots.size() + 1)};
  for_each_member([&](Cell /*cell*/, Index region) { ++regions.start[region + 1]; });
  std::partial_sum(regions.start.begin(), regions.start.end(), regions.start.begin());
  regions.members.resize(regions.start.back());
  std::vector<Index> next = regions.start;
  for_each_member([&](Cell cell, Index region) { regions.members[next[region]++] = cell; });
  return regions;
}

}  // namespace septa
