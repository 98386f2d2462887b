#include <omp.h>

#include <numbers>
#include <numeric>

#include "kernels/error.hpp"
#include "solver/physics/stokes/stokes_model.hpp"
#include "tests/support/cases.hpp"

namespace septa::testing {
namespace {

using doctest::Approx;
using doctest::Contains;
using std::cos;
using std::sin;
using std::numbers::pi;

std::string with(const std::string& parameter, int value) {
  return "parameters." + parameter + "=" + std::to_string(value);
}

double largest(const Vector& values) { return largest_difference(values, Vector(values.size())); }

template <class B, class Exact>
double rms_error(const Run<B>& run, const std::string& name, Exact exact) {
  const Grid& grid = run.problem.grid;
  const Vector values = run.field(name);
  double squares = 0;
  for_each_position(grid.box(), [&](Int3 at) {
    squares += std::pow(values[grid.box().packed_index(at)] - exact(grid.centre(at)), 2);
  });
  return std::sqrt(squares / static_cast<double>(values.size()));
}

const std::string stiff_block = R"yaml(
parameters: {n: 32, weight: 0, contrast: 1e6, length: 1, mu: 1}
grid: {cells: [n, n], size: [length, length]}
flow:
  model: stokes
  viscosity: "mu * (max(abs(x/length - 0.375), abs(y/length - 0.625)) < 0.125 ? contrast : 1)"
  force: [0, "-weight - (max(abs(x/length - 0.375), abs(y/length - 0.625)) < 0.125)"])yaml";

}  // namespace

TEST_CASE_TEMPLATE("a power law flows through a pipe", B, SEPTA_BACKENDS) {
  // The stress 2 μ strain_rate is r/2, and the shear is twice the strain rate.
  Run<B> run(R"yaml(
grid: {cells: [2, 40, 40], size: [1, 2.2, 2.2], origin: [0, -1.1, -1.1], periodic: [x],
       solids: {pipe: y^2 + z^2 > 1}}
flow: {model: stokes, viscosity: strain_rate^(-1/2), force: [1, 0, 0]})yaml");
  CHECK(run.finish().simulation->statistics("u").max == Approx(1.0 / 24).epsilon(0.03).scale(0));
}

TEST_CASE_TEMPLATE("Stokes flow is of second order in 3-D", B, SEPTA_BACKENDS) {
  // An Arnold-Beltrami-Childress flow, which only shears, plus a vortex that only stretches. With
  // μ = exp(x − y), the force is ∇p − μ ∇²u − 2 μ (ε_x − ε_y), from two rows of the strain rate.
  const auto errors = [](int cells) {
    Run<B> run(R"yaml(
grid:
  cells: [n, n, 2*n]
  size: [1, 1.2, 2*pi]
  periodic: [z]
  stretch: {x: {tanh: 0.8}, y: {ratio: 2^(1/n)}, z: {tanh: 0.4}}
flow:
  model: stokes
  viscosity: exp(x - y)
  force:
    - y*sin(z) + exp(x - y) * (sin(z) + cos(y) + cos(x) - sin(y) + 2*(sin(x) - cos(x))*cos(z))
    - x*sin(z) + exp(x - y) * (sin(x) + cos(z) - cos(x) + sin(y))
    - x*y*cos(z) + exp(x - y) * (sin(y) + cos(x) - cos(z) + sin(x) + cos(y) - (1 + 2*cos(x))*sin(z))
  boundaries:
    default:
      velocity: [sin(z) + cos(y) + sin(x)*cos(z), sin(x) + cos(z), sin(y) + cos(x) - cos(x)*sin(z)]
)yaml",
               {with("n", cells)});
    run.finish();
    CHECK(run.solves("p").residual <= 1e-8);
    CHECK(run.total("max_divergence") < 1e-8);
    return std::array{
        rms_error(run, "u", [](Point p) { return sin(p[2]) + cos(p[1]) + sin(p[0]) * cos(p[2]); }),
        rms_error(run, "v", [](Point p) { return sin(p[0]) + cos(p[2]); }),
        rms_error(run, "w", [](Point p) { return sin(p[1]) + cos(p[0]) * (1 - sin(p[2])); }),
        rms_error(run, "p", [](Point p) { return p[0] * p[1] * sin(p[2]); })};
  };
  const auto coarse = errors(11);
  const auto fine = errors(22);
  for (int n = 0; n < 4; ++n) CHECK(std::log2(coarse[n] / fine[n]) > 1.8);
}

