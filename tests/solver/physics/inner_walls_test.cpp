#include "tests/support/cases.hpp"

namespace septa::testing {
namespace {

// Between walls at y = 0 and 1, a unit force drives u = y (1 - y) / 2.
TEST_CASE_TEMPLATE("vorticity and probes see a solid's wall where it is", B, SEPTA_BACKENDS) {
  for (const std::string wall : {"solids: {floor: y < 0}", "active: y > 0"}) {
    Run<B> run("grid: {cells: [4, 20], size: [1, 1.25], origin: [0, -0.25], periodic: [x], " +
               wall +
               "}\n"
               "flow: {model: stokes, viscosity: 1, force: [1, 0]}\n"
               "output: {fields: [vorticity]}");
    run.finish();
    CHECK(run.error("vorticity", [](Point at) { return at[1] - 0.5; }) < 1e-6);
    CHECK(std::abs(run.at("u", {0.5, 0.02}) / (0.02 * 0.98 / 2) - 1) < 0.03);
  }
}

}  // namespace
}  // namespace septa::testing
