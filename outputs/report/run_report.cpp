#include "outputs/report/run_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace septa::report {
namespace {

using Status = Summary::Status;

std::string outcome(const Problem& problem, const Summary& summary) {
  if (!problem.time)
    return summary.status == Status::failed ? "Failed: " + summary.message
                                            : "Solved for the steady state.";
  const std::string where =
      fmt::format("at t = {}, step {}", short_number(summary.time), summary.steps);
  switch (summary.status) {
    case Status::steady: return fmt::format("Steady {}.", where);
    case Status::max_steps: return fmt::format("Stopped by time.max_steps {}.", where);
    case Status::wall_time: return fmt::format("Stopped by --wall-time {}.", where);
    case Status::unfinished:
    case Status::interrupted: return fmt::format("Interrupted {}: {}.", where, summary.message);
    case Status::failed:
      return fmt::format("Failed: {}\nThe last good state is {}.", summary.message, where);
    case Status::finished: break;
  }
  return fmt::format("Finished {}{}.", where, problem.time->steady ? ", but not steady" : "");
}

void add_overview(Page& page, const Problem& problem, const Summary& summary) {
  const bool wants_steady = problem.time && problem.time->steady;
  page.verdict(
      outcome(problem, summary),
      summary.status == Status::steady || (summary.status == Status::finished && !wants_steady));
  std::string cells;
  for (int axis = 0; axis < problem.grid.dimensions; ++axis)
    cells += fmt::format("{}{}", axis == 0 ? "" : " × ", problem.grid.axes[axis].cells());
  page.paragraph(
      fmt::format("{} cells, {:.3g} s on the {}{}{}, by Septa {}.", cells, summary.seconds.total,
                  summary.device == "gpu" ? "GPU" : "CPU",
                  summary.ranks > 1 ? fmt::format(" with {} ranks", summary.ranks) : "",
                  summary.restarts > 0 ? fmt::format(" in {} parts", summary.restarts + 1) : "",
                  summary.version));

  page.section("Notes");
  std::vector<std::string> notes;
  for (const auto& [field, solve] : summary.solves)
    for (const std::string& note : solve.notes) notes.push_back(fmt::format("{}: {}", field, note));
  page.list(notes);
}

void add_values(Page& page, const char* kind, const char* quantity, const Named<double>& values) {
  std::vector<Row> rows;
  for (const auto& [name, value] : values) rows.push_back({{name, short_number(value)}});
  page.table({kind, quantity}, rows);
}

/// A row for each name, and a column for each quantity that any of them has.
void add_values(Page& page, const char* kind, const Named<Named<double>>& entries) {
  std::vector<std::string> header{kind};
  std::vector<Row> rows;
  for (const auto& [name, values] : entries) {
    std::vector<std::string>& cells = rows.emplace_back(Row{{name}}).cells;
    for (const auto& [quantity, value] : values) {
      const std::size_t column =
          std::find(header.begin() + 1, header.end(), quantity) - header.begin();
      if (column == header.size()) header.push_back(quantity);
      cells.resize(header.size());
      cells[column] = short_number(value);
    }
  }
  for (Row& row : rows) row.cells.resize(header.size());
  page.table(header, rows);
}

void add_fields(Page& page, const Summary& summary, const RunRecord& record) {
  page.section("Fields");
  for (const std::vector<Figure>& row : record.fields.present) page.figures(row);
  Named<Named<double>> ranges;
  for (const auto& [name, field] : summary.fields)
    ranges.push_back({name, {{"min", field.min}, {"mean", field.mean}, {"max", field.max}}});
  add_values(page, "Field", ranges);
}

/// A plot for each column after the `coordinates`: against the one that varies, or else against
/// the distance from the first point.
void add_curves(Page& page, const std::string& name, const Table& table, int coordinates) {
  std::vector<int> varying;
  std::vector<double> distances(table.front().second.size());
  for (int axis = 0; axis < coordinates; ++axis) {
    const std::vector<double>& places = table[axis].second;
    if (places.front() != places.back() || coordinates == 1) varying.push_back(axis);
    for (std::size_t n = 0; n < places.size(); ++n)
      distances[n] = std::hypot(distances[n], places[n] - places.front());
  }
  const Table::value_type along =
      varying.size() == 1 ? table[varying[0]] : Table::value_type{"distance", distances};
  std::vector<Plot> plots;
  for (auto column = table.begin() + coordinates; column != table.end(); ++column)
    plots.push_back({fmt::format("{}: {}", name, column->first),
                     along.first,
                     {{"", {along.second, column->second}}}});
  page.figures(draw(plots));
}

/// The mean, at wavenumber 0, has no place on it, and neither has rounding.
void add_spectrum(Page& page, const std::string& name, const Table& table) {
  const std::vector<double>& wavenumbers = table.front().second;
  std::vector<Plot> plots;
  for (auto column = table.begin() + 1; column != table.end(); ++column) {
    const std::vector<double>& power = column->second;
    const double peak = *std::max_element(power.begin() + 1, power.end());
    Trace trace;
    for (std::size_t n = 1; n < power.size(); ++n)
      trace.add(wavenumbers[n], power[n] > 1e-14 * peak ? power[n] : NAN);
    plots.push_back({fmt::format("{}: {}", name, column->first),
                     "wavenumber",
                     {{"", std::move(trace)}},
                     Scale::Kind::logarithmic,
                     Scale::Kind::logarithmic});
  }
  page.figures(draw(plots));
}

void add_force_statistics(Page& page, const Summary& summary) {
  std::vector<Row> rows;
  for (const auto& [solid, components] : summary.force_statistics)
    for (const auto& [axis, force] : components)
      rows.push_back({{solid, axis, short_number(force.mean, 5), short_number(force.rms, 4),
                       std::isnan(force.frequency) ? "none" : short_number(force.frequency, 4),
                       short_number(force.start, 4), force.is_settled ? "yes" : "no"}});
  page.section("Forces");
  if (!rows.empty())
    page.paragraph(
        "From the end of the start-up on, over whole periods. The rms is about the mean. A force "
        "that has not settled needs a longer run.");
  page.table({"Solid", "along", "mean", "rms", "frequency", "start", "settled"}, rows, 2);
}

void add_rates(Named<Named<double>>& rows, const char* kind, const Named<Named<double>>& entries) {
  for (const auto& [name, values] : entries)
    for (const auto& [quantity, value] : values)
      if (quantity == "rate") rows.push_back({kind + name, {{"inflow", value}}});
}

void add_budgets(Page& page, const Diagnostics& diagnostics) {
  page.section("Budgets");
  if (!diagnostics.boundary_flux.empty())
    page.paragraph(
        "Rates into the domain in the last state. The error is that of the whole run, relative to "
        "all that moved.");
  for (const auto& [field, sides] : diagnostics.boundary_flux) {
    Named<Named<double>> rows;
    double sum = 0;
    for (const auto& [side, rate] : sides) {
      rows.push_back({side, {{"inflow", rate}}});
      sum += rate;
    }
    for (const auto& [other, diffusive] : diagnostics.diffusive_flux)
      for (std::size_t n = 0; other == field && diffusive != sides && n < diffusive.size(); ++n)
        rows.at(n).second.emplace_back("by diffusion", diffusive[n].second);
    rows.push_back({"all boundaries", {{"inflow", sum}}});
    if (field == "flow") {
      add_rates(rows, "well ", diagnostics.wells);
      add_rates(rows, "exchange ", diagnostics.exchanges);
    }
    add_values(page, field.c_str(), rows);
  }
  add_values(page, "Budget", "error", diagnostics.balance);

  page.section("Wells and exchanges");
  for (const auto& [group, values] : diagnostics.groups)
    add_values(page, group.c_str(), "value", values);
  add_values(page, "Well", diagnostics.wells);
  add_values(page, "Exchange", diagnostics.exchanges);
}

void add_resolution(Page& page, const Named<double>& resolution) {
  if (resolution.empty()) return;
  constexpr double coarsest = 4;
  const double size = resolution.front().second;
  const std::string found = std::isfinite(size)
                                ? "Where the flow dissipates, a cell is " + short_number(size) +
                                      " Kolmogorov lengths wide"
                                : "The fluid has no viscosity to smooth its smallest eddies";
  page.section("Resolution");
  if (resolution.back().first == "subgrid_share")
    page.paragraph(found + ", and the subgrid model takes " +
                   short_number(std::round(100 * resolution.back().second)) +
                   "% of the dissipation.");
  else if (size <= coarsest)
    page.verdict(found + ": the grid resolves this viscosity.", true);
  else if (std::isfinite(size))
    page.verdict(found +
                     ": the grid is too coarse for this viscosity. Refine it until that is under "
                     "4, or set flow.subgrid.",
                 false);
  else
    page.paragraph(found + ".");
}

void add_last_readings(Page& page, const Diagnostics& diagnostics) {
  add_resolution(page, diagnostics.resolution);
  page.section("Last readings");
  add_values(page, "Probe", diagnostics.probes);
  add_values(page, "Quantity", "value", diagnostics.totals);
  add_values(page, "Integral", "value", diagnostics.integrals);
  Named<Named<double>> forces;
  for (const auto& [solid, force] : diagnostics.forces) {
    Named<double>& row = forces.emplace_back(solid, Named<double>{}).second;
    for (const double component : force) row.emplace_back(axis_names.at(row.size()), component);
  }
  add_values(page, "Force on", forces);
}

/// The residual by iteration, in each field's longest solve.
Plot convergence_plot(const Named<SolveRecord>& solves, bool is_transient) {
  Plot plot{is_transient ? "Residual in the longest solve" : "Residual during the solve",
            "iteration",
            {},
            Scale::Kind::logarithmic};
  for (const auto& [field, solve] : solves) {
    if (solve.history.size() < 2) continue;
    Trace& trace = plot.series.emplace_back(Series{field, {}}).trace;
    for (const ResidualSample& sample : solve.history) trace.add(sample.iteration, sample.residual);
  }
  return plot;
}

void add_solvers(Page& page, const Problem& problem, const Summary& summary,
                 const Timeline& timeline) {
  page.section("Solvers");
  page.list(summary.plan);
  std::vector<Row> rows;
  for (const auto& [field, solve] : summary.solves)
    if (solve.method != "none")
      rows.push_back({{field, solve.method, solve.preconditioner, std::to_string(solve.iterations),
                       short_number(solve.residual, 2)}});
  page.table({"Field", "method", "preconditioner", "most iterations", "largest residual"}, rows, 3);
  std::vector<Plot> plots = timeline.solver_plots();
  plots.insert(plots.begin(), convergence_plot(summary.solves, problem.time.has_value()));
  page.figures(draw(plots));
}

void add_times(Page& page, const Problem& problem, const Summary& summary) {
  const RunSeconds& seconds = summary.seconds;
  std::vector<Bar> bars;
  const auto add = [&](const std::string& label, double spent, bool is_part) {
    if (spent > 0)
      bars.push_back({label, fmt::format("{:.3f} s", spent), spent / seconds.total, is_part});
  };
  add("Reading and setting up", seconds.setup, false);
  add(problem.time ? "Stepping" : "Solving", seconds.stepping, false);
  for (const auto& [field, solve] : summary.solves) {
    add("setting up the solver of " + field, solve.setup_seconds, true);
    add("solving for " + field, solve.solve_seconds, true);
  }
  add("frames", seconds.frames, true);
  add("checkpoints", seconds.checkpoints, true);
  add("Writing results", seconds.output, false);
  page.section("Where the time went");
  page.bars(bars);
  page.paragraph(fmt::format("Septa's arrays took at most {} MB, or {:.0f} bytes a cell.",
                             short_number(std::round(summary.peak_bytes / 1e4) / 100),
                             summary.peak_bytes / summary.cells));
}

}  // namespace

std::string run_report(const Problem& problem, const Summary& summary, const RunRecord& record) {
  Page page(summary.name);
  add_overview(page, problem, summary);
  page.section("Animation");
  page.figures(record.films);
  add_fields(page, summary, record);
  page.section("Means over time");
  for (const std::vector<Figure>& row : record.fields.means) page.figures(row);
  page.section("Particles");
  page.figures(record.fields.paths);
  add_force_statistics(page, summary);
  page.section("History");
  page.figures(draw(record.timeline.history_plots()));
  page.section("Lines");
  for (const auto& [name, table] : record.lines)
    add_curves(page, name, table, problem.grid.dimensions);
  page.section("Profiles");
  for (const auto& [name, table] : record.profiles) add_curves(page, name, table, 1);
  page.section("Spectra");
  for (const auto& [name, table] : record.spectra) add_spectrum(page, name, table);
  add_last_readings(page, record.timeline.last_readings());
  add_budgets(page, record.timeline.last_readings());
  add_solvers(page, problem, summary, record.timeline);
  add_times(page, problem, summary);
  return page.html();
}

}  // namespace septa::report
