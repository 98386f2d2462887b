#pragma once

namespace septa {

struct Residual {
  double norm = 0;
  double accumulation = 0;  ///< the norm of that term alone, which gives the residual a scale
  double flows = 0;         ///< likewise, for a system that damps itself
  double net = 0;           ///< the sum of its entries, which a budget would show
  double gross = 0;         ///< that of the sizes of the accumulations
};

/// F(u) = 0, with an iterate u that the system holds.
class NonlinearSystem {
 public:
  enum class Linearity { linear, piecewise_linear, nonlinear };

  virtual ~NonlinearSystem() = default;

  virtual Linearity linearity() const = 0;
  /// F at the iterate; NaN if that lies where F is not defined.
  virtual Residual evaluate() = 0;
  /// A norm of F at the iterate that is so small that it means nothing.
  virtual double noise() const { return 0; }
  /// Solves J δ = −F for the last F, to a relative tolerance, and returns what was reached. A
  /// checked solve reaches it or throws.
  virtual double solve(double tolerance, bool checked) = 0;
  /// u += share × δ. Returns the largest change as a share of the range of u, or 0 for rounding.
  virtual double advance(double share) = 0;
};

struct NewtonSettings {
  double tolerance = 1e-8;  ///< on the residual, relative to the first one
  /// Or, for a linear system, relative to its accumulation, once the sum of its entries vanishes.
  double sufficient = 0;
  double least_scale = 0;  ///< an earlier residual of the same system, which counts as the first
  /// A small residual can hide a large error. If this is set, the iteration goes on until a
  /// correction is smaller, each aiming at `refined_tolerance`: iterative refinement.
  double settled_change = 0;
  double refined_tolerance = 0;
  bool starts_close = false;  ///< so that one exact correction may be enough
  /// If above 0, the system damps its own corrections, and may take this many. Its residual is then
  /// relative to its own terms.
  int damped_iterations = 0;
  double accumulation_weight = 1;  ///< among those terms
  double loosest_solve = 0.01;     ///< of such a system
  double trusted_change = 1e-4;    ///< after a larger correction, its residual may hide an error
};

struct NewtonOutcome {
  bool converged = false;
  double residual = 0;  ///< relative
  double scale = 0;     ///< what it is relative to
};

/// Inexact Newton's method, with backtracking unless the system damps itself. A linear system takes
/// one solve.
NewtonOutcome solve_by_newton(NonlinearSystem& system, const NewtonSettings& settings);

}  // namespace septa
