#include "solver/linear/multigrid/hierarchy.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <tuple>

namespace septa::multigrid {
namespace {

constexpr std::size_t array_alignment = 128;
/// Long rows start on a 32-byte sector. The room before the first row holds its halo.
constexpr int row_alignment = 4;

Index stored_along(int axis, Index cells) {
  if (axis > 0) return cells > 1 ? cells + 2 : 1;
  return cells < 32 ? cells + 2 : (cells + 1 + row_alignment) / row_alignment * row_alignment;
}

/// Less padded than the fields of a run, and with no halo across an axis of one cell.
Subdomain compact_domain(Int3 cells, const Subdomain& like) {
  Subdomain domain(cells, 3, like.periodic);
  domain.communicator = like.communicator;
  domain.origin = row_alignment;
  Index size = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const bool has_halo = axis == 0 || cells[axis] > 1;
    domain.halo[axis] = has_halo ? 1 : 0;
    domain.stride[axis] = has_halo ? size : 0;
    if (axis > 0) domain.origin += domain.stride[axis];
    size *= stored_along(axis, cells[axis]);
  }
  domain.size = size + row_alignment;
  return domain;
}

/// Keeps the offsets that come earlier in memory, once each.
void add_arm(Arms& arms, Int3 offset) {
  const int slowest = offset[2] != 0 ? offset[2] : (offset[1] != 0 ? offset[1] : offset[0]);
  const Int3 arm = slowest < 0 ? offset : opposite(offset);
  if (slowest != 0 && std::ranges::find(arms, arm) == arms.end()) arms.push_back(arm);
}

/// Galerkin's product spreads every point of a stencil along the halved axis.
Arms coarse_arms(const Level& fine, const Subdomain& coarse) {
  Arms points = fine.arms;
  points.push_back({});
  Arms arms;
  for (Int3 offset : points)
    for (const int along : {-1, 0, 1}) {
      offset[fine.halved] = along;
      add_arm(arms, level_offset(offset, {0, 1, 2}, coarse));
    }
  return arms;
}

/// Below along `axis`, above, then those level with the cell: the two along the first axis, those
/// with no part along it, those with a part below, and those with a part above.
std::vector<Neighbour> sorted_neighbours(const Level& level, int axis) {
  std::vector<Neighbour> neighbours;
  Index field = 0;
  for (const Int3 arm : level.arms) {
    neighbours.push_back({arm, field});
    neighbours.push_back({opposite(arm), field - level.domain.offset(arm)});
    field += level.domain.size;
  }
  std::ranges::sort(neighbours, {}, [=](const Neighbour& neighbour) {
    const Int3 at = neighbour.offset;
    return std::tuple(at[axis] == 0, at[axis], at[1] != 0 || at[2] != 0, at[0] != 0, at);
  });
  return neighbours;
}

class Carver {
 public:
  explicit Carver(std::span<std::byte> memory) : left_(memory) {}

  template <class T>
  void take(T*& array, Index count) {
    const std::size_t bytes = (count * sizeof(T) / array_alignment + 1) * array_alignment;
    if (bytes > left_.size()) throw std::logic_error("the multigrid levels exceed their memory");
    array = reinterpret_cast<T*>(left_.data());
    left_ = left_.subspan(bytes);
  }

