#include "solver/physics/navier_stokes/mean_loads.hpp"

namespace septa {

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
                            ? std::min({8 / std::max(fluid_rate, top_rate_),
                                        (step.end - start_) / 3, 0.2 * top_rate_ / top_growth_})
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
  for (const Mean& mean : steps_) {
    ages.push_back(span + mean.length / 2);
    span += mean.length;
  }
  const auto weight = [&](std::size_t n) { return steps_[n].length * ages[n] * (span - ages[n]); };
  std::array<double, 3> moments{};
  for (std::size_t n = 0; n < ages.size(); ++n)
    for (int power = 0; power < 3; ++power) moments[power] += weight(n) * std::pow(ages[n], power);
  const double determinant = moments[0] * moments[2] - moments[1] * moments[1];
  std::vector<SolidLoad> loads(steps_.front().loads.size());
  for (std::size_t n = 0; n < ages.size(); ++n)
    add_loads(loads, weight(n) * (moments[2] - moments[1] * ages[n]) / determinant,
              steps_[n].loads);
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
