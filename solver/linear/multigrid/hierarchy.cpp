#include "solver/linear/multigrid/hierarchy.hpp"

#include <algorithm>
#include <tuple>

#include "solver/linear/multigrid/sharing.hpp"

namespace septa::multigrid {
namespace {

/// Long rows start on a 32-byte sector. The room before the first row holds its halo.
constexpr int row_alignment = 4;

/// A halo that is never filled holds only zeros, so one can serve the ends of two short rows.
Index stored_along(int axis, const Subdomain& domain) {
  const Index cells = domain.cells(axis);
  if (axis > 0) return cells + 2;
  if (cells < 32) return cells + (domain.is_linked(0) ? 2 : 1);
  return (cells + 1 + row_alignment) / row_alignment * row_alignment;
}

/// Less padded than the fields of a run, and with no halo across an axis of one cell.
Subdomain compacted(Subdomain domain) {
  domain.dimensions = 3;
  domain.origin = row_alignment;
  Index size = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const bool has_halo = axis == 0 || domain.global_cells[axis] > 1;
    domain.halo[axis] = has_halo ? 1 : 0;
    domain.stride[axis] = has_halo ? size : 0;
    domain.periodic[axis] = domain.periodic[axis] && domain.global_cells[axis] > 1;
    if (axis > 0) domain.origin += domain.stride[axis];
    if (has_halo) size *= stored_along(axis, domain);
  }
  domain.size = size + row_alignment;
  return domain;
}

Subdomain turned(Subdomain domain, Int3 axes) {
  for (Int3* values : {&domain.box.end, &domain.first, &domain.global_cells, &domain.parts,
                       &domain.part, &domain.rank_stride})
    *values = reordered(*values, axes);
  domain.periodic = reordered(domain.periodic, axes);
  return compacted(domain);
}

Subdomain halved(const Level& fine) {
  const int axis = fine.halved;
  Subdomain domain = fine.domain;
  const int end = fine.kept_before(domain.first[axis] + domain.cells(axis));
  domain.first[axis] = fine.kept_before(domain.first[axis]);
  domain.box.end[axis] = end - domain.first[axis];
  domain.global_cells[axis] = fine.kept_before(domain.global_cells[axis]);
  return compacted(domain);
}

/// Keeps the offsets that come earlier in memory, once each.
void add_band(Bands& bands, Int3 offset) {
  const int slowest = offset[2] != 0 ? offset[2] : (offset[1] != 0 ? offset[1] : offset[0]);
  const Int3 band = slowest < 0 ? offset : opposite(offset);
  if (slowest != 0 && std::ranges::find(bands, band) == bands.end()) bands.push_back(band);
}

/// Galerkin's product spreads every point of a stencil along the halved axis.
Bands coarse_bands(const Level& fine, const Subdomain& coarse) {
  Bands points = fine.bands;
  points.push_back({});
  Bands bands;
  for (Int3 offset : points)
    for (const int along : {-1, 0, 1}) {
      offset[fine.halved] = along;
      add_band(bands, level_offset(offset, {0, 1, 2}, coarse));
    }
  return bands;
}

/// Below along `axis`, above, then those level with the cell: the two along the first axis, those
/// with no part along it, those with a part below, and those with a part above.
std::vector<Neighbour> sorted_neighbours(const Level& level, int axis) {
  std::vector<Neighbour> neighbours;
  Index field = 0;
  for (const Int3 band : level.bands) {
    neighbours.push_back({band, field});
    neighbours.push_back({opposite(band), field - level.domain.offset(band)});
    field += level.domain.size;
  }
  std::ranges::sort(neighbours, {}, [=](const Neighbour& neighbour) {
    const Int3 at = neighbour.offset;
    return std::tuple(at[axis] == 0, at[axis], at[1] != 0 || at[2] != 0, at[0] != 0, at);
  });
  return neighbours;
}

/// Lists a level's neighbours, once its grid and bands are known.
void describe_stencil(Level& level) {
  const int axis = level.split_axis();
  level.neighbours = sorted_neighbours(level, axis);
  level.on_each_side = static_cast<int>(std::ranges::count_if(
      level.neighbours, [=](const Neighbour& neighbour) { return neighbour.offset[axis] < 0; }));
}

/// Between ranks, each halving keeps its own transfers, whose messages shrink with the grid.
void join_transfers(std::span<Level> levels) {
  Level* first = nullptr;
  for (Level& level : levels) {
    if (level.smooths) {
      first = level.domain.is_split() ? nullptr : &level;
    } else if (first != nullptr) {
      ++first->span;
      level.span = 0;
    }
  }
}

}  // namespace

const Neighbour* Level::neighbour(Int3 offset) const {
  const auto found = std::ranges::find(neighbours, offset, &Neighbour::offset);
  return found == neighbours.end() ? nullptr : &*found;
}

Int3 level_offset(Int3 offset, Int3 axes, const Subdomain& level) {
  offset = reordered(offset, axes);
  for (int axis = 0; axis < 3; ++axis)
    if (level.global_cells[axis] == 1) offset[axis] = 0;
  return offset;
}

std::vector<Level> lay_out(const Plan& plan, const Subdomain& grid, const Bands& bands,
                           bool joins) {
  std::vector<Level> levels;
  for (const Stage& stage : plan.stages) {
    Level level;
    static_cast<Stage&>(level) = stage;
    if (levels.empty()) {
      // Point smoothing works on the caller's own vectors.
      level.domain = plan.smoother == Smoother::lines ? turned(grid, plan.axes) : grid;
      for (int axis = 0; axis < 3; ++axis)
        if (level.domain.global_cells[axis] == 1) level.domain.periodic[axis] = false;
      for (const Int3 band : bands)
        add_band(level.bands, level_offset(band, plan.axes, level.domain));
    } else {
      level.domain = halved(levels.back());
      level.bands = coarse_bands(levels.back(), level.domain);
      if (const auto other = coarse_split(level.domain, grid, plan.smoother, stage)) {
        Level& arrival = levels.emplace_back(level);
        static_cast<Stage&>(arrival) = {.smooths = false};
        describe_stencil(arrival);
        level.domain = compacted(*other);
        arrival.move.emplace(arrival.domain, level.domain);
      }
    }
    describe_stencil(levels.emplace_back(std::move(level)));
  }
  if (joins) join_transfers(levels);
  return levels;
}

std::vector<int> kept_positions(const Level& fine) {
  const Subdomain& domain = fine.domain;
  const int axis = fine.halved;
  const int first = domain.first[axis];
  const int before = first > 0 ? first - 1 : domain.global_cells[axis] - 1;
  std::vector<int> positions{domain.is_cell(axis, -1) && !fine.keeps(before) ? -2 : -1};
  for (int position = 0; position < domain.cells(axis); ++position)
    if (fine.keeps(first + position)) positions.push_back(position);
  positions.push_back(domain.cells(axis));
  return positions;
}

}  // namespace septa::multigrid
