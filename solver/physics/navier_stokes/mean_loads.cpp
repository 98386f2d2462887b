#include "solver/physics/navier_stokes/mean_loads.hpp"

namespace septa {
namespace {

constexpr std::size_t parabola_steps = 6;

}  // namespace

void MeanLoads::add(const Step& step, const std::vector<SolidLoad>& loads, double fluid_rate,
                    double wall_rate) {
  constexpr std::size_t most_steps = 256;
  if (step.after_switch) steps_.clear();
  if (steps_.empty()) start_ = step.start;
  const double growth = std::abs(wall_rate - std::exchange(wall_rate_, wall_rate)) / step.length;
  if (!steps_.empty()) top_growth_ = std::max(top_growth_, growth);
  top_rate_ = std::max(top_rate_, wall_rate);
  // It must also be short beside the time since the start, and that in which the motion changes.
  const double window = top_rate_ > 0
                            ? std::min({16 / std::max(fluid_rate, top_rate_),
                                        (step.end - start_) / 2, 0.4 * top_rate_ / top_growth_})
                            : 0;
  steps_.push_front({step.length, loads});
  std::size_t kept = 0;
  for (double age = 0; kept < std::min(steps_.size(), most_steps); age += steps_[kept++].length)
    if (kept >= 2 && age + steps_[kept].length > window) break;
  steps_.resize(kept);
}

/// By least squares, with weights that vanish at both ends.
std::vector<SolidLoad> MeanLoads::at_end() const {
  if (steps_.size() == 1) return steps_.front().loads;
  std::vector<double> ages;
  double span = 0;
  // Too few for a parabola leave a line, which errs by the square of its span.
  const std::size_t count =
      steps_.size() < parabola_steps ? std::min<std::size_t>(steps_.size(), 3) : steps_.size();
  for (std::size_t n = 0; n < count; ++n) {
    ages.push_back(span + steps_[n].length / 2);
    span += steps_[n].length;
  }
  // Forsythe's recurrence gives orthogonal polynomials, at each age and lastly at the present.
  ages.push_back(0);
  const auto weight = [&](std::size_t n) { return steps_[n].length * ages[n] * (span - ages[n]); };
  std::vector<double> polynomial(count + 1, 1);
  std::vector<double> lower(count + 1);
  std::vector<SolidLoad> loads(steps_.front().loads.size());
  double lower_norm = 1;
  for (int degree = 0; degree <= (count < parabola_steps ? 1 : 2); ++degree) {
    double norm = 0;
    double moment = 0;
    for (std::size_t n = 0; n < count; ++n) {
      norm += weight(n) * polynomial[n] * polynomial[n];
      moment += weight(n) * polynomial[n] * polynomial[n] * ages[n];
    }
    for (std::size_t n = 0; n < count; ++n)
      add_loads(loads, weight(n) * polynomial[n] * polynomial.back() / norm, steps_[n].loads);
    for (std::size_t n = 0; n <= count; ++n)
      lower[n] = (ages[n] - moment / norm) * polynomial[n] - norm / lower_norm * lower[n];
    std::swap(lower, polynomial);
    lower_norm = norm;
  }
  return loads;
}

void MeanLoads::archive(const ArchiveGroup& state, std::size_t solids) {
  state.keep("start", start_);
  state.keep("wall_rate", wall_rate_);
  state.keep("top_rate", top_rate_);
  state.keep("top_growth", top_growth_);
  std::vector<double> numbers;
  for (const Mean& mean : steps_) {
    numbers.push_back(mean.length);
    for (const SolidLoad& load : mean.loads)
      numbers.insert(numbers.end(), load.begin(), load.end());
  }
  state.keep("recent", numbers);
  const std::size_t each = 1 + solids * std::tuple_size_v<SolidLoad>;
  steps_.assign(numbers.size() / each, {0, std::vector<SolidLoad>(solids)});
  auto next = numbers.begin();
  for (Mean& mean : steps_) {
    mean.length = *next++;
    for (SolidLoad& load : mean.loads)
      for (double& value : load) value = *next++;
  }
}

}  // namespace septa
