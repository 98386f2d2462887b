// Layers, water tables, soils and what feeds them, against closed forms.
#include <fmt/format.h>

#include <numbers>

#include "tests/support/cases.hpp"

namespace septa::testing {
namespace {

using doctest::Approx;

constexpr const char* strip = R"yaml(
grid:
  cells: [23, 1, 1]
  size: [100, 2]
  layers: {top: 30, bottoms: [0]}
flow:
  model: darcy
  permeability: 5
  unconfined: true
  boundaries: {xmin: {pressure: 12}, xmax: {pressure: 3}}
solver: {tolerance: 1e-11})yaml";

/// Two layers that conduct poorly, over a water table.
constexpr const char* till = R"yaml(
grid:
  cells: [3, 2, 3]
  size: [100, 2]
  layers: {top: 30, bottoms: [25, 22, 0]}
flow:
  model: darcy
  permeability: 0.01
  unconfined: true
  initial: 18
  evapotranspiration: {rate: 0.004, surface: 28, depth: 12}
solver: {tolerance: 1e-11})yaml";

/// The water table rises from 5 to 15, in ground that sorbs.
constexpr const char* pond = R"yaml(
grid:
  cells: [3, 1, 1]
  size: [100, 2]
  layers: {top: 30, bottoms: [0]}
flow:
  model: darcy
  permeability: 5
  unconfined: true
  specific_yield: 0.25
  initial: 5
  recharge: 0.25
  inflow: {C: 1}
scalars: {C: {capacity: 1.05, fluid_capacity: 1}}
time: {end: 10}
solver: {tolerance: 1e-11})yaml";

template <class B>
double reading(const Run<B>& run, Named<Named<double>> Diagnostics::*group, const char* name,
               const char* quantity) {
  return named(named(run.simulation->diagnostics().*group, name), quantity);
}

}  // namespace

TEST_CASE_TEMPLATE("Dupuit's parabola is exact on a level base", B, SEPTA_BACKENDS) {
  Run<B> run(strip, {"grid.stretch={x: {ratio: 1.05}}", "grid.layers.top=30"});
  run.finish();
  CHECK(run.error("p", [](Point at) { return std::sqrt(144 - 1.35 * at[0]); }) < 1e-9);
  CHECK(run.flux("flow", "xmin") == Approx(2 * 5 * 1.35 / 2).epsilon(1e-9));
}

TEST_CASE_TEMPLATE("a seepage face passes Dupuit's discharge", B, SEPTA_BACKENDS) {
  Run<B> run(strip, {"flow.boundaries.xmax=seepage"});
  CHECK(run.finish().flux("flow", "xmax") == Approx(-2 * 5 * 1.44 / 2).epsilon(1e-9));
}

TEST_CASE_TEMPLATE("recharge runs down a steep base as a film", B, SEPTA_BACKENDS) {
  for (const std::string weighting : {"central", "upstream"}) {
    INFO(weighting);
    Run<B> run(strip, {"grid.cells=[200, 1, 1]", "grid.layers={top: 60, bottoms: [50 - 0.4*x]}",
                       "flow.recharge=1e-5", "flow.boundaries={xmax: seepage}",
                       "flow.water_table.weighting=" + weighting});
    // The kinematic wave: depth × K × slope = recharge × x, to within a cell's share of x.
    const double x = 75.25;
    CHECK(run.finish().at("p", {x, 1, 40}) - (50 - 0.4 * x) ==
          Approx(1e-5 * x / 2).scale(0).epsilon(0.01));
    CHECK(run.balance("flow") < 1e-8);
  }
}

TEST_CASE_TEMPLATE("a dry basin fills through its layers, and drains again", B, SEPTA_BACKENDS) {
  const std::vector<std::string> basin{
      "grid.cells=[5, 3, 4]",
      "grid.layers={top: 8, bottoms: [5, 3, 2, 0]}",
      "flow.boundaries={}",
      "flow.permeability=1e5",
      "flow.specific_yield=0.25",
      "flow.initial=-1",
      "flow.recharge={series: [[0, 0.1], [15, -0.1]], interpolate: step}"};
  for (const std::string time :
       {"{end: 27}", "{periods: [{length: 15, steps: 2}, {length: 12}]}"}) {
    INFO(time);
    std::vector<std::string> changes = basin;
    changes.push_back("time=" + time);
    Run<B> run(strip, changes);
    run.simulation->advance_to(15);
    CHECK(run.error("p", [](Point) { return 6.0; }) < 1e-4);
    run.finish();
    CHECK(run.error("p", [](Point) { return 1.2; }) < 1e-4);
    CHECK(run.balance("flow") < 1e-8);
  }
}

