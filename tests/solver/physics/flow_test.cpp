#include <numbers>

#include "kernels/error.hpp"
#include "tests/support/cases.hpp"

namespace septa::testing {

using doctest::Approx;
using std::numbers::pi;

TEST_CASE_TEMPLATE("an Arnold-Beltrami-Childress flow decays in place", B, SEPTA_BACKENDS) {
  const auto errors = [](int cells, const std::string& scheme) {
    Run<B> run(R"(
grid: {cells: [n, n, n], size: [2*pi, 2*pi, 2*pi], periodic: [x, y, z], stretch: {y: {tanh: 0.5}}}
flow:
  model: navier-stokes
  viscosity: 0.2
  initial: [sin(z) + cos(y), sin(x) + cos(z), sin(y) + cos(x)]
time: {end: 0.4, step: 0.8 / n})",
               {"parameters.n=" + std::to_string(cells), "time.scheme=" + scheme});
    const double decay = std::exp(-0.2 * 0.4);
    run.finish();
    CHECK(run.total("max_divergence") < 1e-13);
    const auto pressure = [&](Point p) {
      return -decay * decay *
             (std::sin(p[2]) * std::cos(p[1]) + std::sin(p[0]) * std::cos(p[2]) +
              std::sin(p[1]) * std::cos(p[0]));
    };
    return std::array{
        run.error("v", [&](Point p) { return decay * (std::sin(p[0]) + std::cos(p[2])); }),
        run.error("p", pressure), std::abs(run.total("dissipation") - 0.6 * decay * decay)};
  };
  for (const std::string scheme : {"explicit", "implicit"}) {
    const auto coarse = errors(12, scheme);
    const auto fine = errors(24, scheme);
    CAPTURE(scheme);
    for (int n = 0; n < 3; ++n) CHECK(std::log2(coarse[n] / fine[n]) > 1.8);
  }
}

TEST_CASE_TEMPLATE("advection conserves energy on a stretched grid with walls", B, SEPTA_BACKENDS) {
  const auto drift = [](const std::string& step) {
    Run<B> run(R"(
grid: {cells: [9, 8, 7], size: [1, 1, 1], periodic: [y], stretch: {x: {ratio: 1.2}, z: {tanh: 1}}}
flow:
  model: navier-stokes
  viscosity: 0
  initial: [noise(1), noise(2), noise(3)]
  boundaries: {default: slip}
time: {end: 0.1})",
               {"time.step=" + step});
    const double before = run.total("kinetic_energy");
    return run.finish().total("kinetic_energy") / before - 1;
  };
  CHECK(std::log2(drift("0.004") / drift("0.002")) == Approx(3).epsilon(0.03));
}

TEST_CASE_TEMPLATE("implicit steps follow walls and inlets that vary in time", B, SEPTA_BACKENDS) {
  // The differences between runs with halved steps fall fourfold at second order.
  const auto solve = [](const std::string& step) {
    Run<B> run(R"yaml(
grid: {cells: [10, 12], size: [1, 1], stretch: {y: {tanh: 1}}}
flow:
  model: navier-stokes
  viscosity: 0.3
  buoyancy: {T: [0, 1]}
  boundaries:
    xmin: {velocity: [sin(4*t)^2 * y*(1 - y), 0]}
    xmax: {velocity: [sin(4*t)^2 * y*(1 - y), 0]}
    ymax: {velocity: [sin(5*t)^2, 0]}
scalars:
  T: {conductivity: 0.5, advection: central, boundaries: {xmin: {value: sin(3*t)^2}}}
time: {end: 0.5, scheme: implicit})yaml",
               {"time.step=" + step});
    CHECK(run.finish().balance("T") < 1e-12);
    return std::array{run.field("u"), run.field("T")};
  };
  const std::array runs{solve("0.005"), solve("0.0025"), solve("0.00125")};
  for (int field = 0; field < 2; ++field)
    CHECK(largest_difference(runs[0][field], runs[1][field]) >
          3.5 * largest_difference(runs[1][field], runs[2][field]));
}

