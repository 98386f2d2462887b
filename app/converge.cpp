#include "app/converge.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdio>
#include <numbers>

#include "app/console.hpp"
#include "app/results.hpp"
#include "app/richardson.hpp"
#include "app/session.hpp"
#include "grid/vectors.hpp"
#include "kernels/error.hpp"

namespace septa {
namespace {

struct Level {
  double length = 0;  ///< of the grid's longest axis
  double width = 1;   ///< the geometric mean over the coarsened axes, as a multiple of the case's
  Named<double> results;
  std::map<std::string, double> cubic_probes;
};

/// Interpolates the four nearest cells along each axis; NaN if one of them is masked. A probe's own
/// error depends on where in its cell it lies, which differs from grid to grid, and hides the
/// trend.
double cubic_value(Simulation& simulation, const std::string& field, Point at) {
  const Grid& grid = simulation.problem().grid;
  Box around;
  for (int axis = 0; axis < 3; ++axis) {
    const GridAxis& line = grid.axes[axis];
    const int home = line.locate(at[axis]);
    const int count = std::min(line.cells(), 4);
    const int first =
        std::clamp(home - (at[axis] < line.centre(home) ? 2 : 1), 0, line.cells() - count);
    around = around.with(axis, first, first + count);
  }
  const HostField values = simulation.fetch(field, around);
  double sum = 0;
  for_each_position(around, [&](Int3 cell) {
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis)
      for (int other = around.begin[axis]; other < around.end[axis]; ++other)
        if (const GridAxis& line = grid.axes[axis]; other != cell[axis])
          weight *=
              (at[axis] - line.centre(other)) / (line.centre(cell[axis]) - line.centre(other));
    sum += weight * values.values[around.packed_index(cell)];
  });
  return sum;
}

bool is_regular(const Estimate& estimate) { return std::abs(estimate.order - 2) < 0.6; }

/// Where the field is smooth, the cubics converge at the order of the scheme, and find the limit.
void refine_probe(Estimate& estimate, const Estimate& cubic) {
  if (estimate.status == "exact" || !(cubic.status == "exact" || is_regular(cubic))) return;
  // A probe may hit the limit by chance, but that is known only as well as the order is.
  const double doubt = cubic.status == "exact" ? 0 : std::abs(cubic.order - 2) * cubic.error;
  const double error = std::max(std::abs(cubic.extrapolated - estimate.value), doubt);
  estimate = {estimate.value, cubic.extrapolated, error,
              cubic.status == "exact" ? estimate.order : cubic.order, "converges"};
}

/// What a number is compared with, to tell it from rounding: a probe with its field's range, a flux
/// or a force with its fellows. Torques count among the forces.
double scale_of(const std::string& name, const Level& level) {
  const Named<double>& results = level.results;
  if (name.starts_with("forces.") || name.starts_with("torques.")) {
    double force = 0;
    for (const auto& [other, value] : results) {
      if (other.starts_with("forces.")) force = std::max(force, std::abs(value));
      if (other.starts_with("torques.")) force = std::max(force, std::abs(value) / level.length);
    }
    return name.starts_with("forces.") ? force : force * level.length;
  }
  const std::size_t last = name.rfind('.');
  std::string family = name.substr(0, last + 1);
  if (name.starts_with("probes.")) family = "fields" + name.substr(last) + '.';
  const bool is_velocity = family == "fields.u." || family == "fields.v." || family == "fields.w.";
  double largest = 0;
  for (const auto& [other, value] : results)
    if (other == name || (!family.empty() && other.starts_with(family)) ||
        (is_velocity && (other.starts_with("fields.u.") || other.starts_with("fields.v."))))
      largest = std::max(largest, std::abs(value));
  return largest;
}

Level run_level(const CaseDraft& draft, const Grid& own, double factor, Device device,
                const Watch& watch, const std::function<void(const std::string&)>& announce) {
  std::string cells;
  Level level;
  int axes = 0;
  for (int axis = 0; axis < own.dimensions; ++axis) {
    const int count = own.axes[axis].coarsened(factor).cells();
    cells += fmt::format("{}{}", axis > 0 ? " x " : "", count);
    level.length = std::max(level.length, own.axes[axis].length());
    level.width *= static_cast<double>(own.axes[axis].cells()) / count;
    axes += count != own.axes[axis].cells() ? 1 : 0;
  }
  if (factor > 1 && axes == 0)
    throw InputError("the grid is too small to be coarsened. An axis needs at least 8 cells.");
  level.width = std::pow(level.width, 1.0 / std::max(axes, 1));
  if (announce) announce(cells);
  const std::string where = factor == 1 ? "" : "on the coarser grid of " + cells + " cells: ";
  try {
    Session session(draft, device, {.coarsening = factor});
    session.finish(watch);
    const Summary summary = session.summary();
    level.results = results_in(summary);
    for (const Probe& probe : session.input().problem.probes)
      for (const auto& [field, statistics] : summary.fields)
        level.cubic_probes[fmt::format("probes.{}.{}", probe.name, field)] =
            cubic_value(*session.simulation(), field, probe.at);
  } catch (const InputError& error) {
    throw InputError(where + error.what());
  } catch (const NumericalError& error) {
    throw NumericalError(where + error.what());
  }
  return level;
}

/// `accuracy` is the solver's, relative to each number's scale.
Named<Estimate> estimate_all(const std::vector<Level>& levels, const std::optional<Level>& between,
                             double accuracy) {
  Named<Estimate> estimates;
  for (std::size_t n = 0; n < levels[0].results.size(); ++n) {
    const std::string& name = levels[0].results[n].first;
    if (name == "max_divergence") continue;  // a residual of the solver
    const auto estimate_from = [&](auto value_of) {
      std::vector<Sample> samples;
      samples.reserve(levels.size());
      for (const Level& level : levels) samples.push_back({level.width, value_of(level)});
      std::optional<Sample> extra;
      if (between) extra = {between->width, value_of(*between)};
      return extrapolate(samples, extra, accuracy * scale_of(name, levels[0]));
    };
    Estimate estimate =
        estimate_from([&](const Level& level) { return level.results.at(n).second; });
    if (levels[0].cubic_probes.contains(name))
      refine_probe(estimate,
                   estimate_from([&](const Level& level) { return level.cubic_probes.at(name); }));
    for (const Level& level : levels)
      estimate.spread =
          std::max(estimate.spread, std::abs(level.results.at(n).second - estimate.value));
    estimates.emplace_back(name, estimate);
  }
  return estimates;
}

}  // namespace

