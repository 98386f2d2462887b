// A run that is saved and loaded between two steps must go on bit for bit.
#include <bit>
#include <map>

#include "kernels/error.hpp"
#include "outputs/reading_columns.hpp"
#include "solver/problem/archive.hpp"
#include "tests/support/cases.hpp"

namespace septa::testing {
namespace {

class MemoryArchive final : public Archive {
 public:
  bool loading = false;

  bool is_loading() const override { return loading; }
  bool has(const std::string& path) const override {
    const auto holds = [&](const auto& entry) {
      return (entry.first + '/').starts_with(path + '/');
    };
    return std::ranges::any_of(numbers_, holds) || std::ranges::any_of(texts_, holds);
  }
  void numbers(const std::string& path, Vector& values) override { copy(numbers_, path, values); }
  void text(const std::string& path, std::string& value) override { copy(texts_, path, value); }
  void array(const std::string& path, const ArrayPart& part, double* values) override {
    REQUIRE(part.box == Box{{0, 0, 0}, part.shape});
    Vector all(values, values + part.box.size());
    numbers(path, all);
    std::ranges::copy(all, values);
  }

 private:
  template <class T>
  void copy(std::map<std::string, T>& entries, const std::string& path, T& value) {
    if (loading) value = entries.at(path);
    if (!loading) REQUIRE_MESSAGE(entries.emplace(path, value).second, path);
  }

  std::map<std::string, Vector> numbers_;
  std::map<std::string, std::string> texts_;
};

/// All that a user can see of the present state, as bits.
template <class B>
Named<std::vector<std::uint64_t>> visible(const Run<B>& run, bool with_profiles) {
  Simulation& simulation = *run.simulation;
  Named<std::vector<std::uint64_t>> all;
  const auto add = [&](const std::string& name, const Vector& values) {
    auto& bits = all.emplace_back(name, std::vector<std::uint64_t>{}).second;
    for (const double value : values) bits.push_back(std::bit_cast<std::uint64_t>(value));
  };
  add("clock", {simulation.time(), simulation.step_size(), simulation.unsteadiness()});
  for_each_reading(simulation.diagnostics(),
                   [&](NameParts name, double value) { add(std::string(*name.begin()), {value}); });
  for (const FieldInfo& field : simulation.fields()) add(field.name, run.field(field.name));
  for (const auto& [field, solve] : simulation.solves())
    add("solves of " + field, {1.0 * solve.iterations, solve.residual, 1.0 * solve.notes.size()});
  for (const auto& profile : with_profiles ? simulation.profiles() : Named<Table>{})
    for (const auto& [column, values] : profile.second) add("profile " + column, values);
  return all;
}

template <class B>
void check_same(const Run<B>& one, const Run<B>& other, bool with_profiles) {
  const auto expected = visible(one, with_profiles);
  const auto found = visible(other, with_profiles);
  REQUIRE(found.size() == expected.size());
  for (std::size_t n = 0; n < found.size(); ++n)
    CHECK_MESSAGE((found[n] == expected[n]), found[n].first, " at step ", one.simulation->steps());
}

/// Restarts after every third step, from a run that was itself restarted.
template <class B>
void check_restarts(const std::string& text, const std::vector<std::string>& overrides = {},
                    int steps = 12) {
  INFO(text, overrides.empty() ? "" : overrides.front());
  const Run<B> whole(text, overrides);
  auto resumed = std::make_unique<Run<B>>(text, overrides);
  const double end = whole.problem.time->end;
  for (int step = 1; step <= steps && whole.simulation->time() < end; ++step) {
    whole.simulation->step(end);
    resumed->simulation->step(end);
    if (step % 3 == 1) {
      MemoryArchive archive;
      resumed->simulation->archive(ArchiveGroup(archive));
      resumed = std::make_unique<Run<B>>(text, overrides);
      archive.loading = true;
      resumed->simulation->archive(ArchiveGroup(archive));
    }
    check_same(whole, *resumed, false);
  }
  CHECK(whole.simulation->steps() >= 8);
  check_same(whole, *resumed, true);
}

constexpr const char* plate = R"(
grid: {cells: [9, 7, 5], size: [1, 0.8, 0.5], periodic: [y], stretch: {x: {ratio: 1.1}}}
scalars:
  T:
    conductivity: 1
    initial: x + noise(1)
    boundaries: {xmin: {value: 2}, zmax: {transfer: 3, ambient: 1}}
time: {end: 0.5, tolerance: 1e-3}
output: {probes: {edge: [0.01, 0.01, 0.49]}, profiles: {mean: {along: x}, across: {along: z}}}
)";

constexpr const char* pumped_aquifer = R"(
grid: {cells: [9, 7, 3], size: [90, 70, 15], active: x + y > 15}
flow:
  model: darcy
  permeability: 2 + sin(x*y)
  storage: 1e-3
  initial: 10
  wells:
    - {name: in, at: [25, 25], radius: 0.1, inflow: {c: 1},
       rate: {series: [[0, 20], [0.002, 5]], interpolate: step}}
    - {name: out, at: [75, 55], radius: 0.1, pressure: 8}
  exchanges:
    - {name: drain, where: z > 10 && x > 40, conductance: 0.01, stage: 9.9, bottom: 9.9}
scalars:
  c: {capacity: 0.2, fluid_capacity: 1, dispersivity: {longitudinal: 5, transverse: 0.2}}
time: {end: 20, tolerance: 1e-2}
output: {probes: {mid: [40, 30, 7]}, profiles: {mean: {along: y}}}
)";

