#include "inputs/files/regridding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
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
  bool is_filled = false;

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
    is_filled = true;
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

/// The old cell that holds a new centre, then the one on that centre's other side.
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
  const int last = from.cells() - 1;
  std::vector<Bracket> result;
  for (int cell = 0; cell < to.cells(); ++cell) {
    const double position = to.centre(cell);
    const int own = from.locate(position);
    const double offset = position - from.centre(own);
    int other = offset < 0 ? own - 1 : own + 1;
    if (wraps) other = (other + from.cells()) % from.cells();
    if (offset == 0 || other < 0 || other > last)
      result.push_back({{own, own}, 0});
    else
      result.push_back(
          {{own, other}, 2 * std::abs(offset) / (from.width(own) + from.width(other))});
  }
  return result;
}

class RegriddedData final : public CellData {
 public:
  RegriddedData(std::shared_ptr<const CellData> source, const Grid& from, const Grid& to)
      : source_(std::move(source)), shape_(to.cells()) {
    for (int axis = 0; axis < 3; ++axis) brackets_[axis] = brackets(from.axes[axis], to.axes[axis]);
  }

  Int3 shape() const override { return shape_; }

  std::string describe(Int3 cell) const override {
    for (int axis = 0; axis < 3; ++axis) cell[axis] = brackets_[axis][cell[axis]].cell[0];
    return source_->describe(cell);
  }

  std::vector<double> read(const Box& box) const override {
    std::vector<double> values(box.size(), NAN);
    if (box.empty()) return values;
    const Box whole{{}, source_->shape()};
    // After n layers, a filled cell depends only on those within n of it. A margin of n therefore
    // gives what the whole field would.
    for (Index margin = 0;; margin = 4 * margin + 8) {
      Window window{needed_for(box, margin), {}};
      window.values = source_->read(window.box);
      const bool is_last = margin > 0 && window.box == whole;
      if (margin > 0) window.fill_masked(is_last ? whole.size() : margin);
      if (interpolate_missing(window, box, values) || is_last) return values;
    }
  }

 private:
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

  /// Sets those of `values` that are still NaN, and returns true if none remains. Unmasked
  /// neighbours, where there are any, have their turn before any cell is filled.
  bool interpolate_missing(const Window& window, const Box& box,
                           std::vector<double>& values) const {
    bool complete = true;
    visit_cells(box, [&](Int3 cell) {
      double& value = values[box.packed_index(cell)];
      if (!std::isnan(value)) return;
      MaskedMean mean;
      bool all_known = true;
      visit_cells({{0, 0, 0}, {2, 2, 2}}, [&](Int3 corner) {
        double weight = 1;
        for (int axis = 0; axis < 3; ++axis) {
          const Bracket& bracket = brackets_[axis][cell[axis]];
          weight *= corner[axis] == 1 ? bracket.other_weight : 1 - bracket.other_weight;
          corner[axis] = bracket.cell[corner[axis]];
        }
        mean.add(window.at(corner), weight);
        all_known = all_known && !std::isnan(window.at(corner));
      });
      // A corner that a wider margin would fill must not be left out.
      if (all_known || !window.is_filled) value = mean.value();
      complete = complete && !std::isnan(value);
    });
    return complete;
  }

  std::shared_ptr<const CellData> source_;
  Int3 shape_;
  std::array<std::vector<Bracket>, 3> brackets_;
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
