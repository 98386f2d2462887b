// Adjoint gradients against differences of whole solves, and point sources against 1/r.
#include <numbers>

#include "solver/problem/gradient_request.hpp"
#include "tests/support/cases.hpp"

namespace septa::testing {
namespace {

/// The field `a` is noise(1) + b noise(2), and the objective is a probe less a flux.
template <class B>
void check_gradients(const std::string& text, const std::string& field, const std::string& flux,
                     const std::string& boundary = "xmin") {
  const std::string whole = text + R"yaml(
parameters: {b: 0.3}
fields: {a: noise(1) + b*noise(2)}
solver: {tolerance: 1e-13})yaml";
  const auto objective = [&](double b) {
    Run<B> run(whole, {"parameters.b=" + std::to_string(b)});
    const double probe = named(named(run.finish().simulation->diagnostics().probes, "A"), field);
    return probe - run.flux(flux, boundary);
  };
  const auto across = [&](double h) { return (objective(0.3 + h) - objective(0.3 - h)) / (2 * h); };
  const double expected = (4 * across(0.002) - across(0.004)) / 3;

  const CaseDraft draft(whole, "test.yaml");
  Run<B> run(whole);
  GradientRequest request;
  request.weights = {{"A." + field, 1}, {"boundary_flux." + flux + "." + boundary, -1}};
  request.value = 0.3;
  request.changed = [&](const FieldValue& b) {
    return draft.read({.parameters = {{"b", b.at({}, 0)}}}).problem;
  };
  CHECK(run.finish().simulation->gradient(request)[0] / expected ==
        doctest::Approx(1).epsilon(1e-6).scale(0));

  request.is_field = true;
  request.value = draft.read().fields.at("a");
  request.changed = [&](const FieldValue& a) { return draft.read({.fields = {{"a", a}}}).problem; };
  const Vector by_cell = run.simulation->gradient(request);
  const Box cells = run.problem.grid.box();
  const Box numbering{{}, {cells.end[0] + 1, cells.end[1] + 1, cells.end[2] + 1}};
  double along = 0;
  for_each_position(cells, [&](Int3 cell) {
    along += by_cell[cells.packed_index(cell)] * noise(2, numbering.packed_index(cell));
  });
  CHECK(along / expected == doctest::Approx(1).epsilon(1e-6).scale(0));
}

}  // namespace

TEST_CASE_TEMPLATE("gradients of nonlinear conduction on a masked ring", B, SEPTA_BACKENDS) {
  check_gradients<B>(R"yaml(
grid: {cells: [11, 9], size: [2, 1], stretch: {x: {ratio: 1.1}}, periodic: [y], active: x < 1 || y < 0.6}
scalars:
  T:
    conductivity: exp(a)*(1 + T^2)
    boundaries: {xmin: {value: 1}, xmax: {flux: -exp(a)*T^4}}
output: {probes: {A: [0.43, 0.31]}})yaml",
                     "T", "T");
}

TEST_CASE_TEMPLATE("gradients of reacting scalars around a curved solid", B, SEPTA_BACKENDS) {
  check_gradients<B>(R"yaml(
grid: {cells: [11, 9], size: [2, 1], solids: {rod: (x - 1.3)^2 + (y - 0.4)^2 < 0.06}}
scalars:
  T: {conductivity: exp(a), source: -T*c, boundaries: {xmin: {value: 1}, rod: {value: 0}}}
  c: {conductivity: 1 + T, source: 3*T - c}
output: {probes: {A: [0.43, 0.31]}})yaml",
                     "T", "T", "rod");
}

TEST_CASE_TEMPLATE("gradients of Darcy flow with wells and point sources", B, SEPTA_BACKENDS) {
  check_gradients<B>(R"yaml(
grid: {cells: [7, 6, 5], size: [7, 6, 4], stretch: {z: {ratio: 0.9}}}
flow:
  model: darcy
  permeability: exp(a)
  boundaries: {xmin: {pressure: 1000}, xmax: {pressure: 999}}
  point_sources: [{at: [2.2, 3, 4], rate: 4}]
  wells: [{name: P, at: [5.5, 2.5], radius: 0.01, rate: -3}]
output: {probes: {A: [4.1, 3.3, 3.2]}})yaml",
                     "p", "flow");
}

TEST_CASE_TEMPLATE("gradients under a water table, with a fixed head and a well off centre", B,
                   SEPTA_BACKENDS) {
  check_gradients<B>(R"yaml(
grid: {cells: [8, 6, 3], size: [900, 600], layers: {top: 40 - 0.004*x, bottoms: [22 + 0.003*y, 12, 0]}}
flow:
  model: darcy
  permeability: 5*exp(a)
  unconfined: true
  recharge: 1e-3*exp(a)
  boundaries: {xmin: {pressure: 29}}
  fixed: [{name: lake, where: x > 800, pressure: 27 + a}]
  wells: [{name: P, at: [310, 420], radius: 0.2, rate: -800}]
output: {probes: {A: [270, 370, 8]}})yaml",
                     "p", "flow");
}

TEST_CASE_TEMPLATE("a pole on the surface is right two cells away", B, SEPTA_BACKENDS) {
  Run<B> run(R"yaml(
grid: {cells: [21, 20, 11], size: [21, 20, 11], origin: [-10.3, -10, -11]}
scalars:
  V:
    conductivity: 3
    point_sources: [{at: [0, 0, 0], rate: 3}]
    boundaries: {default: {value: 1/(2*pi*sqrt(x^2 + y^2 + z^2))}, zmax: {flux: 0}})yaml");
  run.finish();
  for (const Point at : {Point{2, 0, 0}, Point{0, -2, 0}, Point{1.2, 0, -1.6}})
    CHECK(std::abs(4 * std::numbers::pi * run.at("V", at) - 1) < 0.01);
}

}  // namespace septa::testing