TEST_CASE_TEMPLATE("water passes through a layer that has pinched out", B, SEPTA_BACKENDS) {
  Run<B> run(R"yaml(
grid:
  cells: [2, 3, 3]
  size: [2, 1]
  layers: {top: 10, bottoms: [6, "x < 1 ? 6 : 4", 0]}
flow:
  model: darcy
  permeability: [0, 0, "layer == 2 ? 1e-3 : 2"]
  boundaries: {zmax: {pressure: 1}, zmin: {pressure: 0}}
solver: {tolerance: 1e-12})yaml");
  CHECK(run.finish().flux("flow", "zmax") == Approx(1 / 5.0 + 1 / (4 + 2 / 1e-3)).epsilon(1e-8));
}

TEST_CASE_TEMPLATE("dense water rests in dipping layers", B, SEPTA_BACKENDS) {
  Run<B> run(R"yaml(
grid:
  cells: [7, 5, 3]
  size: [70, 50]
  layers: {top: 40 - 0.2*x, bottoms: [20 - 0.1*x + 3*sin(y), 5 + 0.05*y, -10]}
flow:
  model: darcy
  permeability: layer
  force: [0, 0, -10]
  wells: [{name: W, at: [32, 21], z: [25, 0], radius: 0.1, rate: 0}]
  boundaries: {xmin: {pressure: 500 - 10*z}, zmin: {pressure: 500 - 10*z}}
solver: {tolerance: 1e-13})yaml");
  CHECK(run.finish().error("p", [](Point at) { return 500 - 10 * at[2]; }) < 1e-8);
  CHECK(reading(run, &Diagnostics::wells, "W", "pressure") == Approx(250).epsilon(1e-10));
}

TEST_CASE_TEMPLATE("fixed heads, a barrier and a zone's budget", B, SEPTA_BACKENDS) {
  Run<B> run(R"yaml(
grid: {cells: [10, 3], size: [10, 3], thickness: 2}
flow:
  model: darcy
  permeability: 4
  fixed: [{name: high, where: x < 1, pressure: 1007}, {name: low, where: x > 9, pressure: 1000}]
  barriers: [{around: x > 6, conductance: 0.8}]
output: {budgets: {west: x < 4}}
solver: {tolerance: 1e-12})yaml");
  const double flow = 6 * 7 / (9 / 4.0 + 1 / 0.8);
  CHECK(reading(run.finish(), &Diagnostics::exchanges, "low", "rate") ==
        Approx(-flow).epsilon(1e-10));
  CHECK(reading(run, &Diagnostics::budgets, "west", "high_in") == Approx(flow).epsilon(1e-10));
  CHECK(reading(run, &Diagnostics::budgets, "west", "neighbours_out") ==
        Approx(flow).epsilon(1e-10));
  CHECK(reading(run, &Diagnostics::budgets, "west", "low_out") == 0);
}

TEST_CASE_TEMPLATE("evapotranspiration alone balances the recharge", B, SEPTA_BACKENDS) {
  for (const std::string start : {"1", "29.9"}) {
    Run<B> run(strip, {"flow.boundaries={}", "flow.recharge=0.001", "flow.initial=" + start,
                       "flow.evapotranspiration={rate: 0.004, surface: 28, depth: 2}"});
    CHECK(run.finish().error("p", [](Point) { return 26.5; }) < 1e-8);
  }
}

