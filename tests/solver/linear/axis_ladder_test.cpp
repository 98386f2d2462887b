#include "solver/linear/axis_ladder.hpp"

#include <cmath>
#include <numbers>

#include "tests/support/backends.hpp"

namespace septa::testing {
namespace {

AxisOperator even_axis(int cells) {
  AxisOperator axis{std::vector<double>(cells, 1), std::vector<double>(cells + 1, 1)};
  axis.conductance.front() = axis.conductance.back() = 0;
  return axis;
}

}  // namespace

// With the other axes' eigenvalue 2 cosh θ − 2, values in n unit cells go as cosh((i + ½)θ).
TEST_CASE("a ladder has the impedance of the cells that it stands for") {
  constexpr int cells = 400;
  constexpr int outside = 180;
  const ShortAxis shortened = shorten_around({even_axis(cells), even_axis(cells), even_axis(1)},
                                             {{outside, outside, 0}, {220, 220, 1}}, 1e-9)[0];
  const int rungs = outside + shortened.shift;
  CHECK(rungs < 20);
  for (const int mode : {1, 2, 7, 40, 150, 399}) {
    const double shift = 2 - 2 * std::cos(std::numbers::pi * mode / cells);
    const double theta = std::acosh(1 + shift / 2);
    double admittance = 0;
    for (int i = 0; i < rungs; ++i)
      admittance = 1 / (1 / (admittance + shift * shortened.axis.widths[i]) +
                        1 / shortened.axis.conductance[i + 1]);
    const double exact =
        1 - std::cosh((outside - 0.5) * theta) / std::cosh((outside + 0.5) * theta);
    CHECK(std::abs(admittance / exact - 1) < 1e-7);
  }
}

}  // namespace septa::testing
