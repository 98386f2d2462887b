// Small cases that reach each kernel of the nonlinear equations and of features below the cell
// size.
#include <numbers>

#include "tests/support/cases.hpp"

namespace septa::testing {
namespace {

using doctest::Approx;
using std::numbers::pi;

constexpr const char* slab = R"yaml(
grid: {cells: [13, 5], size: [1, 1]}
scalars: {T: {conductivity: 1, boundaries: {xmin: {value: 1}, xmax: {value: 0}}}})yaml";

/// Conduction alone, in implicit steps with a flow, and in the stages of one.
const std::array<std::string, 3> paths{"grid.size=[1, 1]", "flow={model: darcy, permeability: 1}",
                                       "flow={model: navier-stokes, viscosity: 1}"};

}  // namespace

TEST_CASE_TEMPLATE("a conductivity that follows T carries its integral", B, SEPTA_BACKENDS) {
  Run<B> run(slab, {"scalars.T.conductivity=exp(3*T)"});
  CHECK(run.finish().flux("T", "xmin") == Approx((std::exp(3) - 1) / 3).epsilon(1e-4));
}

TEST_CASE_TEMPLATE("so do two materials whose conductivities are linear in T", B, SEPTA_BACKENDS) {
  // With T = 1/2 between them: ∫ (1 + 2T) dT = 5/4 over the first half, and ∫ 10 T dT too.
  Run<B> run(slab, {"grid.cells=[200, 1]", "scalars.T.conductivity='x < 0.5 ? 1 + 2*T : 10*T'"});
  CHECK(run.finish().flux("T", "xmin") == Approx(2.5).epsilon(1e-4));
}

TEST_CASE_TEMPLATE("a joint within a cell does not recall the first guess", B, SEPTA_BACKENDS) {
  // With T = 1/2 at the joint, ∫ (1 + 2T) dT = 5/4 over 0.47, and ∫ k dT = k/2 over 0.53.
  for (const std::string guess : {"0", "0.5", "30"}) {
    Run<B> run(slab, {"grid.cells=[80, 2]", "scalars.T.initial=" + guess,
                      "scalars.T.conductivity='x < 0.47 ? 1 + 2*T : 2.5*0.53/0.47'"});
    CHECK(run.finish().flux("T", "xmin") == Approx(1.25 / 0.47).epsilon(5e-4));
  }
}

TEST_CASE_TEMPLATE("a law in kelvin needs no first guess", B, SEPTA_BACKENDS) {
  // The faces stand at 500 and 400, between which 1000/T carries 1000 ln(5/4).
  for (const std::string cooled : {"{transfer: 10*ln(1.25), ambient: 300}",
                                   "{flux: -1000*ln(1.25)*(T/400)^4}", "{value: 400}"})
    for (const std::string& path : paths) {
      Run<B> run(
          slab, {"scalars.T.conductivity=1000/T", "scalars.T.boundaries.xmin={flux: 1000*ln(1.25)}",
                 "scalars.T.boundaries.xmax=" + cooled, path, "scalars.T.initial=steady",
                 "time={end: 1e-6}"});
      CAPTURE(cooled);
      CAPTURE(path);
      CHECK(run.finish().error("T", [](Point at) { return 500 * std::pow(0.8, at[0]); }) < 1e-3);
    }
}

TEST_CASE_TEMPLATE("a radiating wall stands where conduction feeds it", B, SEPTA_BACKENDS) {
  Run<B> run(slab, {"scalars.T.boundaries.xmax={flux: -8*T^4}"});  // 1 − T = 8 T⁴ at 1/2
  CHECK(run.finish().flux("T", "xmin") == Approx(0.5).epsilon(1e-7));
}

TEST_CASE_TEMPLATE("Monod uptake stays on this side of its pole", B, SEPTA_BACKENDS) {
  Run<B> run(R"yaml(
grid: {cells: [100], size: [0.5]}
scalars: {S: {diffusivity: 1, source: -500*S/(0.01 + S), boundaries: {xmax: {value: 8}}}})yaml");
  const double first_integral = std::sqrt(1000 * (8 - 0.01 * std::log(801)));
  CHECK(run.finish().flux("S", "xmax") == Approx(first_integral).epsilon(1e-3));
  CHECK(run.simulation->statistics("S").min > -1e-8);
}