TEST_CASE_TEMPLATE("a well under a water table follows Dupuit and Thiem", B, SEPTA_BACKENDS) {
  const char* text = R"yaml(
grid:
  cells: [41, 41, 1]
  size: [410, 410]
  origin: [-205, -205]
  layers: {top: 30, bottoms: [0]}
flow:
  model: darcy
  permeability: 10
  unconfined: true
  wells: [{name: W, at: [3, -4], radius: 0.2, rate: -1000}]
  boundaries:
    default: {pressure: "sqrt(400 + 1000/(10*pi) * ln(sqrt((x - 3)^2 + (y + 4)^2)/200))"}
    zmin: {flux: 0}
    zmax: {flux: 0})yaml";
  const auto squared_head = [](double skin) {
    return 400 - 100 / std::numbers::pi * (std::log(1e3) + skin);
  };
  Run<B> open(text);
  CHECK(reading(open.finish(), &Diagnostics::wells, "W", "pressure") ==
        Approx(std::sqrt(squared_head(0))).epsilon(0.002));
  Run<B> clogged(text, {"flow.wells.0.skin=2"});
  const double head = reading(clogged.finish(), &Diagnostics::wells, "W", "pressure");
  CHECK(head == Approx(std::sqrt(squared_head(2))).epsilon(0.002));
  Run<B> limited(text, {"flow.wells.0.skin=2", "flow.wells.0.rate=-5000",
                        "flow.wells.0.pressure=" + std::to_string(head)});
  CHECK(reading(limited.finish(), &Diagnostics::wells, "W", "rate") == Approx(-1000).epsilon(1e-5));
}

TEST_CASE_TEMPLATE("steady rain drains freely at its own permeability", B, SEPTA_BACKENDS) {
  Run<B> run(R"yaml(
grid: {cells: [3, 17], size: [1, 2]}
flow:
  model: darcy
  permeability: 2
  soil: {alpha: 4, n: 2, residual: 0.05, saturated: 0.45}
  boundaries: {ymax: {flux: 2*sqrt(0.8)*(1 - 0.6)^2}, ymin: free-drainage})yaml");
  // Mualem's permeability at an effective saturation of 0.8, where (αψ)² = 1/0.64 − 1.
  CHECK(run.finish().error("water_content", [](Point) { return 0.05 + 0.4 * 0.8; }) < 1e-7);
  CHECK(run.error("psi", [](Point) { return -0.75 / 4; }) < 1e-7);
}

TEST_CASE_TEMPLATE("very dry sand keeps all the rain that it takes", B, SEPTA_BACKENDS) {
  Run<B> run(R"yaml(
grid: {cells: [50], size: [1]}
flow:
  model: darcy
  permeability: 7.128
  soil: {alpha: 14.5, n: 2.68, residual: 0.045, saturated: 0.43}
  initial: x - 1000
  boundaries: {xmax: {flux: 1}}
time: {end: 0.1})yaml");
  const double before = run.simulation->statistics("water_content").mean;
  CHECK(run.finish().simulation->statistics("water_content").mean - before ==
        Approx(0.1).epsilon(1e-8));
}

TEST_CASE_TEMPLATE("a rising water table dilutes what it holds", B, SEPTA_BACKENDS) {
  Run<B> run(strip, {"grid.cells=[3, 1, 1]", "flow.boundaries={}", "flow.specific_yield=0.25",
                     "flow.initial=5", "flow.recharge=0.5", "flow.inflow={C: 0}", "time={end: 10}",
                     "scalars.C={capacity: 0.25, fluid_capacity: 1, initial: 1}"});
  CHECK(run.finish().error("C", [](Point) { return 5 / 25.0; }) < 2e-4);
}

TEST_CASE_TEMPLATE("listed steps keep the solute that recharge brings", B, SEPTA_BACKENDS) {
  Run<B> run(strip, {"grid.cells=[3, 1, 1]", "flow.boundaries={}", "flow.specific_yield=0.25",
                     "flow.initial=5", "flow.recharge=0.5", "flow.inflow={C: 1}",
                     "time={periods: [{length: 10, steps: 2}]}",
                     "scalars.C={capacity: 0.25, fluid_capacity: 1}"});
  CHECK(run.finish().error("C", [](Point) { return 20 / 25.0; }) < 1e-8);
}

