#include <numbers>
#include <numeric>

#include "kernels/error.hpp"
#include "tests/support/cases.hpp"

namespace septa::testing {

using doctest::Approx;
using std::numbers::pi;

TEST_CASE_TEMPLATE("a probe on the joint of two layers reads the exact temperature", B,
                   SEPTA_BACKENDS) {
  Run<B> run(R"(
grid: {cells: [5, 3], size: [1, 2], stretch: {x: {widths: [0.1, 0.2, 0.15, 0.35, 0.2]}}}
scalars:
  T:
    conductivity: "x < 0.3 ? 2 : 50"
    boundaries: {xmin: {value: 400}, xmax: {transfer: 10, ambient: 300}}
solver: {tolerance: 1e-13})");
  run.finish();
  const double flux = 100 / (0.3 / 2 + 0.7 / 50 + 1.0 / 10);
  CHECK(run.flux("T", "xmin") == Approx(2 * flux).epsilon(1e-11));
  CHECK(run.at("T", {0.3, 0.1}) == Approx(400 - flux * 0.15).epsilon(1e-12));
  CHECK(run.at("T", {1, 2}) == Approx(300 + flux / 10).epsilon(1e-12));
}

TEST_CASE_TEMPLATE("a full tensor keeps a linear field under every kind of boundary", B,
                   SEPTA_BACKENDS) {
  // T = x + 2y − z, so K∇T = (3 + 2 + 0.5, 1 + 4 − 0.4, −0.5 + 0.8 − 1).
  Run<B> run(R"(
grid: {cells: [5, 4, 6], size: [1, 1, 1], stretch: {x: {ratio: 1.3}, z: {tanh: 1}}}
scalars:
  T:
    conductivity: {xx: 3, yy: 2, zz: 1, xy: 1, xz: -0.5, yz: 0.4}
    boundaries:
      xmin: {value: x + 2*y - z}
      xmax: {flux: 5.5}
      ymin: {flux: -4.6}
      ymax: {transfer: 2, ambient: x + 2*y - z + 2.3}
      zmin: {flux: 0.7}
      zmax: {value: x + 2*y - z}
solver: {tolerance: 1e-13})");
  run.finish();
  CHECK(run.error("T", [](Point p) { return p[0] + 2 * p[1] - p[2]; }) < 1e-10);
  CHECK(run.flux("T", "xmin") == Approx(-5.5).epsilon(1e-10));
  CHECK(run.flux("T", "ymax") == Approx(4.6).epsilon(1e-10));
  CHECK(run.at("T", {1, 0, 0.37}) == Approx(0.63).epsilon(1e-10));
  CHECK(run.balance("T") < 1e-11);
}

TEST_CASE_TEMPLATE("a periodic tensor problem converges at second order", B, SEPTA_BACKENDS) {
  const auto error = [](int cells) {
    Run<B> run(R"(
grid: {cells: [n, n], size: [2*pi, 2*pi], periodic: [x, y]}
scalars: {T: {conductivity: {xx: 2, yy: 1, xy: 0.8}, source: 4.6*sin(x + y)}}
solver: {tolerance: 1e-11})",
               {"parameters.n=" + std::to_string(cells)});
    return run.finish().error("T", [](Point p) { return std::sin(p[0] + p[1]); });
  };
  CHECK(std::log2(error(16) / error(32)) == Approx(2).epsilon(0.03));
}

TEST_CASE_TEMPLATE("each closed region keeps its own heat", B, SEPTA_BACKENDS) {
  // Inactive cells cut off the middle, and a layer without conductivity the right.
  const std::string text = R"(
grid: {cells: [10, 7], size: [10, 1], active: "abs(x - 2.5) > 0.5"}
scalars:
  T:
    conductivity: "abs(x - 6.5) > 0.5"
    capacity: "x < 4 ? 4 : 1"
    initial: x
    boundaries: {xmin: {value: -3}}
solver: {tolerance: 1e-12})";
  Run<B> run(text);
  const auto level = [](Point p) {
    if (p[0] < 6) return p[0] < 3 ? -3 : (4 * 3.5 + 4.5 + 5.5) / 6;
    return p[0] < 7 ? 6.5 : 8.5;
  };
  CHECK(run.finish().error("T", level) < 1e-12);
  // The sources cancel overall, but not region by region.
  CHECK_THROWS_AS(Run<B>(text, {"scalars.T.source=(x > 7) - (x > 3 && x < 6)"}), InputError);
}

