#include <numeric>

#include "solver/linear/separable_solver.hpp"
#include "tests/support/cases.hpp"

namespace septa::testing {
namespace {

/// Every kind of axis that has its own transform.
struct AxisKind {
  const char* low;
  const char* high;
  bool stretched;
};

constexpr const char* fixed = "{value: 1}";
constexpr const char* closed = "{flux: 0}";
constexpr std::array<AxisKind, 8> kinds{{{nullptr, nullptr, false},
                                         {nullptr, nullptr, true},
                                         {closed, closed, false},
                                         {fixed, fixed, false},
                                         {closed, fixed, false},
                                         {fixed, closed, false},
                                         {"{transfer: 3, ambient: 2}", closed, false},
                                         {closed, closed, true}}};

std::vector<std::string> overrides(const std::vector<int>& chosen, const std::string& cells) {
  std::vector<std::string> all{"grid.cells=" + cells,
                               chosen.size() == 2 ? "grid.size=[1, 2]" : "grid.size=[1, 2, 0.5]"};
  std::string periodic;
  for (int axis = 0; axis < static_cast<int>(chosen.size()); ++axis) {
    const AxisKind& kind = kinds[chosen[axis]];
    const std::string name = axis_names[axis];
    if (kind.stretched) all.push_back("grid.stretch." + name + "={ratio: 1.1}");
    if (kind.low == nullptr) {
      periodic += name + ",";
    } else {
      all.push_back("scalars.T.boundaries." + name + "min=" + kind.low);
      all.push_back("scalars.T.boundaries." + name + "max=" + kind.high);
    }
  }
  all.push_back("grid.periodic=[" + periodic + "]");
  return all;
}

/// Its cells grow a thousandfold, or not at all. `ends` multiplies the conductance of the sides.
AxisOperator graded_axis(int cells, bool periodic, bool stretched, double ends) {
  AxisOperator axis{std::vector<double>(cells), std::vector<double>(cells + 1), periodic};
  for (int n = 0; n < cells; ++n) axis.widths[n] = std::pow(stretched ? 1e3 : 1, 1.0 * n / cells);
  const double length = std::accumulate(axis.widths.begin(), axis.widths.end(), 0.0);
  for (double& width : axis.widths) width /= length;
  for (int n = 0; n <= cells; ++n)
    axis.conductance[n] = (periodic || n % cells != 0 ? 2 : ends) /
                          (axis.widths[n % cells] + axis.widths[(n + cells - 1) % cells]);
  return axis;
}

/// Along that line, and across a periodic axis.
template <class B, class Real>
Vector solve_separably(const AxisOperator& line) {
  constexpr int across = 36;
  const Int3 cells{across, line.cells(), 1};
  const Subdomain domain(cells, 2, {true, line.periodic, false});
  SeparableSolver<B, Real> solver(domain, {graded_axis(across, true, false, 0), line, {}});
  std::vector<Real> values(Index{across} * line.cells());
  for (std::size_t n = 0; n < values.size(); ++n) {
    const std::size_t row = n / across;
    values[n] = (n % across < across / 2 ? 1 : -1) * (1 + std::sin(static_cast<double>(row)));
  }
  // A source and a sink reach the singular line too.
  values[1] += 1e-2 / line.widths.front();
  values.back() -= 1e-2 / line.widths.back();
  B::upload(solver.values(), values.data(), values.size() * sizeof(Real));
  solver.solve();
  B::download(values.data(), solver.values(), values.size() * sizeof(Real));
  return {values.begin(), values.end()};
}

}  // namespace

TEST_CASE_TEMPLATE("the direct solver keeps four digits in single precision", B, SEPTA_BACKENDS) {
  for (const int cells : {2, 17, 256, 300, 512, 513})
    for (const bool stretched : {false, true})
      for (const auto& [periodic, ends] : {std::pair(true, 0), {false, 0}, {false, 4}}) {
        const AxisOperator line = graded_axis(cells, periodic, stretched, ends);
        const Vector exact = solve_separably<Cpu, double>(line);
        const auto [lowest, highest] = std::ranges::minmax(exact);
        CAPTURE(cells);
        CAPTURE(stretched);
        CHECK(largest_difference(solve_separably<B, float>(line), exact) <
              5e-5 * (highest - lowest));
      }
}

TEST_CASE_TEMPLATE("the direct solver agrees with FSAI-CG for every mix of axes", B,
                   SEPTA_BACKENDS) {
  // Two opposite point sources, so that closed boxes balance.
  const auto compare = [](const std::vector<int>& chosen, const std::string& cells) {
    const std::string z = chosen.size() == 2 ? "" : ", 0.1";
    const std::string text = "scalars: {T: {conductivity: 2, point_sources: [{at: [0.2, 0.3" + z +
                             "], rate: 1}, {at: [0.9, 1.7" + z +
                             "], rate: -1}]}}\nsolver: {tolerance: 1e-12}";
    std::vector<std::string> settings = overrides(chosen, cells);
    Run<B> direct(text, settings);
    settings.emplace_back("solver.preconditioner=fsai");
    CAPTURE(direct.simulation->plan().front());
    CHECK(largest_difference(direct.finish().field("T"),
                             Run<Cpu>(text, settings).finish().field("T")) < 1e-9);
    CHECK(direct.solves("T").method == "direct");
  };
  const int count = kinds.size();
  for (int x = 0; x < count; ++x)
    for (int y = 0; y < count; ++y) {
      compare({x, y}, x < y ? "[7, 12]" : "[131, 5]");
      compare({x, y, (x + 3 * y) % count}, y % 2 == 0 ? "[6, 5, 7]" : "[5, 9, 2]");
    }
  for (const char* cells : {"[8, 6, 4]", "[1, 6, 5]", "[7, 1, 5]", "[3, 2, 1]"})
    compare({0, 0, 0}, cells);
  compare({0, 7, 0}, "[6, 9, 4]");
  compare({7, 0, 0}, "[99, 6, 4]");
}

}  // namespace septa::testing