TEST_CASE_TEMPLATE("a solute mixes upward through the wet depth alone", B, SEPTA_BACKENDS) {
  // The water is 13 deep in cells that reach to 20, and the top holds the value at its surface.
  const std::vector<std::string> column{
      "grid.cells=[1, 1, 2]", "grid.layers={top: 20, bottoms: [10, 0]}",
      "scalars.C.boundaries={zmin: {value: 0}, zmax: {value: 1}}"};
  std::vector<std::string> still = column;
  still.insert(still.end(), {"flow.boundaries={zmin: {pressure: 13}}", "scalars.C.conductivity=2"});
  Run<B> diffusing(strip, still);
  CHECK(diffusing.finish().flux("C", "zmax") == Approx(200 * 2 / 13.0).epsilon(1e-7));

  // A uniform flow of 0.005 along x disperses across itself by transverse × speed.
  std::vector<std::string> moving = column;
  moving.insert(moving.end(),
                {"flow.boundaries={xmin: {pressure: 13.00005}, xmax: {pressure: 12.99995}}",
                 "flow.permeability=5000", "scalars.C.conductivity=0",
                 "scalars.C.boundaries.xmin={inflow: 0}",
                 "scalars.C.dispersivity={longitudinal: 2e7, transverse: 1e7}"});
  Run<B> dispersing(strip, moving);
  CHECK(dispersing.finish().flux("C", "zmax") == Approx(200 * 5e4 / 13).epsilon(1e-4));

  // Heat crosses the whole of the upper cell, of which three tenths disperse.
  moving.emplace_back("scalars.C.fluid_capacity=2");
  Run<B> heat(strip, moving);
  CHECK(heat.finish().flux("C", "zmax") == Approx(200 * 1e5 / (10 + 10 / 0.3)).epsilon(1e-4));
}

TEST_CASE_TEMPLATE("dry cells do not split the fixed steps of a solute", B, SEPTA_BACKENDS) {
  Run<B> run(strip, {"grid.cells=[3, 1, 3]", "grid.layers.bottoms=[20, 10, 0]", "flow.initial=5",
                     "flow.boundaries={}", "flow.specific_yield=0.25", "flow.recharge=0.05",
                     "flow.inflow={C: 0}", "time={end: 10, step: 0.5}",
                     "scalars.C={capacity: 0.25, fluid_capacity: 1, initial: 1}"});
  CHECK(run.finish().at("C", {50, 1, 5}) == Approx(5 / 7.0).epsilon(1e-3));
}

TEST_CASE_TEMPLATE("fresh rain floats on a sea that starts on a face", B, SEPTA_BACKENDS) {
  Run<B> run(R"yaml(
grid: {cells: [4, 6], size: [40, 6], origin: [0, -4]}
flow:
  model: darcy
  permeability: 20
  unconfined: true
  specific_yield: 0.25
  recharge: 0.01
  inflow: {salt: 0}
  buoyancy: {salt: [0, -0.025]}
scalars:
  salt: {capacity: 0.25, fluid_capacity: 1, conductivity: 0, initial: 1}
time: {end: 10})yaml");
  // 0.4 of fresh water lies on the salt, whose weight adds 0.025 for each unit of depth.
  CHECK(run.finish().at("p", {15, 0.5}) == Approx(0.4).epsilon(1e-6));
  CHECK(run.at("p", {15, -3.5}) - run.at("p", {15, -0.5}) == Approx(0.075).epsilon(1e-3));
}

TEST_CASE_TEMPLATE("a pond saturates a clay", B, SEPTA_BACKENDS) {
  Run<B> run(R"yaml(
grid: {cells: [12], size: [0.12]}
flow:
  model: darcy
  permeability: 0.048
  soil: {alpha: 0.8, n: 1.09, residual: 0.068, saturated: 0.38}
  initial: x - 10
  boundaries: {xmax: {pressure: 0.14}, xmin: free-drainage}
time: {end: 1})yaml");
  CHECK(run.finish().flux("flow", "xmax") == Approx(0.048).epsilon(1e-6));
  CHECK(run.error("psi", [](Point) { return 0.02; }) < 1e-6);
  CHECK(run.balance("flow") < 1e-8);
}

