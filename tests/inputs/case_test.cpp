#include <algorithm>
#include <cmath>

#include "kernels/error.hpp"
#include "tests/inputs/support.hpp"

namespace septa::testing {

TEST_CASE("axes are stretched as the reference says") {
  const Grid grid =
      plate({"grid={cells: [4, 3, 2], size: [2, 7, 3], origin: [-1, 0, 10], periodic: [z],"
             " stretch: {x: {tanh: 1.5}, y: {ratio: 2}, z: {widths: [1, 2]}}}"})
          .problem.grid;
  CHECK(grid.axes[0].faces[1] == doctest::Approx(-std::tanh(0.75) / std::tanh(1.5)));
  CHECK(grid.axes[1].faces[2] == doctest::Approx(3));
  CHECK(grid.axes[2].faces == std::vector<double>{10, 11, 13});
  CHECK(grid.axes[2].periodic);
  CHECK_FALSE(grid.axes[0].periodic);
  CHECK(plate({"grid={cells: 2, stretch: {x: {widths: [1, 4]}}}"}).problem.grid.axes[0].length() ==
        5);
}

TEST_CASE("a grid that cannot exist is refused") {
  check_refused({"grid.cells=[3, 0]"}, {"grid.cells[1] is 0", "whole number"});
  check_refused({"grid.cells=[3, 2.5]"}, {"whole number"});
  check_refused({"grid.cells=[1, 1, 1, 1]"}, {"1, 2 or 3"});
  check_refused({"grid.cells=[1e7, 1e7, 1e7]"}, {"at most"});
  check_refused({"grid.size=[1]"}, {"one entry for each axis"});
  check_refused({"grid.size=[1, -1]"}, {"positive"});
  check_refused({"grid.size=null"}, {"needs the key size"});
  check_refused({"grid.stretch.x.widths=[1, 1]"}, {"has 2 entries", "3 cells"});
  check_refused({"grid.stretch.x.widths=[1, 1, 2]"}, {"add up to 4"});
  check_refused({"grid.stretch.x={tanh: 1, ratio: 2}"}, {"exactly one"});
  check_refused({"grid.stretch.x.tanh=500"}, {"lost in rounding"});
  check_refused({"grid.stretch.z.tanh=1"}, {"grid.stretch.z"});
  check_refused({"grid.periodic=[z]"}, {"one of x, y"});
  check_refused({"grid={cells: [1, 1, 1], size: [1, 1, 1], thickness: 2}"}, {"only a 2-D grid"});
}

TEST_CASE("time, solver and output reach their structs") {
  const Case read = plate(
      {"time={end: 4, step: 0.5, cfl: 0.4, tolerance: 1e-3, max_steps: 1e3, steady: 1e-6, scheme: "
       "explicit}",
       "solver={tolerance: 1e-10, max_iterations: 7, method: bicgstab, preconditioner: ssor, "
       "format: csr}",
       "output={every: 2, times: [3, 1, 3], fields: [], probes: {a: [3, 0.5]}, slices: {s: {y: "
       "1.5}},"
       " lines: {l: {from: [0, 1], to: [3, 2], points: 5}}, profiles: {m: {along: y, start: 1}}}"});
  const TimeSettings& time = read.problem.time.value();
  CHECK(std::vector{time.end, time.step.value(), time.cfl, time.tolerance, time.steady.value()} ==
        std::vector{4.0, 0.5, 0.4, 1e-3, 1e-6});
  CHECK(time.max_steps.value() == 1000);
  CHECK(time.scheme == Scheme::explicit_steps);
  const SolverSettings& solver = read.problem.solver;
  CHECK(solver.tolerance == 1e-10);
  CHECK(solver.max_iterations == 7);
  CHECK(solver.method == Method::bicgstab);
  CHECK(solver.preconditioner == Preconditioning::ssor);
  CHECK(solver.format == MatrixFormat::csr);
  CHECK(read.name == "case");
  CHECK(read.output.every.value() == 2);
  CHECK(read.output.times == std::vector<double>{1, 3});
  CHECK(read.output.fields.value().empty());
  CHECK(read.output.lines.at(0).to == Point{3, 2, 0});
  CHECK(read.output.lines.at(0).points == 5);
  CHECK(read.output.slices.at(0).axis == 1);
  CHECK(read.output.slices.at(0).position == 1.5);
  CHECK(read.problem.probes.at(0).at == Point{3, 0.5, 0});
  CHECK(read.problem.profiles.at(0).axis == 1);
  CHECK(read.problem.profiles.at(0).start == 1);
}

TEST_CASE("settings out of range are refused") {
  check_refused({"time.step=1"}, {"needs the key end"});
  check_refused({"time.end=0"}, {"positive"});
  check_refused({"time={end: 1, cfl: 2}"}, {"time.cfl"});
  check_refused({"time={end: 1, scheme: implict}"}, {"Did you mean 'implicit'?"});
  check_refused({"solver.tolerance=1"}, {"below 1"});
  check_refused({"solver={method: direct, preconditioner: ic0}"}, {"no preconditioner"});
  check_refused({"output.every=1"}, {"steady case"});
  check_refused({"time.end=1", "output.times=[2]"}, {"from 0 to 1"});
  check_refused({"output.fields=[p]"}, {"output.fields[0] is p", "one of T"});
}

TEST_CASE("a place outside the grid is refused") {
  for (const char* setting :
       {"output.probes.a=[1, 2.5]", "output.lines.a={from: [0, 0], to: [1, 2.5]}",
        "output.slices.a.y=2.5", "scalars.T.point_sources=[{at: [1, 2.5], rate: 1}]"})
    check_refused({setting}, {"is 2.5", "outside the grid", "y from 0 to 2"});
}

TEST_CASE("names cannot clash or lead out of the results folder") {
  for (const std::string name :
       {"y", "t", "pi", "sin", "p", "w", "x_faces", "flow", "mask", "velocity", "Q", "T_capacity"})
    check_refused({"scalars." + name + "={}"}, {"scalars." + name, "another name"});
  check_refused({"parameters.T=1"}, {"a parameter"});
  check_refused({"parameters.x=1"}, {"a coordinate"});
  check_refused({"scalars={T: {}, a.b: {}}"}, {"has a dot"});
  check_refused({"output.probes.balance=[0, 0]"}, {"group of columns"});
  check_refused({"output.probes={wells.a: [0, 0]}"}, {"group of columns"});
  check_refused({"scalars.TT={}", "output.profiles.mean={along: x}"}, {"two columns named TT"});
  check_refused({"parameters.2a=1"}, {"not a valid name"});
  check_refused({"grid.solids.XMin=x<1"}, {"a boundary"});
  for (const std::string name : {"..", "../up", "/root", "a\\b"}) {
    check_refused({"name=" + name}, {"file names"});
    check_refused({"output.lines={'" + name + "': {from: [0, 0], to: [1, 1]}}"}, {"file names"});
  }
}

TEST_CASE("the resolved case has its defaults, and reads back from any folder") {
  const Scratch scratch;
  scratch.write("k é.txt", "1 2 3");
  const std::string file = scratch.write("rod.yaml",
                                         "grid: {cells: 3, size: 1}\n"
                                         "scalars: {T: {conductivity: {file: k é.txt}}}");
  const Case first = read_case(file, {"scalars.T.initial='x < 0.5 ? max(x, 0.2) : 1'"});
  CHECK(first.resolved_yaml.find("max_iterations: 10000") != std::string::npos);
  const Case second = parse_case(first.resolved_yaml, "/elsewhere/case.yaml");
  const DiffusionEquation& equation = second.problem.scalars.at(0).equation;
  CHECK(second.name == "rod");
  CHECK(equation.conductivity.diagonal[0].at({}, 0, {2, 0, 0}) == 3);
  CHECK(equation.initial.at({0.1, 0, 0}, 0) == 0.2);
  CHECK_THROWS_AS(read_case(scratch.path("missing.yaml")), InputError);
  CHECK_THROWS_AS(read_case(scratch.path("")), InputError);
}

TEST_CASE("every shipped case reads, and resolves to a fixed point") {
  const Scratch scratch;
  const std::vector<ShippedCase>& cases = shipped_cases();
  REQUIRE(cases.size() >= 4);
  CHECK(std::ranges::is_sorted(cases, {}, &ShippedCase::name));
  for (const ShippedCase& shipped : cases) {
    CAPTURE(shipped.name);
    CHECK(shipped.text.starts_with("# " + shipped.summary + "\n"));
    Overrides overrides;
    if (shipped.summary.ends_with("needs the data)")) {
      scratch.write("spe_perm.dat.gz", "1 2 3 4 5 6");
      scratch.write("spe_phi.dat.gz", "0.1 0.2");
      overrides = {"grid.cells=[1, 1, 2]"};
    }
    if (!shipped.data.empty()) scratch.write(shipped.data_file, shipped.data);
    const Case read = parse_case(shipped.text, scratch.path(shipped.name + ".yaml"), overrides);
    CHECK(read.name == shipped.name);
    CHECK(parse_case(read.resolved_yaml, "again.yaml").resolved_yaml == read.resolved_yaml);
  }
}

}  // namespace septa::testing
