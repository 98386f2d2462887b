#include "outputs/report/focus.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "grid/vectors.hpp"

namespace septa::report {
namespace {

/// How much of something each layer of cells holds, along each axis.
using Amounts = std::array<std::vector<double>, 3>;

Amounts no_amounts(Int3 layers) {
  return {std::vector<double>(layers[0]), std::vector<double>(layers[1]),
          std::vector<double>(layers[2])};
}

/// A layer that is nearly all solid counts for as little as one that is nearly all fluid.
Amounts count_solid_cells(Simulation& simulation, const Communicator& ranks) {
  const Grid& grid = simulation.problem().grid;
  Amounts counts = no_amounts(grid.cells());
  for (int k = 0; k < grid.cells()[2]; ++k) {
    const HostField mask = simulation.fetch("mask", grid.box().layer(2, k));
    const double* first = mask.values.get();
    const double* end = first + mask.size();
    for (const double* at = first; (at = std::find(at, end, 0.0)) != end; ++at) {
      ++counts[0][mask.box.begin[0] + (at - first) % mask.box.extent(0)];
      ++counts[1][mask.box.begin[1] + (at - first) / mask.box.extent(0)];
      ++counts[2][k];
    }
  }
  for (int axis = 0; axis < 3; ++axis) {
    ranks.sum(counts[axis]);
    const auto whole = static_cast<double>(grid.box().layer(axis, 0).size());
    for (double& count : counts[axis]) count = std::min(count, whole - count);
  }
  return counts;
}

/// The middle of each hump, the largest first. It moves aside if the hump is hollow there.
std::vector<int> humps_of(std::vector<double> amounts) {
  const auto [least, most] = std::ranges::minmax(amounts);
  if (!(most - least > 0.01 * most)) return {};
  const double rise = most - least;
  for (double& amount : amounts) amount = amount - least > 1e-3 * rise ? amount - least : 0;
  std::vector<std::pair<double, int>> humps;
  for (auto first = amounts.begin(); first != amounts.end();) {
    const auto end = std::find(first, amounts.end(), 0.0);
    if (end == first) {
      ++first;
      continue;
    }
    const double sum = std::accumulate(first, end, 0.0);
    const double top = *std::max_element(first, end);
    double middle = 0;
    for (auto at = first; at != end; ++at) middle += static_cast<double>(at - first) * *at / sum;
    auto best = std::max_element(first, end);
    const auto distance = [&](auto at) {
      return std::abs(static_cast<double>(at - first) - middle);
    };
    for (auto at = first; at != end; ++at)
      if (*at > top / 3 && distance(at) < distance(best) + 1e-6) best = at;
    humps.emplace_back(-sum, best - amounts.begin());
    first = end;
  }
  std::ranges::sort(humps);
  std::vector<int> places;
  places.reserve(humps.size());
  for (const auto& hump : humps) places.push_back(hump.second);
  return places;
}

/// The layers that are wanted along each axis, the most important first.
using Wishes = std::array<std::vector<int>, 3>;

/// The layer that holds most of them comes first.
void wish_for_landmarks(const Problem& problem, Wishes& wishes) {
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<int> layers;
    for (const Landmark& mark : landmarks_of(problem)) {
      Point middle{};
      for (int a = 0; a < 3; ++a)
        middle[a] =
            (mark.path[(mark.path.size() - 1) / 2][a] + mark.path[mark.path.size() / 2][a]) / 2;
      layers.push_back(problem.grid.locate(middle)[axis]);
    }
    std::vector<int> counts(problem.grid.cells()[axis]);
    for (const int layer : layers) ++counts[layer];
    std::ranges::stable_sort(layers, std::greater{}, [&](int layer) { return counts[layer]; });
    wishes[axis] = layers;
  }
}

/// Looks at up to 64 cells along each axis. Returns false if the source is 0 in all of those.
bool wish_for_source(const Grid& grid, const FieldValue& source, double time, Wishes& wishes) {
  Box lattice;
  for (int axis = 0; axis < 3; ++axis) lattice.end[axis] = std::min(grid.cells()[axis], 64);
  const auto layer = [&](int axis, int n) {
    return static_cast<int>((n + 0.5) * grid.cells()[axis] / lattice.end[axis]);
  };
  Amounts amounts = no_amounts(lattice.end);
  for_each_position(lattice, [&](Int3 place) {
    const Point point = grid.centre({layer(0, place[0]), layer(1, place[1]), layer(2, place[2])});
    const double size = std::abs(source.at(point, time));
    for (int axis = 0; axis < 3 && std::isfinite(size); ++axis) amounts[axis][place[axis]] += size;
  });
  for (int axis = 0; axis < 3; ++axis)
    for (const int hump : humps_of(amounts[axis])) wishes[axis].push_back(layer(axis, hump));
  return std::ranges::max(amounts[0]) > 0;
}

/// One that is off now is looked for where it acts at other times.
void wish_for_sources(const Problem& problem, double now, Wishes& wishes) {
  for (int n = 0; n <= pressure_variable(problem); ++n) {
    const FieldValue& source = equation_of(problem, n).source;
    if (source.uses(Op::cell_data) || source.uses(Op::noise) ||
        !(source.uses_coordinate(0) || source.uses_coordinate(1) || source.uses_coordinate(2)))
      continue;
    if (wish_for_source(problem.grid, source, now, wishes) || !source.varies_in_time()) continue;
    for (const double share : {0.5, 0.1, 0.9, 0.0})
      if (wish_for_source(problem.grid, source, share * problem.time->end, wishes)) break;
  }
}

Box window_of(const Grid& grid, const Amounts& solid_cells) {
  constexpr double coarse = 4;
  Box window = grid.box();
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const GridAxis& own = grid.axes[axis];
    const double finest = std::ranges::min(own.widths());
    const double throughout = std::ranges::min(solid_cells[axis]);
    const auto matters = [&](int n) {
      return own.width(n) < coarse * finest || solid_cells[axis][n] > throughout;
    };
    int first = 0;
    int end = own.cells();
    while (!matters(first)) ++first;
    while (!matters(end - 1)) --end;
    first = std::max(first - 3, 0);
    end = std::min(end + 3, own.cells());
    if (own.faces[end] - own.faces[first] < 0.7 * own.length())
      window = window.with(axis, first, end);
  }
  return window;
}

}  // namespace