TEST_CASE_TEMPLATE("a slanted bore has the pressure of a thin conductor", B, SEPTA_BACKENDS) {
  for (const Point end : {Point{30, 20, 25}, Point{30, 30, 0}, Point{40, 3, 15}}) {
    Run<B> run(R"yaml(
grid:
  cells: [31, 31, 31]
  size: [400, 400, 400]
  origin: [-200, -200, -200]
  stretch: {x: {sinh: 2.5}, y: {sinh: 2.5}, z: {sinh: 2.5}}
flow:
  model: darcy
  permeability: 1
  boundaries: {default: {pressure: -100/(4*pi*sqrt(x^2 + y^2 + z^2))}})yaml",
               {fmt::format("flow.wells=[{{name: W, path: [[{}, {}, {}], [{}, {}, {}]], "
                            "radius: 0.1, rate: -100}}]",
                            -end[0], -end[1], -end[2], end[0], end[1], end[2])});
    // Maxwell's series for the capacitance of a thin cylinder. Either end is uncertain by a cell,
    // which is a tenth of the length and 1.5% of the pressure.
    const double length = 2 * std::hypot(end[0], end[1], end[2]);
    const double small = 1 / std::log(length / 0.1);
    const double first = 1 - std::numbers::ln2;
    const double second = 1 + first * first - std::numbers::pi * std::numbers::pi / 12;
    const double capacitance = length / 2 * small * (1 + small * (first + small * second));
    CHECK(reading(run.finish(), &Diagnostics::wells, "W", "pressure") ==
          Approx(-25 / std::numbers::pi / capacitance).scale(0).epsilon(0.03));
  }
}

TEST_CASE_TEMPLATE("MODFLOW's variants of the water table", B, SEPTA_BACKENDS) {
  // In one cell, half full, the harmonic mean of its share and a wall's sets each face's flow.
  Run<B> harmonic(strip, {"grid.cells=[1, 1, 1]", "flow.water_table.weighting=harmonic",
                          "flow.fixed=[{name: held, where: 1, pressure: 6}]"});
  CHECK(harmonic.finish().flux("flow", "xmin") == Approx(5 * 2 * 8 * 6 / 50.0).epsilon(1e-9));

  // Water falls from a head of 26 through the base of the upper cell, at 20, into a drained one.
  const std::vector<std::string> perched{"grid.cells=[1, 1, 2]", "grid.layers.bottoms=[20, 0]",
                                         "flow.boundaries={}",
                                         "flow.fixed=[{name: up, where: layer == 1, pressure: 26}, "
                                         "{name: down, where: layer == 2, pressure: 4}]"};
  for (const auto& [leakance, way] :
       {std::pair{"constant", 5 + 10}, {"variable", 3 + 10}, {"dewatered", 3 + 2}}) {
    std::vector<std::string> changes = perched;
    changes.push_back(fmt::format("flow.water_table={{perched: true, leakance: {}}}", leakance));
    Run<B> run(strip, changes);
    CHECK(reading(run.finish(), &Diagnostics::exchanges, "up", "rate") ==
          Approx(200 * 5 * 6.0 / way).epsilon(1e-9));
  }
}

TEST_CASE_TEMPLATE("a barrier is wet to the mean of two depths", B, SEPTA_BACKENDS) {
  Run<B> run(strip, {"grid.cells=[2, 1, 1]", "flow.water_table.weighting=harmonic",
                     "flow.boundaries={}", "flow.barriers=[{around: x > 50, conductance: 0.01}]",
                     R"(flow.fixed=[{name: up, where: x < 50, pressure: 12},
                                    {name: down, where: x > 50, pressure: 3}])"});
  const double resistance = (25 / 12.0 + 25 / 3.0) / (5 * 2) + 1 / (0.01 * 2 * 7.5);
  CHECK(reading(run.finish(), &Diagnostics::exchanges, "up", "rate") ==
        Approx(9 / resistance).epsilon(1e-9));
}

