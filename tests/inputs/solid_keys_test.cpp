#include "grid/formula_view.hpp"
#include "tests/inputs/support.hpp"

namespace septa::testing {
namespace {

Overrides around_rod(const std::string& rod, const Overrides& more = {}) {
  Overrides overrides{"time.end=4", "scalars=null", "flow={model: stokes, viscosity: 1}",
                      "grid.solids.rod=" + rod};
  overrides.insert(overrides.end(), more.begin(), more.end());
  return overrides;
}

Overrides with_conductor(const std::string& rod, const Overrides& more = {}) {
  Overrides overrides{"grid.solids={pin: x > 2, rod: x < 1}", "scalars.T.solids.rod=" + rod};
  overrides.insert(overrides.end(), more.begin(), more.end());
  return overrides;
}

/// The value in a cell that this solid fills.
double value_in_solid(const FieldValue& value, int solid) {
  const FormulaView view{
      .code = value.code.data(), .length = static_cast<int>(value.code.size()), .filling = &solid};
  return view(Site<double>({0.5, 0.5, 0}, 0, Cell{}));
}

}  // namespace

TEST_CASE("a shape turns anticlockwise about its centre, and then moves") {
  // The bar from (1, 1) to (3, 1) comes to run from (1.5, 1) to (1.5, 3).
  const Solid rod = plate(around_rod("{shape: x > 1 && x < 3 && abs(y - 1) < 0.1, centre: [1, 1], "
                                     "angle: pi/2, offset: [0.5, 0]}"))
                        .problem.solids.at(0);
  CHECK_FALSE(rod.motion.has_value());
  CHECK(rod.centre == Point{1.5, 1, 0});
  CHECK(rod.inside.at({1.5, 2.9, 0}, 0) == 1);
  CHECK(rod.inside.at({1.5, 0.9, 0}, 0) == 0);
  CHECK(rod.inside.at({2, 1, 0}, 0) == 0);
  CHECK_FALSE(rod.inside.uses(Op::z));
}

TEST_CASE("a third of a turn about the diagonal takes x to y, y to z and z to x") {
  const Solid rod = plate(around_rod("{shape: x + 10*y + 100*z, angle: 2*pi/3, axis: [2, 2, 2]}",
                                     {"grid.cells=[2, 2, 2]", "grid.size=[1, 1, 1]"}))
                        .problem.solids.at(0);
  CHECK(rod.inside.at({3, 1, 2}, 0) == doctest::Approx(321));
}

TEST_CASE("a solid that moves keeps its shape as it was given") {
  const Case input =
      plate(around_rod("{shape: x < 1, offset: [2, t^2], angle: 3, centre: [9, 8]}"));
  for (const Case& read : {input, parse_case(input.resolved_yaml, "again.yaml")}) {
    const Solid& rod = read.problem.solids.at(0);
    CHECK(rod.centre == Point{9, 8, 0});
    CHECK(rod.inside.at({0.9, 0, 0}, 0) == 1);
    CHECK(rod.motion.value().offset[0].at({}, 3) == 2);
    CHECK(rod.motion.value().offset[1].at({}, 3) == 9);
    CHECK(rod.motion.value().angle.at({}, 3) == 3);
  }
}

TEST_CASE("motion may kink, but not jump") {
  const auto turning = [](const std::string& angle) {
    return around_rod("{shape: x < 1, angle: " + angle + "}");
  };
  for (const char* angle : {"'min(t, 1)'", "'t < 1 ? t : 1'", "abs(sin(9*t))", "'t < 5 ? 0 : 1'",
                            "{series: [[0, 0], [0.3, 1]], repeat: 0.7}"})
    CHECK(plate(turning(angle)).problem.solids.at(0).motion.has_value());
  for (const char* angle :
       {"'t < 1.5 ? t : 1'", "floor(t/1.5)", "{series: [[0, 0], [1.5, 1]], interpolate: step}"})
    check_refused(turning(angle), {"angle jumps at t = 1.5"});
}

TEST_CASE("motion that cannot be followed is refused") {
  const std::string moving = "{shape: x < 1, offset: [t, 0]}";
  check_refused(around_rod(moving, {"scalars.C.diffusivity=1"}), {"solid rod", "scalar C"});
  check_refused(around_rod(moving, {"flow={model: darcy, permeability: 1}"}), {"navier-stokes"});
  check_refused(around_rod(moving, {"time=null"}), {"steady case"});
  check_refused(around_rod("{shape: noise(1) > 0, angle: 1}"), {"cell by cell"});
  check_refused(around_rod("{shape: x < 1, angle: x}"), {"cannot vary in space"});
  check_refused(around_rod("{shape: x < t}"), {"cannot change with time"});
  check_refused(around_rod("{offset: [1, 1]}"), {"needs the key shape"});
  check_refused(around_rod("{shape: x < 1, axis: [0, 0, 1]}"), {"3-D"});
  check_refused({"grid={cells: 3, size: 1, solids: {rod: {shape: x < 1, angle: 1}}}"}, {"1-D"});
  check_refused(around_rod("{shape: x < 1, axis: [0, 0, 0]}",
                           {"grid.cells=[2, 2, 2]", "grid.size=[1, 1, 1]"}),
                {"no direction"});
}

TEST_CASE("sides take a pressure or a stress, and solids are walls unless named") {
  using Kind = VelocityCondition::Kind;
  const Problem problem =
      plate(around_rod(
                "x < 1",
                {"grid.solids.pin=x > 2", "scalars.T.diffusivity=1",
                 "flow.boundaries={default: slip, xmin: {pressure: y*t}, ymax: {stress: [3, 0]}}",
                 "flow.boundaries.pin=[{velocity: [0, 5], where: y > 1}]"}))
          .problem;
  const auto& boundaries = problem.flow.boundaries;
  CHECK(boundaries.sides[0].at(0).kind == Kind::pressure);
  CHECK(boundaries.sides[0].at(0).pressure.at({0, 2, 0}, 3) == 6);
  CHECK(boundaries.sides[1].at(0).kind == Kind::slip);
  CHECK(boundaries.sides[3].at(0).kind == Kind::stress);
  CHECK(boundaries.sides[3].at(0).stress[0].at({}, 0) == 3);
  CHECK(boundaries.solids.at(0).at(0).kind == Kind::wall);
  CHECK(boundaries.solids.at(1).at(0).velocity[1].at({}, 0) == 5);
  CHECK(boundaries.solids.at(1).at(1).kind == Kind::wall);
  const auto& openings = problem.scalars.at(0).equation.boundaries.openings;
  CHECK(openings[0].at({}, 0) == 1);
  CHECK(openings[3].is_zero());

  check_refused(around_rod("x < 1", {"flow.boundaries.ymax.stress=[1, 1]"}), {"entry for y"});
  for (const char* condition : {"slip", "outflow", "{pressure: 0}", "{stress: [1, 0]}"})
    check_refused(around_rod("x < 1", {std::string("flow.boundaries.rod=") + condition}),
                  {"on the solid rod"});
}

TEST_CASE("Navier-Stokes flow may ask for its steady state") {
  CHECK_FALSE(plate({"flow={model: navier-stokes, viscosity: 1}"}).problem.time.has_value());
}

TEST_CASE("a conducting solid's coefficients apply in it alone") {
  const Case input = plate(with_conductor(
      "{conductivity: [20, 30], capacity: 4, source: 5, initial: 6, contact_resistance: 0.25}",
      {"time.end=1", "scalars.T.source=7", "scalars.T.reactions.T=-2",
       "scalars.T.melting={at: 0, latent: 9}", "scalars.T.boundaries.default.value=1"}));
  for (const Case& read : {input, parse_case(input.resolved_yaml, "again.yaml")}) {
    const Scalar& scalar = read.problem.scalars.at(0);
    const DiffusionEquation& equation = scalar.equation;
    const auto values_in = [&](int solid) {
      std::vector<double> found;
      for (const FieldValue& value :
           {equation.conductivity.diagonal[0], equation.conductivity.diagonal[1], equation.capacity,
            equation.source, equation.initial, equation.melting.value().latent,
            scalar.reactions.at(0).rate})
        found.push_back(value_in_solid(value, solid));
      return found;
    };
    CHECK(values_in(1) == std::vector<double>{20, 30, 4, 5, 6, 0, 0});
    for (const int elsewhere : {-1, 0})
      CHECK(values_in(elsewhere) == std::vector<double>{1, 1, 1, 7, 0, 9, -2});
    CHECK(equation.capacity.varies_in_space());
    CHECK(equation.source.at({}, 0) == 7);
    REQUIRE(equation.conductors.size() == 1);
    CHECK(equation.conductors[0].solid == 1);
    CHECK(equation.conductors[0].contact_resistance == 0.25);
    CHECK(value_in_solid(equation.conductors[0].fluid_source, 1) == 7);
    CHECK(equation.boundaries.solids.at(0).size() == 1);
    CHECK(equation.boundaries.solids.at(1).empty());
  }
}

TEST_CASE("conductors come in the solids' order, and need a capacity only where it matters") {
  const Case input = plate(with_conductor(
      "{conductivity: 2}", {"scalars.T.solids.pin.conductivity=3", "scalars.T.source=7",
                            "scalars.T.initial=8", "time.end=1"}));
  const DiffusionEquation equation =
      parse_case(input.resolved_yaml, "again.yaml").problem.scalars.at(0).equation;
  CHECK(equation.conductors.at(0).solid == 0);
  CHECK(value_in_solid(equation.conductors.at(0).fluid_source, 1) == 7);
  CHECK(value_in_solid(equation.source, 0) == 0);
  CHECK(value_in_solid(equation.initial, 0) == 8);
  CHECK(equation.capacity.is_constant());
  CHECK_NOTHROW(plate(with_conductor("{conductivity: 2}", {"scalars.T.capacity=5"})));
  check_refused(with_conductor("{conductivity: 2}", {"scalars.T.capacity=5", "time.end=1"}),
                {"solids.rod needs the key capacity"});
}

TEST_CASE("a conducting solid that contradicts the case is refused") {
  const std::string rod = "{conductivity: 2}";
  check_refused(with_conductor("{source: 1}"), {"needs the key conductivity"});
  check_refused(with_conductor("{conductivity: 2, contact_resistance: -1}"), {"negative"});
  check_refused(with_conductor("{conductivity: {xx: 2, yy: 2, xy: 1}}"), {"Remove xy"});
  check_refused(with_conductor(rod, {"scalars.T.conductivity={xx: 2, yy: 2, xy: 1}"}), {"tensor"});
  check_refused(with_conductor(rod, {"scalars.T.boundaries.rod.value=1"}), {"T lives in that"});
  check_refused(with_conductor(rod, {"scalars.T.solids.rood=" + rod}), {"Did you mean 'rod'"});
  check_refused(with_conductor(rod, {"time.end=1", "grid.solids.rod={shape: x < 1, angle: t}"}),
                {"solid that moves"});
  check_refused(
      with_conductor("{conductivity: 2, initial: 1}", {"time.end=1", "scalars.T.initial=steady"}),
      {"starts steady"});
}

}  // namespace septa::testing
