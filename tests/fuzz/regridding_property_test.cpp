#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "inputs/files/regridding.hpp"
#include "tests/fuzz/draw.hpp"

namespace septa::testing {
namespace {

class FormulaData final : public CellData {
 public:
  FormulaData(Grid grid, std::function<double(Point)> formula)
      : grid_(std::move(grid)), formula_(std::move(formula)) {}

  Int3 shape() const override { return grid_.cells(); }
  std::string describe(Int3 /*cell*/) const override { return "formula"; }
  std::vector<double> read(const Box& box) const override {
    std::vector<double> values;
    inputs::visit_cells(box, [&](Int3 cell) { values.push_back(formula_(grid_.centre(cell))); });
    return values;
  }

 private:
  Grid grid_;
  std::function<double(Point)> formula_;
};

/// Long in x, so that a mask can be deeper than the first margins.
Grid stretched_grid(Draw& draw) {
  Grid grid{3, {}};
  for (int axis = 0; axis < 3; ++axis)
    grid.axes[axis] = GridAxis::tanh(axis == 0 ? 10 + draw.below(50) : 1 + draw.below(4), 0, 1,
                                     2 * draw.fraction());
  return grid;
}

double slope(Point at) { return 5 + at[0] - 2 * at[1] + at[2]; }

}  // namespace

TEST_CASE("regridding is exact for a linear field, and constant beyond the outer centres") {
  Draw draw(8);
  for (int trial = 0; trial < 30; ++trial) {
    const Grid from = stretched_grid(draw);
    const Grid to = stretched_grid(draw);
    const Box box = draw.box_within(to.cells());
    const auto values =
        inputs::regrid(std::make_shared<FormulaData>(from, slope), from, {&to}, "f")->read(box);
    inputs::visit_cells(box, [&](Int3 cell) {
      Point at = to.centre(cell);
      for (int axis = 0; axis < 3; ++axis)
        at[axis] = std::clamp(at[axis], from.axes[axis].centre(0),
                              from.axes[axis].centre(from.cells()[axis] - 1));
      REQUIRE(values[box.packed_index(cell)] == doctest::Approx(slope(at)).epsilon(1e-14));
    });
  }
}

TEST_CASE("masked cells are filled within the field's range, whatever box is read") {
  Draw draw(9);
  for (int trial = 0; trial < 30; ++trial) {
    const Grid from = stretched_grid(draw);
    const Grid to = stretched_grid(draw);
    const double edge = draw.fraction();
    const auto masked = [&](Point at) {
      const bool is_first = at[0] == from.axes[0].centre(0);
      return !is_first && (at[0] > edge + at[1] / 4 || std::sin(99 * slope(at)) > 0.5) ? NAN
                                                                                       : slope(at);
    };
    const auto data = inputs::regrid(std::make_shared<FormulaData>(from, masked), from, {&to}, "f");
    const std::vector<double> whole = data->read(to.box());
    for (const double value : whole) REQUIRE((value > 3 && value < 7));
    const Box box = draw.box_within(to.cells());
    std::vector<double> expected;
    inputs::visit_cells(box,
                        [&](Int3 cell) { expected.push_back(whole[to.box().packed_index(cell)]); });
    REQUIRE(data->read(box) == expected);
  }
}

}  // namespace septa::testing
