#include "solver/linear/checked_solver.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "kernels/stopwatch.hpp"
#include "solver/linear/history.hpp"
#include "solver/linear/system_export.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();

/// A power of two that keeps the squares of a vector's entries far from overflow and underflow.
double safe_scale(double largest) {
  const int exponent = std::ilogb(largest);
  return std::abs(exponent) < 100 ? 1 : std::ldexp(1, std::min(-exponent, 1000));
}

}  // namespace

template <class B>
CheckedSolver<B>::CheckedSolver(const Subdomain& domain, const SolverSettings& settings,
                                std::vector<Strategy> strategies)
    : domain_(domain), settings_(settings), strategies_(std::move(strategies)) {
  clear_record();
}

template <class B>
void CheckedSolver<B>::clear_record() {
  record_ = {};
  record_.method = name_of(strategy().method);
  record_.preconditioner = name_of(strategy().preconditioner);
}

template <class B>
std::string CheckedSolver<B>::plan() const {
  return strategy().name() + ", " + strategy().reason;
}

template <class B>
void CheckedSolver<B>::build_strategy() {
  record_.method = name_of(strategy().method);
  record_.preconditioner = name_of(strategy().preconditioner);
  residual_.ensure(domain_.size);
  preconditioner_ = make_preconditioner(strategy());
  krylov_.reset();
  switch (strategy().method) {
    case Method::cg: krylov_ = make_cg<B>(domain_); break;
    case Method::bicgstab: krylov_ = make_bicgstab<B>(domain_); break;
    case Method::gmres: krylov_ = make_gmres<B>(domain_); break;
    default: correction_.ensure(domain_.size);
  }
}

template <class B>
void CheckedSolver<B>::release() {
  if (!krylov_) return;
  krylov_.reset();
  preconditioner_.reset();
}

template <class B>
void CheckedSolver<B>::set_up() {
  if (preconditioner_ && up_to_date_) return;
  const Stopwatch stopwatch(record_.setup_seconds);
  if (!preconditioner_) build_strategy();
  load_values();
  note(preconditioner_->refresh());
  B::synchronize();
  up_to_date_ = true;
}

template <class B>
double CheckedSolver<B>::solve(const double* b, double* x, double tolerance) {
  const double largest = Vectors<B>::largest_magnitude(domain_, b);
  if (!std::isfinite(largest)) throw NumericalError("its equations hold NaN or infinity");
  if (largest == 0) {
    B::fill_bytes(x, 0, domain_.size * sizeof(double));
    return 0;
  }
  const double scale = safe_scale(largest);
  SystemSink* sink = exported_ ? nullptr : SystemSink::active();

  for (;; ++current_, preconditioner_.reset()) {
    set_up();
    if (sink != nullptr && !std::exchange(exported_, true))
      note(sink->take_system(SystemExport<B>::read(domain_, *this, border(), b)));
    const Outcome outcome = iterate(b, scale, x, tolerance);
    const bool last = current_ + 1 == strategies_.size();
    if (outcome.converged || last) {
      if (outcome.iterations > record_.iterations) record_.history = outcome.history;
      record_.iterations = std::max(record_.iterations, outcome.iterations);
      record_.residual = std::max(record_.residual, outcome.residual);
    }
    if (outcome.converged) {
      if (scale != 1) Vectors<B>::combine(domain_, 1 / scale, x, 0, x);
      if (sink != nullptr) sink->take_solution(SystemExport<B>::packed(domain_, x));
      return outcome.residual;
    }
    const std::string failure =
        fmt::format("{} did not converge: residual {:.2g} after {} iterations, against {:g}",
                    strategy().name(), outcome.residual, outcome.iterations, tolerance);
    if (last)
      throw NumericalError(failure +
                           ". Raise solver.max_iterations or try another solver.preconditioner");
    note(failure + "; handed over to " + strategies_[current_ + 1].name());
  }
}

/// A method's own residual drifts from the true one, so it is restarted from the true one for as
/// long as that helps. For a direct solver this is iterative refinement.
template <class B>
auto CheckedSolver<B>::iterate(const double* b, double scale, double* x, double tolerance)
    -> Outcome {
  const Stopwatch stopwatch(record_.solve_seconds);
  double* r = residual_.data();
  B::fill_bytes(x, 0, domain_.size * sizeof(double));
  const double rhs_norm = Vectors<B>::combine(domain_, scale, b, 0, r);
  const double target = std::max(tolerance, epsilon) * rhs_norm;
  Outcome outcome;
  for (double previous = HUGE_VAL;;) {
    // A restart aims lower, or rounding would leave it just short again.
    const double aim = previous == HUGE_VAL ? target : target / 2;
    outcome.iterations += improve(x, aim, settings_.max_iterations - outcome.iterations);
    // The caller gets x / scale, so the residual must show if that overflows or underflows.
    if (scale != 1)
      for (const double factor : {1 / scale, scale}) Vectors<B>::combine(domain_, factor, x, 0, x);
    this->apply(x, r, nullptr, nullptr);
    const double norm = Vectors<B>::combine(domain_, scale, b, -1, r);
    outcome.residual = norm / rhs_norm;
    if (krylov_)
      extend_history(outcome.history, krylov_->history(), rhs_norm,
                     {outcome.iterations, outcome.residual});
    outcome.converged = outcome.residual <= tolerance;
    if (outcome.converged) return outcome;
    if (!(norm < 0.7 * previous) || outcome.iterations >= settings_.max_iterations) {
      outcome.converged =
          outcome.residual <= settings_.tolerance || is_at_round_off(norm, rhs_norm, x);
      return outcome;
    }
    previous = norm;
  }
}

template <class B>
int CheckedSolver<B>::improve(double* x, double target, int limit) {
  if (strategy().method != Method::direct)
    return krylov_->improve(*this, *preconditioner_, residual_.data(), x, target, limit);
  preconditioner_->apply(residual_.data(), correction_.data(), nullptr);
  Vectors<B>::combine(domain_, 1, correction_.data(), 1, x);
  return 0;
}

/// True if the residual is no larger than the rounding error of computing it. A nearly singular
/// system passes that test with any huge x, so the residual must also be small.
template <class B>
bool CheckedSolver<B>::is_at_round_off(double residual_norm, double rhs_norm, double* x) {
  multiply_magnitudes(x, residual_.data());
  const double terms = Vectors<B>::combine(domain_, 1, residual_.data(), 0, residual_.data());
  if (!(residual_norm <= 4 * epsilon * (terms + rhs_norm) && residual_norm < 1e-3 * rhs_norm))
    return false;
  note("the tolerance is below round-off; solved to a backward error at round-off instead");
  return true;
}

template <class B>
void CheckedSolver<B>::note(const std::string& text) {
  std::vector<std::string>& notes = record_.notes;
  if (!text.empty() && std::ranges::find(notes, text) == notes.end()) notes.push_back(text);
}

SEPTA_INSTANTIATE_CLASS(CheckedSolver)

}  // namespace septa
