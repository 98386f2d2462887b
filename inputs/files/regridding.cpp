#include "inputs/files/regridding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace septa::inputs {
namespace {

/// A weighted mean that skips NaN, and gives equal values back exactly.
class MaskedMean {
 public:
  void add(double value, double weight) {
    if (std::isnan(value) || weight == 0) return;
    if (weight_ == 0)
      base_ = value;
    else
      excess_ += weight * (value - base_);
    weight_ += weight;
  }
  /// NaN if nothing counted.
  double value() const { return excess_ == 0 ? base_ : base_ + excess_ / weight_; }

 private:
  double base_ = NAN;
  double excess_ = 0;
  double weight_ = 0;
};

/// The values of a box of the old grid.
struct Window {
  Box box;
  std::vector<double> values;

  double& at(Int3 cell) { return values[box.packed_index(cell)]; }
  double at(Int3 cell) const { return values[box.packed_index(cell)]; }

  template <class Visit>
  void visit_neighbours(Int3 cell, Visit visit) const {
    for (int side = 0; side < 6; ++side) {
      Int3 next = cell;
      next[axis_of(side)] += is_high(side) ? 1 : -1;
      if (box.contains(next)) visit(next);
    }
  }

  double mean_around(Int3 cell) const {
    MaskedMean mean;
    visit_neighbours(cell, [&](Int3 next) { mean.add(at(next), 1); });
    return mean.value();
  }

  /// Grows the known values into the masked cells, a layer at a time.
  void fill_masked(Index layers) {
    std::vector<Int3> front;
    std::vector<bool> queued(values.size());
    const auto enqueue = [&](Int3 cell) {
      if (!std::isnan(at(cell)) || queued[box.packed_index(cell)]) return;
      queued[box.packed_index(cell)] = true;
      front.push_back(cell);
    };
    visit_cells(box, [&](Int3 cell) {
      if (std::isnan(at(cell)) && !std::isnan(mean_around(cell))) enqueue(cell);
    });
    for (; layers > 0 && !front.empty(); --layers) {
      const std::vector<Int3> layer = std::exchange(front, {});
      std::vector<double> means(layer.size());
      for (std::size_t n = 0; n < layer.size(); ++n) means[n] = mean_around(layer[n]);
      for (std::size_t n = 0; n < layer.size(); ++n) at(layer[n]) = means[n];
      for (const Int3 cell : layer) visit_neighbours(cell, enqueue);
    }
  }
};

/// The old cell that holds a new centre, then the one on that centre's other side. Across a
/// periodic side, the latter is -1 or one past the last.
struct Bracket {
  std::array<int, 2> cell{};
  double other_weight = 0;
};

bool has_same_ends(const GridAxis& a, const GridAxis& b) {
  return a.contains(b.faces.front()) && a.contains(b.faces.back()) && b.contains(a.faces.front()) &&
         b.contains(a.faces.back());
}

std::vector<Bracket> brackets(const GridAxis& from, const GridAxis& to) {
  const bool wraps = to.periodic && has_same_ends(from, to);
  const double reach = std::max(std::abs(from.faces.front()), std::abs(from.faces.back()));
  std::vector<Bracket> result;
  for (int cell = 0; cell < to.cells(); ++cell) {
    const double position = to.centre(cell);
    const int own = from.locate(position);
    const double offset = position - from.centre(own);
    const int other = offset < 0 ? own - 1 : own + 1;
    const int wrapped = (other + from.cells()) % from.cells();
    // Another program's faces differ by rounding, which must not smear a mask's zeros.
    const bool coincides = std::abs(offset) <= 1e-14 * reach;
    if (coincides || (other != wrapped && !wraps))
      result.push_back({{own, own}, 0});
    else
      result.push_back(
          {{own, other}, 2 * std::abs(offset) / (from.width(own) + from.width(wrapped))});
  }
  return result;
}

/// Another array with a layer added at both ends of some axes, from the opposite end. A box at a
/// periodic side then needs no cell in between.
class WrappedData final : public CellData {
 public:
  /// `layers` is 0 or 1 for each axis.
  WrappedData(std::shared_ptr<const CellData> source, Int3 layers)
      : source_(std::move(source)), layers_(layers) {}

