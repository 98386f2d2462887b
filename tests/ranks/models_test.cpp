// Every model against itself on one rank. The cases fill their grids with edges, wells, sources and
// probes, and each is cut along every axis in turn, so that seams run through all of them.

#include <doctest/doctest.h>

#include "tests/ranks/comparison.hpp"

namespace septa::testing {
namespace {

constexpr double round_off = 1e-11;
constexpr double solved = 1e-7;  // the cases ask for residuals of 1e-11

void same_bits_but_rounding(const std::string& name, const std::vector<std::string>& changes = {}) {
  compare_with_one_rank(name, round_off, true, changes);
}
void same_solver(const std::string& name, const std::vector<std::string>& changes = {}) {
  compare_with_one_rank(name, solved, true, changes);
}
void same_answer(const std::string& name, const std::vector<std::string>& changes = {}) {
  compare_with_one_rank(name, solved, false, changes);
}

TEST_CASE("the direct solver") {
  same_bits_but_rounding("box");
  same_bits_but_rounding("box", {"grid.stretch={y: {tanh: 1.2}}"});
  same_bits_but_rounding("box", {"grid.stretch={x: {ratio: 1.1}}"});
  same_bits_but_rounding("torus");
  same_bits_but_rounding("rod");
}

TEST_CASE("ADI, explicit and implicit steps") {
  for (const std::string scheme : {"adi", "explicit", "implicit"})
    for (const std::string name : {"box", "torus", "rod"})
      same_bits_but_rounding(name, {"time={end: 0.001, step: 0.00025, scheme: " + scheme + "}"});
  same_bits_but_rounding("masked", {"time={end: 2e-4, step: 1e-4, scheme: adi}"});
  same_solver("masked", {"time={end: 0.01, tolerance: 0.05}"});
}

TEST_CASE("multigrid and FSAI are the same operators") {
  for (const std::string kind : {"multigrid", "fsai", "line", "jacobi"})
    same_solver("masked", {"solver.preconditioner=" + kind});
  same_solver("box", {"solver.preconditioner=multigrid"});
  same_solver("torus", {"solver.preconditioner=multigrid"});
  same_solver("rod", {"solver.preconditioner=multigrid"});
  same_solver("layers");
  same_solver("layers", {"grid.periodic=[y, z]"});
  same_solver("tensor");
  same_solver("tensor", {"solver.preconditioner=fsai"});
}

TEST_CASE("a zone's border may lie within the cells at a periodic seam") {
  same_answer("torus", {"scalars.T.conductivity=\"max(x, y) > 0.99 ? 0.01 : 1\""});
}

TEST_CASE("water tables and soils") {
  same_answer("water-table");
  same_answer("water-table", {"time={periods: [{length: 20, steps: 2}]}"});
  same_answer("soil");
  same_answer("lens");
}

// A solve that stops early shows every difference between two cycles.
TEST_CASE("line smoothing by rims and core is the same operator") {
  for (const std::string shape : {"[6, 75, 19]", "[9, 128, 19]"})
    for (const std::string periodic : {"[]", "[y]"})
      same_bits_but_rounding(
          "layers", {"grid.cells=" + shape, "grid.size=[0.3, 4, 0.1]", "grid.periodic=" + periodic,
                     "solver={tolerance: 1e-2, preconditioner: multigrid}"});
}

TEST_CASE("conditional coarsening is the same operator") {
  for (const std::string periodic : {"[]", "[y]"})
    same_bits_but_rounding("stretched", {"grid.periodic=" + periodic});
}

TEST_CASE("factorisations by rank, and other methods") {
  for (const std::string kind : {"ic0", "ssor", "fsai+ic0"})
    same_answer("masked", {"solver.preconditioner=" + kind});
  same_answer("masked", {"solver.method=bicgstab", "solver.preconditioner=ilu0"});
  same_answer("torus", {"solver.method=gmres", "solver.preconditioner=ilu0"});
  same_answer("torus", {"solver.format=csr"});
}

TEST_CASE("regions without a level, across seams") { same_answer("islands"); }

TEST_CASE("Darcy flow with wells, exchanges and transport") {
  same_answer("aquifer");
  same_answer("plume");
  same_answer("porous-convection");
}

TEST_CASE("flux correction of long steps") { same_answer("front"); }

// Newton's method stops at a millionth of a step's change.
TEST_CASE("nonlinear equations") { compare_with_one_rank("thaw", 1e-6, false, {}); }

TEST_CASE("Navier-Stokes") {
  same_bits_but_rounding("vortices");
  same_bits_but_rounding("heated-cavity");
  same_bits_but_rounding("channel");
  same_solver("obstacle");
  same_solver("hot-post");
  same_solver("two-outlets");
}

TEST_CASE("turbulent and rotating flow") {
  same_bits_but_rounding("boundary-layer");
  same_bits_but_rounding("boundary-layer", {"flow.subgrid=smagorinsky",
                                            "flow.viscosity=1e-3 * (1 + T^2 + strain_rate)"});
  same_solver("boundary-layer", {"grid.solids.hill=(x - 1)^2 + (y - 1)^2 + z^2 < 0.4",
                                 "flow.boundaries.hill={type: wall, roughness: 0.01}"});
}

TEST_CASE("adaptive steps do not amplify rounding") { same_solver("gusts"); }

TEST_CASE("prescribed flow") {
  same_bits_but_rounding("stirred");
  same_answer("stirred", {"time.scheme=implicit"});
}

TEST_CASE("Stokes flow") {
  same_answer("sinker");
  same_answer("mantle");
}

}  // namespace
}  // namespace septa::testing