TEST_CASE_TEMPLATE("a singular solve does not depend on leftover scratch", B, SEPTA_BACKENDS) {
  const std::string text = R"(
grid: {cells: [9, 7, 5], size: [1, 1, 1], periodic: [x]}
scalars: {T: {conductivity: 1 + y, source: cos(2*pi*x)*(1 + z), initial: 5}})";
  for (const std::string preconditioner : {"fsai", "ic0", "line", "jacobi"}) {
    const auto solve = [&] {
      return Run<B>(text, {"solver.preconditioner=" + preconditioner}).finish().field("T");
    };
    const Vector first = solve();
    {
      // Memory that the next run is likely to be handed.
      std::vector<Buffer<B>> litter;
      while (litter.size() < 64) litter.emplace_back(Vector(1000, NAN));
    }
    CHECK(solve() == first);
    CHECK(std::accumulate(first.begin(), first.end(), 0.0) ==
          Approx(5.0 * 9 * 7 * 5).epsilon(1e-13));
  }
}

TEST_CASE_TEMPLATE("water at rest under gravity stays at rest in any rock", B, SEPTA_BACKENDS) {
  Run<B> run(R"(
grid: {cells: [6, 9], size: [2, 3], stretch: {y: {ratio: 1.2}}}
flow:
  model: darcy
  permeability: {xx: 2 + x, yy: "y < 1 ? 1 : 30", xy: 0.5}
  viscosity: 1 + y
  force: [0, -10]
  boundaries: {ymax: {pressure: 100}}
solver: {tolerance: 1e-13})");
  run.finish();
  CHECK(run.error("p", [](Point p) { return 100 + 10 * (3 - p[1]); }) < 1e-9);
  CHECK(run.error("v", [](Point) { return 0; }) < 1e-9);
  for (const double y : {0.0, 0.9, 1.1, 3.0})
    CHECK(run.at("p", {0.7, y}) == Approx(130 - 10 * y).epsilon(1e-10));
}

TEST_CASE_TEMPLATE("a source and a probe may swap places", B, SEPTA_BACKENDS) {
  const auto response = [](const std::string& source, Point probe) {
    return Run<B>(R"(
grid: {cells: [11, 9], size: [1, 1], periodic: [x]}
scalars: {T: {conductivity: "y < 0.45 ? 1 : 20", boundaries: {ymin: {value: 0}}}}
solver: {tolerance: 1e-13})",
                  {"scalars.T.point_sources=[{rate: 1, at: " + source + "}]"})
        .finish()
        .at("T", probe);
  };
  CHECK(response("[0.01, 0.43]", {0.6, 1}) ==
        Approx(response("[0.6, 1]", {0.01, 0.43})).epsilon(1e-10));
}

TEST_CASE_TEMPLATE("a curved solid is placed to second order", B, SEPTA_BACKENDS) {
  // Around a cylinder of radius 0.3, T = ln(r / 0.3) and 2π flows in.
  const std::string text = R"(
grid: {cells: [n, n], size: [2, 2], origin: [-1.03, -0.98], solids: {rod: "x^2 + y^2 < 0.09"}}
scalars:
  T:
    conductivity: 1
    boundaries: {rod: {value: 0}, default: {value: log(sqrt(x^2 + y^2) / 0.3)}}
solver: {tolerance: 1e-11})";
  const auto exact = [](Point p) { return std::log(std::hypot(p[0], p[1]) / 0.3); };
  Run<B> coarse(text, {"parameters.n=30"});
  Run<B> fine(text, {"parameters.n=120"});
  CHECK(coarse.finish().error("T", exact) / fine.finish().error("T", exact) > 12);
  CHECK(fine.flux("T", "rod") == Approx(-2 * pi).epsilon(1e-3));
  // A flux acts on the true perimeter, not on that of the stair steps, which is 27% longer.
  Run<B> heated(text, {"parameters.n=120", "scalars.T.boundaries.rod={flux: 1}"});
  CHECK(heated.finish().flux("T", "rod") == Approx(0.6 * pi).epsilon(0.01));
}

TEST_CASE_TEMPLATE("the flux between two far better conductors is right by default", B,
                   SEPTA_BACKENDS) {
  Run<B> run(R"(
grid: {cells: [40, 40], size: [1, 1]}
scalars:
  T: {conductivity: "abs(x - 0.5) > 0.4 ? 1e7 : 1", boundaries: {xmin: {value: 1}, xmax: {value: 0}}})");
  CHECK(run.finish().flux("T", "xmin") == Approx(1.25).epsilon(1e-5));
}

TEST_CASE_TEMPLATE("Darcy flow passes through a solid's wall as through a side", B,
                   SEPTA_BACKENDS) {
  Run<B> run(R"(
grid: {cells: [10, 4], size: [1, 1], solids: {lake: x < 0.23}}
flow:
  model: darcy
  permeability: 1
  force: [2, -3]
  boundaries: {lake: {pressure: x - 3*y}, xmax: {pressure: x - 3*y}}
solver: {tolerance: 1e-12})");
  CHECK(run.finish().error("u", [](Point) { return 1; }) < 1e-9);
}

}  // namespace septa::testing