  Int3 shape() const override {
    Int3 cells = source_->shape();
    for (int axis = 0; axis < 3; ++axis) cells[axis] += 2 * layers_[axis];
    return cells;
  }

  std::string describe(Int3 cell) const override { return source_->describe(unwrapped(cell)); }

  std::vector<double> read(const Box& box) const override {
    if (layers_ == Int3{}) return source_->read(box);
    const Int3 cells = shape();
    std::vector<double> values(box.size());
    visit_cells({{0, 0, 0}, {3, 3, 3}}, [&](Int3 third) {
      Box part;
      for (int axis = 0; axis < 3; ++axis) {
        const std::array cuts{0, layers_[axis], cells[axis] - layers_[axis], cells[axis]};
        part = part.with(axis, cuts[third[axis]], cuts[third[axis] + 1]);
      }
      part = overlap(part, box);
      if (part.empty()) return;
      Box stored{unwrapped(part.begin), {}};
      for (int axis = 0; axis < 3; ++axis)
        stored.end[axis] = stored.begin[axis] + part.extent(axis);
      const std::vector<double> read = source_->read(stored);
      auto value = read.begin();
      visit_cells(part, [&](Int3 cell) { values[box.packed_index(cell)] = *value++; });
    });
    return values;
  }

 private:
  Int3 unwrapped(Int3 cell) const {
    const Int3 cells = source_->shape();
    for (int axis = 0; axis < 3; ++axis)
      cell[axis] = (cell[axis] - layers_[axis] + cells[axis]) % cells[axis];
    return cell;
  }

  std::shared_ptr<const CellData> source_;
  Int3 layers_;
};

/// The means of a field over a few blocks, with the masked blocks filled from the nearest others.
class Overview {
 public:
  explicit Overview(const CellData& source) {
    constexpr int most_blocks = 32;  // along an axis
    const Box whole{{}, source.shape()};
    for (int axis = 0; axis < 3; ++axis) {
      block_[axis] = (whole.end[axis] + most_blocks - 1) / most_blocks;
      means_.box.end[axis] = (whole.end[axis] + block_[axis] - 1) / block_[axis];
    }
    std::vector<MaskedMean> means(means_.box.size());
    // One row of blocks at a time.
    visit_cells(means_.box.layer(0, 0), [&](Int3 row) {
      Box part = whole;
      for (int axis = 1; axis < 3; ++axis)
        part = part.with(axis, row[axis] * block_[axis], (row[axis] + 1) * block_[axis]);
      part = overlap(part, whole);
      const std::vector<double> values = source.read(part);
      visit_cells(part, [&](Int3 cell) {
        means[means_.box.packed_index(block_of(cell))].add(values[part.packed_index(cell)], 1);
      });
    });
    for (const MaskedMean& mean : means) means_.values.push_back(mean.value());
    means_.fill_masked(means_.box.size());
  }

  double at(Int3 cell) const { return means_.at(block_of(cell)); }

 private:
  Int3 block_of(Int3 cell) const {
    return {cell[0] / block_[0], cell[1] / block_[1], cell[2] / block_[2]};
  }

  Int3 block_{};
  Window means_;
};

class RegriddedData final : public CellData {
 public:
  RegriddedData(std::shared_ptr<const CellData> source, const Grid& from, const Grid& to)
      : shape_(to.cells()) {
    Int3 layers{};
    for (int axis = 0; axis < 3; ++axis) {
      brackets_[axis] = brackets(from.axes[axis], to.axes[axis]);
      for (const Bracket& bracket : brackets_[axis])
        if (bracket.cell[1] < 0 || bracket.cell[1] == from.axes[axis].cells()) layers[axis] = 1;
      for (Bracket& bracket : brackets_[axis])
        for (int& cell : bracket.cell) cell += layers[axis];
    }
    source_ = std::make_shared<WrappedData>(std::move(source), layers);
  }

  Int3 shape() const override { return shape_; }

  std::string describe(Int3 cell) const override {
    for (int axis = 0; axis < 3; ++axis) cell[axis] = brackets_[axis][cell[axis]].cell[0];
    return source_->describe(cell);
  }