TEST_CASE_TEMPLATE("evapotranspiration reaches through dry layers", B, SEPTA_BACKENDS) {
  // What wells up is a quarter of the full rate, so the water stands 3 above the roots' ends.
  for (const std::string descending : {"[]", "[evapotranspiration]"}) {
    INFO(descending);
    Run<B> run(till, {"flow.boundaries={zmin: {flux: 0.001}}",
                      "flow.water_table.descending=" + descending});
    CHECK(run.finish().error("p", [](Point) { return 19.0; }) < 1e-6);
  }
  // Data that varies down a column is that of its top cell.
  Run<B> stacked(
      till, {"flow.boundaries={zmin: {flux: 0.001}}", "flow.evapotranspiration.surface=z + 0.5"});
  CHECK(stacked.finish().error("p", [](Point) { return 19.0; }) < 1e-6);
  Run<B> lake(till, {"flow.fixed=[{name: lake, where: layer == 1, pressure: 29}]"});
  CHECK(reading(lake.finish(), &Diagnostics::exchanges, "evapotranspiration", "rate") == 0);
}

TEST_CASE_TEMPLATE("exchanges descend to the highest wet cell", B, SEPTA_BACKENDS) {
  Run<B> held(till,
              {"flow.recharge=0.002", "flow.fixed=[{name: a, where: layer == 3, pressure: 18}]",
               "flow.water_table.descending=[recharge, evapotranspiration]"});
  held.finish();
  for (const char* name : {"recharge", "evapotranspiration"})
    CHECK(reading(held, &Diagnostics::exchanges, name, "rate") == 0);

  Run<B> artesian(till, {"flow.fixed=[{name: a, where: layer == 3, pressure: 22.5}]",
                         "flow.water_table.descending=[evapotranspiration]"});
  CHECK_THROWS_WITH(artesian.finish(), doctest::Contains("dry, though water rises"));
}

TEST_CASE_TEMPLATE("ground that drains keeps its sorbed solute", B, SEPTA_BACKENDS) {
  // The water table rises from 5 to 15, falls back, and rises again with clean water.
  for (const std::string time :
       {"{end: 30}", "{periods: [{length: 10, steps: 2}, {length: 10}, {length: 10}]}"}) {
    INFO(time);
    Run<B> run(pond,
               {"time=" + time, "flow.inflow.C={series: [[0, 1], [10, 0]], interpolate: step}",
                "flow.recharge={series: [[0, 0.25], [10, -0.25], [20, 0.25]], "
                "interpolate: step}"});
    run.simulation->advance_to(10);
    const double first = 2.5 / (1.05 * 15);
    CHECK(run.error("C", [=](Point) { return first; }) < 1e-8);
    // The dry part is 25 high, and 10 of that is wetted again.
    const double kept = first * (1.05 * 5 + 0.8 * 10 * 10 / 25);
    CHECK(run.finish().error("C", [=](Point) { return kept / (1.05 * 15); }) < 1e-8);
    CHECK(run.balance("C") < 1e-8);
  }

  // 15 (C/4 + C²) = 2.5
  Run<B> curved(pond, {"scalars.C.capacity=0.25 + 2*C"});
  const double root = std::sqrt(1 / 64.0 + 1 / 6.0) - 1 / 8.0;
  CHECK(curved.finish().error("C", [=](Point) { return root; }) < 1e-6);

  Run<B> decaying(pond, {"scalars.C.initial=1", "scalars.C.reactions={C: -0.105}",
                         "flow.inflow.C=exp(-0.1*t)", "time.step=0.1"});
  CHECK(decaying.finish().error("C", [](Point) { return std::exp(-1); }) < 1e-4);
}

TEST_CASE_TEMPLATE("MODFLOW's storage of a solute", B, SEPTA_BACKENDS) {
  // (1.05 × 15 − 1.8 × 2.5) (C − 1) + 0.8 × 2.5 C = 2.5 (1 − C)
  Run<B> step(pond, {"flow.water_table.sorbed={C: 0.8}", "time={periods: [{length: 10}]}",
                     "scalars.C.initial=1"});
  CHECK(step.finish().error("C", [](Point) { return (11.25 + 2.5) / 15.75; }) < 1e-8);
  // 1.05 h dC/dh = 0.25 (1 − C) − 0.2 C
  Run<B> smooth(pond, {"flow.water_table.sorbed={C: 0.8}"});
  const double exact = (1 - std::pow(3, -0.45 / 1.05)) * 0.25 / 0.45;
  CHECK(smooth.finish().error("C", [=](Point) { return exact; }) < 1e-4);
}

