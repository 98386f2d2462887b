#include "solver/linear/stencil_solver.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "kernels/stopwatch.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();

template <class B>
MatrixStructure structure_of(const StencilMatrix<B>& matrix, Separability separability) {
  const Subdomain& domain = matrix.domain();
  int long_axes = 0;
  for (const int cells : domain.global_cells) long_axes += cells > 1 ? 1 : 0;
  const bool is_star = matrix.view().arms == domain.dimensions;
  return {matrix.is_symmetric(), is_star && long_axes <= 1, separability};
}

bool is_triangular(Preconditioning kind) {
  return kind == Preconditioning::ic0 || kind == Preconditioning::ilu0 ||
         kind == Preconditioning::ssor;
}

/// A power of two that keeps the squares of a vector's entries far from overflow and underflow.
double safe_scale(double largest) {
  const int exponent = std::ilogb(largest);
  return std::abs(exponent) < 100 ? 1 : std::ldexp(1, std::min(-exponent, 1000));
}

}  // namespace

template <class B>
StencilSolver<B>::StencilSolver(const StencilMatrix<B>& matrix, const SolverSettings& settings,
                                PreconditionerPointer<B> separable, Separability separability)
    : matrix_(matrix),
      settings_(settings),
      strategies_(choose_strategies(settings, structure_of(matrix, separability))),
      separable_(std::move(separable)) {
  record_.method = name_of(strategy().method);
  record_.preconditioner = name_of(strategy().preconditioner);
}

template <class B>
std::string StencilSolver<B>::plan() const {
  return strategy().name() + ", " + strategy().reason;
}

template <class B>
void StencilSolver<B>::build_strategy() {
  const Subdomain& domain = matrix_.domain();
  const Preconditioning kind = strategy().preconditioner;
  const bool in_csr = settings_.format == MatrixFormat::csr;
  residual_.ensure(domain.size);
  if (!csr_ && (in_csr || is_triangular(kind)))
    csr_.emplace(domain, stencil_pattern(domain, matrix_.arms()));
  if (in_csr) {
    operator_ = std::make_unique<MatrixOperator<B, CsrMatrix<B>>>(*csr_);
  } else {
    operator_ = std::make_unique<MatrixOperator<B, StencilMatrix<B>>>(matrix_);
  }
  record_.method = name_of(strategy().method);
  record_.preconditioner = name_of(kind);

  if (strategy().method == Method::direct) {
    preconditioner_ = separable_ ? std::move(separable_) : make_line_solver(matrix_);
    correction_.ensure(domain.size);
    return;
  }
  krylov_ = strategy().method == Method::cg ? make_cg<B>(domain) : make_bicgstab<B>(domain);
  switch (kind) {
    case Preconditioning::fsai:
      preconditioner_ = in_csr ? make_fsai(*csr_) : make_fsai(matrix_);
      break;
    case Preconditioning::direct: preconditioner_ = std::move(separable_); break;
    case Preconditioning::line: preconditioner_ = make_line_solver(matrix_); break;
    case Preconditioning::jacobi: preconditioner_ = make_jacobi(matrix_); break;
    case Preconditioning::none: preconditioner_ = make_identity(matrix_); break;
    default: preconditioner_ = make_triangular(*csr_, kind);
  }
}

template <class B>
void StencilSolver<B>::set_up() {
  if (preconditioner_ && up_to_date_) return;
  const Stopwatch stopwatch(record_.setup_seconds);
  if (!preconditioner_) build_strategy();
  if (csr_) csr_->copy_values(matrix_);
  note(preconditioner_->refresh());
  B::synchronize();
  up_to_date_ = true;
}