TEST_CASE_TEMPLATE("viscous layers shear in series", B, SEPTA_BACKENDS) {
  for (const int columns : {1, 2, 5}) {
    Run<B> run(R"yaml(
grid:
  cells: [n, 5]
  size: [1, 1]
  periodic: [x]
  stretch: {y: {widths: [0.1, 0.2, 0.15, 0.35, 0.2]}}
flow:
  model: stokes
  viscosity: "y < 0.3 ? 1 : 1e6"
  boundaries: {ymax: {velocity: [2, 0]}})yaml",
               {with("n", columns)});
    const double stress = 2 / (0.3 + 0.7 / 1e6);
    const auto exact = [&](Point p) {
      return stress * (p[1] < 0.3 ? p[1] : 0.3 + (p[1] - 0.3) / 1e6);
    };
    CHECK(run.finish().error("u", exact) < 1e-8);
    CHECK(run.total("dissipation") == Approx(2 * stress).epsilon(1e-8));
  }
}

TEST_CASE_TEMPLATE("neither units nor weight change a stiff block's flow", B, SEPTA_BACKENDS) {
  const Vector plain = Run<B>(stiff_block).finish().field("v");
  Run<B> rock(stiff_block,
              {"parameters.mu=1e21", "parameters.length=1e6", "parameters.weight=1e6"});
  Vector scaled = rock.finish().field("v");
  for (double& value : scaled) value *= 1e21 / 1e12;
  CHECK(largest(plain) > 1e-4);
  CHECK(largest_difference(scaled, plain) < 1e-7 * largest(plain));
  CHECK(rock.solves("p").residual <= 1e-8);
}

TEST_CASE_TEMPLATE("a stiff disc turns as a rigid body", B, SEPTA_BACKENDS) {
  // A disc of radius a within a wall of radius 1, under the force (−y, x) per volume, turns at
  // a² (1 − a²) / 8. The disc is a staircase, and so of first order.
  Run<B> run(R"yaml(
grid: {cells: [61, 61], size: [2.2, 2.2], origin: [-1.1, -1.1], solids: {rim: "x^2 + y^2 > 1"}}
flow:
  model: stokes
  viscosity: "x^2 + y^2 < 0.25 ? 1e6 : 1"
  force: ["-y * (x^2 + y^2 < 0.25)", "x * (x^2 + y^2 < 0.25)"])yaml");
  const double turning = run.finish().at("v", {0.3, 0, 0}) / 0.3;
  CHECK(turning == Approx(0.25 * 0.75 / 8).epsilon(2.2 / 61 / 0.5).scale(0));
  CHECK(-run.at("u", {0, 0.1, 0}) / 0.1 == Approx(turning).epsilon(1e-5).scale(0));
}

TEST_CASE_TEMPLATE("many stiff or weak bodies converge", B, SEPTA_BACKENDS) {
  for (const std::string contrast : {"1e6", "1e-6"}) {
    const std::string bodies = R"yaml(
grid: {cells: [47, 43], size: [1, 1]}
flow:
  model: stokes
  viscosity: "sin(13*x + y) * sin(11*y - 2*x) > 0.6 ? contrast : 1"
  force: [0, "sin(13*x + y) * sin(11*y - 2*x) > 0.6"])yaml";
    Run<B> run(bodies, {"parameters.contrast=" + contrast});
    Run<B> tight(bodies, {"parameters.contrast=" + contrast, "solver.tolerance=1e-12"});
    const Vector v = tight.finish().field("v");
    CAPTURE(contrast);
    CHECK(largest_difference(run.finish().field("v"), v) < 1e-7 * largest(v));
    CHECK(run.solves("p").iterations < 150);
  }
}

TEST_CASE_TEMPLATE("neither contrast nor stretching slows Stokes flow much", B, SEPTA_BACKENDS) {
  const auto iterations = [](const std::string& text, const std::string& change) {
    return Run<B>(text, {change}).finish().solves("p").iterations;
  };
  // The spheres end in single cells and rows of cells, and lie close to each other and to a wall.
  const std::string spheres = R"yaml(
grid: {cells: [19, 17, 18], size: [1, 1, 1], periodic: [x]}
flow:
  model: stokes
  viscosity: "min((x-.3)^2 + (y-.3)^2 + (z-.7)^2, (x-.7)^2 + (y-.4)^2 + (z-.5)^2) < 0.025 ? c : 1"
  force: [0, 0, x*(1 - x)])yaml";
  CHECK(iterations(spheres, "parameters.c=1e8") < 1.5 * iterations(spheres, "parameters.c=1e3"));
  const std::string cavity = R"yaml(
