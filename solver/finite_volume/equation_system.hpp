#pragma once

#include <deque>

#include "solver/finite_volume/diffusion/diffusion_solver.hpp"
#include "solver/finite_volume/diffusion/undershoot.hpp"
#include "solver/finite_volume/face_values.hpp"
#include "solver/finite_volume/ground/damping.hpp"
#include "solver/finite_volume/poles.hpp"
#include "solver/finite_volume/scalar_equation.hpp"
#include "solver/linear/block_solver.hpp"
#include "solver/nonlinear/newton.hpp"

namespace septa {

/// The equations of a set of variables in one implicit stage:
///
///   rate × (M(values) − M(start) − earlier) = net inflow(values)
///
/// The structure of the Jacobian chooses its solver. One equation without advection or reactions is
/// elliptic, and takes multigrid or a direct solve. The others form a block stencil whose rows are
/// divided by their diagonal and by their scalar's scale, so that a residual says how wrong a value
/// is, however little its cell holds.
template <class B>
class EquationSystem final : public NonlinearSystem, private Border<B> {
 public:
  /// A field for each member of the set.
  using Fields = std::vector<CellView<double>>;

  struct Stage {
    double from = 0;  ///< the time of `start`
    double time = 0;
    double rate = 0;
    Fields start{};
    Fields values{};
    Fields earlier{};  ///< optional
    Order order = Order::accurate;
  };

  /// The variables must already point at their initial values. Keeps all references but `numbers`.
  EquationSystem(const Mesh<B>& mesh, const Problem& problem, const std::vector<int>& numbers,
                 Variables& variables);

  const Mesh<B>& mesh() const { return mesh_; }
  int size() const { return static_cast<int>(equations_.size()); }
  ScalarEquation<B>& operator[](int member) { return equations_[member]; }
  const ScalarEquation<B>& operator[](int member) const { return equations_[member]; }
  bool is_elliptic() const;
  bool has_poles(int member) const { return !poles_[member].empty(); }
  /// Sets up the linear solver, which split and explicit steps can do without.
  void prepare_solver();
  /// Null unless it is elliptic.
  DiffusionSolver<B>* elliptic_solver() { return elliptic_ ? &*elliptic_ : nullptr; }
  std::string plan() const;
  SolveRecord record() const;
  /// For an elliptic system that will not be solved again soon.
  void release_solver();
  /// Fields that keep nothing from one call of this class to the next, two for each member. All but
  /// the first must be left with zeros beyond the sides of the grid.
  CellView<double> scratch(int number = 0) const {
    return scratch_[number].ensure(mesh_.domain().size);
  }
  /// `groups` has one for each member.
  void archive(const std::vector<ArchiveGroup>& groups);

  /// Brings the coefficients and the halos to a stage and its present values.
  void set_stage(Stage stage, const FluidFlows& flows);
  const Stage& stage() const { return stage_; }
  const FluidFlows& flows() const { return flows_; }
  /// The same again, once the values have changed. Returns them by their numbers in the problem.
  const ScalarFields& refresh();
  /// A member's range. Takes effect when the matrix is next assembled.
  void set_scale(int member, double scale);

  /// Limits the cross terms of a member.
  void limit_cross_terms(int member);
  Undershoot<B>& undershoot() { return undershoot_; }
  /// As in ScalarEquation, with limits for each member.
  bool lag(const std::vector<FieldRange>& limits);

  Linearity linearity() const override;
  Residual evaluate() override;
  double noise() const override;
  double solve(double tolerance, bool checked) override;
  double advance(double share) override;
  /// −F as of the last evaluate(), times the row weights.
  double* rhs() { return elliptic_ ? elliptic_->rhs().data() : rhs_.data(); }
  /// The last solution of the linear system: interleaved by member, as a field of rows().
  double* correction() { return correction_.ensure(rows_.size); }
  const Subdomain& rows() const { return rows_; }
  /// Its largest entry for each member, as of the last advance().
  const std::vector<double>& largest_corrections() const { return largest_; }

  /// earlier = factor × (M(values) − M(start)), for one member.
  void store_accumulation(int member, double factor, CellView<double> earlier);
  /// Replaces a member's residual by the one that changes it at this rate.
  void set_residual(int member, CellView<const double> slope);
  /// True if the monotone matrix has a positive inverse at this rate: nothing grows faster.
  bool is_monotone(double rate);
  /// 1 / (the diagonal × the scale), and 0 in cells that nothing reaches; null if it is elliptic.
  CellView<const double> row_weights(int member) const {
    return block_ ? row_weights_[member].data() : nullptr;
  }

  /// While this is set, the matrix is the transpose of the Jacobian, but for cross-flow.
  void set_transposed(bool is_transposed);
  /// Solves with the matrix of the present stage, which must be steady.
  void solve_steady_matrix(const Fields& rhs, const Fields& solution, double tolerance);

  bool is_empty() const override;
  void add_product(const double* x, double* y) const override;
  void weigh_rows(int member, double rate);

 private:
  bool works_on_enthalpy(int member) const;
  void update_undershoot(const std::vector<FieldRange>& limits);
  Argument argument(int member);
  void assemble_blocks(double rate);

  const Mesh<B>& mesh_;
  const Problem& problem_;
  FaceValues<B> face_values_;
  mutable std::deque<ScalarEquation<B>> equations_;
  std::deque<Poles<B>> poles_;
  Subdomain rows_;
  Stage stage_;
  FluidFlows flows_;
  ScalarFields by_number_;
  std::vector<Argument> arguments_;
  bool is_fresh_ = false;  ///< the coefficients and halos are those of the present values
  bool is_first_evaluation_ = true;
  bool is_transposed_ = false;
  int solves_in_step_ = 0;
  double last_norm_ = 0;

  std::optional<DiffusionSolver<B>> elliptic_;
  std::optional<Damping<B>> damping_;
  FloatingRegions<B>* losing_storage_ = nullptr;
  std::optional<BlockMatrix<B>> block_;
  std::optional<BlockSolver<B>> block_solver_;
  std::vector<Buffer<B>> row_weights_;
  Buffer<B> rhs_;
  Buffer<B> correction_;
  mutable std::vector<Buffer<B>> scratch_;
  std::vector<double> scales_;
  std::vector<double> largest_;
  Undershoot<B> undershoot_;
  bool knows_undershoot_ = false;
  double assembled_rate_ = -1;
  Index assembled_revision_ = -1;
};

}  // namespace septa
