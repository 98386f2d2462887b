#include "solver/finite_volume/diffusion/diffusion_solver.hpp"

#include "kernels/instantiate.hpp"
#include "kernels/stopwatch.hpp"
#include "solver/problem/refusals.hpp"

namespace septa {

namespace {

/// The direct solver is set up only where it would be used, and where its one null mode is all
/// that there is: every axis must conduct. One line needs no transforms.
template <class B>
std::shared_ptr<SeparableInverse<B>> make_separable(const Mesh<B>& mesh,
                                                    const SolverSettings& settings,
                                                    const std::optional<UniformMedium>& medium) {
  const bool wanted =
      settings.method == Method::direct ||
      (settings.method == Method::automatic && settings.format != MatrixFormat::csr &&
       settings.preconditioner == Preconditioning::automatic);
  if (!wanted || !medium || mesh.dimensions() == 1) return nullptr;
  for (const AxisOperator& axis : medium->axes)
    if (axis.cells() > 1 && axis.conductance[1] == 0) return nullptr;
  return std::make_shared<SeparableInverse<B>>(mesh.domain(), medium->axes,
                                               mesh.uniform_thickness());
}

template <class B>
const Border<B>* border_of(const DiffusionOperator<B>& diffusion) {
  const Connections<B>* connections = diffusion.connections();
  return connections == nullptr || connections->is_empty() ? nullptr : connections;
}

/// None unless the matrix's bands are just the conductances.
template <class B>
std::optional<ConductanceLoan<B>> borrow_conductances(DiffusionOperator<B>& diffusion) {
  const Subdomain& domain = diffusion.mesh().domain();
  if (diffusion.is_nonlinear() || diffusion.view().has_cross_terms() ||
      diffusion.connections() != nullptr)
    return std::nullopt;
  for (int axis = 0; axis < domain.dimensions; ++axis)
    if (domain.periodic[axis] && domain.global_cells[axis] == 1) return std::nullopt;
  return ConductanceLoan<B>(domain, diffusion.conductances());
}

}  // namespace

template <class B>
DiffusionSolver<B>::DiffusionSolver(DiffusionOperator<B>& diffusion, const SolverSettings& settings,
                                    bool transient, Jacobian jacobian)
    : diffusion_(diffusion),
      jacobian_(std::move(jacobian)),
      separable_(make_separable(diffusion.mesh(), settings, diffusion.uniform())),
      loan_(jacobian_.is_seldom_solved && !separable_ ? borrow_conductances(diffusion)
                                                      : std::nullopt),
      matrix_(diffusion.mesh().domain(),
              (diffusion.view().has_cross_terms() && jacobian_.border == nullptr
                   ? edge_stencil
                   : star_stencil)(diffusion.mesh().dimensions()),
              jacobian_.symmetry, loan_ ? loan_->bands() : std::array<double*, 3>{}),
      regions_(diffusion),
      solver_(matrix_, settings, separable_, separable_ ? Separability::exact : Separability::none,
              jacobian_.border != nullptr ? jacobian_.border : border_of(diffusion),
              /*is_elliptic=*/true),
      rhs_(diffusion.mesh().new_field()),
      regions_revision_(diffusion.revision()),
      regions_store_(transient),
      may_keep_hierarchy_(diffusion.is_nonlinear() && !diffusion.storage().melts() &&
                          settings.format != MatrixFormat::csr),
      has_cross_terms_(jacobian_.border == nullptr) {
  if (diffusion.wetting() != nullptr) solver_.expect_drift();
  if (diffusion.has_kinks()) {
    if (!transient || !diffusion.equation().stores()) require_level();
    return;
  }
  regions_.update(transient);
  const bool is_aquifer = diffusion.connections() != nullptr || diffusion.mesh().grid().layers;
  if (!transient && is_aquifer && regions_.count() > 0)
    remark_ = "nothing fixes its level in the region around " + regions_.place(0) +
              ", so the mean there is that of `initial`";
  if (!diffusion.is_nonlinear()) check_sources(rhs_.data());
}

/// Regions that are closed for now may open as the iteration goes on, so none is treated as such.
template <class B>
void DiffusionSolver<B>::require_level() {
  if (diffusion_.boundaries().has_outlets()) return;
  FloatingRegions<B> closed(diffusion_);
  closed.update();
  if (closed.count() > 0) refuse_open_level(diffusion_.equation(), closed.place(0));
}

template <class B>
void DiffusionSolver<B>::check_sources(CellView<double> scratch) {
  if (std::string remark = regions_.require_balance(scratch); !remark.empty())
    remark_ = std::move(remark);
}

template <class B>
std::string DiffusionSolver<B>::plan() const {
  return solver_.plan() + (separable_ ? " (" + separable_->description() + ")" : "");
}

template <class B>
SolveRecord DiffusionSolver<B>::record() const {
  SolveRecord record = solver_.record();
  record.setup_seconds += assembly_seconds_;
  if (!remark_.empty()) record.notes.push_back(remark_);
  return record;
}

template <class B>
void DiffusionSolver<B>::drop_cross_terms() {
  has_cross_terms_ = false;
  assembled_revision_ = -1;
}

template <class B>
void DiffusionSolver<B>::find_regions(double rate) {
  if (regions_revision_ == diffusion_.revision() && regions_store_ == (rate > 0)) return;
  if (diffusion_.has_kinks()) {
    if (std::exchange(regions_store_, rate > 0) && rate == 0) require_level();
    return;
  }
  const Stopwatch stopwatch(assembly_seconds_);
  regions_revision_ = diffusion_.revision();
  regions_store_ = rate > 0;
  regions_.update(regions_store_);
}

template <class B>
void DiffusionSolver<B>::assemble(double rate) {
  const Stopwatch stopwatch(assembly_seconds_);
  const StencilView& matrix = matrix_.view();
  JacobianBlock block{matrix.centre};
  for (int axis = 0; !loan_ && axis < diffusion_.mesh().dimensions(); ++axis) {
    block.lower[axis] = matrix.lower[axis];
    if (!matrix_.is_symmetric()) block.upper[axis] = matrix.upper[axis];
  }
  if (jacobian_.store)
    jacobian_.store(rate, block);
  else
    Assembly<B, ScalarLaw<false>>::add_jacobian({diffusion_.view()}, matrix_.domain(), {}, rate,
                                                false, block);
  diffusion_.complete(matrix, has_cross_terms_);
  if (!separable_) regions_.pin(matrix);  // the direct solver has a pin of its own
  regions_.fill_empty_rows(matrix);
  if (separable_) separable_->set_shift(rate * diffusion_.view().uniform_capacity);
  matrix_.share_rows();
  solver_.take_new_values(keeps_hierarchy_);
  assembled_revision_ = diffusion_.revision();
  assembled_rate_ = rate;
}

template <class B>
double DiffusionSolver<B>::solve(double rate, CellView<double> increment, double tolerance,
                                 bool checked) {
  keeps_hierarchy_ = keeps_hierarchy_ && rate == assembled_rate_ && regions_.count() == 0 &&
                     solver_.record().preconditioner == name_of(Preconditioning::multigrid);
  if (!keeps_hierarchy_) find_regions(rate);
  const bool revised = assembled_revision_ != diffusion_.revision();
  if (revised || diffusion_.data_varies()) check_sources(increment);
  if (revised || rate != assembled_rate_) assemble(rate);
  regions_.balance(rhs_.data());
  const auto run = [&] {
    return checked ? solver_.solve(rhs_.data(), increment, tolerance)
                   : solver_.solve_unchecked(rhs_.data(), increment, tolerance);
  };
  const double residual = loan_ ? loan_->during(run, assembly_seconds_) : run();
  regions_.remove_mean(increment);
  return residual;
}

template <class B>
FloatingRegions<B>* DiffusionSolver<B>::regions_that_lose_storage(double rate) {
  constexpr double longest_safe_step = 1e6;
  if (rate == 0 || !diffusion_.equation().stores()) return nullptr;
  if (std::exchange(stage_revision_, diffusion_.revision()) != diffusion_.revision()) {
    const auto rates = diffusion_.rates();
    fastest_rate_ = rates.all_cells_store ? rates.fastest : HUGE_VAL;
    knows_closed_regions_ = false;
  }
  if (fastest_rate_ <= longest_safe_step * rate) return nullptr;
  if (!closed_regions_) closed_regions_.emplace(diffusion_);
  if (!std::exchange(knows_closed_regions_, true)) closed_regions_->update();
  return closed_regions_->count() > 0 ? &*closed_regions_ : nullptr;
}

template <class B>
void DiffusionSolver<B>::archive(const ArchiveGroup& state) {
  keep_hand_over(state, solver_);
}

SEPTA_INSTANTIATE_CLASS(DiffusionSolver)

}  // namespace septa