template <class B>
void StencilSolver<B>::solve(const double* b, double* x) {
  const Subdomain& domain = matrix_.domain();
  const double largest = Vectors<B>::largest_magnitude(domain, b);
  if (!std::isfinite(largest)) throw NumericalError("its equations hold NaN or infinity");
  if (largest == 0) return B::fill_bytes(x, 0, domain.size * sizeof(double));
  const double scale = safe_scale(largest);

  for (;; ++current_, preconditioner_.reset()) {
    set_up();
    const Outcome outcome = iterate(b, scale, x);
    const bool last = current_ + 1 == strategies_.size();
    if (outcome.converged || last) {
      record_.iterations = std::max(record_.iterations, outcome.iterations);
      record_.residual = std::max(record_.residual, outcome.residual);
    }
    if (outcome.converged) break;
    const std::string failure =
        fmt::format("{} did not converge: residual {:.2g} after {} iterations, against {:g}",
                    strategy().name(), outcome.residual, outcome.iterations, settings_.tolerance);
    if (last)
      throw NumericalError(failure +
                           ". Raise solver.max_iterations or try another solver.preconditioner");
    note(failure + "; handed over to " + strategies_[current_ + 1].name());
  }
  if (scale != 1) Vectors<B>::combine(domain, 1 / scale, x, 0, x);
}

/// A method's own residual drifts from the true one, so it is restarted from the true one for as
/// long as that helps. For a direct solver this is iterative refinement.
template <class B>
auto StencilSolver<B>::iterate(const double* b, double scale, double* x) -> Outcome {
  const Stopwatch stopwatch(record_.solve_seconds);
  const Subdomain& domain = matrix_.domain();
  double* r = residual_.data();
  B::fill_bytes(x, 0, domain.size * sizeof(double));
  const double rhs_norm = Vectors<B>::combine(domain, scale, b, 0, r);
  const double target = std::max(settings_.tolerance, epsilon) * rhs_norm;
  Outcome outcome;
  for (double previous = HUGE_VAL;;) {
    // A restart aims lower, or rounding would leave it just short again.
    const double aim = previous == HUGE_VAL ? target : target / 2;
    outcome.iterations += improve(x, aim, settings_.max_iterations - outcome.iterations);
    operator_->apply(x, r, nullptr, nullptr);
    const double norm = Vectors<B>::combine(domain, scale, b, -1, r);
    outcome.residual = norm / rhs_norm;
    outcome.converged = outcome.residual <= settings_.tolerance;
    if (outcome.converged) return outcome;
    if (!(norm < 0.7 * previous) || outcome.iterations >= settings_.max_iterations) {
      outcome.converged = is_at_round_off(norm, rhs_norm, x);
      return outcome;
    }
    previous = norm;
  }
}

template <class B>
int StencilSolver<B>::improve(double* x, double target, int limit) {
  if (strategy().method != Method::direct)
    return krylov_->improve(*operator_, *preconditioner_, residual_.data(), x, target, limit);
  preconditioner_->apply(residual_.data(), correction_.data(), nullptr);
  Vectors<B>::combine(matrix_.domain(), 1, correction_.data(), 1, x);
  return 0;
}

/// True if the residual is no larger than the rounding error of computing it. A nearly singular
/// system passes that test with any huge x, so the residual must also be small.
template <class B>
bool StencilSolver<B>::is_at_round_off(double residual_norm, double rhs_norm, double* x) {
  matrix_.multiply_magnitudes(x, residual_.data());
  const double terms =
      Vectors<B>::combine(matrix_.domain(), 1, residual_.data(), 0, residual_.data());
  if (!(residual_norm <= 4 * epsilon * (terms + rhs_norm) && residual_norm < 1e-3 * rhs_norm))
    return false;
  note("the tolerance is below round-off; solved to a backward error at round-off instead");
  return true;
}

template <class B>
void StencilSolver<B>::note(const std::string& text) {
  std::vector<std::string>& notes = record_.notes;
  if (!text.empty() && std::ranges::find(notes, text) == notes.end()) notes.push_back(text);
}

SEPTA_INSTANTIATE_CLASS(StencilSolver)

}  // namespace septa