constexpr const char* convecting = R"(
grid: {cells: [10, 9], size: [1, 1], stretch: {y: {tanh: 1}}}
scalars:
  T:
    conductivity: 1
    initial: 1 - y + 0.1*cos(pi*x)*sin(pi*y)
    boundaries: {ymin: {value: 1 + 0.1*sin(9*t)}, ymax: {value: 0}}
time: {end: 1, tolerance: 1e-3, steady: 1e-9}
output: {probes: {mid: [0.3, 0.02]}, profiles: {mean: {along: y, start: 0.001}}}
)";

constexpr const char* duct = R"(
grid:
  cells: [20, 10]
  size: [2, 1]
  solids: {post: (x - 0.6)^2 + (y - 0.5)^2 < 0.03, step: x > 1.2 && x < 1.43 && y < 0.23}
flow:
  model: navier-stokes
  viscosity: 0.05
  boundaries:
    xmin: {velocity: [{series: [[0, 1], [0.001, 2], [1, 1]]}, 0]}
    xmax: outflow
scalars:
  T: {conductivity: 0.02, initial: noise(1), boundaries: {xmin: {value: t}, post: {value: 1}}}
time: {end: 5}
output: {probes: {wall: [1.5, 0.01]}}
)";

constexpr const char* channel = R"yaml(
grid: {cells: [8, 6, 10], size: [3, 2, 2], periodic: [x, y], stretch: {z: {tanh: 2}}}
flow:
  model: navier-stokes
  viscosity: 0.02
  bulk_velocity: 1
  initial: [1 + noise(1), noise(2), noise(3)]
time: {end: 500}
output: {profiles: {mean: {along: z}}}
)yaml";

}  // namespace

TEST_CASE_TEMPLATE("conduction restarts bit for bit, by every scheme", B, SEPTA_BACKENDS) {
  check_restarts<B>(plate);
  check_restarts<B>(plate, {"time.step=0.001"});
  check_restarts<B>(plate, {"time.scheme=explicit"});
  check_restarts<B>(plate, {"scalars.T.conductivity=1+x*t", "scalars.T.source=sin(40*t)"});
  check_restarts<B>(plate, {"time.end=100", "time.tolerance=0.5"});  // ADI hands over
}

TEST_CASE_TEMPLATE("a solver that has handed over does not stall again after a restart", B,
                   SEPTA_BACKENDS) {
  // Two barely coupled rows: ic0 is nearly exact, and the strategies before it need more
  // iterations.
  const std::string rows = R"(
grid: {cells: [40, 2], size: [1, 40]}
scalars: {T: {conductivity: 10^(2*noise(1)), initial: noise(2), boundaries: {xmin: {value: 1}}}}
time: {end: 1, tolerance: 1e-2}
solver: {max_iterations: 3}
)";
  REQUIRE_FALSE(Run<B>(rows).finish().solves("T").notes.empty());
  check_restarts<B>(rows);
}

TEST_CASE_TEMPLATE("groundwater restarts bit for bit", B, SEPTA_BACKENDS) {
  check_restarts<B>(pumped_aquifer);
  check_restarts<B>(pumped_aquifer, {"flow.storage=0", "time.step=1"});
  check_restarts<B>(convecting, {"flow={model: darcy, permeability: 1, viscosity: exp(-T), "
                                 "buoyancy: {T: [0, 100]}}"});
}

