#include "tests/inputs/support.hpp"

namespace septa::testing {
namespace {

using Numbers = std::array<double, 3>;

Numbers numbers(const VectorValue& vector) {
  return {vector[0].at({}, 0), vector[1].at({}, 0), vector[2].at({}, 0)};
}

Overrides in_fluid(const Overrides& more) {
  Overrides overrides{"time.end=1", "flow={model: navier-stokes, viscosity: 0.1}"};
  overrides.insert(overrides.end(), more.begin(), more.end());
  return overrides;
}

}  // namespace

TEST_CASE("a conductivity is one value, one per axis, or a tensor") {
  const auto read = [](const std::string& value) {
    return plate({"grid={cells: [1, 1, 1], size: [1, 1, 1]}",
                  "scalars.T={diffusivity: " + value + "}"})
        .problem.scalars.at(0)
        .equation.conductivity;
  };
  CHECK(numbers(read("2").diagonal) == Numbers{2, 2, 2});
  CHECK(numbers(read("[2, 3, 4]").diagonal) == Numbers{2, 3, 4});
  const TensorValue full = read("{zz: 9, yy: 8, xx: 7, yz: 3, xy: -1}");
  CHECK(numbers(full.diagonal) == Numbers{7, 8, 9});
  CHECK(numbers(full.off_diagonal) == Numbers{-1, 0, 3});
  // Every 2 x 2 minor is positive, and the determinant is not.
  CHECK_THROWS(read("{xx: 1, yy: 1, zz: 1, xy: -0.6, xz: -0.6, yz: -0.6}"));
  check_refused({"scalars.T.conductivity={xx: 1, yy: 1, xy: 2}"}, {"eigenvalue"});
  check_refused({"scalars.T.conductivity={xx: 1, yy: 1, xz: 0.1}"}, {"xz", "2-D"});
  check_refused({"scalars.T.conductivity={xx: 1}"}, {"needs the key yy"});
  check_refused({"scalars.T.diffusivity=1"}, {"Keep one"});
  check_refused({"scalars.T={diffusivity: 1, capacity: 2}"}, {"implies a capacity of 1"});
}

TEST_CASE("negative and NaN coefficients are refused wherever they stand") {
  for (const std::string key : {"scalars.T.conductivity", "scalars.T.capacity"}) {
    for (const char* value : {"=-1", "=1-2", "={zones: [{where: x<1, value: -1}], else: 1}",
                              "={series: [[0, 1], [1, -1]]}"})
      check_refused({"time.end=1", key + value}, {key, "cannot be negative"});
    for (const char* value : {"=nan", "=.NaN", "=sqrt(-1)", "=inf"})
      check_refused({key + value}, {key, "finite"});
  }
  check_refused({"scalars.T.boundaries.xmin={transfer: -1, ambient: 0}"}, {"cannot be negative"});
  check_refused(in_fluid({"flow.viscosity=-1"}), {"cannot be negative"});
}

TEST_CASE("patches come in order, and the default fills what they leave") {
  using Kind = ScalarCondition::Kind;
  const auto boundaries =
      plate({"grid.periodic=[y]", "grid.solids={rod: x < 1, pin: x > 2}",
             "scalars.T.boundaries={default: {transfer: 3, ambient: 4}, pin: {flux: 6},"
             " xmin: [{value: 1, where: y < 1}, {flux: 2, where: y < 1.5}]}"})
          .problem.scalars.at(0)
          .equation.boundaries;
  const std::vector<ScalarCondition>& xmin = boundaries.sides[0];
  REQUIRE(xmin.size() == 3);
  CHECK(std::array{xmin[0].kind, xmin[1].kind, xmin[2].kind} ==
        std::array{Kind::value, Kind::flux, Kind::transfer});
  CHECK(xmin[0].where.at({0, 1.2, 0}, 0) == 0);
  CHECK(xmin[1].where.at({0, 1.2, 0}, 0) == 1);
  CHECK(xmin[2].transfer.at({}, 0) == 3);
  CHECK(xmin[2].value.at({}, 0) == 4);
  CHECK(xmin[1].value.origin.key == "scalars.T.boundaries.xmin[1].flux");
  CHECK(boundaries.sides[1].at(0).kind == Kind::transfer);
  for (int side = 2; side < 6; ++side) CHECK(boundaries.sides[side].empty());
  CHECK(boundaries.solids.at(0).at(0).kind == Kind::transfer);
  CHECK(boundaries.solids.at(1).at(0).value.at({}, 0) == 6);
}

TEST_CASE("a condition that could not apply is refused") {
  const std::string key = "scalars.T.boundaries.";
  check_refused({key + "zmin.value=1"}, {"no such side"});
  check_refused({"grid.periodic=[x]", key + "xmax.value=1"}, {"periodic"});
  check_refused({key + "xmin={value: 1, flux: 1}"}, {"exactly one"});
  check_refused({key + "xmin={value: 1, ambient: 1}"}, {"belongs with transfer"});
  check_refused({key + "xmin.transfer=1"}, {"needs the key ambient"});
  check_refused({key + "xmin=20"}, {"{value: ...}"});
  check_refused({key + "xmin=[{value: 1}, {flux: 1, where: y < 1}]"}, {"never applies"});
  check_refused({key + "xmin.inflow=1"}, {"no flow carries"});
}

TEST_CASE("Darcy flow has no storage unless it is given") {
  const Flow flow = plate({"scalars.T.fluid_capacity=0",
                           "flow={model: darcy, permeability: [2, 3], force: [0, -9.8], "
                           "boundaries: {ymax: {pressure: 5}}}"})
                        .problem.flow;
  CHECK(flow.model == FlowModel::darcy);
  CHECK(flow.pressure.capacity.is_zero());
  CHECK(flow.pressure.conductivity.diagonal[1].at({}, 0) == 3);
  CHECK(numbers(flow.force) == Numbers{0, -9.8, 0});
  CHECK(flow.pressure.boundaries.sides[3].at(0).kind == ScalarCondition::Kind::value);
  check_refused({"flow.model=darcy"}, {"needs the key permeability"});
  check_refused({"flow={model: darcy, permeability: 1, viscosity: 0}"}, {"positive"});
  check_refused({"flow={model: darcy, permeability: 1, bulk_velocity: 1}"},
                {"not a key of the darcy model"});
}

TEST_CASE("Navier-Stokes keys reach their structs") {
  using Kind = VelocityCondition::Kind;
  const Case read = plate(
      in_fluid({"flow.buoyancy.T=[0, 7]", "flow.initial=[1, 2]", "output.fields=[u, vorticity]",
                "flow.boundaries={xmin: {velocity: [3, 4]}, ymax: slip}",
                "flow.boundaries.xmax=[{type: outflow, where: y > 1}]",
                "scalars.T={advection: central, reference: 5, capacity: 2, fluid_capacity: 3}",
                "scalars.T.boundaries.xmin.inflow=1"}));
  const Flow& flow = read.problem.flow;
  CHECK(numbers(flow.velocity) == Numbers{1, 2, 0});
  CHECK(numbers(flow.boundaries.sides[0].at(0).velocity) == Numbers{3, 4, 0});
  CHECK(flow.boundaries.sides[1].at(0).kind == Kind::outflow);
  CHECK(flow.boundaries.sides[1].at(1).kind == Kind::wall);
  CHECK(flow.boundaries.sides[3].at(0).kind == Kind::slip);
  const Scalar& scalar = read.problem.scalars.at(0);
  CHECK(numbers(scalar.buoyancy) == Numbers{0, 7, 0});
  CHECK(scalar.advection == Advection::central);
  CHECK(scalar.reference == 5);
  CHECK(scalar.fluid_capacity.at({}, 0) == 3);
  CHECK(scalar.equation.boundaries.sides[0].at(0).kind == ScalarCondition::Kind::inflow);
  CHECK(numbers(plate({"time.end=1", "flow={model: prescribed, velocity: [5, 6]}"})
                    .problem.flow.velocity) == Numbers{5, 6, 0});
}

TEST_CASE("a bulk velocity is held along periodic axes only") {
  for (const std::string value : {"2", "[2, 0]", "[2, null]"}) {
    const auto bulk = plate(in_fluid({"grid.periodic=[x]", "flow.bulk_velocity=" + value}))
                          .problem.flow.bulk_velocity;
    CHECK(bulk[0].value() == 2);
    CHECK_FALSE(bulk[1].has_value());
  }
  check_refused(in_fluid({"grid.periodic=[x]", "flow.bulk_velocity=[2, 1]"}), {"periodic axis"});
  check_refused(in_fluid({"flow.bulk_velocity=1"}), {"periodic axis"});
}

TEST_CASE("a flow's needs are enforced") {
  check_refused(in_fluid({"grid={cells: 3, size: 1}"}), {"2-D or 3-D"});
  check_refused(in_fluid({"flow.buoyancy.S=[0, 1]"}), {"names no scalar"});
  check_refused(in_fluid({"scalars.T.capacity=2"}), {"fluid_capacity"});
  check_refused(in_fluid({"grid.solids.rod=x<1", "flow.boundaries.rod=outflow"}), {"solid rod"});
  check_refused({"scalars.T.advection=central"}, {"no flow"});
  check_refused({"scalars=null"}, {"nothing to solve"});
}

}  // namespace septa::testing
