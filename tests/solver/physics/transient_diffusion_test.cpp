#include <numbers>

#include "kernels/error.hpp"
#include "tests/support/cases.hpp"

namespace septa::testing {
namespace {

using doctest::Approx;
using std::numbers::pi;

/// One Fourier mode, which is also an eigenvector of the discrete operator.
const char* const mode = R"(
grid: {cells: [12, 10, 9], size: [1, 1, 1], periodic: [y]}
scalars:
  T:
    conductivity: 2
    capacity: 4
    initial: sin(pi*x) * sin(2*pi*y) * cos(pi*z)
    boundaries: {xmin: {value: 0}, xmax: {value: 0}}
time: {end: 0.04})";

double exact_mode(Point p) {
  const auto rate = [](int cells, double wave) {
    return 0.5 * std::pow(2 * cells * std::sin(wave / (2 * cells)), 2);
  };
  return std::exp(-0.04 * (rate(12, pi) + rate(10, 2 * pi) + rate(9, pi))) * std::sin(pi * p[0]) *
         std::sin(2 * pi * p[1]) * std::cos(pi * p[2]);
}

}  // namespace

TEST_CASE_TEMPLATE("every scheme is second order in time and conserves heat", B, SEPTA_BACKENDS) {
  // The second conductivity is the same material, through the kernels for varying ones.
  for (const std::string scheme : {"adi", "implicit", "explicit"})
    for (const std::string conductivity : {"2", "2 + (x > 7)"}) {
      const auto error = [&](const std::string& step) {
        Run<B> run(mode, {"time.scheme=" + scheme, "time.step=" + step, "solver.tolerance=1e-12",
                          "scalars.T.conductivity=" + conductivity});
        CHECK(run.finish().balance("T") < 1e-11);
        return run.error("T", exact_mode);
      };
      CAPTURE(scheme);
      CHECK(std::log2(error("0.002") / error("0.001")) == Approx(2).epsilon(0.02));
    }
}

TEST_CASE_TEMPLATE("the error follows time.tolerance", B, SEPTA_BACKENDS) {
  for (const std::string scheme : {"adi", "implicit", "explicit"})
    for (const double tolerance : {1e-4, 1e-6}) {
      Run<B> run(mode, {"time.scheme=" + scheme, "time.tolerance=" + std::to_string(tolerance)});
      // Each step may add the tolerance times the range, which is 2.
      const double error = run.finish().error("T", exact_mode);
      CAPTURE(scheme);
      CHECK(error < 2 * tolerance * run.simulation->steps());
      CHECK(run.simulation->steps() < 3 / std::sqrt(tolerance));
    }
}

TEST_CASE_TEMPLATE("no scheme rings after a sudden change at the boundary", B, SEPTA_BACKENDS) {
  const std::string text = R"(
grid: {cells: [24, 20], size: [1, 1]}
scalars: {T: {conductivity: 1, boundaries: {default: {value: 1}}}}
time: {end: 5})";
  Run<B> long_steps(text, {"time.step=0.5"});
  CHECK(long_steps.finish().error("T", [](Point) { return 1; }) < 1e-6);
  Run<B> forced(text, {"time.step=0.5", "time.scheme=adi"});
  CHECK(forced.finish().error("T", [](Point) { return 1; }) < 1e-6);

  Run<B> adaptive(text, {"time.end=1e6"});
  CHECK(adaptive.solves("T").method == "adi");
  CHECK(adaptive.finish().error("T", [](Point) { return 1; }) < 1e-9);
  CHECK(adaptive.simulation->steps() < 1000);
}

TEST_CASE_TEMPLATE("a stepwise source is integrated exactly", B, SEPTA_BACKENDS) {
  for (const std::string scheme : {"adi", "implicit", "explicit"}) {
    Run<B> run(R"(
grid: {cells: [3, 2], size: [1, 1]}
scalars:
  T: {conductivity: 0.01, source: {series: [[0, 0], [0.3, 5], [0.31, -1]], interpolate: step}}
time: {end: 1})",
               {"time.scheme=" + scheme});
    CHECK(run.finish().error("T", [](Point) { return 0.05 - 0.69; }) < 1e-8);
  }
}

TEST_CASE_TEMPLATE("coefficients may change with time", B, SEPTA_BACKENDS) {
  Run<B> heated(R"(
grid: {cells: [4], size: [1]}
scalars: {T: {conductivity: 1, capacity: 1 + t, source: 1}}
time: {end: 9, tolerance: 1e-7})");
  CHECK(heated.finish().error("T", [](Point) { return std::log(10); }) < 1e-4);
  CHECK(heated.balance("T") < 1e-12);

  // Without storage the pressure follows the data at once, from the start.
  Run<B> rigid(R"(
grid: {cells: [6, 2], size: [1, 1]}
flow: {model: darcy, permeability: 1 + t, boundaries: {xmin: {flux: 2}, xmax: {pressure: 0}}}
time: {end: 3}
solver: {tolerance: 1e-12})");
  CHECK(rigid.error("p", [](Point p) { return 2 * (1 - p[0]); }) < 1e-10);
  CHECK(rigid.finish().error("p", [](Point p) { return 0.5 * (1 - p[0]); }) < 1e-10);
}

