#pragma once

#include "solver/time/stability.hpp"
#include "solver/time/step.hpp"

namespace septa {

/// How a flow and its scalars take a step.
struct StagePlan {
  double longest = HUGE_VAL;
  std::vector<ImplicitAxes> implicit{};  ///< for the flow, then for each scalar
  bool takes_nine_stages = false;
};

/// What bounds the steps of a flow and its scalars at one moment, and the choice of a step.
struct StageLimits {
  const TimeSettings& settings;
  std::vector<Stiffness> fields{};  ///< the flow, then each scalar
  double buoyancy_frequency = 0;
  /// The step at which the energy and the scalars' contents are still followed to the tolerance.
  double monitored_step = HUGE_VAL;
  double source_step = HUGE_VAL;  ///< that no source outruns
  double last_switch = 0;         ///< when the data last jumped
  bool data_varies = false;

  double explicit_limit(bool in_nine_stages = false) const;
  double limit_without_diffusion() const;
  /// The fewest implicit axes for a step, and the limit that they leave.
  StagePlan choose_axes(double step, bool keep_bounded) const;
  /// For a step that adapts, up to the length of `ahead`.
  StagePlan choose_step(const Step& ahead, bool may_take_nine_stages) const;
  /// For a fixed one, with the axes of choose_axes(). It is split where a limited scalar would
  /// overshoot, and to follow the limits of nonlinear scalars.
  StepLimits split(double step, const StagePlan& plan, bool is_nonlinear) const;

  double accurate_step(double time, bool in_nine_stages) const;
  StagePlan in_three_stages(double time, double most) const;
  StagePlan in_nine_stages(double time, double most) const;
};

}  // namespace septa