  std::vector<double> read(const Box& box) const override {
    std::vector<double> values(box.size(), NAN);
    if (box.empty()) return values;
    // Unmasked neighbours, where there are any, have their turn before any cell is filled.
    if (!interpolate_missing(window_for(box, 0), box, values))
      interpolate_missing(filled_window_for(box), box, values);
    return values;
  }

 private:
  Window window_for(const Box& box, Index margin) const {
    const Box needed = needed_for(box, margin);
    return {needed, source_->read(needed)};
  }

  /// After n layers, a filled cell depends only on those within n of it. A margin of n therefore
  /// gives what the whole field would. Deeper cells take their value from the overview.
  Window filled_window_for(const Box& box) const {
    constexpr Index layers = 8;
    Window window = window_for(box, layers);
    window.fill_masked(layers);
    visit_cells(needed_for(box, 0), [&](Int3 cell) {
      if (!std::isnan(window.at(cell))) return;
      if (!overview_) overview_.emplace(*source_);
      window.at(cell) = overview_->at(cell);
    });
    return window;
  }

  Box needed_for(const Box& box, Index margin) const {
    Box needed;
    for (int axis = 0; axis < 3; ++axis) {
      const int cells = source_->shape()[axis];
      int low = cells;
      int high = 0;
      for (int cell = box.begin[axis]; cell < box.end[axis]; ++cell)
        for (const int old : brackets_[axis][cell].cell) {
          low = std::min(low, old);
          high = std::max(high, old + 1);
        }
      needed = needed.with(axis, static_cast<int>(std::max<Index>(low - margin, 0)),
                           static_cast<int>(std::min<Index>(high + margin, cells)));
    }
    return needed;
  }

  /// Sets those of `values` that are still NaN, and returns true if none remains.
  bool interpolate_missing(const Window& window, const Box& box,
                           std::vector<double>& values) const {
    bool complete = true;
    visit_cells(box, [&](Int3 cell) {
      double& value = values[box.packed_index(cell)];
      if (!std::isnan(value)) return;
      MaskedMean mean;
      visit_cells({{0, 0, 0}, {2, 2, 2}}, [&](Int3 corner) {
        double weight = 1;
        for (int axis = 0; axis < 3; ++axis) {
          const Bracket& bracket = brackets_[axis][cell[axis]];
          weight *= corner[axis] == 1 ? bracket.other_weight : 1 - bracket.other_weight;
          corner[axis] = bracket.cell[corner[axis]];
        }
        mean.add(window.at(corner), weight);
      });
      value = mean.value();
      complete = complete && !std::isnan(value);
    });
    return complete;
  }

  std::shared_ptr<const CellData> source_;
  Int3 shape_;
  std::array<std::vector<Bracket>, 3> brackets_;
  mutable std::optional<Overview> overview_;
};

}  // namespace

std::shared_ptr<const CellData> regrid(std::shared_ptr<const CellData> data, const Grid& own_grid,
                                       const ArrayRequest& request, const std::string& path) {
  const Grid& grid = *request.grid;
  for (int axis = 0; axis < own_grid.dimensions; ++axis) {
    const GridAxis& from = own_grid.axes[axis];
    const GridAxis& to = grid.axes[axis];
    if (axis >= grid.dimensions) {
      if (from.cells() == 1) continue;
      refuse(request.origin, fmt::format("is {}, a {}-D result, but the grid is {}-D. Save one "
                                         "layer of it as a file of its own.",
                                         path, own_grid.dimensions, grid.dimensions));
    }
    const bool covered = from.contains(to.centre(0)) && from.contains(to.centre(to.cells() - 1));
    if (!covered && !request.may_reach_outside)
      refuse(request.origin,
             fmt::format("is {}, which covers {} from {:.12g} to {:.12g}, but the grid runs from "
                         "{:.12g} to {:.12g}. Check grid.size and grid.origin, or add outside: "
                         "nearest to continue the outermost values.",
                         path, axis_names[axis], from.faces.front(), from.faces.back(),
                         to.faces.front(), to.faces.back()));
  }
  return std::make_shared<RegriddedData>(std::move(data), own_grid, grid);
}

}  // namespace septa::inputs
