#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "inputs/sections/sections.hpp"

namespace septa::inputs {
namespace {

double read_tolerance(const Section& section, double fallback, ValueReader& values) {
  const Entry entry = section.get("tolerance", fmt::format("{}", fallback));
  const double tolerance = values.number(entry, Range::positive);
  if (tolerance >= 1) entry.reject("is a relative error, so must be below 1. Try 1e-6.");
  return tolerance;
}

/// Each period's steps grow by a constant factor, as in MODFLOW.
void read_periods(const Entry& entry, ValueReader& values, TimeSettings& time) {
  constexpr Index most_steps = 10'000'000;
  double start = 0;
  for (const Entry& item : entry.items()) {
    const Section period(item, {"length", "steps", "growth", "steady"});
    const double length = values.number(period.require("length", "365"), Range::positive);
    const auto steps = static_cast<double>(
        values.whole_number(period.get("steps", "1"), 1, most_steps - std::ssize(time.listed)));
    const double growth = values.number(period.get("growth", "1"), Range::positive);
    const bool is_steady = read_switch(period.get("steady", "false"));
    for (Index n = 1; static_cast<double>(n) <= steps; ++n) {
      const auto taken = static_cast<double>(n);
      const double share = growth == 1
                               ? taken / steps
                               : (std::pow(growth, taken) - 1) / (std::pow(growth, steps) - 1);
      const double before = time.listed.empty() ? 0 : time.listed.back().end;
      time.listed.push_back({start + share * length, is_steady});
      if (!(time.listed.back().end > before * (1 + 1e-11)))
        item.reject("some of its steps are lost in the rounding of the time. Lengthen them.");
      time.step = std::max(time.step.value_or(0), time.listed.back().end - before);
    }
    start += length;
  }
  if (time.listed.empty()) entry.reject("needs at least one period, such as {length: 365}.");
}

}  // namespace

TimeSettings read_time(const Entry& entry, ValueReader& values, double usual_tolerance) {
  const Section section(entry, {"end", "step", "cfl", "tolerance", "max_steps", "steady", "scheme",
                                "periods", "stops"});
  TimeSettings time;
  if (const auto periods = section.find("periods")) {
    section.forbid("step", "so is periods, which gives the steps. Keep one.");
    read_periods(*periods, values, time);
    section.get("end", fmt::format("{}", time.listed.back().end));
  }
  const Entry end = section.require("end", "1");
  time.end = values.number(end, Range::positive);
  if (!time.listed.empty() && time.end > time.listed.back().end * (1 + 1e-12))
    end.reject(
        fmt::format("the periods end at {}. Remove it, or add a period.", time.listed.back().end));
  time.step_origin = entry.origin();
  if (const auto step = section.find("step")) {
    time.step = values.number(*step, Range::positive);
    time.step_origin = step->origin();
    if (time.end + *time.step == time.end)
      step->reject("a step so short is lost in the rounding of time.end. Lengthen it.");
  }
  if (const auto stops = section.find("stops"))
    for (const Entry& item : stops->items()) {
      const double stop = values.number(item, Range::positive);
      if (!time.stops.empty() && stop <= time.stops.back())
        item.reject("each stop must be later than the one before.");
      time.stops.push_back(stop);
    }
  const Entry cfl = section.get("cfl", fmt::format("{}", time.cfl));
  time.cfl = values.number(cfl, Range::positive);
  if (time.cfl > 1) cfl.reject("is a share of the stability limit, so cannot be above 1.");
  time.tolerance = read_tolerance(section, usual_tolerance, values);
  if (const auto most = section.find("max_steps"))
    time.max_steps = values.whole_number(*most, 1, 1'000'000'000'000'000);
  if (const auto steady = section.find("steady"))
    time.steady = values.number(*steady, Range::positive);
  const Entry scheme = section.get("scheme", "auto");
  time.scheme = static_cast<Scheme>(scheme.choice(words_of(scheme_names)));
  if (!time.listed.empty() && time.scheme != Scheme::automatic)
    scheme.reject("time.periods takes backward Euler steps. Remove one of the two.");
  time.scheme_origin = scheme.origin();
  return time;
}

SolverSettings read_solver(const Entry& entry, ValueReader& values) {
  const Section section(entry,
                        {"tolerance", "max_iterations", "method", "preconditioner", "format"});
  SolverSettings solver;
  solver.tolerance = read_tolerance(section, solver.tolerance, values);
  solver.max_iterations = static_cast<int>(
      values.whole_number(section.get("max_iterations", std::to_string(solver.max_iterations)), 1,
                          std::numeric_limits<int>::max()));
  solver.method = static_cast<Method>(section.get("method", "auto").choice(words_of(method_names)));
  const Entry preconditioner = section.get("preconditioner", "auto");
  solver.preconditioner =
      static_cast<Preconditioning>(preconditioner.choice(words_of(preconditioner_names)));
  if (solver.method == Method::direct && solver.preconditioner != Preconditioning::automatic &&
      solver.preconditioner != Preconditioning::none)
    preconditioner.reject("the direct method takes no preconditioner. Remove one of the two keys.");
  solver.format =
      static_cast<MatrixFormat>(section.get("format", "auto").choice(words_of(format_names)));
  return solver;
}

}  // namespace septa::inputs
