#include "solver/time/stability.hpp"

#include <algorithm>
#include <cmath>

namespace septa {

double Stiffness::limit(const ImplicitAxes& implicit, bool keep_bounded) const {
  double decay = damping;
  for (int axis = 0; axis < 3; ++axis) decay += implicit[axis] ? 0 : diffusion[axis];
  constexpr double upwind_limit = 1.62;
  if (is_upwind) return 1 / (advection / upwind_limit + decay / real_limit);
  if (!bounded) return 1 / std::hypot(advection / imaginary_limit, decay / real_limit);
  // Every stage must be a mean of neighbouring values. A limited slope can double the advection.
  return 1 / (keep_bounded ? 2 * advection + decay / 2 : advection + decay / real_limit);
}

/// The bound is on the geometric mean of λΔt. In trials with arrays, random masks and conducting
/// solids, it left a margin of at least two.
double Stiffness::factored_limit(const ImplicitAxes& implicit) const {
  Point rates{};
  for (int axis = 0; axis < 3; ++axis) rates[axis] = implicit[axis] ? diffusion[axis] : 0;
  std::ranges::sort(rates, std::greater{});
  if (clashing_axes > 3 || rates[clashing_axes - 1] == 0) return HUGE_VAL;
  const double longest = clashing_axes == 2 ? 20 / std::sqrt(rates[0] * rates[1])
                                            : 12 / std::cbrt(rates[0] * rates[1] * rates[2]);
  return std::max(longest, real_limit / (2 * rates[clashing_axes - 1]));
}

ImplicitAxes Stiffness::choose_axes(Scheme scheme, double step, bool keep_bounded) const {
  ImplicitAxes implicit{};
  if (scheme == Scheme::explicit_steps || !may_be_implicit) return implicit;
  std::array<int, 3> order{0, 1, 2};
  std::ranges::stable_sort(order, [&](int a, int b) { return diffusion[a] > diffusion[b]; });
  for (const int axis : order)
    implicit[axis] = diffusion[axis] > 0 &&
                     (scheme != Scheme::automatic || limit(implicit, keep_bounded) < step);
  return implicit;
}

void SignalMonitor::add(double time, double value) {
  history_.push_back({time, value});
  if (history_.size() > 4) history_.pop_front();
}

double SignalMonitor::longest_step(double allowed) const {
  if (history_.size() < 4) return HUGE_VAL;
  std::array<double, 4> differences{};
  for (int n = 0; n < 4; ++n) differences[n] = history_[n][1];
  for (int order = 1; order < 4; ++order)
    for (int n = 0; n + order < 4; ++n)
      differences[n] =
          (differences[n + 1] - differences[n]) / (history_[n + order][0] - history_[n][0]);
  const double third_derivative = 6 * std::abs(differences[0]);
  if (!(third_derivative > 0)) return HUGE_VAL;
  // A step feeds back on the next estimate, and would amplify its rounding. So it keeps 8 bits.
  int exponent = 0;
  const double fraction = std::frexp(std::cbrt(12 * allowed / third_derivative), &exponent);
  return std::ldexp(std::floor(256 * fraction), exponent - 8);
}

void SignalMonitor::archive(const ArchiveGroup& state) {
  std::vector<double> pairs;
  for (const auto& [time, value] : history_) pairs.insert(pairs.end(), {time, value});
  state.keep("recent", pairs);
  forget();
  for (std::size_t n = 0; n + 1 < pairs.size(); n += 2) add(pairs[n], pairs[n + 1]);
}

std::string list_axes(const ImplicitAxes& axes) {
  std::string text;
  for (int axis = 0; axis < 3; ++axis)
    if (axes[axis]) text += (text.empty() ? "" : " and ") + std::string(axis_names[axis]);
  return text.empty() ? "no axis" : text;
}

}  // namespace septa
