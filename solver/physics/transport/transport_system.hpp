#pragma once

#include <deque>

#include "solver/linear/block_solver.hpp"
#include "solver/physics/resuming.hpp"
#include "solver/physics/transport/cross_limiter.hpp"
#include "solver/physics/transport/transport_operator.hpp"

namespace septa {

/// For a solve whose frozen terms are about to change anyway.
inline constexpr double rough_tolerance = 0.02;

/// The equations of a set of scalars, as one block system:
///
///   rate × storage × (values − start) = net inflow(values)
///
/// Its matrix is the monotone operator's. Each row is divided by its diagonal and by its scalar's
/// scale, so that a residual says how wrong a value is, however little its cell holds.
template <class B>
class TransportSystem final : private Border<B> {
 public:
  /// A field for each scalar of the set.
  using Fields = std::vector<double*>;

  /// Keeps references to `mesh` and `problem`.
  TransportSystem(const Mesh<B>& mesh, const Problem& problem, const std::vector<int>& scalars);

  int size() const { return static_cast<int>(operators_.size()); }
  TransportOperator<B>& operator[](int member) { return operators_[member]; }
  const TransportOperator<B>& operator[](int member) const { return operators_[member]; }
  std::string plan() const { return solver_->plan(); }
  const SolveRecord& record() const { return solver_->record(); }
  /// The same fields by their numbers in the problem, with their boundaries applied.
  const ScalarFields& prepare(const Fields& values);
  double* scratch() { return scratch_.data(); }

  void update(const FluidFlows& flows, double time);
  /// `scalars` has a group for each. Loading follows update().
  void archive(const ArchiveGroup& scalars);
  /// Takes effect when the matrix is next assembled.
  double scale(int member) const { return assembled_scales_[member]; }
  void set_scale(int member, double scale) { scales_[member] = scale; }

  /// Limits the cross terms of the members that must stay bounded. False if there are none left.
  bool limit_cross_terms();
  /// Fixes what is not linear in the accurate operator at these values. False if there is nothing.
  bool freeze(const Fields& values, const std::vector<FieldRange>& limits);

  /// True if the monotone matrix has a positive inverse at this rate: nothing grows faster.
  bool is_monotone(double rate);

  /// Sets up the system for a correction to `values`, and returns the norm of its right-hand side.
  double pose(double rate, const Fields& start, const Fields& values, Order order);
  /// Returns the relative residual.
  double solve(double tolerance);
  /// values += share × the correction. Returns its largest entry for each member.
  const std::vector<double>& correct(const Fields& values, double share = 1);
  /// The share to take of a correction that follows others, from 0.1 to 1.
  double damping(bool is_first);

  bool is_empty() const override;
  void add_product(const double* x, double* y) const override;
  void assemble_rows(int member, double rate);

 private:
  const Subdomain& rows() const { return matrix_.rows(); }
  /// 1 / (the diagonal × the scale), and 0 in cells that nothing reaches.
  const double* row_weights(int member) const { return row_weights_[member].data(); }
  void assemble(double rate);
  std::unique_ptr<BlockSolver<B>> make_solver(const SolverSettings& settings) {
    const Border<B>* border = this;
    return std::make_unique<BlockSolver<B>>(matrix_, settings, border);
  }
  Index revision() const;

  const Mesh<B>& mesh_;
  mutable std::deque<TransportOperator<B>> operators_;
  BlockMatrix<B> matrix_;
  std::unique_ptr<BlockSolver<B>> solver_;
  HandOver hand_over_;
  std::vector<Buffer<B>> row_weights_;
  Buffer<B> rhs_;
  Buffer<B> correction_;
  Buffer<B> last_correction_;
  double last_norm_ = 0;
  double damping_ = 1;
  std::optional<CrossLimiter<B>> cross_limiter_;
  mutable Buffer<B> scratch_;
  mutable Buffer<B> member_values_;
  ScalarFields by_number_;
  std::vector<double> scales_;
  std::vector<double> assembled_scales_;
  std::vector<double> largest_;
  Order order_ = Order::accurate;
  double assembled_rate_ = -1;
  Index assembled_revision_ = -1;
};

}  // namespace septa
