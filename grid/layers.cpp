#include "grid/layers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "grid/host_fill.hpp"
#include "grid/program.hpp"
#include "grid/vectors.hpp"

namespace septa {
namespace {

/// Of its lender's height.
constexpr double sliver = 1e-5;
/// Rasters hold single precision, so a thickness within this share of the elevations is none.
constexpr double pinched = 2e-7;

class ComputedCells final : public CellData {
 public:
  ComputedCells(Int3 shape, std::function<double(Int3)> value)
      : shape_(shape), value_(std::move(value)) {}

  Int3 shape() const override { return shape_; }
  std::vector<double> read(const Box& box) const override {
    std::vector<double> values(box.size());
    share_positions(box, [&](Int3 cell) { values[box.packed_index(cell)] = value_(cell); });
    return values;
  }
  std::string describe(Int3 /*cell*/) const override { return "the grid"; }

 private:
  Int3 shape_;
  std::function<double(Int3)> value_;
};

void sample(const Grid& plan, const FieldValue& value, double* samples) {
  std::vector<std::vector<double>> data;
  data.reserve(value.data.size());
  for (const auto& source : value.data) data.push_back(source->read(plan.box()));
  share_positions(plan.box(), [&](Int3 cell) {
    const Index number = plan.box().packed_index(cell);
    const auto load = [&](Instruction step) {
      return step.op == Op::cell_data ? data[step.slot][number]
                                      : plan.centre(cell)[coordinate_axis(step.op)];
    };
    samples[number] = run_formula<double>(value.code.data(), static_cast<int>(value.code.size()),
                                          nullptr, number, load);
  });
}

}  // namespace

Layers::Layers(const Grid& plan, const std::vector<FieldValue>& surfaces)
    : up_(plan.dimensions),
      row_(plan.axes[0].cells()),
      count_(static_cast<int>(surfaces.size()) - 1),
      columns_(plan.cell_count()),
      surfaces_(columns_ * (count_ + 1)),
      lenders_(columns_ * count_),
      has_column_(columns_) {
  for (int n = 0; n <= count_; ++n) sample(plan, surfaces[count_ - n], &surface(0, n));
  std::vector<int> crossed(columns_);
  share_positions(plan.box(),
                  [&](Int3 cell) { crossed[column_of(cell)] = settle(column_of(cell)); });
  for_each_position(plan.box(), [&](Int3 cell) {
    const Index column = column_of(cell);
    const int n = crossed[column];
    if (n < 0) return;
    const Point at = plan.centre(cell);
    refuse(surfaces[count_ - n].origin,
           fmt::format("is {:g} at {}, above the top of its layer at {:g}. Layers are listed from "
                       "the top down, and may pinch out but not cross.",
                       surface(column, n),
                       up_ == 1 ? fmt::format("x = {:.9g}", at[0])
                                : fmt::format("({:.9g}, {:.9g})", at[0], at[1]),
                       surface(column, n + 1)));
  });
  if (std::ranges::count(has_column_, 1) == 0)
    refuse(surfaces[0].origin, "leaves the layers no thickness anywhere. Lower their bottoms.");
  if (!has_all_columns()) fill_missing_columns();
}

int Layers::settle(Index column) {
  double depth = 0;
  double size = 0;
  for (int n = 0; n < count_; ++n) {
    depth += std::abs(surface(column, n + 1) - surface(column, n));
    size = std::max(size, std::abs(surface(column, n)));
  }
  if (!std::isfinite(depth)) return -1;
  const double rounding = pinched * (depth + size);
  for (int n = count_ - 1; n >= 0; --n) {
    const double top = surface(column, n + 1);
    double& base = surface(column, n);
    if (base > top + rounding + sliver * depth) return n;
    if (base > top - rounding) base = top;
  }
  if (surface(column, count_) > surface(column, 0)) {
    has_column_[column] = 1;
    lend_slivers(column);
  }
  return -1;
}

/// Each cell lends to the empty ones above it, and the lowest to those below it too.
void Layers::lend_slivers(Index column) {
  const auto is_empty = [&](int n) { return surface(column, n + 1) == surface(column, n); };
  for (int first = 0, lender = 0; first < count_;) {
    for (lender = first; is_empty(lender);) ++lender;
    int end = lender + 1;
    while (end < count_ && is_empty(end)) ++end;
    const double part = sliver * (surface(column, lender + 1) - surface(column, lender));
    for (int n = first; n < end; ++n) {
      lenders_[column + columns_ * n] = lender - n;
      if (n > first) surface(column, n) += part * (n <= lender ? n - first : n - end);
    }
    first = end;
  }
}

/// They take no part, but frames draw them and points are looked for in them.
void Layers::fill_missing_columns() {
  Index model = std::ranges::find(has_column_, 1) - has_column_.begin();
  for (Index column = 0; column < columns_; ++column) {
    if (has_column_[column] != 0) model = column;
    for (int n = 0; n <= count_; ++n) surface(column, n) = surface(model, n);
  }
}

bool Layers::has_all_columns() const { return std::ranges::count(has_column_, 0) == 0; }

GridAxis Layers::nominal_axis() const {
  std::vector<double> means(count_ + 1);
  for (int n = 0; n <= count_; ++n)
    for (Index column = 0; column < columns_; ++column) means[n] += surface(column, n);
  for (double& mean : means) mean /= static_cast<double>(columns_);
  return {means};
}

int Layers::locate(Int3 column, double elevation) const {
  int n = 0;
  while (n + 1 < count_ && elevation >= surface(column_of(column), n + 1)) ++n;
  return n;
}

FieldValue value_by_cell(Int3 shape, std::function<double(Int3)> value) {
  FieldValue result = program_of(Op::cell_data);
  result.data = {std::make_shared<ComputedCells>(shape, std::move(value))};
  return result;
}

}  // namespace septa
