// Flows that a careless choice of step, outlet or cut cell would get wrong without a sign.

#include "kernels/error.hpp"
#include "tests/support/cases.hpp"

namespace septa::testing {
namespace {

using doctest::Approx;

const char* const ring = R"(
grid: {cells: [64, 1], size: [1, 1], periodic: [x, y]}
flow: {model: prescribed, velocity: [0, 0]}
scalars: {T: {initial: x < 0.5}}
time: {end: 2})";

}  // namespace

TEST_CASE_TEMPLATE("adaptive steps follow data that starts from rest", B, SEPTA_BACKENDS) {
  const FieldStatistics pulsed =
      Run<B>(ring, {"flow.velocity=[{series: [[0, 0], [1, 1], [2, 0]]}, 0]"})
          .finish()
          .simulation->statistics("T");
  CHECK(pulsed.min >= -1e-14);
  CHECK(pulsed.max <= 1 + 1e-14);

  Run<B> opened(ring, {"scalars.T.conductivity={series: [[0, 1e-4], [1, 1]], interpolate: step}"});
  CHECK(opened.finish().error("T", [](Point) { return 0.5; }) < 1e-6);

  Run<B> heated(ring, {"scalars.T={source: sin(2*pi*t)^2}", "time.end=100"});
  CHECK(heated.finish().error("T", [](Point) { return 50; }) < 0.05);
}

TEST_CASE_TEMPLATE("adaptive steps follow a plume that a source wakes", B, SEPTA_BACKENDS) {
  const std::string text = R"(
grid: {cells: [24, 24], size: [1, 1]}
flow: {model: navier-stokes, viscosity: 1e-4, buoyancy: {T: [0, 1]}}
scalars: {T: {conductivity: 1e-4, source: (x - 0.5)^2 + (y - 0.2)^2 < 0.01}}
time: {end: 2})";
  Run<B> run(text);
  CHECK(run.finish().simulation->statistics("T").min >= -1e-14);
  CHECK(run.total("kinetic_energy") /
            Run<B>(text, {"time.step=0.005"}).finish().total("kinetic_energy") ==
        Approx(1).epsilon(2e-3));
}

TEST_CASE_TEMPLATE("a scalar that outgrows a fixed step stops the run", B, SEPTA_BACKENDS) {
  Run<B> run(ring, {"flow.velocity=[t, 0]", "time={end: 3, step: 0.01}"});
  CHECK_THROWS_AS(run.finish(), NumericalError);
}

TEST_CASE_TEMPLATE("nothing is steady while its data has yet to change", B, SEPTA_BACKENDS) {
  for (const std::string source : {"{series: [[0, 0], [1, 1]], interpolate: step}", "t > 1"}) {
    Run<B> run(ring, {"scalars.T={source: " + source + "}"});
    run.simulation->step(2);
    CHECK(run.simulation->unsteadiness() > 1);
  }
}

TEST_CASE_TEMPLATE("a profile averages over time by the trapezoidal rule", B, SEPTA_BACKENDS) {
  Run<B> run(ring, {"scalars.T={source: 1}", "output.profiles.mean={along: x}"});
  CHECK(named(named(run.finish().simulation->profiles(), "mean"), "T")[7] ==
        Approx(1).epsilon(1e-12));
}

TEST_CASE_TEMPLATE("several outlets stand at one pressure", B, SEPTA_BACKENDS) {
  const std::string text = R"(
grid: {cells: [32, 16], size: [8, 1]}
flow: {model: navier-stokes, viscosity: 1, boundaries: {xmin: outflow, xmax: outflow}}
time: {end: 2})";
  Run<B> driven(text, {"flow.force=[12, 0]"});
  CHECK(driven.finish().error("u", [](Point p) { return 6 * p[1] * (1 - p[1]); }) < 0.01);
  CHECK(driven.total("dissipation") == Approx(12).epsilon(0.01));

  // Slow flow divides inversely to the lengths of the two branches, 1.5 and 6.5.
  Run<B> fed(text, {"flow.boundaries.ymin=[{velocity: [0, 0.01], where: abs(x - 1.5) < 0.5}]",
                    "flow.initial=[0.02, 0]"});
  CHECK(std::abs(fed.finish().flux("flow", "xmin") / 0.01 + 6.5 / 8) < 0.005);
  CHECK(fed.total("max_divergence") < 1e-12);
}

TEST_CASE_TEMPLATE("a uniform stream dissipates nothing", B, SEPTA_BACKENDS) {
  Run<B> run(R"(
grid: {cells: [8, 4], size: [1, 1]}
flow:
  model: navier-stokes
  viscosity: 1
  boundaries: {xmin: {velocity: [1, 0]}, xmax: outflow, default: slip}
time: {end: 0.1})");
  CHECK(run.finish().total("dissipation") < 1e-20);
}

TEST_CASE_TEMPLATE("cells that a solid cuts hold the fluid's scalar", B, SEPTA_BACKENDS) {
  Run<B> run(R"(
grid: {cells: [24, 20], size: [1, 1], periodic: [x], solids: {rod: (x-0.5)^2 + (y-0.47)^2 < 0.05}}
flow: {model: navier-stokes, viscosity: 0.1, force: [2, 0]}
scalars: {T: {source: 1, initial: "(x-0.5)^2 + (y-0.47)^2 < 0.05 ? 0 : 7"}}
time: {end: 2})");
  CHECK(run.finish().error("T", [](Point) { return 9; }) < 1e-11);
}

}  // namespace septa::testing
