#include "app/verify/outcomes.hpp"

#include <algorithm>

#include "outputs/report/plot.hpp"

namespace septa::verification {
namespace {

using report::short_number;

report::Plot plot_of(const std::string& benchmark, const Comparison& comparison) {
  using Kind = report::Scale::Kind;
  const Kind scale = comparison.is_logarithmic ? Kind::logarithmic : Kind::linear;
  const auto series = [](const std::string& name, const Curve& curve, report::Series::Style style) {
    return report::Series{name, {curve.places, curve.values}, style};
  };
  return {benchmark + ": " + comparison.quantity,
          comparison.place,
          {series("Septa", comparison.computed, report::Series::Style::line),
           series(comparison.source, comparison.reference, report::Series::Style::points)},
          scale,
          scale};
}

}  // namespace

bool Outcome::passed() const {
  return !checks.empty() && std::ranges::all_of(checks, &Check::holds);
}

std::string report_of(const std::vector<Outcome>& outcomes, const std::string& conclusion) {
  std::vector<report::Row> benchmarks;
  std::vector<report::Row> checks;
  std::vector<report::Plot> plots;
  for (const Outcome& outcome : outcomes) {
    const std::string failed = outcome.failure.empty() ? "FAILED" : "FAILED: " + outcome.failure;
    benchmarks.push_back(
        {{outcome.name, outcome.summary, outcome.passed() ? "ok" : failed}, !outcome.passed()});
    for (const Check& check : outcome.checks) {
      checks.push_back({{outcome.name, check.quantity, short_number(check.computed, 8),
                         (check.is_floor ? "≥ " : "") + short_number(check.reference, 8),
                         short_number(check.error(), 2), short_number(check.tolerance, 2),
                         check.holds() ? "ok" : "FAILED"},
                        !check.holds()});
      if (check.comparison) plots.push_back(plot_of(outcome.name, *check.comparison));
    }
  }
  report::Page page("Verification of Septa");
  page.verdict(conclusion, std::ranges::all_of(outcomes, &Outcome::passed));
  page.section("Benchmarks");
  page.table({"Name", "problem", "result"}, benchmarks, 3);
  page.section("Curves");
  page.figures(report::draw(plots));
  page.section("Checks");
  page.table({"Benchmark", "quantity", "computed", "reference", "error", "tolerance", "result"},
             checks, 2);
  return page.html();
}

}  // namespace septa::verification
