// Scalars at rough walls. By Reynolds' analogy, the film's resistance is 0.85 ln(1 + d/z₀)/(κ u*).
#include "tests/support/cases.hpp"

namespace septa::testing {

using doctest::Approx;

TEST_CASE_TEMPLATE("a rough wall's film lies in series with any condition", B, SEPTA_BACKENDS) {
  const char* column = R"yaml(
grid: {cells: [4, 10], size: [400, 20], periodic: [x]}
flow:
  model: navier-stokes
  viscosity: 1.5e-5
  initial: [0.4/0.41*ln(1 + y/0.1), 0]
  boundaries: {ymin: {type: wall, roughness: 0.1}, ymax: slip}
scalars: {T: {diffusivity: 2e-5, initial: 310}}
time: {end: 1e-3})yaml";
  // Each of these takes 0.05 times the wall's excess over 300.
  const double outflow = 10 / (1 / 0.05 + 0.85 * std::log(11) / (0.41 * 0.4));
  const double on_wall = 300 + outflow / 0.05;
  for (const std::string& condition :
       {std::string("{transfer: 0.05, ambient: 300}"), std::string("{flux: 0.05*(300 - T)}"),
        "{transfer: 0.05*(T/" + std::to_string(on_wall) + ")^2, ambient: 300}",
        "{flux: -" + std::to_string(outflow) + "}"})
    for (const std::string diffusivity : {"2e-5", "2e-5*T/310"}) {
      Run<B> run(column, {"scalars.T.boundaries.ymin=" + condition,
                          "scalars.T.diffusivity=" + diffusivity});
      CAPTURE(condition);
      CAPTURE(diffusivity);
      CHECK(run.finish().flux("T", "ymin") / (-400 * outflow) == Approx(1).epsilon(1e-4));
      CHECK(run.at("T", {200, 0, 0}) - 300 == Approx(on_wall - 300).epsilon(1e-4));
      CHECK(run.balance("T") < 1e-8);
    }
}

TEST_CASE_TEMPLATE("a rough bed that cuts cells keeps the scalar's logarithm", B, SEPTA_BACKENDS) {
  const char* channel = R"yaml(
parameters: {bed: 1}
grid: {cells: [1, 10], size: [100, 10], periodic: [x], solids: {ground: y < bed}}
flow:
  model: navier-stokes
  viscosity: 1e-6 + 0.41*0.05*(y - bed)*(10 - y)/(10 - bed)
  force: [0.05^2/(10 - bed), 0]
  initial: ["0.05/0.41*ln(1 + max(y - bed, 0)/0.01)", 0]
  boundaries: {ground: {type: wall, roughness: 0.01}, ymax: slip}
scalars:
  T:
    diffusivity: 1e-6 + 0.41*0.05*(y - bed)*(10 - y)/(10 - bed)/0.85
    source: 1e-3/(10 - bed)
    initial: 0.25
    boundaries: {ground: {value: 0}}
time: {end: 12000})yaml";
  for (const double bed : {1.45, 1.55}) {
    Run<B> run(channel, {"parameters.bed=" + std::to_string(bed)});
    const double expected = 0.85 * 1e-3 / (0.41 * 0.05) * std::log1p((4.5 - bed) / 0.01);
    CHECK(run.finish().field("T")[4] / expected == Approx(1).scale(0).epsilon(0.1));
  }
}

}  // namespace septa::testing
