#include "tests/ranks/comparison.hpp"

#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "grid/mesh.hpp"
#include "inputs/case.hpp"
#include "solver/simulation/simulation.hpp"
#include "tests/ranks/world.hpp"

namespace septa::testing {
namespace {

/// All that a run gives, by kind, with the fields gathered whole.
struct Outcome {
  Table values;
  std::vector<double> iterations;
  std::vector<double> balances;
};

std::vector<double> whole_field(const HostField& own, const Box& grid, const Communicator& ranks) {
  const std::vector<double> values =
      ranks.gather(std::vector(own.values.get(), own.values.get() + own.size()));
  std::vector<double> whole(grid.size() * own.components, HUGE_VAL);
  REQUIRE(values.size() == whole.size());
  auto next = values.begin();
  for (const Box& box : ranks.gather<Box>({own.box}))
    for_each_position(box, [&](Int3 cell) {
      for (int n = 0; n < own.components; ++n)
        whole[grid.packed_index(cell) * own.components + n] = *next++;
    });
  return whole;
}

/// Along two diagonals, so that some lie on every side and seam.
std::vector<Point> sample_points(const Grid& grid) {
  std::vector<Point> points;
  constexpr int steps = 60;
  for (const double shift : {0.0, 0.37})
    for (int n = 0; n <= steps; ++n) {
      Point& point = points.emplace_back();
      for (int axis = 0; axis < grid.dimensions; ++axis) {
        const double share = 1.0 * n / steps + axis * shift;
        point[axis] = grid.axes[axis].faces.front() +
                      grid.axes[axis].length() * (share > 1 ? share - std::floor(share) : share);
      }
    }
  return points;
}

void add_diagnostics(const Diagnostics& diagnostics, Outcome& outcome) {
  const auto add = [&](const std::string& kind, const Named<double>& entries) {
    std::vector<double>& values = outcome.values.emplace_back(kind, std::vector<double>{}).second;
    for (const auto& [name, value] : entries)
      if (name != "max_divergence") values.push_back(value);
  };
  for (const auto& [name, entries] : diagnostics.probes) add("probe " + name, entries);
  for (const auto& [name, entries] : diagnostics.wells) add("well " + name, entries);
  for (const auto& [name, entries] : diagnostics.exchanges) add("exchange " + name, entries);
  // A closed side passes only rounding, so flows are judged against 1 at least.
  for (auto [name, entries] : diagnostics.boundary_flux) {
    entries.emplace_back("scale", 1);
    add("flux of " + name, entries);
  }
  for (const auto& [name, force] : diagnostics.forces) outcome.values.emplace_back(name, force);
  add("totals", diagnostics.totals);
  add("integrals", diagnostics.integrals);
  for (const auto& entry : diagnostics.balance) outcome.balances.push_back(entry.second);
}

Outcome run(const Problem& problem, const Communicator& ranks, std::optional<Int3> parts) {
  const auto simulation =
      make_simulation(problem, on_gpu() ? Device::gpu : Device::cpu, ranks, parts);
  if (!problem.time) simulation->solve_steady();
  while (problem.time && simulation->time() < problem.time->end)
    simulation->step(problem.time->end);

  Outcome outcome;
  const Box grid = problem.grid.box();
  outcome.values.push_back({"steps", {static_cast<double>(simulation->steps())}});
  for (const FieldInfo& field : simulation->fields()) {
    const std::string& name = field.name;
    // Some ranks hold nothing of this slice, and must take part all the same.
    simulation->fetch(name, grid.layer(problem.grid.dimensions - 1, 0));
    outcome.values.emplace_back(name, whole_field(simulation->fetch(name, grid), grid, ranks));
    if (field.role != FieldInfo::Role::solution) continue;
    const FieldStatistics found = simulation->statistics(name);
    outcome.values.push_back({"statistics of " + name, {found.min, found.max, found.mean}});
    outcome.values.emplace_back("samples of " + name,
                                simulation->sample(name, sample_points(problem.grid)));
  }
  add_diagnostics(simulation->diagnostics(), outcome);
  Named<Table> tables = simulation->profiles();
  std::ranges::move(simulation->spectra(), std::back_inserter(tables));
  for (const auto& [name, table] : tables) {
    std::vector<double>& all = outcome.values.emplace_back(name, std::vector<double>{}).second;
    for (const auto& column : table)
      all.insert(all.end(), column.second.begin(), column.second.end());
  }
  for (const auto& entry : simulation->solves())
    outcome.iterations.push_back(entry.second.iterations);
  return outcome;
}

/// Infinite if NaN stands in other places.
double relative_difference(const std::vector<double>& found, const std::vector<double>& expected) {
  if (found.size() != expected.size()) return HUGE_VAL;
  double scale = 1e-300;
  double difference = 0;
  for (std::size_t n = 0; n < found.size(); ++n) {
    if (std::isnan(found[n]) != std::isnan(expected[n])) return HUGE_VAL;
    scale = std::fmax(scale, std::abs(expected[n]));
    difference = std::fmax(difference, std::abs(found[n] - expected[n]));
  }
  return difference / scale;
}

void require_agreement(const Outcome& found, const Outcome& expected, double tolerance,
                       bool same_iterations) {
  REQUIRE(found.values.size() == expected.values.size());
  for (std::size_t n = 0; n < found.values.size(); ++n)
    CHECK_MESSAGE(
        relative_difference(found.values[n].second, expected.values[n].second) <= tolerance,
        found.values[n].first);
  for (std::size_t n = 0; n < found.balances.size(); ++n)
    CHECK(found.balances[n] <= 2 * expected.balances[n] + tolerance);
  for (std::size_t n = 0; same_iterations && n < found.iterations.size(); ++n)
    CHECK(std::abs(found.iterations[n] - expected.iterations[n]) <=
          1 + expected.iterations[n] / 10);
}

}  // namespace

void compare_with_one_rank(const std::string& name, double tolerance, bool same_iterations,
                           const std::vector<std::string>& overrides) {
  const char* moved = std::getenv("SEPTA_RANK_CASES");
  const std::filesystem::path folder = moved != nullptr ? moved : SEPTA_RANK_CASES;
  const Problem problem = read_case(folder / (name + ".yaml"), overrides).problem;
  const std::vector<Int3> splits = splits_to_try(problem.grid.cells());
  if (splits.empty()) return;
  const bool judges = world().rank() == 0;
  const Outcome expected = judges ? run(problem, Communicator::single_rank(), {}) : Outcome{};
  for (const Int3 parts : splits) {
    INFO(
        fmt::format("{} {} in {} parts", name, fmt::join(overrides, " "), fmt::join(parts, " x ")));
    const Outcome found = run(problem, world(), parts);
    if (judges) require_agreement(found, expected, tolerance, same_iterations);
  }
}

}  // namespace septa::testing
