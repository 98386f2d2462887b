// Small cases that between them reach every kernel for solids and open sides.

#include <numbers>

#include "tests/support/cases.hpp"

namespace septa::testing {
namespace {

template <class B>
double force_on(const Run<B>& run, const std::string& solid, int axis = 0) {
  return named(run.simulation->diagnostics().forces, solid).at(axis);
}

const std::string tumbling_ball = R"(
grid:
  cells: [28, 20, 18]
  size: [3, 2, 2]
  origin: [-1, -1, -1]
  stretch: {x: {sinh: 1}}
  solids: {ball: {shape: x^2 + 2*y^2 + z^2 < 0.09}}
flow:
  model: navier-stokes
  viscosity: 0.05
  initial: [1, 0, 0]
  boundaries: {xmin: {velocity: [1, 0.1, 0]}, xmax: outflow, default: slip}
time: {end: 0.06, step: 0.03}
output: {fields: [Q]})";

}  // namespace

TEST_CASE_TEMPLATE("solids: the capacitance method agrees with multigrid on the CPU", B,
                   SEPTA_BACKENDS) {
  for (const char* motion : {"grid.solids.ball.angle=0.3", "grid.solids.ball.angle=2*t",
                             "grid.solids.ball.offset=[t, 0, -t]"}) {
    CAPTURE(motion);
    Run<B> run(tumbling_ball, {motion});
    Run<Cpu> reference(tumbling_ball,
                       {motion, "solver={preconditioner: multigrid, tolerance: 1e-11}"});
    CHECK(force_on(run.finish(), "ball") ==
          Approx(force_on(reference.finish(), "ball")).epsilon(1e-5));
    CHECK(run.solves("p").preconditioner == "capacitance");
    CHECK(run.total("max_divergence") < 1e-6);
    CHECK(run.simulation->statistics("Q").max ==
          Approx(reference.simulation->statistics("Q").max).epsilon(1e-5));
    CHECK(run.at("p", {-0.31, 0, 0.1}) == Approx(reference.at("p", {-0.31, 0, 0.1})).epsilon(1e-5));
  }
}

TEST_CASE_TEMPLATE("solids: their memory is as estimated", B, SEPTA_BACKENDS) {
  for (const char* solver : {"solver.preconditioner=auto", "solver.preconditioner=multigrid"}) {
    const std::size_t before = B::memory_use().current;
    Run<B> run(tumbling_ball, {solver, "grid.cells=[60, 44, 44]", "time={end: 1e-3, step: 1e-3}"});
    run.finish();
    CHECK(estimate_memory(run.problem) ==
          Approx(static_cast<double>(B::memory_use().current - before)).epsilon(0.2));
  }
}

TEST_CASE_TEMPLATE("solids: a turning rod feels Couette's torque", B, SEPTA_BACKENDS) {
  const std::string text = R"(
grid:
  cells: [24, 24]
  size: [2.2, 2.2]
  origin: [-1.1, -1.1]
  solids: {rod: {shape: x^2 + y^2 < 0.25}, shell: x^2 + y^2 > 1}
flow: {model: stokes, viscosity: 1}
time: {end: 0.01, step: 0.01})";
  for (const char* turn : {"flow.boundaries.rod={velocity: [-y, x]}", "grid.solids.rod.angle=t"}) {
    Run<B> run(text, {turn});
    CHECK(named(run.finish().simulation->diagnostics().torques, "rod")[0] ==
          Approx(-4 * std::numbers::pi / 3).epsilon(0.02));
  }
}

TEST_CASE_TEMPLATE("solids: a sheet bears the pressures of the open sides", B, SEPTA_BACKENDS) {
  for (const char* model : {"flow.model=stokes", "flow.model=navier-stokes"}) {
    Run<B> run(R"(
grid: {cells: [12, 10], size: [1, 1], solids: {sheet: abs(x - 0.31 - 0.4*y) < 0.004}}
flow: {viscosity: 1, boundaries: {xmin: {pressure: 3}, xmax: {pressure: 1}}}
time: {end: 0.002, step: 0.001, scheme: auto})",
               {model});
    CHECK(force_on(run.finish(), "sheet") == Approx(2).epsilon(1e-3));
  }
}

