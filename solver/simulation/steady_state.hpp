#pragma once

#include "solver/physics/model.hpp"
#include "solver/time/step_controller.hpp"

namespace septa {

/// Waves of about unit size that fit no symmetry of the grid, and so hold some of every mode.
FieldValue uneven_waves(const Grid& grid);

/// Attempts a step until one stands, and returns it. The caller accepts it.
Step find_step(Model& model, StepController& controller, double target, double accuracy = 0);

/// Estimates how far a run still is from its steady state, as a share of the fields' range.
class SettlingMonitor {
 public:
  /// After a step that has changed the fields by this share. The estimate is their rate of change
  /// times the time so far, or times the time in which that rate decays, up to `horizon`.
  double remaining_change(const Step& step, double change, double horizon);
  void archive(const ArchiveGroup& state) { state.keep("marks", std::span(marks_)); }

 private:
  /// The last switch; then a time since that and the rate, twice.
  std::array<double, 5> marks_{};
};

/// Brings a model to the steady state that time stepping would reach. Where that is sure to be the
/// only one, Newton's method goes straight there. Otherwise coarse steps lead the way: pseudo-
/// transient continuation. `disturb`, if there is one, seeds the modes that may be unstable.
void find_steady_state(Model& model, const std::function<void()>& disturb);

}  // namespace septa
