#include "solver/finite_volume/wells/connection_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <span>

#include "grid/host_fill.hpp"
#include "grid/sampler.hpp"
#include "grid/vectors.hpp"
#include "kernels/instantiate.hpp"
#include "solver/finite_volume/wells/slanted_radius.hpp"

namespace septa {
namespace {

struct Screen {
  Int3 cell;  ///< in the whole grid
  Tap tap;
  int order = 0;         ///< along the bore
  unsigned corners = 1;  ///< a bit for each that it taps
  Point entry{};         ///< where a path enters the cell, and leaves it
  Point exit{};
};

/// The elevations of a cell's bottom and top.
std::array<double, 2> span_of(const Grid& grid, Int3 cell) {
  const double bottom = grid.elevation(cell);
  ++cell[grid.up()];
  return {bottom, grid.elevation(cell)};
}

std::vector<Screen> vertical_screens(const Grid& grid, const Well& well) {
  Int3 cell = grid.locate(well.at);
  Tap tap{.offset = difference(well.at, grid.centre(cell)), .length = {0, 0, 1}};
  for (int axis = 0; axis < 3; ++axis)
    if (axis == 2 || std::abs(tap.offset[axis]) < 1e-7 * grid.axes[axis].width(cell[axis]))
      tap.offset[axis] = 0;
  std::vector<Screen> found;
  const auto [low, high] = std::minmax(well.at[2], well.to);
  for (cell[2] = 0; cell[2] < grid.axes[2].cells(); ++cell[2]) {
    const auto [bottom, top] = span_of(grid, cell);
    tap.low = bottom;
    tap.high = top;
    if (grid.dimensions == 3) {
      tap.low = std::max(low, bottom);
      tap.high = std::min(high, top);
      tap.length[2] = (tap.high - tap.low) / (top - bottom);
      tap.exit = well.at[2] > well.to ? bottom : top;
      // An end that lies on a face, give or take rounding, must not open the cell beyond.
      if (tap.high - tap.low <= 1e-9 * std::min(top - bottom, high - low)) continue;
    }
    found.push_back({cell, tap});
  }
  if (well.at[2] > well.to) std::ranges::reverse(found);
  return found;
}

/// The shares of the way from one point to another at which it crosses a face, both ends included.
std::vector<double> crossings(const Grid& grid, Point from, Point to) {
  const Point run = difference(to, from);
  std::vector<double> cuts{0, 1};
  const auto cross = [&](int axis, double face, double begin, double end) {
    if (const double at = (face - from[axis]) / run[axis]; at > begin && at < end)
      cuts.push_back(at);
  };
  for (int axis = 0; axis < 2; ++axis)
    for (const double face : grid.axes[axis].faces) cross(axis, face, 0, 1);
  std::ranges::sort(cuts);
  for (std::size_t n = 1, columns = cuts.size(); n < columns; ++n) {
    Int3 cell = grid.locate(moved(from, run, (cuts[n - 1] + cuts[n]) / 2));
    for (cell[2] = 0; cell[2] <= grid.axes[2].cells(); ++cell[2])
      cross(2, grid.elevation(cell), cuts[n - 1], cuts[n]);
  }
  std::ranges::sort(cuts);
  return cuts;
}

std::vector<Screen> screens_along_path(const Grid& grid, const Well& well) {
  std::vector<Screen> found;
  for (std::size_t leg = 1; leg < well.path.size(); ++leg) {
    const Point from = well.path[leg - 1];
    const Point run = difference(well.path[leg], from);
    const std::vector<double> cuts = crossings(grid, from, well.path[leg]);
    for (std::size_t n = 1; n < cuts.size(); ++n) {
      const Point middle = moved(from, run, (cuts[n - 1] + cuts[n]) / 2);
      if (cuts[n] - cuts[n - 1] < 1e-9 || !grid.contains(middle)) continue;
      const Int3 cell = grid.locate(middle);
      if (found.empty() || found.back().cell != cell)
        found.push_back({.cell = cell,
                         .tap = {.low = HUGE_VAL, .high = -HUGE_VAL},
                         .entry = moved(from, run, cuts[n - 1])});
      found.back().exit = moved(from, run, cuts[n]);
      Tap& tap = found.back().tap;
      const auto [bottom, top] = span_of(grid, cell);
      for (int axis = 0; axis < 3; ++axis)
        tap.length[axis] += std::abs(run[axis]) * (cuts[n] - cuts[n - 1]) /
                            (axis == 2 ? top - bottom : grid.axes[axis].width(cell[axis]));
      tap.exit = from[2] + cuts[n] * run[2];
      const double reach = std::max(std::abs(tap.exit - middle[2]), well.radius);
      tap.low = std::min(tap.low, std::max(middle[2] - reach, bottom));
      tap.high = std::max(tap.high, std::min(middle[2] + reach, top));
    }
  }
  return found;
}

std::vector<Screen> listed_screens(const Grid& grid, const Well& well) {
  std::vector<Screen> found;
  found.reserve(well.screens.size());
  for (const Point point : well.screens) found.push_back({grid.locate(point), {}});
  return found;
}

/// 0 for one along an axis, or in a permeability that has no fixed ratios along the axes.
double radius_if_slanted(const Grid& grid, const TensorValue& tensor, const Screen& screen) {
  const Point run = difference(screen.exit, screen.entry);
  if (std::ranges::count(run, 0) > 1) return 0;
  const Point centre = grid.centre(screen.cell);
  Point permeability{1, 1, 1};
  const bool is_isotropic = !tensor.is_full() && tensor.diagonal[1].same_as(tensor.diagonal[0]) &&
                            tensor.diagonal[2].same_as(tensor.diagonal[0]);
  for (int axis = 0; axis < 3 && !is_isotropic; ++axis) {
    if (tensor.diagonal[axis].follows_scalars()) return 0;
    permeability[axis] = tensor.diagonal[axis].at(centre, 0, screen.cell);
    if (!std::isnormal(permeability[axis]) || permeability[axis] < 0) return 0;
  }
  Point cross_terms{};
  for (int n = 0; n < 3 && tensor.is_full(); ++n) {
    if (tensor.off_diagonal[n].follows_scalars()) return 0;
    cross_terms[n] = tensor.off_diagonal[n].at(centre, 0, screen.cell);
  }
  const auto [bottom, top] = span_of(grid, screen.cell);
  return slanted_radius(
      {grid.axes[0].width(screen.cell[0]), grid.axes[1].width(screen.cell[1]), top - bottom},
      permeability, cross_terms, difference(moved(screen.entry, run, 0.5), centre), run);
}

Int3 towards_corner(Int3 cell, const Tap& tap, int corner) {
  for (int axis = 0; axis < 2; ++axis)
    if ((corner >> axis & 1) != 0) cell[axis] += tap.offset[axis] > 0 ? 1 : -1;
  return cell;
}

/// Those in active cells, in their order along the bore.
template <class B>
std::vector<Screen> open_screens(const Mesh<B>& mesh, const Well& well) {
  std::vector<Screen> found;
  int order = 0;
  const auto along_bore = well.path.empty() ? vertical_screens : screens_along_path;
  for (Screen screen : (well.screens.empty() ? along_bore : listed_screens)(mesh.grid(), well)) {
    screen.order = order++;
    const Int3 local = mesh.domain().local(screen.cell);
    if (!mesh.domain().box.contains(local) || !mesh.is_shown(local)) continue;
    for (int corner = 1; corner < 4; ++corner) {
      const bool is_reached =
          corner == 3 ? screen.corners == 7 : screen.tap.offset[corner - 1] != 0;
      if (is_reached && mesh.is_shown(towards_corner(local, screen.tap, corner)))
        screen.corners |= 1U << corner;
    }
    found.push_back(screen);
  }
  found = mesh.ranks().gather(found);
  if (found.empty())
    refuse(well.origin,
           fmt::format("is the well {}, which lies in inactive cells only. Move it to active ones.",
                       well.name));
  std::ranges::sort(found, {}, &Screen::order);
  return found;
}

/// For each column of the whole grid, the position of its highest active cell.
template <class B>
std::vector<double> highest_cells(const Mesh<B>& mesh, const Box& plan) {
  const int up = mesh.grid().up();
  std::vector<double> highest(plan.size(), -1);
  share_positions(mesh.domain().box.layer(up, mesh.domain().cells(up) - 1), [&](Int3 local) {
    while (local[up] >= 0 && !mesh.is_shown(local)) --local[up];
    Int3 column = mesh.domain().global(local);
    const int position = std::exchange(column[up], 0);
    if (local[up] >= 0) highest[plan.packed_index(column)] = position;
  });
  if (mesh.domain().is_split(up)) mesh.ranks().combine(highest, 0);
  return highest;
}

/// This rank's cells in which an exchange's `where` holds, by row.
template <class B>
std::vector<std::vector<Int3>> chosen_cells(const Mesh<B>& mesh, const Exchange& exchange) {
  const Subdomain& domain = mesh.domain();
  Buffer<B> sampled = mesh.new_field();
  Sampler<B>(mesh.geometry(), exchange.where).at_cells(0, sampled.data());
  Buffer<Cpu> holds(sampled.size());
  B::download(holds.data(), sampled.data(), sampled.bytes());
  const int up = mesh.grid().up();
  const Box plan = mesh.grid().box().layer(up, 0);
  const bool is_on_top = exchange.extent == Exchange::Extent::per_area_of_top;
  const std::vector<double> highest = is_on_top ? highest_cells(mesh, plan) : std::vector<double>{};
  std::vector<std::vector<Int3>> rows(domain.box.layer(0, 0).size());
  share_positions(domain.box, [&](Int3 local) {
    Int3 column = domain.global(local);
    const int position = std::exchange(column[up], 0);
    if (holds.data()[domain.cell(local)] != 0 &&
        (!is_on_top || highest[plan.packed_index(column)] == position))
      rows[local[1] + Index{domain.cells(1)} * local[2]].push_back(local);
  });
  if (!mesh.ranks().any(!std::ranges::all_of(rows, &std::vector<Int3>::empty)))
    refuse(exchange.where.origin,
           fmt::format("holds in no active cell, so {} would do nothing. Check its place.",
                       exchange.name));
  return rows;
}

/// Appends this rank's cells of an exchange, and their places in its list.
template <class B>
void append_cells(const Mesh<B>& mesh, const Exchange& exchange, std::vector<Int3>& cells,
                  std::vector<int>& rows) {
  if (!exchange.list) {
    for (const std::vector<Int3>& row : chosen_cells(mesh, exchange))
      cells.insert(cells.end(), row.begin(), row.end());
    return rows.resize(cells.size());
  }
  for (int row = 0; row < std::ssize(exchange.list->cells); ++row) {
    const Int3 cell = exchange.list->cells[row];
    const Int3 local = mesh.domain().local(cell);
    if (!mesh.domain().box.contains(local)) continue;
    if (!mesh.is_shown(local))
      refuse(exchange.origin,
             fmt::format("lists the cell at {}, which is not active. Remove it from the list.",
                         format_point(mesh.grid().centre(cell), mesh.dimensions())));
    cells.push_back(local);
    rows.push_back(row);
  }
}

template <class B>
std::vector<double> sampled_on_host(const Mesh<B>& mesh, const FieldValue& value) {
  Buffer<B> sampled = mesh.new_field();
  Sampler<B>(mesh.geometry(), value, Rule::unchecked).at_cells(0, sampled.data());
  return sampled.to_host();
}

/// Follows each of the cells from `first` on by those below it, down to one that cannot run dry.
/// Cells that conduct nothing along their layer only pass water on, and are left out.
template <class B>
void extend_down(const Mesh<B>& mesh, const DiffusionEquation& ground, int first,
                 std::vector<Int3>& cells, std::vector<int>& rows, std::vector<int>& depths) {
  const int up = mesh.grid().up();
  const FieldValue& along = ground.conductivity.diagonal[0];
  const std::vector<double> conducts = sampled_on_host(mesh, along.follows_scalars() ? 1 : along);
  const std::vector<double> may_dry = sampled_on_host(mesh, ground.saturation->unconfined);
  const std::vector<Int3> tops(cells.begin() + first, cells.end());
  const std::vector<int> top_rows(rows.begin() + first, rows.end());
  cells.resize(first);
  rows.resize(first);
  depths.resize(first);
  for (std::size_t n = 0; n < tops.size(); ++n) {
    int depth = 0;
    for (Int3 cell = tops[n]; cell[up] >= 0 && mesh.is_shown(cell); --cell[up]) {
      const Index at = mesh.domain().cell(cell);
      if (depth > 0 && conducts[at] == 0 && may_dry[at] == 0) continue;
      cells.push_back(cell);
      rows.push_back(top_rows[n]);
      depths.push_back(depth++);
      if (may_dry[at] == 0) break;
    }
  }
}

/// The connections on this rank in the order of their cells. Each run is most often sorted already.
std::vector<int> sorted_by_cell(const std::vector<Index>& cells, std::span<const int> run_ends) {
  const auto precedes = [&](int one, int other) { return cells[one] < cells[other]; };
  std::vector<int> order;
  order.reserve(cells.size());
  for (int n = 0; const int end : run_ends) {
    const auto before = std::ssize(order);
    for (; n < end; ++n)
      if (cells[n] >= 0) order.push_back(n);
    if (!std::is_sorted(order.begin() + before, order.end(), precedes))
      std::stable_sort(order.begin() + before, order.end(), precedes);
    std::inplace_merge(order.begin(), order.begin() + before, order.end(), precedes);
  }
  return order;
}

}  // namespace

template <class B>
ConnectionLayout<B>::ConnectionLayout(const Mesh<B>& mesh, const Flow& flow) {
  std::vector<Int3> cells;
  std::vector<Tap> taps;
  for (const Well& well : flow.wells) {
    const std::vector<Screen> screens = open_screens(mesh, well);
    for (const Screen& screen : screens) {
      Tap tap = screen.tap;
      const Point centre = mesh.grid().centre(screen.cell);
      tap.first = static_cast<int>(taps.size());
      tap.skin = well.skin.at(centre, 0, screen.cell);
      if (!std::isfinite(tap.skin))
        reject_value(well.skin, Rule::any, tap.skin, format_point(centre, mesh.dimensions()),
                     screen.cell, 0);
      tap.slanted_radius = radius_if_slanted(mesh.grid(), flow.pressure.conductivity, screen);
      tap.run = difference(screen.exit, screen.entry);
      tap.count = std::popcount(screen.corners);
      for (tap.corner = 0; tap.corner < 4; ++tap.corner) {
        if ((screen.corners >> tap.corner & 1U) == 0) continue;
        Int3 cell = towards_corner(screen.cell, tap, tap.corner);
        for (int axis = 0; axis < 2; ++axis)
          cell[axis] = (cell[axis] + mesh.grid().cells()[axis]) % mesh.grid().cells()[axis];
        cells.push_back(mesh.domain().local(cell));
        taps.push_back(tap);
        host_rows_.push_back(screen.order);
      }
    }
    host_wells_.push_back({well.at[2], well.radius, well.control == Well::Control::rate,
                           well.limit.has_value(), screens.size() > 1,
                           std::ssize(taps) - host_first_.back() > std::ssize(screens)});
    host_first_.push_back(static_cast<int>(cells.size()));
  }
  std::vector<int> depths;
  for (const Exchange& exchange : flow.exchanges) {
    append_cells(mesh, exchange, cells, host_rows_);
    if (exchange.reach != Exchange::Reach::own_cell)
      extend_down(mesh, flow.pressure, host_first_.back(), cells, host_rows_, depths);
    host_first_.push_back(static_cast<int>(cells.size()));
  }

  const int count = host_first_.back();
  host_cells_.resize(count);
  Buffer<Cpu, Location> locations(count);
  Buffer<Cpu, int> owners(count);
  share_positions({{}, {1, count, 1}}, [&](Int3 entry) {
    const int n = entry[1];
    const Int3 cell = cells[n];
    host_cells_[n] = mesh.domain().box.contains(cell) ? mesh.domain().cell(cell).at : -1;
    locations.data()[n] = {mesh.centre(cell), cell, all_axes(mesh.dimensions())};
    owners.data()[n] =
        static_cast<int>(std::ranges::upper_bound(host_first_, n) - host_first_.begin()) - 1;
  });
  const std::vector<int> by_cell =
      sorted_by_cell(host_cells_, std::span(host_first_).subspan(flow.wells.size()));
  std::vector<int> cell_start{0};
  for (int n = 1; n <= std::ssize(by_cell); ++n)
    if (n == std::ssize(by_cell) || host_cells_[by_cell[n]] != host_cells_[by_cell[n - 1]])
      cell_start.push_back(n);

  wells_ = Buffer<B, WellShape>(host_wells_);
  taps_ = Buffer<B, Tap>(taps);
  cells_ = Buffer<B, Index>(host_cells_);
  locations_ = moved_to<B>(std::move(locations));
  owners_ = moved_to<B>(std::move(owners));
  first_ = Buffer<B, int>(host_first_);
  cell_start_ = Buffer<B, int>(cell_start);
  by_cell_ = Buffer<B, int>(by_cell);
  depths.resize(reaches_down(flow) ? count + 1 : 0);
  depths_ = Buffer<B, int>(depths);
  list_ = {.count = count,
           .well_count = static_cast<int>(flow.wells.size()),
           .cell_count = static_cast<int>(cell_start.size()) - 1,
           .cell = cells_.data(),
           .location = locations_.data(),
           .owner = owners_.data(),
           .first = first_.data(),
           .host_first = host_first_.data(),
           .host_row = host_rows_.data(),
           .cell_start = cell_start_.data(),
           .by_cell = by_cell_.data(),
           .depth = depths_.data()};
}

SEPTA_INSTANTIATE_CLASS(ConnectionLayout)

}  // namespace septa