grid: {cells: [65, 47], size: [1, 1]}
flow: {model: stokes, viscosity: 1, boundaries: {ymax: {velocity: [1, 0]}}})yaml";
  CHECK(iterations(cavity, "grid.stretch={x: {tanh: 2.5}, y: {sinh: 4}}") <
        2 * iterations(cavity, "grid.cells=[32, 32]"));
}

TEST_CASE_TEMPLATE("solves within steps cost less than the steps do", B, SEPTA_BACKENDS) {
  const std::string plume = R"yaml(
grid: {cells: [21, 19], size: [1, 1]}
flow: {model: stokes, viscosity: 100^(-T), buoyancy: {T: [0, 1e4]}, boundaries: {default: slip}}
scalars:
  T:
    diffusivity: 1
    initial: 1 - y + 0.1*cos(pi*x)*sin(pi*y)
    boundaries: {ymin: {value: 1}, ymax: {value: 0}}
time: {end: 0.003})yaml";
  Run<B> usual(plume);
  const Vector solved = Run<B>(plume, {"solver.tolerance=1e-12"}).finish().field("T");
  const Vector shorter =
      Run<B>(plume, {"solver.tolerance=1e-12", "time.tolerance=1e-6"}).finish().field("T");
  CHECK(largest_difference(usual.finish().field("T"), solved) <
        0.1 * largest_difference(solved, shorter));
  CHECK(usual.total("max_divergence") < 1e-8 * 21 * largest(usual.field("v")));
}

TEST_CASE_TEMPLATE("a long stiff plate converges", B, SEPTA_BACKENDS) {
  // Gravity works on the plate's heavy end alone, and viscosity dissipates all of that.
  Run<B> run(R"yaml(
grid: {cells: [60, 20], size: [6, 1]}
flow:
  model: stokes
  viscosity: "abs(y - 0.85) < 0.05 && abs(x - 2.7) < 2.1 ? 1e6 : 1"
  force: [0, "-(abs(y - 0.85) < 0.05 && abs(x - 4.75) < 0.05)"]
  boundaries: {default: slip})yaml");
  run.finish();
  const double work = -0.1 * 0.05 * (run.at("v", {4.75, 0.825, 0}) + run.at("v", {4.75, 0.875, 0}));
  CHECK(6 * run.total("dissipation") == Approx(work).epsilon(1e-6).scale(0));
  CHECK(run.solves("velocity").iterations < 400);
}

TEST_CASE_TEMPLATE("a maze of masked cells converges", B, SEPTA_BACKENDS) {
  Run<B> run(R"yaml(
grid: {cells: [64, 64], size: [1, 1], active: noise(1) < 0.2}
flow: {model: stokes, viscosity: 1, force: [y, 0], boundaries: {ymax: {velocity: [1, 0]}}})yaml");
  CHECK(run.finish().total("max_divergence") < 64 * 1e-8);
  CHECK(run.solves("velocity").iterations < 130);
}

TEST_CASE_TEMPLATE("pores that open only to a side pass nothing, and slow nothing", B,
                   SEPTA_BACKENDS) {
  // Only the channel at the top leads through. Four cells across it give Poiseuille's flow times
  // 1 + 2/4².
  Run<B> run(R"yaml(
grid: {cells: [21, 24], size: [21, 24], active: "y > 20 || (y < 19 && abs(x - 10.5) > 1 && noise(1) < 0)"}
flow: {model: stokes, viscosity: 1, boundaries: {xmin: {pressure: 21}, xmax: {pressure: 0}}})yaml");
  CHECK(run.finish().flux("flow", "xmin") == Approx(64.0 / 12 * 1.125).epsilon(1e-7));
  CHECK(run.solves("p").iterations < 100);
}

TEST_CASE_TEMPLATE("a viscosity that jumps from cell to cell converges", B, SEPTA_BACKENDS) {
  // The lid's work is all dissipated. Along the lid the viscosity is 1.
  Run<B> run(R"yaml(
grid: {cells: [24, 24], size: [1, 1], periodic: [x]}
flow:
  model: stokes
  viscosity: "y < 0.9 && noise(1) > 0.4 ? 1e6 : 1"
  boundaries: {ymax: {stress: [2, 0]}})yaml");
  const Vector u = run.finish().field("u");
  const double beneath = std::accumulate(u.end() - 24, u.end(), 0.0) / 24;
  CHECK(run.total("dissipation") == Approx(2 * (beneath + 2.0 / 48)).epsilon(1e-6));
  CHECK(run.solves("p").iterations < 400);
}

