#include "solver/linear/checked_solver.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "kernels/stopwatch.hpp"
#include "solver/linear/history.hpp"
#include "solver/linear/row_scales.hpp"
#include "solver/linear/system_export.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();

constexpr const char* round_off_note =
    "the tolerance is below round-off; solved to a backward error at round-off instead";
/// A nearly singular system is at round-off with any huge x, so its residual must also be small.
constexpr double most_round_off = 1e-3;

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
std::string CheckedSolver<B>::strategy_names() const {
  std::string names;
  for (const Strategy& one : strategies_) names += one.name() + "; ";
  return names;
}

template <class B>
void CheckedSolver<B>::hand_over_to(Index number) {
  if (number <= strategy_number() || number >= std::ssize(strategies_)) return;
  current_ = number;
  preconditioner_.reset();
  clear_record();
}

template <class B>
void CheckedSolver<B>::equilibrate(const double* diagonal) {
  Buffer<B> ones(std::vector<double>(domain_.size, 1));
  Buffer<B> sums(domain_.size);
  multiply_magnitudes(ones.data(), sums.data());
  rows_ = std::make_shared<RowScales<B>>(domain_, std::move(sums), diagonal);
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
  residual_ = {};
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
    Outcome outcome = iterate(b, scale, x, tolerance);
    if (rows_ && outcome.converged) refine_rows(b, scale, x, tolerance, outcome);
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

template <class B>
double CheckedSolver<B>::solve_unchecked(const double* b, double* x, double tolerance) {
  const int most_iterations = strategy().preconditioner == Preconditioning::multigrid ? 100 : 1000;
  try {
    set_up();
  } catch (const NumericalError& error) {
    throw SolverBreakdown(error.what());
  }
  SystemSink* sink = std::exchange(exported_, true) ? nullptr : SystemSink::active();
  if (sink != nullptr) note(sink->take_system(SystemExport<B>::read(domain_, *this, border(), b)));
  const Stopwatch stopwatch(record_.solve_seconds);
  B::fill_bytes(x, 0, domain_.size * sizeof(double));
  const double norm = Vectors<B>::combine(domain_, 1, b, 0, residual_.data());
  const int iterations =
      improve(x, tolerance * norm, std::min(settings_.max_iterations, most_iterations));
  record_.iterations = std::max(record_.iterations, iterations);
  if (sink != nullptr) sink->take_solution(SystemExport<B>::packed(domain_, x));
  this->apply(x, residual_.data(), nullptr, nullptr);
  return Vectors<B>::combine(domain_, 1, b, -1, residual_.data()) / norm;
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
  // Going on to what refine_rows() asks costs less than a restart.
  const double first_aim =
      rows_ ? std::clamp(tolerance * rows_->norm(b, scale) / rows_->column_spread(),
                         epsilon * rhs_norm, target)
            : target;
  Outcome outcome;
  for (double previous = HUGE_VAL;;) {
    // A restart aims lower, or rounding would leave it just short again.
    const double aim = previous == HUGE_VAL ? first_aim : target / 2;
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

/// Iterative refinement, until the residual is small for the least row. Rows that are at round-off
/// are left out of each correction, or the noise of large ones would drown the rest.
template <class B>
void CheckedSolver<B>::refine_rows(const double* b, double scale, double* x, double tolerance,
                                   Outcome& outcome) {
  const Stopwatch stopwatch(record_.solve_seconds);
  double* r = residual_.data();
  double* work = correction_.ensure(domain_.size);
  Buffer<B> change;
  const auto solve_for_change = [&](double aim) {
    B::fill_bytes(change.ensure(domain_.size), 0, domain_.size * sizeof(double));
    outcome.iterations +=
        improve(change.data(), aim, settings_.max_iterations - outcome.iterations);
  };
  const double rhs_norm = Vectors<B>::combine(domain_, scale, b, 0, r);
  const double equilibrated_rhs = rows_->norm(b, scale);
  const double reference = equilibrated_rhs / rows_->column_spread();
  const double target = std::max(tolerance, epsilon) * reference;
  if (!(target > 1e-150 && target < 1e150))  // squares must stay in range
    throw NumericalError(strategy().name() + " cannot span the scales of the rows and columns");

  typename RowScales<B>::Norms norms{};
  double best = HUGE_VAL;
  // A large row may cross its rounding in any pass, so one setback is no stall.
  for (int setbacks = 0;; Vectors<B>::combine(domain_, 1, change.data(), 1, x)) {
    this->apply(x, r, nullptr, nullptr);
    multiply_magnitudes(x, work);
    norms = rows_->sift(b, scale, r, work);
    if (norms.excess <= target) break;
    if (!(norms.excess < 0.7 * best)) ++setbacks;
    best = std::min(best, norms.excess);
    if (setbacks > 3 || outcome.iterations >= settings_.max_iterations) {
      outcome.converged = false;
      outcome.residual = norms.excess / reference;
      return;
    }
    solve_for_change(std::max(target / 2 / norms.excess, 1e-4) *
                     Vectors<B>::combine(domain_, 1, r, 0, r));
  }
  outcome.residual = norms.plain / rhs_norm;
  const double equilibrated = norms.equilibrated / equilibrated_rhs;
  bool is_determined = equilibrated <= std::max(tolerance, most_round_off);
  // The rounding of large rows may move what only small entries hold in place.
  if (const double harmless = 1e-6 * reference; is_determined && norms.rounding > harmless) {
    Vectors<B>::combine(domain_, 1, work, 0, r);
    solve_for_change(std::max(harmless, epsilon * norms.rounding));
    is_determined = Vectors<B>::largest_magnitude(domain_, change.data()) <=
                    1e-2 * Vectors<B>::largest_magnitude(domain_, x);
  }
  if (!is_determined)
    throw NumericalError(strategy().name() + " found a solution that rounding leaves in doubt");
  if (std::max(outcome.residual, equilibrated) > tolerance) note(round_off_note);
}

template <class B>
int CheckedSolver<B>::improve(double* x, double target, int limit) {
  if (strategy().method != Method::direct)
    return krylov_->improve(*this, *preconditioner_, residual_.data(), x, target, limit);
  preconditioner_->apply(residual_.data(), correction_.data(), nullptr);
  Vectors<B>::combine(domain_, 1, correction_.data(), 1, x);
  return 0;
}

/// True if the residual is no larger than the rounding error of computing it.
template <class B>
bool CheckedSolver<B>::is_at_round_off(double residual_norm, double rhs_norm, double* x) {
  multiply_magnitudes(x, residual_.data());
  const double terms = Vectors<B>::combine(domain_, 1, residual_.data(), 0, residual_.data());
  if (!(residual_norm <= 4 * epsilon * (terms + rhs_norm) &&
        residual_norm < most_round_off * rhs_norm))
    return false;
  note(round_off_note);
  return true;
}

template <class B>
void CheckedSolver<B>::note(const std::string& text) {
  std::vector<std::string>& notes = record_.notes;
  if (!text.empty() && std::ranges::find(notes, text) == notes.end()) notes.push_back(text);
}

SEPTA_INSTANTIATE_CLASS(CheckedSolver)

}  // namespace septa
