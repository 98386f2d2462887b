#include <numbers>

#include "tests/support/cases.hpp"

namespace septa::testing {
namespace {

/// Takes a run to its end, and checks after each step that a scalar lies between 0 and 1.
template <class B>
void finish_within_bounds(Run<B>& run, const char* name) {
  double excess = 0;
  while (run.simulation->time() < run.problem.time->end) {
    run.simulation->step(run.problem.time->end);
    const FieldStatistics found = run.simulation->statistics(name);
    excess = std::max({excess, -found.min, found.max - 1});
  }
  CHECK(excess < 1e-15);
}

}  // namespace

TEST_CASE_TEMPLATE("nine stages: a front stays bounded at the flow's own step", B, SEPTA_BACKENDS) {
  // The stream is exact. Σ|u|/h is 120, so three bounded stages would need 267 steps.
  Run<B> run(R"(
grid: {cells: [40, 40], size: [1, 1], periodic: [x, y]}
flow: {model: navier-stokes, viscosity: 0, initial: [1, -2]}
scalars:
  square: {initial: abs(x - 0.5) < 0.2 && abs(y - 0.5) < 0.2}
  terrace: {initial: (y < 0.5) * 0.5 + (abs(y - 0.25) < 0.1) * 0.5, conductivity: 0.002}
time: {end: 1})");
  finish_within_bounds(run, "square");
  CHECK(run.simulation->steps() < 90);
  CHECK(run.simulation->statistics("square").mean == doctest::Approx(0.16).epsilon(1e-13));
  CHECK(run.at("square", {0.5, 0.5}) > 0.99);
  // No new extreme within the range either: the variation along y cannot grow.
  const Vector terrace = run.field("terrace");
  double variation = 0;
  for (int j = 0; j < 40; ++j)
    variation += std::abs(terrace[40 * j] - terrace[40 * ((j + 1) % 40)]);
  const FieldStatistics range = run.simulation->statistics("terrace");
  CHECK(variation == doctest::Approx(2 * (range.max - range.min)).epsilon(1e-12));
}

TEST_CASE_TEMPLATE("nine stages: bounded and conservative beside solids, on stretched grids", B,
                   SEPTA_BACKENDS) {
  const std::string text = R"(
grid: {cells: [30, 13, 9], size: [2, 1, 1], stretch: {x: {ratio: 1.02}, y: {tanh: 1}}}
flow:
  model: navier-stokes
  viscosity: 0.002
  buoyancy: {T: [0, 0.5, 0]}
  boundaries: {xmin: {velocity: [1, 0, 0]}, xmax: outflow}
scalars:
  T:
    conductivity: 0.001
    initial: noise(1) > 0
    boundaries: {xmin: {inflow: y > 0.5}, ymin: {value: 1}}
time: {end: 1.5}
solver: {tolerance: 1e-12})";
  for (const std::vector<std::string>& changes :
       {std::vector<std::string>{},
        {"scalars.T.conductivity=0.001*(1 + x)"},
        {"grid.solids.ball=(x-0.7)^2 + (y-0.5)^2 + (z-0.45)^2 < 0.08",
         "scalars.T.boundaries.ball={value: 0}"}}) {
    CAPTURE(changes.size());
    Run<B> run(text, changes);
    finish_within_bounds(run, "T");
    CHECK(run.balance("T") < 1e-11);
    // The inlet alone would hold three bounded stages to a step of 0.9 h/2.
    CHECK(run.simulation->steps() < 1.5 / (0.45 * run.problem.grid.axes[0].width(0)));
  }
}