TEST_CASE_TEMPLATE("a waterflood restarts bit for bit", B, SEPTA_BACKENDS) {
  check_restarts<B>(R"yaml(
grid: {cells: [9, 7, 3], size: [90, 70, 6]}
flow:
  model: two-phase
  units: metric
  gravity: 9.81
  permeability: 100*exp(noise(1))
  porosity: 0.2
  water: {density: 1020, viscosity: 0.5, compressibility: 4e-5, reference: 200}
  oil: {density: 850, viscosity: 3, compressibility: 1e-4, reference: 200}
  curves: {table: [[0.2, 0, 0.9, 0.5], [0.5, 0.11, 0.18, 0.1], [0.8, 0.45, 0, 0]]}
  initial: {equilibrium: {pressure: 200, at: 3, contact: -100}}
  wells:
    - {name: I, at: [5, 5], radius: 0.1, injects: true, rate: 30, pressure: 230}
    - {name: P, at: [85, 65], radius: 0.1, pressure: 190}
time: {end: 100, tolerance: 0.05})yaml");
}

TEST_CASE_TEMPLATE("Stokes flow restarts bit for bit", B, SEPTA_BACKENDS) {
  check_restarts<B>(convecting,
                    {"flow={model: stokes, viscosity: 30^(-T), buoyancy: {T: [0, 1e3]}}"});
  check_restarts<B>(convecting,
                    {"flow={model: stokes, buoyancy: {T: [0, 1e3]}, boundaries: {default: slip}, "
                     "viscosity: 1 + 1e6*((x - 0.5)^2 + (y - 0.5)^2 < 0.06)}",
                     "grid.cells=[16,16]"});  // the disc gives slow modes
}

TEST_CASE_TEMPLATE("Navier-Stokes flow restarts bit for bit", B, SEPTA_BACKENDS) {
  check_restarts<B>(channel);
  check_restarts<B>(duct);
  check_restarts<B>(duct, {"time.scheme=implicit", "time.step=0.005"});
  check_restarts<B>(convecting,
                    {"flow={model: navier-stokes, viscosity: 1, buoyancy: {T: [0, 1e4]}}"});
  // The scalar takes nine stages here.
  check_restarts<B>(R"(
grid: {cells: [12, 9], size: [1, 1], periodic: [x]}
flow: {model: navier-stokes, viscosity: 0.002, buoyancy: {T: [0, 0.1]}, initial: [1, 0]}
scalars: {T: {conductivity: 0.002, initial: noise(1), boundaries: {ymin: {value: 1}}}}
time: {end: 3})",
                    {}, 16);
}

TEST_CASE_TEMPLATE("prescribed flow and reactions restart bit for bit", B, SEPTA_BACKENDS) {
  const std::string swirl =
      "flow={model: prescribed, velocity: [sin(pi*x)*cos(pi*y)*(9+t), -cos(pi*x)*sin(pi*y)*(9+t)]}";
  check_restarts<B>(convecting, {swirl});
  check_restarts<B>(convecting, {swirl, "time.scheme=implicit"});
  check_restarts<B>(plate,
                    {"scalars.S={conductivity: 0.1, reactions: {T: 30, S: -2}}", "time.step=0.01"});
}

TEST_CASE_TEMPLATE("cross terms stay limited after a restart", B, SEPTA_BACKENDS) {
  check_restarts<B>(convecting, {"scalars.T={conductivity: {xx: 1, yy: 1, xy: 0.95}, "
                                 "initial: x > 0.5 && y > 0.5, reactions: {T: -0.1}}"});
}

TEST_CASE_TEMPLATE("a flow without storage follows data that changes at a restart", B,
                   SEPTA_BACKENDS) {
  const std::string column = R"(
grid: {cells: [9], size: [1]}
flow: {model: darcy, permeability: 2, boundaries: {xmin: {pressure: 1}, xmax: {pressure: 0}}}
time: {end: 1, step: 0.25}
)";
  const Run<B> before(column);
  before.simulation->step(1);
  MemoryArchive archive;
  before.simulation->archive(ArchiveGroup(archive));

  Run<B> after(column, {"flow.boundaries.xmin.pressure=3"});
  archive.loading = true;
  after.simulation->archive(ArchiveGroup(archive));

  CHECK(after.finish().error("p", [](Point at) { return 3 * (1 - at[0]); }) < 1e-12);
}

TEST_CASE_TEMPLATE("the state of another grid or model is refused", B, SEPTA_BACKENDS) {
  MemoryArchive archive;
  Run<B>(plate).simulation->archive(ArchiveGroup(archive));
  archive.loading = true;
  for (const char* change :
       {"grid.cells=[7,9,5]", "grid.size=[1,0.8,0.6]", "grid.stretch={}", "grid.periodic=[]",
        "grid.active=abs(x-0.5)>0.1", "scalars.S={conductivity: 1}",
        "flow={model: prescribed, velocity: [0,1,0]}"}) {
    INFO(change);
    const Run<B> other(plate, {change});
    CHECK_THROWS_AS(other.simulation->archive(ArchiveGroup(archive)), InputError);
  }
}

}  // namespace septa::testing
