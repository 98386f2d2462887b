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

}  // namespace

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