TEST_CASE_TEMPLATE("evapotranspiration leaves a solute behind", B, SEPTA_BACKENDS) {
  // The water table falls by 0.4 in each unit of time.
  const std::vector<std::string> drying{
      "flow.evapotranspiration={rate: 0.1, surface: -1, depth: 1}", "flow.recharge=0",
      "scalars.C={capacity: 0.25, fluid_capacity: 1, initial: 1}"};
  Run<B> salt(pond, drying);
  CHECK(salt.finish().error("C", [](Point) { return 5.0; }) < 1e-7);

  std::vector<std::string> changes = drying;
  changes.emplace_back("scalars.C.evaporates=true");
  Run<B> vapour(pond, changes);
  CHECK(vapour.finish().error("C", [](Point) { return 1.0; }) < 1e-7);

  // All the water goes. Clean rain then wets a third of the cell, and of the crust in it.
  changes = drying;
  changes.insert(changes.end(),
                 {"flow.evapotranspiration={rate: {series: [[0, 0.1249999], [10, 0]], interpolate: "
                  "step}, surface: -1, depth: 1}",
                  "flow.recharge={series: [[0, 0], [10, 0.25]], interpolate: step}",
                  "flow.inflow.C=0", "time={periods: [{length: 10}, {length: 10}]}"});
  Run<B> crust(pond, changes);
  CHECK(crust.finish().error("C", [](Point) { return 5 / 30.0; }) < 1e-4);
}

TEST_CASE_TEMPLATE("a soil that evaporates keeps its salt, and loses heat", B, SEPTA_BACKENDS) {
  for (const std::string top : {"{type: seepage, flux: -0.003}", "{flux: -0.003}"}) {
    INFO(top);
    Run<B> run(R"yaml(
grid: {cells: [17], size: [0.5]}
flow:
  model: darcy
  permeability: 0.25
  soil: {alpha: 3.6, n: 1.56, residual: 0.078, saturated: 0.43}
  initial: 0.3
scalars:
  C: {capacity: water_content, fluid_capacity: 1, conductivity: 1e-4, initial: 1}
  T: {capacity: 1 + 4*water_content, fluid_capacity: 4, conductivity: 1e-4, initial: 10}
time: {end: 2}
output: {integrals: {salt: C*water_content}})yaml",
               {"flow.boundaries.xmax=" + top});
    const double before = run.simulation->statistics("water_content").mean / 2;
    CHECK(named(run.finish().simulation->diagnostics().integrals, "salt") ==
          Approx(before).epsilon(1e-7));
    CHECK(std::abs(run.flux("C", "xmax")) < 1e-12);
    CHECK(run.flux("T", "xmax") == Approx(-0.003 * 4 * 10).epsilon(1e-7));
  }
}

TEST_CASE_TEMPLATE("particles rest while a water table rises through layers", B, SEPTA_BACKENDS) {
  Run<B> run(pond, {"grid.cells=[3, 1, 4]", "grid.layers.bottoms=[13, 11, 6, 0]", "time.step=5",
                    "flow.permeability=1e4", "particles.a={at: [[50, 1, 5]], porosity: 0.25}",
                    "particles.b={at: [[50, 1, 9]], porosity: 0.25, direction: backward}"});
  const Named<Table> paths = run.finish().simulation->paths();
  CHECK(named(paths, "a")[4].second.back() == Approx(5).epsilon(1e-4));
  CHECK(named(paths, "b")[4].second.back() == Approx(9).epsilon(1e-4));
  CHECK(named(paths, "b")[1].second.back() == Approx(6).epsilon(1e-4));
}

