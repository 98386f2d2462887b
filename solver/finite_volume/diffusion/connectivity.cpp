// Each rank first finds the pieces within its own cells. Pieces that meet across seams or through
// bridges are then joined, by all ranks alike.

#include "solver/finite_volume/diffusion/connectivity.hpp"

#include <map>
#include <numeric>

#include "grid/mesh.hpp"

namespace septa {
namespace {

/// A piece is named by its rank and its first run; bridges come after all pieces.
using Name = std::uint64_t;
constexpr Name anchor = 0;
constexpr unsigned run_bits = 40;
constexpr Name first_bridge = Name{1} << 63U;
constexpr Name nameless = ~Name{0};

bool is_linked(std::uint8_t links, int axis) { return (links >> axis & 1U) != 0; }

/// For a place in the interior.
Int3 position_of(const Layout& layout, Index place) {
  Int3 position{};
  place -= layout.origin;
  for (int axis = layout.dimensions; axis-- > 0; place %= layout.stride[axis])
    position[axis] = static_cast<int>(place / layout.stride[axis]);
  return position;
}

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

/// The active cells of a rank, as runs that are linked within themselves. Run 0 is the anchor.
class Pieces {
 public:
  Pieces(const Subdomain& domain, const std::vector<std::uint8_t>& links)
      : domain_(domain), links_(links), rows_(domain.box.layer(0, 0)) {
    for_each_position(rows_, [&](Int3 row) { add_row(row); });
    for (Name run = 1; run < runs_.size(); ++run)
      for (int axis = 0; axis < domain.dimensions; ++axis) join_below(run, axis);
  }

  const std::vector<CellRun>& runs() const { return runs_; }
  Name own_name(Name run) const {
    return (static_cast<Name>(domain_.communicator->rank()) << run_bits) + run;
  }
  Name name(Name run) { return forest_.root(run) == anchor ? anchor : own_name(forest_.root(run)); }
  Name name_at(Int3 cell) {
    const Name run = run_from(cell);
    return run < row_end(cell) && runs_[run].first[0] <= cell[0] ? name(run) : nameless;
  }

 private:
  Name row_end(Int3 cell) const {
    return row_start_[rows_.packed_index({0, cell[1], cell[2]}) + 1];
  }
  /// The first run of a cell's row that ends beyond the cell.
  Name run_from(Int3 cell) const {
    Name run = row_start_[rows_.packed_index({0, cell[1], cell[2]})];
    while (run < row_end(cell) && runs_[run].first[0] + runs_[run].length <= cell[0]) ++run;
    return run;
  }

  void add_row(Int3 row) {
    const std::uint8_t* links = &links_[domain_.cell(row)];
    for (int i = 0; i < domain_.cells(0);) {
      const int first = i;
      unsigned bits = links[i++];
      if ((bits & active_bit) == 0) continue;
      const int end = std::min(first + CellRun::longest, domain_.cells(0));
      while (i < end && (links[i] & active_bit) != 0 && is_linked(links[i], 0)) bits |= links[i++];
      forest_.parent.push_back((bits & anchored_bit) != 0 ? anchor : runs_.size());
      runs_.push_back({{first, row[1], row[2]}, i - first});
    }
    row_start_.push_back(runs_.size());
  }

  void join_below(Name run, int axis) {
    const CellRun& own = runs_[run];
    Int3 below = own.first;
    if (below[axis]-- == 0 && !domain_.wraps(axis)) return;
    if (below[axis] < 0) below[axis] += domain_.cells(axis);
    const std::uint8_t* links = &links_[domain_.cell(own.first)];
    const int length = axis == 0 ? 1 : own.length;
    for (Name other = run_from(below); other < row_end(below); ++other) {
      const int offset = runs_[other].first[0] - below[0];
      if (offset >= length) return;
      if (std::any_of(links + std::max(offset, 0),
                      links + std::min(offset + runs_[other].length, length),
                      [=](std::uint8_t bits) { return is_linked(bits, axis); }))
        forest_.join(run, other);
    }
  }

  const Subdomain& domain_;
  const std::vector<std::uint8_t>& links_;
  Box rows_;
  std::vector<CellRun> runs_{CellRun{}};
  std::vector<Name> row_start_{1};
  Forest<std::vector<Name>> forest_{{anchor}};
};

Forest<SparseParents> join_pieces(const Subdomain& domain, const std::vector<std::uint8_t>& links,
                                  const std::vector<Bridge>& bridges, Pieces& pieces) {
  const auto for_each_on_seams = [&](bool high, auto visit) {
    for (int axis = 0; axis < domain.dimensions; ++axis)
      for_each_position(domain.is_split(axis) ? domain.box.face(side_of(axis, high)) : Box{},
                        [&](Int3 at) { visit(domain.cell(at), axis); });
  };
  std::vector<Name> names(domain.is_split() ? links.size() : 0, nameless);
  for_each_on_seams(true,
                    [&](Cell cell, int /*axis*/) { names[cell] = pieces.name_at(cell.ijk()); });
  if (domain.is_split()) fill_halo(Cpu{}, domain, names.data());
  std::vector<std::array<Name, 2>> meetings;
  for_each_on_seams(false, [&](Cell cell, int axis) {
    if (is_linked(links[cell], axis))
      meetings.push_back({pieces.name_at(cell.ijk()), names[domain.shifted(cell, axis, -1)]});
  });
  for (const Bridge& bridge : bridges)
    meetings.push_back(
        {pieces.name_at(position_of(domain, bridge.cell)), first_bridge + bridge.number});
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
  Pieces pieces(domain, links);
  Forest<SparseParents> joined = join_pieces(domain, links, bridges, pieces);
  std::vector<Name> names(pieces.runs().size(), anchor);
  std::vector<Name> roots;
  for (Name run = 1; run < names.size(); ++run) {
    names[run] = pieces.name(run);
    if (joined.parent.known.contains(names[run])) names[run] = joined.root(names[run]);
    if (names[run] == pieces.own_name(run)) roots.push_back(names[run]);
  }
  roots = domain.communicator->gather(roots);  // in ascending order

  RegionList regions{{}, static_cast<int>(roots.size())};
  for (Name run = 1; run < names.size(); ++run)
    if (names[run] != anchor)
      regions.runs.emplace_back(pieces.runs()[run]).region =
          static_cast<int>(std::ranges::lower_bound(roots, names[run]) - roots.begin());
  return regions;
}

}  // namespace septa
