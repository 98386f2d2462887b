#pragma once

#include <functional>

#include "solver/physics/diffusion/implicit_system.hpp"
#include "solver/physics/step.hpp"

namespace septa {

struct Trial {
  double error = 0;  ///< the largest local error, in the field's units
  int order = 3;
  Budget entered;                ///< over the step, through boundaries and from sources
  std::optional<double> stored;  ///< only if the capacity varies in time
};

/// A time-stepping scheme for a diffusion operator.
template <class B>
class DiffusionStepper {
 public:
  virtual ~DiffusionStepper() = default;
  /// Computes `next` from `current`, whose boundaries are applied and whose interior it keeps.
  virtual Trial attempt(const Step& step, double* current, double* next) = 0;
  /// The last attempt stands.
  virtual void accept() = 0;
  virtual SolveRecord record() const = 0;
  /// `estimates` says whether steps estimate their error, which needs earlier slopes.
  virtual void archive(const ArchiveGroup& /*state*/, bool /*estimates*/) {}
};

template <class B>
using StepperPointer = std::unique_ptr<DiffusionStepper<B>>;

/// Alexander's (1977) two-stage SDIRK has its first stage at this fraction of the step, 1 − 1/√2.
/// It is also the weight of the second, which lies at the end.
inline constexpr double stage_time = 0.29289321881345247560;

/// Sees the field at the end of a stage, and whether that was the last.
using StageObserver = std::function<void(const double*, bool)>;

/// Unsplit, second order and L-stable; cells may have no capacity.
template <class B>
StepperPointer<B> make_implicit_stepper(DiffusionOperator<B>& diffusion, ImplicitSystem<B>& system,
                                        StageObserver observer);

/// Douglas's second-order ADI. Needs a diagonal tensor and a positive capacity, constant in time.
template <class B>
StepperPointer<B> make_adi_stepper(DiffusionOperator<B>& diffusion);

/// Heun's method, stable up to steps of 1 / fastest_rate(). Needs capacity as ADI does.
template <class B>
StepperPointer<B> make_explicit_stepper(DiffusionOperator<B>& diffusion);

/// slope = net inflow / storage; applies the boundaries to `temperature` first.
template <class B>
void compute_slope(DiffusionOperator<B>& diffusion, double* temperature, double* slope);

}  // namespace septa