TEST_CASE_TEMPLATE("a curved wall is far better than a staircase", B, SEPTA_BACKENDS) {
  // The fluid turns at 1 − r², against the shear stress −2 r² μ.
  const auto error = [](const std::string& wall) {
    Run<B> run(R"yaml(
grid: {cells: [92, 92], size: [2.2, 2.3], origin: [-1.07, -1.1]}
flow:
  model: stokes
  viscosity: 1 + x^2 + y^2
  force: [-y * (8 + 12*(x^2 + y^2)), x * (8 + 12*(x^2 + y^2)) - 1000*y])yaml",
               {wall});
    run.finish();
    double worst = 0;
    for (const double x : {-0.9, -0.6, 0.3, 0.8})
      worst = std::max(worst, std::abs(run.at("v", {x, 0, 0}) - x * (1 - x * x)));
    return worst;
  };
  const double cut = error("grid.solids={rim: x^2 + y^2 > 1}");
  CHECK(cut < 6 * std::pow(2.3 / 92, 2) / 4);  // h² v″ / 4, at the wall and in interpolation
  CHECK(cut < error("grid.active=x^2 + y^2 < 1") / 10);
}

TEST_CASE_TEMPLATE("a solid bears the whole force on a periodic fluid", B, SEPTA_BACKENDS) {
  // The channel is 0.63 wide, and its walls cut cells.
  Run<B> run(R"yaml(
grid:
  cells: [3, 40]
  size: [2, 1]
  thickness: 5
  periodic: [x, y]
  solids: {plate: "y < 0.21 || y > 0.84"}
flow: {model: stokes, viscosity: 4, force: [3, 0]})yaml");
  CHECK(run.finish().at("u", {1, 0.525, 0}) ==
        Approx(3 * 0.63 * 0.63 / (8 * 4)).epsilon(2 / (25.0 * 25)).scale(0));
  CHECK(named(run.simulation->diagnostics().forces, "plate")[0] == Approx(3 * 2 * 0.63 * 5));
}

TEST_CASE_TEMPLATE("cut-off regions of Stokes flow keep to themselves", B, SEPTA_BACKENDS) {
  const std::string cavity = R"yaml(
grid: {cells: [11, 13], size: [1.1, 1.3]}
flow:
  model: stokes
  viscosity: 1 + y
  force: [0, -x]
  boundaries: {ymax: {velocity: [1, 0]}})yaml";
  Run<B> alone(cavity);
  const std::vector<std::string> split{"grid.cells=[23, 13]", "grid.size=[2.3, 1.3]",
                                       "grid.active=x < 1.1 || x > 1.4"};
  Run<B> both(cavity, split);
  for (const std::string field : {"u", "v", "p"})
    CHECK(both.finish().at(field, {0.95, 1.05, 0}) ==
          Approx(alone.finish().at(field, {0.95, 1.05, 0})).epsilon(1e-7));

  std::vector<std::string> trapped = split;
  trapped.emplace_back("flow.boundaries={xmin: {velocity: [1, 0]}, xmax: {velocity: [1, 0]}}");
  CHECK_THROWS_WITH_AS(Run<B>(cavity, trapped), Contains("cut off"), InputError);
}

TEST_CASE_TEMPLATE("a fluid that nothing holds has no mean flow", B, SEPTA_BACKENDS) {
  const std::string box = R"yaml(
grid: {cells: [13, 31], size: [1, 2*pi], periodic: [x, y]}
flow: {model: stokes, viscosity: 2, force: [cos(y), 0]})yaml";
  const double h = 2 * pi / 31;
  const double amplitude = 0.5 * std::pow(h / 2 / sin(h / 2), 2);  // of the discrete mode
  const auto exact = [&](Point p) { return amplitude * cos(p[1]); };
  const std::vector<std::string> slip{"grid.periodic=[x]", "flow.boundaries.default=slip"};
  CHECK(Run<B>(box).finish().error("u", exact) < 1e-8);
  CHECK(Run<B>(box, slip).finish().error("u", exact) < 1e-8);
  CHECK_THROWS_WITH_AS(Run<B>(box, {"flow.force=[cos(y), 0.1]"}), Contains("along y"), InputError);
}

