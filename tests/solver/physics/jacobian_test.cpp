// Newton's correction δ solves J δ = −F. If J is the Jacobian, then the central difference of F
// along δ is −F, in every row.
#include "solver/finite_volume/equation_system.hpp"
#include "solver/physics/transport/prescribed_flow.hpp"
#include "tests/support/cases.hpp"

namespace septa::testing {
namespace {

template <class B>
Vector on_host(const double* field, Index size) {
  Vector values(size);
  B::download(values.data(), field, size * sizeof(double));
  return values;
}

/// Without the weights of its rows, which move with the iterate.
template <class B>
Vector residual_of(EquationSystem<B>& system) {
  REQUIRE(std::isfinite(system.evaluate().norm));
  const Subdomain& domain = system.mesh().domain();
  const Vector rows = on_host<B>(system.rhs(), system.rows().size);
  Vector residual;
  for (int member = 0; member < system.size(); ++member) {
    const double* weights = system.row_weights(member);
    const Vector scale =
        weights == nullptr ? Vector(domain.size, 1) : on_host<B>(weights, domain.size);
    for_each_position(domain.box, [&](Int3 at) {
      const Index cell = domain.cell(at);
      residual.push_back(rows[cell * system.size() + member] / scale[cell]);
    });
  }
  return residual;
}

/// The largest miss of any row, over the largest residual. The stage starts from `initial`, and its
/// iterate is that plus some noise.
template <class B>
double jacobian_error(const std::string& equations, const std::vector<std::string>& changes = {}) {
  const Problem problem = parse_case(equations + R"(
grid: {cells: [7, 5], size: [1, 0.8], stretch: {x: {ratio: 1.2}}}
solver: {tolerance: 1e-12}
time: {end: 1, scheme: implicit})",
                                     "test.yaml", changes)
                              .problem;
  const Mesh<B> mesh({.grid = problem.grid, .thickness = 1, .solids = {}, .halo_width = 2});
  const std::vector<int> numbers = problem.flow.model == FlowModel::darcy
                                       ? std::vector{pressure_variable(problem)}
                                       : coupled_sets(problem).front();
  Variables variables(pressure_variable(problem) + 1);
  typename EquationSystem<B>::Stage stage{.time = 0.1, .rate = 10};
  std::vector<Buffer<B>> fields;
  for (const int number : numbers) {
    const FieldValue& initial = equation_of(problem, number).initial;
    const FieldValue noise = combine(Op::multiply, {0.1, combine(Op::noise, {3.0 + number})});
    double* start = stage.start.emplace_back(fields.emplace_back(mesh.new_field()).data());
    double* values = stage.values.emplace_back(fields.emplace_back(mesh.new_field()).data());
    Sampler<B>(mesh.geometry(), initial).at_cells(0, start);
    Sampler<B>(mesh.geometry(), combine(Op::add, {initial, noise})).at_cells(0, values);
    fill_halo(B{}, mesh.domain(), start);
    variables.set(number, {start, start});
  }
  std::optional<PrescribedFlow<B>> flow;
  if (problem.flow.model == FlowModel::prescribed) flow.emplace(mesh, problem);
  EquationSystem<B> system(mesh, problem, numbers, variables);
  system.prepare_solver();
  system[0].diffusion().storage().reset_content(stage.values[0]);
  system.set_stage(stage, flow ? flow->flows() : FluidFlows{});

  const Vector residual = residual_of(system);
  system.solve(1e-12, true);
  constexpr double share = 1e-5;
  system.advance(share);
  const Vector ahead = residual_of(system);
  system.advance(-2 * share);
  Vector slope = residual_of(system);
  for (std::size_t n = 0; n < slope.size(); ++n) slope[n] = (slope[n] - ahead[n]) / (2 * share);
  return largest_difference(slope, residual) / largest_difference(residual, Vector(slope.size()));
}

constexpr const char* wall = R"yaml(
scalars:
  T:
    conductivity: 1 + x
    initial: 1 + x*y
    boundaries: {xmin: {value: 2}, ymax: {transfer: 3, ambient: 1}})yaml";

constexpr const char* stream = "flow={model: prescribed, velocity: [0.7, 0]}";
constexpr double differencing = 1e-6;

}  // namespace

TEST_CASE_TEMPLATE("the Jacobian of one scalar agrees with differences", B, SEPTA_BACKENDS) {
  for (const std::string law :
       {"source=x", "conductivity=exp(T)", "conductivity='x < 0.4 ? 5*T : 1 + T^2'",
        "conductivity='x < 0.02 || y > 0.98 || y < 0.3 ? 5*T : 1 + T^2'", "conductivity=[T, 2*T^2]",
        "capacity=1 + T^2", "source=-y*T^3", "boundaries.ymin={flux: 2 - T^4}",
        "boundaries.ymin={transfer: T^2, ambient: 3 - T}",
        "melting={at: 1.2, latent: 3, range: 0.3}"}) {
    INFO(law);
    CHECK(jacobian_error<B>(wall, {"scalars.T." + law}) < differencing);
    CHECK(jacobian_error<B>(wall, {"scalars.T." + law, stream, "scalars.T.fluid_capacity=2"}) <
          differencing);
  }
  CHECK(jacobian_error<B>(wall, {"scalars.T.conductivity={xx: 2, yy: 1, xy: 0.6}"}) < differencing);
}

TEST_CASE_TEMPLATE("the Jacobian of coupled scalars agrees with differences", B, SEPTA_BACKENDS) {
  const std::string pair = R"yaml(
scalars:
  A: {conductivity: 1, initial: 1 + x, source: -A*B, boundaries: {xmin: {value: 2}}}
  B: {conductivity: 2, initial: 2 - y, reactions: {A: 2, B: -1}, boundaries: {xmin: {value: 1}}})yaml";
  for (const std::string law :
       {"source=-A*B^2", "conductivity=1 + A*B", "conductivity='x < 0.02 || y < 0.3 ? B : 1 + A'",
        "capacity=1 + B"}) {
    INFO(law);
    CHECK(jacobian_error<B>(pair, {"scalars.A." + law}) < differencing);
    CHECK(jacobian_error<B>(pair, {"scalars.A." + law, stream, "scalars.A.fluid_capacity=2"}) <
          differencing);
  }
}

TEST_CASE_TEMPLATE("the Jacobian of Darcy flow agrees with differences", B, SEPTA_BACKENDS) {
  const std::string aquifer = R"yaml(
flow:
  model: darcy
  permeability: 2
  storage: 0.1
  initial: 3 + x
  wells: [{name: W, at: [0.6, 0.4], radius: 0.001, rate: -1}]
  boundaries: {xmin: {pressure: 4}})yaml";
  CHECK(jacobian_error<B>(aquifer) < differencing);
  for (const std::string law : {"permeability=p", "storage=0.1*p", "source=-sqrt(p)"}) {
    INFO(law);
    CHECK(jacobian_error<B>(aquifer, {"flow." + law, "flow.wells=[]"}) < differencing);
  }
}

}  // namespace septa::testing