TEST_CASE_TEMPLATE("schemes refuse what they cannot do", B, SEPTA_BACKENDS) {
  CHECK_THROWS_AS(Run<B>(mode, {"time.scheme=adi", "scalars.T.capacity=x > 0.5"}), InputError);
  CHECK_THROWS_AS(
      Run<B>(mode, {"time.scheme=adi", "scalars.T.conductivity={xx: 1, yy: 1, zz: 1, xy: 0.5}"}),
      InputError);
  CHECK_THROWS_AS(Run<B>(mode, {"time.scheme=explicit", "time.step=0.01"}), InputError);
}

TEST_CASE_TEMPLATE("steps allocate nothing, and memory is as estimated", B, SEPTA_BACKENDS) {
  for (const std::string setting : {"time.scheme=adi", "time.scheme=explicit",
                                    "time.scheme=implicit", "solver.preconditioner=ic0"}) {
    const std::size_t before = B::memory_use().current;
    Run<B> run(mode, {"grid.cells=[30, 30, 30]", "scalars.T.conductivity=1 + x", setting});
    const auto take_steps = [&] {
      for (int n = 0; n < 3; ++n) run.simulation->step(1);
      run.simulation->diagnostics();
    };
    take_steps();
    const std::size_t allocations = B::memory_use().allocations;
    take_steps();
    CAPTURE(setting);
    CHECK(B::memory_use().allocations == allocations);
    CHECK(estimate_memory(run.problem) ==
          Approx(static_cast<double>(B::memory_use().current - before)).epsilon(0.15));
  }
}

TEST_CASE_TEMPLATE("a steady solve borrows the conductances, and gives them back", B,
                   SEPTA_BACKENDS) {
  const std::size_t before = B::memory_use().peak = B::memory_use().current;
  Run<B> run(R"(
grid: {cells: [30, 31, 29], size: [1, 1, 1], periodic: [y]}
scalars:
  T: {conductivity: "x < 0.5 ? 1 : 3", boundaries: {xmin: {value: 0}, xmax: {value: 1}}})");
  run.simulation->solve_steady();
  CHECK(estimate_memory(run.problem) ==
        Approx(static_cast<double>(B::memory_use().peak - before)).epsilon(0.1));
  // Two layers in series.
  const auto fluxes = run.simulation->diagnostics().boundary_flux.front().second;
  CHECK(std::abs(fluxes.front().second) == Approx(1 / (0.5 / 1 + 0.5 / 3)).epsilon(1e-6));
}

TEST_CASE_TEMPLATE("the back end agrees with the CPU on a rough problem", B, SEPTA_BACKENDS) {
  const std::string text = R"(
grid: {cells: [23, 17, 13], size: [2, 1, 1], stretch: {z: {tanh: 1.2}}, active: noise(1) < 0.8}
flow:
  model: darcy
  permeability: [10^(2*noise(2)), 10^noise(3), 0.1]
  storage: "noise(4) > -0.5 ? 1 : 0"
  source: 0.1*sin(9*t)*(noise(4) > 0)
  boundaries: {xmin: {pressure: 1 + y*t}, zmax: {transfer: 3, ambient: 0}}
time: {end: 0.3, step: 0.1}
solver: {tolerance: 1e-11})";
  Run<Cpu> reference(text, {"solver.preconditioner=ic0"});
  Run<B> run(text);
  const Vector expected = reference.finish().field("p");
  CHECK(run.finish().error("p", [&](Point p) {
    return expected[run.problem.grid.box().packed_index(run.problem.grid.locate(p))];
  }) < 1e-7);
  CHECK(run.balance("flow") < 1e-9);
}

TEST_CASE_TEMPLATE("a closed box keeps its heat in steps that dwarf its diffusion time", B,
                   SEPTA_BACKENDS) {
  Run<B> run(R"(
grid: {cells: [8, 8, 8], size: [1, 1, 0.01]}
scalars: {T: {conductivity: "x > 0.5 ? 1e4 : 1", initial: x^2, source: 1e-6}}
time: {end: 1e6, step: 1e5})");
  // The midpoint rule's mean of x², and what the source adds.
  CHECK(run.finish().error("T", [](Point) { return 1.0 / 3 - 1.0 / 768 + 1; }) < 1e-8);
}

}  // namespace septa::testing
