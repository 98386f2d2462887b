#include "outputs/report/shown_cells.hpp"

#include <cmath>

#include "grid/vectors.hpp"

namespace septa::report {
namespace {

Message message_of(int rank, std::vector<double>& values) {
  return {rank, std::as_writable_bytes(std::span(values)).data(), values.size() * sizeof(double)};
}

std::vector<int> pick_cells(const GridAxis& axis, int first, int end, int most) {
  std::vector<int> picks{first};
  const bool takes_all = end - first <= most;
  for (int n = 1; n < std::min(end - first, most); ++n) {
    const double place = std::lerp(axis.faces[first], axis.faces[end], (n + 1e-6) / most);
    const int cell = takes_all ? first + n : axis.locate(place);
    if (cell != picks.back()) picks.push_back(cell);
  }
  return picks;
}

}  // namespace

ShownCells::ShownCells(const Grid& grid, const Communicator& ranks, const Box& window, Cut cut,
                       std::array<int, 2> most)
    : grid_(grid), ranks_(ranks), cut_(cut) {
  for (int n = 0; n < 2; ++n) {
    const int axis = cut.axes()[n];
    const GridAxis& whole = grid.axes[axis];
    picks_[n] = pick_cells(whole, window.begin[axis], window.end[axis], most[n]);
    axes_[n].faces.clear();
    for (const int cell : picks_[n]) axes_[n].faces.push_back(whole.faces[cell]);
    axes_[n].faces.push_back(whole.faces[window.end[axis]]);
    axes_[n].periodic = whole.periodic && window.extent(axis) == whole.cells();
    is_cropped_ = is_cropped_ || window.extent(axis) < whole.cells();
  }
  if (grid.layers && cut.normal != grid.up()) find_true_elevations();
}

void ShownCells::find_true_elevations() {
  constexpr int rows = 600;
  const int columns = axes_[0].cells();
  const int count = grid_.cells()[grid_.up()];
  const auto elevation = [&](int column, int position) {
    Int3 cell{};
    cell[cut_.normal] = cut_.cell;
    cell[cut_.axes()[0]] = picks_[0][column];
    cell[grid_.up()] = position;
    return grid_.elevation(cell);
  };
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (int n = 0; n < columns; ++n) {
    low = std::min(low, elevation(n, 0));
    high = std::max(high, elevation(n, count));
  }
  const GridAxis levels = GridAxis::uniform(rows, low, high - low);
  sources_.assign(Index{rows} * columns, -1);
  for (int n = 0; n < columns; ++n)
    for (int position = 0, row = 0; position < count; ++position) {
      const int layer = axes_[1].locate(grid_.axes[grid_.up()].centre(position));
      const double bottom = elevation(n, position);
      for (const double top = elevation(n, position + 1); row < rows && levels.centre(row) <= top;
           ++row)
        if (levels.centre(row) >= bottom) sources_[Index{row} * columns + n] = layer * columns + n;
    }
  axes_[1] = levels;
}

std::vector<double> ShownCells::fetch(Simulation& simulation, const std::string& field,
                                      int component) const {
  const std::array<int, 2> axes = cut_.axes();
  const HostField own = simulation.fetch(field, grid_.box().layer(cut_.normal, cut_.cell));
  Box shown{{0, 0, 0}, {0, 0, 1}};  // by the numbers of the picks
  for (int n = 0; n < 2 && !own.box.empty(); ++n) {
    const auto count_before = [&](int cell) {
      return static_cast<int>(std::ranges::lower_bound(picks_[n], cell) - picks_[n].begin());
    };
    shown = shown.with(n, count_before(own.box.begin[axes[n]]), count_before(own.box.end[axes[n]]));
  }
  std::vector<std::vector<double>> parts(ranks_.size());
  parts[0].reserve(shown.size());
  for_each_position(shown, [&](Int3 pick) {
    Int3 cell = own.box.begin;
    for (int n = 0; n < 2; ++n) cell[axes[n]] = picks_[n][pick[n]];
    const double* value = own.values.get() + own.box.packed_index(cell) * own.components;
    parts[0].push_back(component == length ? std::hypot(std::hypot(value[0], value[1]), value[2])
                                           : value[component]);
  });
  if (ranks_.size() == 1) return std::move(parts[0]);

  const std::vector<Box> boxes = ranks_.gather(std::vector{shown});
  std::vector<Message> sends;
  std::vector<Message> receives;
  if (ranks_.rank() != 0 && !shown.empty()) sends.push_back(message_of(0, parts[0]));
  for (int rank = 1; rank < ranks_.size() && ranks_.rank() == 0; ++rank) {
    parts[rank].resize(boxes[rank].size());
    if (!parts[rank].empty()) receives.push_back(message_of(rank, parts[rank]));
  }
  ranks_.post(sends, receives);
  ranks_.wait();
  if (ranks_.rank() != 0) return {};

  std::vector<double> all(size());
  for (int rank = 0; rank < ranks_.size(); ++rank)
    for_each_position(boxes[rank], [&](Int3 pick) {
      all[pick[1] * picks_[0].size() + pick[0]] = parts[rank][boxes[rank].packed_index(pick)];
    });
  return all;
}

std::vector<double> ShownCells::fetch_mask(Simulation& simulation) const {
  if (simulation.problem().solids.empty()) return {};
  std::vector<double> mask = fetch(simulation, "mask", 0);
  std::ranges::replace(mask, 0, NAN);
  return mask;
}

std::vector<double> ShownCells::lay_out(std::vector<double> values) const {
  if (sources_.empty()) return values;
  std::vector<double> placed;
  placed.reserve(sources_.size());
  for (const int source : sources_) placed.push_back(source < 0 ? NAN : values[source]);
  return placed;
}

}  // namespace septa::report