TEST_CASE_TEMPLATE("solids: a piston meets the inertia of its column", B, SEPTA_BACKENDS) {
  Run<B> run(R"(
grid: {cells: [20, 4], size: [2, 1], solids: {piston: {shape: x < 0.31, offset: [t^2, 0]}}}
flow: {model: navier-stokes, viscosity: 1, boundaries: {xmax: outflow, default: slip}}
time: {end: 0.2, step: 0.05})");
  CHECK(force_on(run.finish(), "piston") == Approx(-2 * 1.65).epsilon(5e-3));
}

TEST_CASE_TEMPLATE("solids: a stratified fluid rests between outlets, and buoys a rod", B,
                   SEPTA_BACKENDS) {
  for (const char* model : {"flow.model=stokes", "flow.model=navier-stokes"}) {
    Run<B> run(R"(
grid: {cells: [16, 14], size: [1, 1], solids: {rod: (x - 0.4)^2 + (y - 0.5)^2 < 0.04}}
flow: {viscosity: 1, force: [0, -9], buoyancy: {T: [0, 2]},
       boundaries: {xmin: outflow, xmax: outflow}}
scalars: {T: {initial: y}}
time: {end: 0.002, step: 0.001})",
               {model});
    CHECK(run.finish().total("kinetic_energy") < 1e-16);
    CHECK(force_on(run, "rod", 1) == Approx(8 * 0.04 * std::numbers::pi).epsilon(2e-3));
  }
}

TEST_CASE_TEMPLATE("solids: a plate hands its heat to the fluid", B, SEPTA_BACKENDS) {
  const std::string text = R"(
grid: {cells: [3, 12], size: [1, 1], periodic: [x], solids: {plate: y < 0.313}}
scalars:
  T:
    conductivity: 5
    solids: {plate: {conductivity: 20, source: 10, contact_resistance: 0.02}}
    boundaries: {ymax: {value: 0}})";
  for (const std::vector<std::string>& flow :
       {std::vector<std::string>{},
        {"flow={model: darcy, permeability: 1, force: [1, 0]}"},
        {"flow={model: navier-stokes, viscosity: 1, force: [1, 0]}",
         "time={end: 1, step: 0.02}"}}) {
    Run<B> run(text, flow);
    CHECK(run.finish().flux("T", "plate") == Approx(3.13).epsilon(1e-3));
    CHECK(run.at("T", {0.5, 0.5}) == Approx(3.13 * 0.5 / 5).epsilon(1e-3));
  }
}

TEST_CASE_TEMPLATE("solids: an oblique fin conducts along its length", B, SEPTA_BACKENDS) {
  Run<B> run(R"(
grid: {cells: [30, 20], size: [3, 2], solids: {fin: abs(y - 0.5 - 0.3*x) < 0.1}}
scalars:
  T: {conductivity: 1e-6, solids: {fin: {conductivity: 15}},
      boundaries: {xmin: {value: 1}, xmax: {value: 0}}})");
  CHECK(run.finish().flux("T", "xmin") == Approx(1 / 1.09).epsilon(0.01));
}

TEST_CASE_TEMPLATE("solids: frozen cells do not flow", B, SEPTA_BACKENDS) {
  for (const std::string flow :
       {"stokes, viscosity", "navier-stokes, viscosity", "darcy, permeability"}) {
    Run<B> run(R"(
grid: {cells: [3, 8], size: [1, 1], periodic: [x]}
scalars: {T: {conductivity: 1, initial: 4*y - 1, melting: {at: 0, latent: 1}}}
time: {end: 0.004, step: 0.002})",
               {"flow={model: " + flow + ": 1, force: [8, 0]}"});
    CHECK(run.finish().at("u", {0.5, 0.6}) > 0.01);
    CHECK(std::abs(run.at("u", {0.5, 0.06})) < 1e-8);
  }
}

}  // namespace septa::testing
