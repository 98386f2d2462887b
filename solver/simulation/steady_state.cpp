#include "solver/simulation/steady_state.hpp"

#include <fmt/format.h>

#include "grid/program.hpp"
#include "kernels/error.hpp"
#include "kernels/interruption.hpp"

namespace septa {
namespace {

/// Steps from the present state until the estimate of what remains is below each goal in turn.
class March {
 public:
  explicit March(Model& model) : model_(model), controller_({.tolerance = 1e-3}, forcing_) {
    model.begin(0);
  }

  double time() const { return controller_.time(); }

  void until(double goal) {
    constexpr Index most_steps = 3000;
    constexpr double never = 1e100;
    // Lagged terms can leave a flicker, however long the steps grow.
    constexpr int most_flickers = 20;
    int flickers = 0;
    double last_change = HUGE_VAL;
    for (double remaining = HUGE_VAL; !(remaining < goal) && flickers < most_flickers;) {
      if (controller_.steps() == most_steps || time() >= never)
        throw NumericalError(
            fmt::format("the fields did not settle in {} coarse steps, up to time {:.3g}. There "
                        "may be no steady "
                        "state; add time: {{end: ...}} to follow them",
                        controller_.steps(), time()));
      const Step step = find_step(model_, controller_, never, std::min(1e-5, goal / 10));
      const double change = model_.accept(step);
      remaining = monitor_.remaining_change(step, change, 100 * step.end);
      if (change > 0.01)
        flickers = 0;
      else if (change < 2 * last_change && step.length > step.start / 4)
        ++flickers;
      last_change = change;
      controller_.advance(step);
    }
  }

 private:
  Model& model_;
  Forcing forcing_{DataList{}};
  StepController controller_;
  SettlingMonitor monitor_;
};

}  // namespace

FieldValue uneven_waves(const Grid& grid) {
  FieldValue waves = 0;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const GridAxis& line = grid.axes[axis];
    const FieldValue along = combine(
        Op::subtract, {program_of(std::array{Op::x, Op::y, Op::z}[axis]), line.faces.front()});
    for (const auto& [wavenumber, amplitude] : {std::pair(2.9, 1.0), {7.7, 0.3}}) {
      const FieldValue phase = combine(
          Op::add, {combine(Op::multiply, {along, wavenumber / line.length()}), 0.3 + axis});
      waves =
          combine(Op::add, {waves, combine(Op::multiply, {amplitude, combine(Op::cos, {phase})})});
    }
  }
  return waves;
}

Step find_step(Model& model, StepController& controller, double target, double accuracy) {
  while (true) {
    InterruptionScope::ask();
    Step step = controller.propose(target, [&](const Step& ahead) { return model.limits(ahead); });
    step.accuracy = accuracy;
    if (controller.judge(step, model.attempt(step))) return step;
  }
}

double SettlingMonitor::remaining_change(const Step& step, double change, double horizon) {
  if (step.after_switch) marks_ = {step.start};
  auto& [since, older_time, older_rate, newer_time, newer_rate] = marks_;
  const double elapsed = step.end - since;
  const double rate = change / step.length;
  if (elapsed >= 2 * newer_time) {
    older_time = std::exchange(newer_time, elapsed);
    older_rate = std::exchange(newer_rate, rate);
  }
  if (rate == 0) return 0;
  const double decay_time =
      older_rate > rate ? (elapsed - older_time) / std::log(older_rate / rate) : HUGE_VAL;
  return rate * std::max(step.end, std::min(decay_time, horizon));
}

void find_steady_state(Model& model, const std::function<void()>& disturb) {
  std::string failure;
  const auto settles = [&](double time, double farthest, double accuracy = 0) {
    Step step = Step::steady(time);
    step.accuracy = accuracy;
    StepError moved;
    try {
      moved = model.attempt(step);
    } catch (const NumericalError& error) {
      if (!disturb) throw;
      moved = StepError::failed(error.what());  // under a flow that was only a guess
    }
    failure = moved.failure.empty() ? "the fields go on drifting" : moved.failure;
    if (!moved.failure.empty() || moved.ratio > farthest) return false;
    model.accept(step);
    return true;
  };
  const auto seed = [&] {
    disturb();
    model.begin(0);
  };
  if (!disturb && settles(0, HUGE_VAL)) return;
  if (disturb) {
    // A uniform start takes no seed, so the state that it leads to gets another.
    seed();
    if (settles(0, HUGE_VAL, 0.1)) {
      seed();
      if (settles(0, HUGE_VAL)) return;
    }
    // A state that is stable at first may lose its seed before it becomes unstable.
    March(model).until(1e-2);
    disturb();
  }
  March march(model);
  for (const double goal : {1e-5, 1e-7, 1e-9}) {
    march.until(goal);
    if (settles(march.time(), 0.01)) return;
  }
  throw NumericalError(failure);
}

}  // namespace septa
