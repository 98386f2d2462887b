#pragma once

#include <functional>
#include <memory>

#include "solver/finite_volume/diffusion/diffusion_operator.hpp"
#include "solver/time/step.hpp"

namespace septa {

struct Trial {
  double error = 0;  ///< the largest local error, in the field's units
  int order = 3;
  Budget entered;  ///< over the step, through boundaries and from sources
  FieldChange change;
};

/// A scheme with fused kernels for one linear diffusion equation, in place of the SDIRK method.
template <class B>
class DiffusionStepper {
 public:
  virtual ~DiffusionStepper() = default;
  /// Computes `next` from `current`, whose boundaries are applied and whose interior it keeps.
  virtual Trial attempt(const Step& step, CellView<double> current, CellView<double> next) = 0;
  /// The last attempt stands.
  virtual void accept() = 0;
  /// The field has been replaced, so earlier steps say nothing about the next.
  virtual void forget() {}
  virtual SolveRecord record() const = 0;
  /// `estimates` says whether steps estimate their error, which needs earlier slopes.
  virtual void archive(const ArchiveGroup& /*state*/, bool /*estimates*/) {}
};

template <class B>
using StepperPointer = std::unique_ptr<DiffusionStepper<B>>;

/// Douglas's second-order ADI. Needs a diagonal tensor and a positive capacity, constant in time.
template <class B>
StepperPointer<B> make_adi_stepper(DiffusionOperator<B>& diffusion);

/// Heun's method, stable up to steps of 1 / the fastest rate. Needs capacity as ADI does.
template <class B>
StepperPointer<B> make_explicit_stepper(DiffusionOperator<B>& diffusion);

/// slope = net inflow / storage; applies the boundaries to `temperature` first.
template <class B>
void compute_slope(DiffusionOperator<B>& diffusion, CellView<double> temperature,
                   CellView<double> slope);

}  // namespace septa