TEST_CASE_TEMPLATE("nine stages: flow and scalars converge at third order in time", B,
                   SEPTA_BACKENDS) {
  // The limiter's kinks would hide the order, so the limited scalar only asks for the stages.
  const std::string text = R"(
grid: {cells: [12, 12], size: [2*pi, 2*pi], periodic: [x, y]}
flow: {model: navier-stokes, viscosity: 0, buoyancy: {T: [0, 0.2]}, initial: [2 + 0.3*sin(y), 1]}
scalars:
  T: {initial: sin(x + y), advection: central}
  dye: {initial: 0}
time: {end: 6})";
  const auto fields = [&](const std::string& cfl) {
    Run<B> run(text, {"time.cfl=" + cfl});
    run.finish();
    // Σ|u|/h is at least 18/π.
    CHECK(run.simulation->steps() < 6 * (36 / std::numbers::pi) / std::stod(cfl) / 2);
    return std::array{run.field("T"), run.field("v")};
  };
  const auto coarse = fields("0.2");
  const auto middle = fields("0.1");
  const auto fine = fields("0.05");
  for (int n = 0; n < 2; ++n)
    CHECK(std::log2(largest_difference(coarse[n], middle[n]) /
                    largest_difference(middle[n], fine[n])) > 2.8);
}

TEST_CASE_TEMPLATE("an inlet brings exactly its value into a richer fluid", B, SEPTA_BACKENDS) {
  Run<B> run(R"(
grid: {cells: [40, 4], size: [1, 1], periodic: [y]}
flow: {model: prescribed, velocity: [1, 0]}
scalars: {T: {initial: 2, boundaries: {xmin: {inflow: 1}}}}
time: {end: 0.25})");
  CHECK(run.finish().simulation->statistics("T").mean == doctest::Approx(1.75).epsilon(1e-12));
}

TEST_CASE_TEMPLATE("many short steps with implicit axes agree with the CPU", B, SEPTA_BACKENDS) {
  // On a GPU these run from graphs, with branches.
  const std::string text = R"(
grid: {cells: [37, 26], size: [1, 1], stretch: {x: {tanh: 1.5}, y: {tanh: 1.5}}}
flow: {model: navier-stokes, viscosity: 0.71, buoyancy: {T: [0, 1e5]}}
scalars:
  T: {conductivity: 1, initial: 0.5 - x, boundaries: {xmin: {value: 0.5}, xmax: {value: -0.5}}}
time: {end: 0.005, step: 5e-5, scheme: implicit})";
  Run<B> run(text);
  Run<Cpu> reference(text);
  CHECK(largest_difference(run.finish().field("T"), reference.finish().field("T")) < 1e-10);
  CHECK(run.flux("T", "xmin") == doctest::Approx(reference.flux("T", "xmin")).epsilon(1e-9));
  CHECK(run.balance("T") < 1e-12);
}

TEST_CASE_TEMPLATE("ADI damps a mode by its exact factor on lines of any length", B,
                   SEPTA_BACKENDS) {
  using std::numbers::pi;
  for (const Int3 cells : {Int3{5, 17, 70}, {300, 3, 33}, {18, 512, 2}, {513, 2, 16}}) {
    CAPTURE(cells[0]);
    Run<B> run(
        R"(
grid: {cells: [nx, ny, nz], size: [nx, ny, nz]}
scalars:
  T:
    conductivity: 3
    capacity: 2
    initial: sin(pi*x/nx) * sin(pi*y/ny) * sin(pi*z/nz)
    boundaries: {default: {value: 0}}
time: {end: 0.4, step: 0.2, scheme: adi})",
        {"parameters.nx=" + std::to_string(cells[0]), "parameters.ny=" + std::to_string(cells[1]),
         "parameters.nz=" + std::to_string(cells[2])});
    double sum = 0;
    double product = 1;
    for (const int count : cells) {
      const double decay = 0.3 * std::pow(2 * std::sin(pi / (2 * count)), 2);
      sum += decay;
      product *= 1 + decay / 2;
    }
    CHECK(run.finish().error("T", [&](Point p) {
      double value = std::pow(1 - sum / product, 2);
      for (int a = 0; a < 3; ++a) value *= std::sin(pi * p[a] / cells[a]);
      return value;
    }) < 1e-14);
    CHECK(run.balance("T") < 1e-12);
  }
}

}  // namespace septa::testing