TEST_CASE_TEMPLATE("solid walls act where they are, not on the nearest face", B, SEPTA_BACKENDS) {
  // Poiseuille flow in a gap whose walls cut the cells.
  for (const double top : {0.86, 0.87, 0.88}) {
    Run<B> run(R"(
grid: {cells: [4, 40], size: [2, 1], periodic: [x], solids: {plates: y < 0.11 || y > top}}
flow: {model: navier-stokes, viscosity: 1, force: [12, 0]}
time: {end: 1.5})",
               {"parameters.top=" + std::to_string(top)});
    const double gap = top - 0.11;
    CHECK(run.finish().error("u", [&](Point p) { return 6 * (p[1] - 0.11) * (top - p[1]); }) <
          1.5e-3);
    // The wall takes up the force on the fluid's nodes, whose rows fill the gap to within a cell.
    CHECK(std::abs(named(run.simulation->diagnostics().forces, "plates")[0] - 24 * gap) <
          24.0 / 40);
  }
}

TEST_CASE_TEMPLATE("the force on a cylinder balances what drives the flow", B, SEPTA_BACKENDS) {
  const auto drag = [](const std::string& radius) {
    Run<B> run(R"(
grid: {cells: [40, 40], size: [1, 1], periodic: [x, y], solids: {rod: (x-0.51)^2 + (y-0.48)^2 < r^2}}
flow: {model: navier-stokes, viscosity: 1, bulk_velocity: [0.01, 0]}
time: {end: 0.25}
solver: {tolerance: 1e-6})",
               {"parameters.r=" + radius});
    run.finish();
    const double force = named(run.simulation->diagnostics().forces, "rod")[0];
    const Vector mask = run.field("mask");
    const double share = std::ranges::count(mask, 1) / 1600.0;
    CHECK(force == Approx(run.total("driving_force_x") * share).epsilon(0.01));
    return run.total("driving_force_x") / (0.01 * share);
  };
  // Stokes flow through a square array at a solid fraction of 0.1: Table 1 of Sangani and Acrivos
  // (1982).
  CHECK(drag("sqrt(0.1/pi)") == Approx(24.83).epsilon(0.01));
}

TEST_CASE_TEMPLATE("a vortex leaves through an outlet", B, SEPTA_BACKENDS) {
  Run<B> run(R"yaml(
grid: {cells: [64, 32], size: [2, 1]}
flow:
  model: navier-stokes
  viscosity: 2e-3
  initial:
    - 1 - 5*(y - 0.5)*exp(-60*((x - 1.3)^2 + (y - 0.5)^2))
    - 5*(x - 1.3)*exp(-60*((x - 1.3)^2 + (y - 0.5)^2))
  boundaries: {xmin: {velocity: [1, 0]}, xmax: outflow, default: slip}
time: {end: 1.6})yaml");
  const double swirl = run.error("v", [](Point) { return 0; });
  CHECK(run.finish().error("v", [](Point) { return 0; }) < 0.01 * swirl);
  CHECK(run.flux("flow", "xmax") == Approx(-1).epsilon(1e-13));
  CHECK(run.total("max_divergence") < 1e-12);
}

TEST_CASE_TEMPLATE("limited advection is bounded, conservative and second order", B,
                   SEPTA_BACKENDS) {
  const std::string text = R"(
grid: {cells: [n, n], size: [1, 1], periodic: [x, y], stretch: {x: {tanh: 0.6}}}
flow: {model: prescribed, velocity: [1, -2]}
scalars:
  square: {initial: abs(x - 0.5) < 0.2 && abs(y - 0.5) < 0.2}
  wave: {initial: sin(2*pi*(x + y))}
time: {end: 1})";
  const auto mean_error = [&](int cells) {
    Run<B> run(text, {"parameters.n=" + std::to_string(cells)});
    const Vector before = run.field("wave");
    const double mass = run.simulation->statistics("square").mean;
    const FieldStatistics square = run.finish().simulation->statistics("square");
    CHECK(square.min >= -1e-15);
    CHECK(square.max <= 1 + 1e-15);
    CHECK(square.mean == Approx(mass).epsilon(1e-13));
    double sum = 0;
    const Vector after = run.field("wave");
    for (std::size_t n = 0; n < after.size(); ++n) sum += std::abs(after[n] - before[n]);
    return sum / after.size();
  };
  CHECK(std::log2(mean_error(32) / mean_error(64)) > 1.9);
}