TEST_CASE_TEMPLATE("a fixed head stores nothing, and passes on a solute", B, SEPTA_BACKENDS) {
  Run<B> run(R"yaml(
grid: {cells: [5], size: [5]}
flow:
  model: darcy
  permeability: 2
  storage: 1e-3
  fixed: [{name: lake, where: x < 1, pressure: 9, inflow: {C: 3}}]
  boundaries: {xmax: {pressure: 0}}
scalars:
  C: {capacity: 0.2, fluid_capacity: 1, dispersivity: {longitudinal: 1, faces: inner}}
time: {periods: [{length: 100, steps: 20}]}
output: {budgets: {all: 1}})yaml");
  CHECK(reading(run.finish(), &Diagnostics::budgets, "all", "lake_in") == Approx(4).epsilon(1e-8));
  CHECK(run.error("C", [](Point) { return 3.0; }) < 1e-8);
}

TEST_CASE_TEMPLATE("MODFLOW's TVD scheme is of second order", B, SEPTA_BACKENDS) {
  Run<B> run(R"yaml(
grid: {cells: [50], size: [1]}
flow: {model: darcy, permeability: 1, boundaries: {xmin: {pressure: 0}, xmax: {pressure: 1}}}
scalars:
  C: {conductivity: 0, fluid_capacity: 1, advection: tvd, reactions: {C: -2},
      boundaries: {xmax: {inflow: 1}}})yaml");
  // Upwind differences would make the ratio 2% too large.
  CHECK(run.finish().at("C", {0.25}) / run.at("C", {0.75}) ==
        Approx(std::exp(-1)).scale(0).epsilon(1e-3));
}

TEST_CASE_TEMPLATE("ground that runs dry or overflows is named", B, SEPTA_BACKENDS) {
  Run<B> drawn(strip, {"flow.exchanges=[{name: pit, cells: [[50, 1, 5]], rate: -1e4}]"});
  CHECK_THROWS_WITH(drawn.finish(), doctest::Contains("near (50, 1, 15)"));
  // Each rate ends the last iteration somewhere else.
  for (const std::string rate : {"0.3", "0.7", "1", "1.9"}) {
    Run<B> flooded(strip, {"flow.boundaries={}", "flow.specific_yield=0.2", "flow.initial=29",
                           "flow.recharge=" + rate, "time={periods: [{length: 1}]}"});
    CHECK_THROWS_WITH(flooded.finish(), doctest::Contains("is full"));
  }
}

TEST_CASE_TEMPLATE("a cell that may not wet again stops the run", B, SEPTA_BACKENDS) {
  // The recharge lifts the water table from 9 to 11, through the bottom of the upper layer.
  const auto finish = [](const std::string& rewets) {
    Run<B> run(strip, {"grid.cells=[23, 1, 2]", "grid.layers.bottoms=[10, 0]", "flow.boundaries={}",
                       "flow.specific_yield=0.2", "flow.initial=9", "flow.recharge=0.4",
                       "flow.water_table.rewets=" + rewets, "time={periods: [{length: 1}]}"});
    return run.finish().simulation->statistics("p").max;
  };
  CHECK(finish("x > 0") == Approx(11).epsilon(0.01));
  CHECK_THROWS_WITH(finish("x > 5"), doctest::Contains("wets again"));
}

TEST_CASE_TEMPLATE("still sea water has one pointwise head", B, SEPTA_BACKENDS) {
  Run<B> run(R"yaml(
grid: {cells: [3, 5], size: [3, 10]}
flow:
  model: darcy
  permeability: 1
  heads: pointwise
  buoyancy: {salt: [0, -0.025]}
  fixed: [{name: sea, where: x > 2, pressure: 12}]
scalars: {salt: {capacity: 0.3, fluid_capacity: 1, conductivity: 1, initial: 1}}
time: {periods: [{length: 1}]})yaml");
  CHECK(run.finish().error("p", [](Point) { return 12.0; }) < 1e-8);
}

TEST_CASE_TEMPLATE("particles cross the wet part of an aquifer", B, SEPTA_BACKENDS) {
  Run<B> run(strip, {"particles={a: {at: [[0, 1, 5]], porosity: 0.25}}"});
  const Table path = named(run.finish().simulation->paths(), "a");
  // The integral of porosity × depth / discharge under Dupuit's parabola.
  CHECK(path[1].second.back() ==
        Approx(0.25 / (5 * 1.35 / 2) * (1728 - 27) / (1.5 * 1.35)).epsilon(1e-3));
}

}  // namespace septa::testing