Named<Estimate> study_convergence(const CaseDraft& draft, Device device, const Watch& watch,
                                  const std::function<void(const std::string&)>& announce) {
  const Problem problem = draft.read().problem;
  if (problem.time && problem.time->max_steps)
    throw InputError("time.max_steps would end each grid's run at another time. Remove it.");
  const auto level = [&](double factor) {
    return run_level(draft, problem.grid, factor, device, watch, announce);
  };
  const auto try_level = [&](double factor) -> std::optional<Level> {
    try {
      return level(factor);
    } catch (const std::runtime_error&) {
      return std::nullopt;
    }
  };
  // The coarse grids go first, since they are quick to show a fault. One may lose a small feature.
  Level half = level(2);
  std::optional<Level> quarter = try_level(4);
  std::optional<Level> between =
      quarter ? try_level(std::numbers::sqrt2) : level(std::numbers::sqrt2);
  std::vector<Level> levels{level(1), std::move(half)};
  if (quarter) {
    levels.push_back(std::move(*quarter));
    if (std::ranges::none_of(problem.grid.cells(), [](int n) { return n >= 8 && n < 32; }))
      if (std::optional<Level> coarsest = try_level(8)) levels.push_back(std::move(*coarsest));
  } else {
    levels.insert(levels.begin() + 1, std::exchange(between, std::nullopt).value());
  }

  // The means of data over cells are no better than 1e-8, whatever the solver's tolerance.
  const double accuracy = std::max(
      {1e-8, problem.solver.tolerance, problem.time ? problem.time->steady.value_or(0) : 0});
  Named<Estimate> estimates = estimate_all(levels, between, accuracy);

  // Coarse grids may miss a feature, or sample the data otherwise. Grids nearer the case's may not.
  const auto fails = [](const auto& entry) { return std::isnan(entry.second.error); };
  if (!between || std::ranges::none_of(estimates, fails)) return estimates;
  const std::optional<Level> nearest = try_level(std::sqrt(std::numbers::sqrt2));
  if (!nearest || !(nearest->width > 1 && nearest->width < between->width)) return estimates;
  const Named<Estimate> retried = estimate_all({levels[0], *nearest, *between}, {}, accuracy);
  for (std::size_t n = 0; n < estimates.size(); ++n)
    if (fails(estimates[n]) && is_regular(retried[n].second)) estimates[n] = retried[n];
  return estimates;
}

std::string convergence_table(const Named<Estimate>& estimates) {
  Named<Estimate> shown;
  for (const auto& [name, estimate] : estimates)
    for (const char* kind :
         {"probes.", "boundary_flux.", "forces.", "torques.", "wells.", "exchanges."})
      if (name.starts_with(kind) && (estimate.value != 0 || estimate.status != "exact"))
        shown.emplace_back(name, estimate);
  if (shown.empty())
    std::ranges::copy_if(estimates, std::back_inserter(shown),
                         [](const auto& entry) { return entry.first.ends_with(".mean"); });
  std::size_t width = 0;
  for (const auto& entry : shown) width = std::max(width, entry.first.size());
  std::string table = fmt::format("{:{}}  {:>14}  {:>14}  {:>8}  order\n", "", width, "value",
                                  "extrapolated", "error");
  for (const auto& [name, estimate] : shown) {
    table += fmt::format("{:{}}  {:14.7g}  ", name, width, estimate.value);
    if (estimate.status == "exact")
      table += "the same on every grid\n";
    else if (std::isnan(estimate.error))
      table += fmt::format("does not converge: it {}, by up to {:.1e}\n", estimate.status,
                           estimate.spread);
    else
      table += fmt::format("{:14.7g}  {:8.1e}  {:5.2f}\n", estimate.extrapolated, estimate.error,
                           estimate.order);
  }
  return table;
}

std::filesystem::path write_convergence(const std::filesystem::path& folder,
                                        const Named<Estimate>& estimates) {
  std::filesystem::path file = folder / "convergence.json";
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail_to_write(file, error.value());
  write_unfinished(
      file, [&](const std::filesystem::path& part) { write_text(part, to_json(estimates)); });
  rename_finished(file);
  return file;
}

void converge_case(const CaseOptions& case_options, const RunOptions& options) {
  CaseDraft draft{case_options.file};
  for (const std::string& assignment : case_options.overrides) draft.set(assignment);
  const std::filesystem::path folder = results_folder(draft.read(), options.folder);
  const Named<Estimate> estimates =
      study_convergence(draft, options.device, {}, [&](const std::string& cells) {
        if (!options.quiet) tell(fmt::format("Running on {} cells", cells));
      });
  std::fputs(convergence_table(estimates).c_str(), stdout);
  std::fflush(stdout);
  const std::filesystem::path file = write_convergence(folder, estimates);
  if (!options.quiet) tell("Every number of the summary is in " + file.string());
}

}  // namespace septa
