#include "outputs/report/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "outputs/reading_columns.hpp"

namespace septa::report {
namespace {

using Kind = Scale::Kind;

struct Label {
  std::string plot;
  std::string series;
  Kind scale = Kind::automatic;
};

/// Columns share a plot when they have the same unit.
Label label_of(NameParts name, bool is_probe) {
  const std::vector<std::string> parts(name.begin(), name.end());
  const std::string& group = parts[0];
  if (is_probe) return {parts[1] + " at the probes", group};
  if (parts.size() == 1) return {group, ""};
  if (group == "integrals") return {"Integral: " + parts[1], ""};
  if (group == "balance") return {"Error of the budget", parts[1], Kind::logarithmic};
  if (group == "boundary_flux") return {parts[1] + " into the domain", parts[2]};
  if (group == "diffusive_flux") return {parts[1] + " into the domain by diffusion", parts[2]};
  if (group == "torques")
    return {parts.size() > 2 ? fmt::format("Torque on the solids about {}", parts[2])
                             : "Torque on the solids",
            parts[1]};
  if (group == "forces") return {fmt::format("Force on the solids along {}", parts[2]), parts[1]};
  if (parts.size() == 2) return {joined(name), ""};
  return {fmt::format("{} of the {}", parts.back(), group), parts[1]};
}

bool is_zero(const Series& series) {
  return std::ranges::all_of(series.trace.samples(),
                             [](const Sample& sample) { return sample.y == 0; });
}

bool have_same_values(const Plot& one, const Plot& other) {
  const auto values_agree = [](const Series& a, const Series& b) {
    return a.name == b.name &&
           std::ranges::equal(a.trace.samples(), b.trace.samples(), {}, &Sample::y, &Sample::y);
  };
  return std::ranges::equal(one.series, other.series, values_agree);
}

Trace& trace_named(std::vector<Series>& all, const std::string& name) {
  const auto found = std::ranges::find(all, name, &Series::name);
  return found == all.end() ? all.emplace_back(Series{name, {}}).trace : found->trace;
}

void keep_trace(const ArchiveGroup& state, const std::string& name, Trace& trace) {
  std::vector<double> pairs;
  for (const Sample& sample : trace.samples()) pairs.insert(pairs.end(), {sample.x, sample.y});
  if (pairs.empty() && !state.is_loading()) return;
  state.keep(name, pairs);
  trace = {};
  for (std::size_t n = 0; n + 1 < pairs.size(); n += 2) trace.add(pairs[n], pairs[n + 1]);
}

void keep_series(const ArchiveGroup& state, const std::string& name, std::vector<Series>& all) {
  if (state.is_loading() ? state.takes(name) : std::ranges::count(all, name, &Series::name) > 0)
    keep_trace(state, name, trace_named(all, name));
}

}  // namespace

void Timeline::add_diagnostics(double time, Diagnostics diagnostics) {
  std::size_t probe_columns = 0;
  for (const auto& probe : diagnostics.probes) probe_columns += probe.second.size();
  std::size_t column = 0;
  for_each_reading(diagnostics, [&](NameParts name, double value) {
    if (column == places_.size()) {
      const Label label = label_of(name, column < probe_columns);
      auto plot = std::ranges::find(plots_, label.plot, &Plot::title);
      if (plot == plots_.end()) plot = plots_.insert(plot, {label.plot, "time", {}, label.scale});
      places_.push_back(
          {static_cast<std::size_t>(plot - plots_.begin()), plot->series.size(), joined(name)});
      plot->series.push_back({label.series, {}});
    }
    const Place& place = places_[column++];
    plots_[place.plot].series[place.series].trace.add(time, value);
  });
  last_readings_ = std::move(diagnostics);
}

void Timeline::add_solves(double time, const Named<SolveRecord>& solves) {
  for (const auto& [field, solve] : solves) {
    if (solve.iterations > 0) trace_named(iterations_, field).add(time, solve.iterations);
    if (solve.residual > 0) trace_named(residuals_, field).add(time, solve.residual);
  }
}

void Timeline::archive(const ArchiveGroup& state, const Named<SolveRecord>& solves) {
  for (const Place& place : places_)
    keep_trace(state["history"], place.column, plots_[place.plot].series[place.series].trace);
  keep_trace(state, "step_size", step_sizes_);
  keep_trace(state, "unsteadiness", unsteadiness_);
  for (const auto& solve : solves) {
    keep_series(state["iterations"], solve.first, iterations_);
    keep_series(state["residual"], solve.first, residuals_);
  }
}

std::vector<Plot> Timeline::history_plots() const {
  std::vector<Plot> plots;
  if (step_sizes_.samples().empty()) return plots;
  for (Plot plot : plots_) {
    plot.may_cut_start = true;
    // Closed sides would crowd out the open ones.
    if (plot.title.find(" into the domain") != std::string::npos)
      std::erase_if(plot.series, is_zero);
    for (Series& series : plot.series)  // a log scale cannot show it
      if (plot.y_scale == Kind::logarithmic && is_zero(series)) series.name += " (exactly 0)";
    const auto is_repeated = [&](const Plot& earlier) {
      return plot.title == earlier.title + " by diffusion" && have_same_values(plot, earlier);
    };
    if (std::ranges::none_of(plots, is_repeated)) plots.push_back(std::move(plot));
  }
  return plots;
}

std::vector<Plot> Timeline::solver_plots() const {
  if (step_sizes_.samples().empty()) return {};
  return {{"Step size", "time", {{"", step_sizes_}}},
          {"Distance from a steady state", "time", {{"", unsteadiness_}}, Kind::logarithmic},
          {"Most iterations of a solve so far", "time", iterations_, Kind::linear},
          {"Largest residual so far", "time", residuals_, Kind::logarithmic}};
}

}  // namespace septa::report