std::vector<Landmark> landmarks_of(const Problem& problem) {
  std::vector<Landmark> marks;
  for (const Well& well : problem.flow.wells) {
    const std::vector<Point> upright{well.at, {well.at[0], well.at[1], well.to}};
    marks.push_back({well.name, well.path.empty() ? upright : well.path});
  }
  for (int n = 0; n <= pressure_variable(problem); ++n)
    for (const PointSource& source : equation_of(problem, n).point_sources)
      marks.push_back({"", {source.at}});
  return marks;
}

Focus find_focus(Simulation& simulation, const Communicator& ranks) {
  constexpr std::size_t most_cuts = 5;
  const Problem& problem = simulation.problem();
  const Grid& grid = problem.grid;
  Focus focus{grid.box(), {}};
  Amounts solid_cells = no_amounts(grid.cells());
  if (!problem.solids.empty() && grid.dimensions > 1) {
    solid_cells = count_solid_cells(simulation, ranks);
    focus.window = window_of(grid, solid_cells);
  }
  if (grid.dimensions < 3) return {focus.window, {Cut{}}};

  Wishes wishes;
  wish_for_landmarks(problem, wishes);
  for (int axis = 0; axis < 3; ++axis)
    std::ranges::copy(humps_of(solid_cells[axis]), std::back_inserter(wishes[axis]));
  wish_for_sources(problem, simulation.time(), wishes);
  for (const int normal : {2, 1, 0}) {
    const GridAxis& axis = grid.axes[normal];
    const int middle = axis.locate(axis.faces.front() + axis.length() / 2);
    focus.cuts.push_back({normal, wishes[normal].empty() ? middle : wishes[normal].front()});
  }
  for (const int layer : wishes[1]) {
    const auto is_close = [&](Cut cut) {
      return cut.normal == 1 && std::abs(cut.cell - layer) < 2;
    };
    if (focus.cuts.size() < most_cuts && std::ranges::none_of(focus.cuts, is_close))
      focus.cuts.push_back({1, layer});
  }
  return focus;
}

}  // namespace septa::report
