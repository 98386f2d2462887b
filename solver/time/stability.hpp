#pragma once

#include <deque>

#include "solver/problem/archive.hpp"
#include "solver/problem/problem.hpp"
#include "solver/time/runge_kutta.hpp"

namespace septa {

/// The rates [1/s] that limit explicit steps of one field.
struct Stiffness {
  double advection = 0;  ///< the largest Σ |u| / width, plus the frequency of buoyancy
  Point diffusion{};     ///< the largest eigenvalue along each axis
  bool bounded = false;  ///< limited advection, which must also make no new extremes
  bool may_be_implicit = true;
  /// Line solves commute only in a plain box. Elsewhere, their product along so many axes or more
  /// is stable only for moderate steps.
  int clashing_axes = 4;
  double damping = 0;      ///< the largest eigenvalue of all friction that is never implicit
  bool is_upwind = false;  ///< by the third-order scheme, without a limiter
  /// These two also bound accurate steps. They are already part of the rates above.
  double reaction = 0;  ///< or drag
  double rotation = 0;

  /// The longest stable step, or the longest that also keeps the field bounded.
  double limit(const ImplicitAxes& implicit, bool keep_bounded) const;
  /// The longest explicit step of a scalar that takes nine stages; see scalar_stages.hpp.
  double nine_stage_limit() const { return (bounded ? 6 : 2) * limit({}, true); }
  /// The longest step at which those line solves are stable together.
  double factored_limit(const ImplicitAxes& implicit) const;
  /// The fewest axes, stiffest first, that bring limit() up to `step`; or those of the scheme.
  ImplicitAxes choose_axes(Scheme scheme, double step, bool keep_bounded) const;
};

/// Estimates the trapezoidal rule's error from the history of an integral such as the energy.
/// Unlike an estimate cell by cell, it needs no extra field.
class SignalMonitor {
 public:
  void add(double time, double value);
  void forget() { history_.clear(); }
  /// The step at which Δt³/12 times the third derivative reaches `allowed`.
  double longest_step(double allowed) const;
  void archive(const ArchiveGroup& state);

 private:
  std::deque<std::array<double, 2>> history_;
};

/// Such as "x and z", or "no axis".
std::string list_axes(const ImplicitAxes& axes);

}  // namespace septa
