#include "solver/nonlinear/differences.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/error.hpp"

namespace septa {
namespace {

using Evaluate = std::function<Differences(const std::vector<double>&)>;

/// Near the cube root of the rounding unit, where rounding and truncation balance.
constexpr double relative_step = 2e-5;
/// The rounding of x + h would spoil a shorter one, and in the end give a slope of 0.
constexpr double least_relative_step = 1e-9;
constexpr double unit_round_off = std::numeric_limits<double>::epsilon() / 2;
constexpr double step_factor = 1e3;
constexpr int most_changes = 7;
/// From here on the host's loops take threads, or they would outlast a GPU's solve.
constexpr std::size_t many = 1 << 16;

/// Values of one sign may span many decades, and must keep that sign. Others share one scale.
std::vector<double> first_steps(const std::vector<double>& x) {
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  double sum = 0;
  double count = 0;
#pragma omp parallel for if (x.size() > many) reduction(min : lowest) reduction(max : highest) reduction(+ : sum, count)
  for (const double value : x) {
    if (std::isnan(value)) continue;
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
    sum += std::abs(value);
    ++count;
  }
  // A power of two hides the order of the sum.
  const double mean = sum > 0 ? std::exp2(std::round(std::log2(sum / count))) : 1;
  const double floor = lowest > 0 || highest < 0 ? 0 : mean;
  std::vector<double> steps(x.size());
#pragma omp parallel for if (x.size() > many)
  for (std::size_t n = 0; n < x.size(); ++n)
    if (!std::isnan(x[n])) steps[n] = relative_step * std::max(std::abs(x[n]), floor);
  return steps;
}

double largest_of(const std::vector<double>& values) {
  double largest = 0;
#pragma omp parallel for if (values.size() > many) reduction(max : largest)
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

/// Shortens all steps while they leave the functions' domain, and once if they change too much.
Differences with_short_steps(const std::vector<double>& x, std::vector<double>& steps,
                             const Evaluate& evaluate) {
  bool may_be_nonlinear = true;
  for (int changes = 0;; ++changes) {
    double factor = 1 / step_factor;
    try {
      Differences found = evaluate(steps);
      const double response = largest_of(found.change) / largest_of(found.size);
      if (!(response > 100 * relative_step) || !may_be_nonlinear) return found;
      may_be_nonlinear = false;
      factor = relative_step / response;
    } catch (const InputError&) {
      if (changes >= most_changes) throw;
      for (std::size_t n = 0; n < x.size(); ++n)
        if (factor * steps[n] < least_relative_step * std::abs(x[n])) throw;
    }
    for (double& step : steps) step *= factor;
  }
}

}  // namespace

std::vector<double> central_differences(const std::vector<double>& x, const Evaluate& differences) {
  std::vector<double> steps = first_steps(x);
  Differences found = with_short_steps(x, steps, differences);
  std::vector<double>& slopes = found.change;
  std::vector<double>& errors = found.size;
#pragma omp parallel for if (x.size() > many)
  for (std::size_t n = 0; n < x.size(); ++n) {
    const double scale = steps[n] > 0 ? 0.5 / steps[n] : 0;
    slopes[n] *= scale;
    errors[n] *= unit_round_off * scale;
  }

  // A variable that is small beside its natural scale needs a longer step. The result stands if it
  // agrees with the last one as far as that is known, which bounds its truncation error.
  for (int changes = 0; changes < most_changes; ++changes) {
    const double allowed = 1e-7 * largest_of(slopes);
    if (largest_of(errors) <= allowed) break;
    for (std::size_t n = 0; n < x.size(); ++n)
      if (errors[n] > allowed) steps[n] *= std::min(10 * errors[n] / allowed, step_factor);
    Differences longer;
    try {
      longer = differences(steps);
    } catch (const InputError&) {
      break;
    }
    for (std::size_t n = 0; n < x.size(); ++n) {
      if (!(errors[n] > allowed)) continue;
      const double slope = longer.change[n] / (2 * steps[n]);
      const bool agrees = std::abs(slope - slopes[n]) <= 10 * errors[n];
      if (agrees) slopes[n] = slope;
      errors[n] = agrees ? unit_round_off * longer.size[n] / (2 * steps[n]) : 0;
    }
  }
  return std::move(slopes);
}

}  // namespace septa