TEST_CASE_TEMPLATE("a layered fluid rests", B, SEPTA_BACKENDS) {
  Run<B> run(stiff_block, {"flow.force=[0, -2*y]", "grid.stretch.x={ratio: 1.05}"});
  CHECK(run.finish().total("kinetic_energy") == 0);
  CHECK(run.at("p", {0.5, 0.25, 0}) - run.at("p", {0.3, 0.75, 0}) == Approx(0.5));

  // Each step changes the weight by less than the tolerance.
  Run<B> slow(stiff_block, {"flow.force=[0, -2*y*(1 + 1e-11*t*y)]", "time={end: 3, step: 1}"});
  CHECK(slow.finish().total("kinetic_energy") == 0);
}

TEST_CASE_TEMPLATE("a uniform buoyancy drives nothing through a crack", B, SEPTA_BACKENDS) {
  // The crack holds faces normal to x, but no cell's centre.
  Run<B> run(R"yaml(
grid:
  cells: [20, 10]
  size: [2, 1]
  solids: {block: "abs(x - 1) < 0.43 && y < 0.7 && (abs(y - 0.35) > 0.03 || cos(20*pi*x) < 0)"}
flow: {model: stokes, viscosity: T, buoyancy: {T: [3, 5]}}
scalars: {T: {diffusivity: 1, fluid_capacity: 0, initial: 2}}
time: {end: 0.1, step: 0.1})yaml");
  CHECK(run.finish().total("kinetic_energy") == 0);
}

TEST_CASE_TEMPLATE("Stokes flow gives the mean flow of its last attempt", B, SEPTA_BACKENDS) {
  // Plug flow at the speed 1 + t, and from t = 1 on at 5, through faces of area 0.75.
  const Problem problem = parse_case(R"yaml(
grid: {cells: [5, 4], size: [1, 1], thickness: 3}
flow:
  model: stokes
  viscosity: 1 + x*t
  boundaries:
    default: slip
    xmin: &plug {velocity: ["t < 1 ? 1 + t : 5", 0]}
    xmax: *plug
scalars: {c: {diffusivity: 1}}
time: {end: 2})yaml",
                                     "test.yaml", {})
                              .problem;
  Mesh<B> mesh({.grid = problem.grid, .thickness = problem.thickness, .solids = {}});
  const Variables no_scalars(2);
  const auto flow = make_stokes_flow(mesh, problem, no_scalars);
  Index revision = 0;
  const auto check_speed = [&](double speed) {
    CHECK(flow->flows().revision > std::exchange(revision, flow->flows().revision));
    for (const int face : {0, 2, 5}) {
      double through = 0;
      B::download(&through, flow->flows().through[0] + mesh.domain().cell(face, 1, 0).at,
                  sizeof through);
      CHECK(through == Approx(0.75 * speed).epsilon(1e-10));
    }
  };
  flow->begin(0);
  check_speed(1);
  const std::size_t allocations = B::memory_use().allocations;
  flow->attempt({0, 0.8, 0.8});
  check_speed(1.4);
  flow->attempt({0, 0.5, 0.5});
  check_speed(1.25);
  flow->accept({0, 0.5, 0.5});
  check_speed(1.5);
  flow->attempt({0.5, 1, 0.5});
  check_speed(1.75);
  flow->accept({0.5, 1, 0.5});
  flow->attempt({.start = 1, .end = 2, .length = 1, .after_switch = true});
  check_speed(5);
  CHECK(B::memory_use().allocations == allocations);
}

TEST_CASE_TEMPLATE("the memory of Stokes flow is as estimated", B, SEPTA_BACKENDS) {
  const std::size_t before = B::memory_use().current;
  Run<B> run(stiff_block, {"parameters.n=64"});
  run.finish();
  CHECK(stokes_fields(run.problem) * sizeof(double) * Layout({64, 64, 1}, 2, 1).size ==
        Approx(static_cast<double>(B::memory_use().current - before)).epsilon(0.05));
}

TEST_CASE("Stokes flow gives the same bits on any number of threads") {
  const int threads = omp_get_max_threads();
  const auto solve_on = [](int count) {
    omp_set_num_threads(count);
    return Run<Cpu>(stiff_block, {"parameters.n=48", "parameters.contrast=10"}).finish().field("p");
  };
  CHECK(solve_on(1) == solve_on(3));
  omp_set_num_threads(threads);
}

}  // namespace septa::testing