TEST_CASE_TEMPLATE("a thin zone that cannot be resolved is refused", B, SEPTA_BACKENDS) {
  for (const std::string zone :
       {"'abs(x - 0.4) < 1e-3 ? 1e-4*(1 + T) : 1'", "{xx: 'x < 1e-3 ? 1e-4 : 1', yy: 1, xy: 1e-3}"})
    CHECK_THROWS_WITH(Run<B>(slab, {"scalars.T.conductivity=" + zone}),
                      doctest::Contains("thinner than the cells"));
}

TEST_CASE_TEMPLATE("a barrier within a cell keeps its resistance", B, SEPTA_BACKENDS) {
  Run<B> run(slab, {"scalars.T.conductivity='abs(x - 0.4) < 1e-3 ? 1e-12 : 1'"});
  CHECK(run.finish().flux("T", "xmin") * (0.998 + 2e9) == Approx(1).epsilon(1e-4));
}

TEST_CASE_TEMPLATE("a sphere passes the heat of its sources", B, SEPTA_BACKENDS) {
  Run<B> run(R"yaml(
grid: {cells: [13], size: [1], geometry: spherical}
scalars: {T: {conductivity: 1, source: x < 0.1, boundaries: {xmax: {value: 0}}}})yaml");
  CHECK(run.finish().flux("T", "xmax") / (4 * pi / 3 * 1e-3) == Approx(-1).epsilon(1e-4));
}

TEST_CASE_TEMPLATE("what is stored is the integral of the capacity", B, SEPTA_BACKENDS) {
  for (const std::string& path : paths) {
    INFO(path);
    const std::string scalar = path == paths[0] ? "" : "fluid_capacity: 1, ";
    // T + T³ + the latent heat reaches 5 at T = 1.
    Run<B> run(slab, {path, "time={end: 1, tolerance: 1e-3}",
                      "scalars.T={" + scalar +
                          "conductivity: 0.01, capacity: 1 + 3*T^2, source: 5, "
                          "melting: {at: 0.5, latent: 3}}"});
    CHECK(run.finish().error("T", [](Point) { return 1; }) < 1e-5);
    CHECK(run.error("T_liquid", [](Point) { return 1; }) == 0);
  }
}

TEST_CASE_TEMPLATE("two scalars that consume each other follow 1/(1 + t)", B, SEPTA_BACKENDS) {
  for (const std::string& path : paths) {
    INFO(path);
    Run<B> run(slab,
               {path, "time={end: 1}",
                "scalars={A: &one {conductivity: 0.01*B, initial: 1, source: -A*B}, B: *one}"});
    CHECK(run.finish().error("A", [](Point) { return 0.5; }) < 2e-4);
  }
}

TEST_CASE_TEMPLATE("a late and moving pulse is delivered", B, SEPTA_BACKENDS) {
  for (const std::string source :
       {"exp(-((t - 0.7)/0.01)^2) * (x < 0.5) * 2", "exp(-((t - 0.7 + x/100)/0.01)^2)"}) {
    INFO(source);
    Run<B> run(slab, {"time={end: 1, tolerance: 1e-4}",
                      "scalars.T={conductivity: 1, source: '" + source + "'}"});
    CHECK(run.finish().simulation->statistics("T").mean / (0.01 * std::sqrt(pi)) ==
          Approx(1).epsilon(1e-3));
  }
}

TEST_CASE_TEMPLATE("a tensor keeps the maximum principle", B, SEPTA_BACKENDS) {
  for (const std::string& path : paths) {
    INFO(path);
    Run<B> run(slab, {path, "time={end: 1e-4}", "grid.cells=[12, 12]",
                      "scalars.T={conductivity: {xx: 75.25, yy: 25.75, xy: -42.87}, "
                      "initial: 'max(abs(x - 0.5), abs(y - 0.5)) < 1/6'}"});
    CHECK(run.finish().simulation->statistics("T").min > -1e-5);
  }
}

}  // namespace septa::testing