TEST_CASE_TEMPLATE("heat is conserved around a hot obstacle, and a uniform field stays so", B,
                   SEPTA_BACKENDS) {
  for (const std::string scheme : {"explicit", "implicit"}) {
    Run<B> run(R"(
grid: {cells: [20, 11, 9], size: [2, 1, 1], solids: {ball: (x-0.7)^2 + (y-0.5)^2 + (z-0.45)^2 < 0.08}}
flow: {model: navier-stokes, viscosity: 0.05, boundaries: {xmin: {velocity: [1, 0, 0]}, xmax: outflow}}
scalars:
  T: {conductivity: 0.02, boundaries: {xmin: {inflow: 0}, ball: {value: 1}}}
  salt: {conductivity: 0.01, initial: 35, boundaries: {xmin: {value: 35}}}
time: {end: 0.8}
solver: {tolerance: 1e-12})",
               {"time.scheme=" + scheme});
    CAPTURE(scheme);
    CHECK(run.finish().balance("T") < 1e-11);
    CHECK(run.flux("T", "ball") > 0);
    CHECK(run.simulation->statistics("T").min >= -1e-6);
    CHECK(run.simulation->statistics("T").max <= 1);
    CHECK(run.error("salt", [](Point) { return 35; }) < 1e-12);
    CHECK(run.solves("p").preconditioner == "capacitance");
  }
}

TEST_CASE_TEMPLATE("a stratified fluid rests, and adaptive steps follow its waves", B,
                   SEPTA_BACKENDS) {
  const std::string text = R"(
grid: {cells: [32, 32], size: [1, 1]}
flow: {model: navier-stokes, viscosity: 0, buoyancy: {T: [0, 8]}, boundaries: {default: slip}}
scalars: {T: {initial: 1000 + y + a*cos(pi*x)*sin(pi*y), advection: central}}
time: {end: pi / 2})";
  CHECK(Run<B>(text, {"parameters.a=0"}).finish().total("kinetic_energy") < 1e-20);
  // The frequency is √8 / √2, so this is half a period.
  Run<B> wave(text, {"parameters.a=1e-4"});
  CHECK(wave.finish().error("T", [](Point p) {
    return 1000 + p[1] - 1e-4 * std::cos(pi * p[0]) * std::sin(pi * p[1]);
  }) < 2e-6);
}

TEST_CASE_TEMPLATE("flows that cannot work are refused before the run", B, SEPTA_BACKENDS) {
  const std::string text = R"(
grid: {cells: [10, 8], size: [1, 1]}
flow: {model: navier-stokes, viscosity: 0.01, boundaries: {xmin: {velocity: [1, 0]}, xmax: outflow}}
time: {end: 1})";
  CHECK_NOTHROW(Run<B>(text, {"time.step=0.1"}));
  for (const char* fault :
       {"time.step=0.2", "flow.boundaries.xmax=wall", "flow.boundaries.xmax={velocity: [1 + t, 0]}",
        "scalars.T.conductivity=1", "grid.solids.dam=abs(x - 0.5) < 0.12"}) {
    CAPTURE(fault);
    CHECK_THROWS_AS(Run<B>(text, {fault}), InputError);
  }
}

TEST_CASE_TEMPLATE("flow steps allocate nothing, and the back end agrees with the CPU", B,
                   SEPTA_BACKENDS) {
  const std::string text = R"(
grid: {cells: [30, 26, 28], size: [2, 1, 1], periodic: [x, z], stretch: {y: {tanh: 2.5}}}
flow: {model: navier-stokes, viscosity: 0.01, bulk_velocity: 1, initial: [noise(1), noise(2), 0]}
scalars: {T: {conductivity: 0.01, initial: noise(3), boundaries: {ymin: {flux: 1}}}}
time: {end: 0.012, step: 0.002}
output: {profiles: {mean: {along: y}}})";
  const std::size_t before = B::memory_use().current;
  Run<B> run(text);
  run.simulation->step(1);
  const std::size_t allocations = B::memory_use().allocations;
  run.finish();
  CHECK(B::memory_use().allocations == allocations);
  CHECK(estimate_memory(run.problem) ==
        Approx(static_cast<double>(B::memory_use().current - before)).epsilon(0.2));
  CHECK(run.simulation->statistics("u").mean == Approx(1).epsilon(1e-13));
  Run<Cpu> reference(text, {"solver.preconditioner=fsai", "solver.tolerance=1e-11"});
  reference.finish();
  for (const char* field : {"w", "p", "T"})
    CHECK(largest_difference(run.field(field), reference.field(field)) < 1e-6);
}

}  // namespace septa::testing
