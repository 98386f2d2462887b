#include "solver/physics/diffusion/implicit_system.hpp"

#include "kernels/instantiate.hpp"
#include "kernels/stopwatch.hpp"
#include "solver/linear/vectors.hpp"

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

}  // namespace

template <class B>
ImplicitSystem<B>::ImplicitSystem(DiffusionOperator<B>& diffusion, const SolverSettings& settings,
                                  bool transient)
    : diffusion_(diffusion),
      matrix_(diffusion.mesh().domain(), diffusion.arms(), Symmetry::symmetric),
      regions_(diffusion, transient),
      separable_(make_separable(diffusion.mesh(), settings, diffusion.uniform())),
      solver_(make_solver(settings)),
      hand_over_(settings, solver_->record()),
      rhs_(diffusion.mesh().new_field()),
      tolerance_(settings.tolerance),
      revision_(diffusion.revision()) {
  regions_.update(rhs_.data());
  check_sources(rhs_.data());
}

template <class B>
std::unique_ptr<StencilSolver<B>> ImplicitSystem<B>::make_solver(const SolverSettings& settings) {
  return std::make_unique<StencilSolver<B>>(matrix_, settings, separable_,
                                            separable_ ? Separability::exact : Separability::none,
                                            border_of(diffusion_));
}

template <class B>
void ImplicitSystem<B>::check_sources(double* scratch) {
  if (std::string remark = regions_.require_balance(scratch); !remark.empty())
    remark_ = std::move(remark);
}

template <class B>
std::string ImplicitSystem<B>::plan() const {
  return solver_->plan() + (separable_ ? " (" + separable_->description() + ")" : "");
}

template <class B>
SolveRecord ImplicitSystem<B>::record() const {
  SolveRecord record = solver_->record();
  record.setup_seconds += assembly_seconds_;
  if (!remark_.empty()) record.notes.push_back(remark_);
  return record;
}

template <class B>
void ImplicitSystem<B>::solve(double rate, double* increment) {
  const bool revised = revision_ != diffusion_.revision();
  if (revised || rate != assembled_rate_) {
    const Stopwatch stopwatch(assembly_seconds_);
    if (revised) regions_.update(increment);
    diffusion_.assemble(rate, matrix_.view());
    if (!separable_) regions_.pin(matrix_.view());  // the direct solver has a pin of its own
    regions_.fill_empty_rows(matrix_.view());
    if (separable_) separable_->set_shift(rate * diffusion_.view().uniform_capacity);
    matrix_.share_rows();
    solver_->invalidate();
    revision_ = diffusion_.revision();
    assembled_rate_ = rate;
  }
  if (revised || diffusion_.time() > 0) check_sources(increment);
  regions_.balance(rhs_.data());
  solver_->solve(rhs_.data(), increment, tolerance_);
  regions_.remove_mean(increment);
}

template <class B>
void ImplicitSystem<B>::solve_from(const double* field, double rate, double* increment) {
  solve(rate, increment);
  Connections<B>* connections = diffusion_.connections();
  if (connections == nullptr || !connections->can_be_cut_off()) return;
  const Subdomain& domain = diffusion_.mesh().domain();
  constexpr int most_solves = 200;
  for (int solves = 1; connections->reconnect(field, increment, rhs_.data()); ++solves) {
    if (solves == most_solves)
      throw NumericalError("the exchanges do not settle on where they are cut off");
    diffusion_.store_ties();
    solve(rate, correction_.ensure(domain.size));
    Vectors<B>::combine(domain, 1, correction_.data(), 1, increment);
  }
}

/// In a step far longer than heat takes to cross a cell, storage is lost beside the conductances,
/// and with it the mean of a closed region. That mean is then found apart.
template <class B>
bool ImplicitSystem<B>::hides_storage(double rate, double* scratch) {
  constexpr double longest_safe_step = 1e6;
  if (std::exchange(stage_revision_, diffusion_.revision()) != diffusion_.revision()) {
    fastest_rate_ = diffusion_.equation().capacity.is_zero() ? 0 : diffusion_.fastest_rate();
    knows_closed_regions_ = false;
  }
  if (fastest_rate_ <= longest_safe_step * rate) return false;
  if (!closed_regions_) closed_regions_.emplace(diffusion_, false);
  if (!std::exchange(knows_closed_regions_, true)) closed_regions_->update(scratch);
  return closed_regions_->count() > 0;
}

template <class B>
void ImplicitSystem<B>::solve_stage(const double* field, double rate, EarlierChange earlier,
                                    double* increment) {
  const bool means_apart = hides_storage(rate, increment);
  if (means_apart) closed_regions_->shed(rhs_.data());
  solve_from(field, rate, increment);
  if (means_apart) closed_regions_->restore_heat(rate, earlier, increment, rhs_.data());
}

template <class B>
void ImplicitSystem<B>::archive(const ArchiveGroup& state) {
  if (const auto settings = hand_over_.archive(state, solver_->record()))
    solver_ = make_solver(*settings);
}

SEPTA_INSTANTIATE_CLASS(ImplicitSystem)

}  // namespace septa