 private:
  std::span<std::byte> left_;
};

void place_arrays(Level& level, Smoother smoother, bool is_finest, Carver& memory) {
  const Index size = level.domain.size;
  const auto entries = static_cast<Index>(level.arms.size()) * size;
  memory.take(level.centre, size);
  if (is_finest) {
    memory.take(level.rounded_entries, entries);
  } else {
    memory.take(level.entries, entries);
    memory.take(level.weights, size);
  }
  if (smoother == Smoother::lines || !is_finest) memory.take(level.rhs, size);
  if (level.smooths) memory.take(level.work, size);
  if (level.smooths && smoother == Smoother::points) memory.take(level.relaxation, size);
}

/// The most that place_arrays() takes.
double level_bytes(double size, int arms, Smoother smoother, bool is_finest) {
  const bool points = smoother == Smoother::points;
  const int each = is_finest ? 4 * arms + (points ? 20 : 24) : 8 * arms + (points ? 36 : 32);
  return each * size + 6 * array_alignment;
}

double compact_size(Int3 cells) {
  double size = 1;
  for (int axis = 0; axis < 3; ++axis) size *= static_cast<double>(stored_along(axis, cells[axis]));
  return size + row_alignment;
}

/// The most that the levels below the finest take, in any order of halving.
double most_coarse_bytes(Int3 finest, bool is_star, Smoother smoother) {
  Box halvings{{}, {1, 1, 1}};
  for (int axis = smoother == Smoother::lines ? 1 : 0; axis < 3; ++axis)
    halvings.end[axis] += std::bit_width(static_cast<unsigned>(finest[axis] - 1));
  const Range states = Range::packed(halvings);
  std::vector<double> most(halvings.size());
  for (Index state = 1; state < halvings.size(); ++state) {
    Int3 cells{};
    int long_axes = 0;
    int spread_axes = is_star ? 0 : 2;
    for (int axis = 0; axis < 3; ++axis) {
      const Index times = state / states.stride[axis] % halvings.end[axis];
      cells[axis] = ((finest[axis] - 1) >> times) + 1;
      long_axes += cells[axis] > 1 ? 1 : 0;
      spread_axes += cells[axis] > 1 && times > 0 ? 1 : 0;
      if (times > 0) most[state] = std::max(most[state], most[state - states.stride[axis]]);
    }
    constexpr std::array<Int3, 4> arms{{{0, 0, 0}, {1, 1, 1}, {2, 4, 4}, {3, 7, 13}}};
    most[state] += level_bytes(compact_size(cells), arms[long_axes][std::min(spread_axes, 2)],
                               smoother, false);
  }
  return most.back();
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

std::vector<Level> lay_out(const Plan& plan, const Subdomain& grid, const Arms& arms,
                           std::span<std::byte> memory) {
  Carver carver(memory);
  std::vector<Level> levels(plan.stages.size());
  for (std::size_t n = 0; n < levels.size(); ++n) {
    Level& level = levels[n];
    static_cast<Stage&>(level) = plan.stages[n];
    if (n == 0) {
      // Point smoothing works on the caller's own vectors.
      level.domain = grid;
      level.domain.periodic = reordered(grid.periodic, plan.axes);
      if (plan.smoother == Smoother::lines)
        level.domain = compact_domain(reordered(grid.box.end, plan.axes), level.domain);
      for (const Int3 arm : arms) add_arm(level.arms, level_offset(arm, plan.axes, level.domain));
    } else {
      const Level& fine = levels[n - 1];
      Int3 cells = fine.domain.box.end;
      cells[fine.halved] = halve(cells[fine.halved]);
      level.domain = compact_domain(cells, fine.domain);
      level.arms = coarse_arms(fine, level.domain);
    }
    for (int axis = 0; axis < 3; ++axis)
      if (level.domain.global_cells[axis] == 1) level.domain.periodic[axis] = false;

    const int axis = level.split_axis();
    level.neighbours = sorted_neighbours(level, axis);
    level.on_each_side = static_cast<int>(std::ranges::count_if(
        level.neighbours, [=](const Neighbour& neighbour) { return neighbour.offset[axis] < 0; }));
    place_arrays(level, plan.smoother, n == 0, carver);
  }
  return levels;
}

double most_bytes(Int3 cells, double field_size, int arms) {
  const bool is_star = arms <= 3;
  double most = level_bytes(field_size, arms, Smoother::points, true) +
                most_coarse_bytes(cells, is_star, Smoother::points);
  for (int axis = 0; axis < 3; ++axis) {
    if (cells[axis] == 1) continue;
    const Int3 turned = reordered(cells, axes_from(axis));
    most = std::max(most, level_bytes(compact_size(turned), arms, Smoother::lines, true) +
                              most_coarse_bytes(turned, is_star, Smoother::lines));
  }
  return most;
}

}  // namespace septa::multigrid
