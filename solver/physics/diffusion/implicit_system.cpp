#include "solver/physics/diffusion/implicit_system.hpp"

#include "kernels/instantiate.hpp"
#include "kernels/stopwatch.hpp"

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
                                               mesh.uniform_thickness(), mesh.geometry().mask);
}

}  // namespace

template <class B>
ImplicitSystem<B>::ImplicitSystem(const DiffusionOperator<B>& diffusion,
                                  const SolverSettings& settings, bool transient,
                                  const std::optional<UniformMedium>& without_holes)
    : diffusion_(diffusion),
      matrix_(diffusion.mesh().domain(), diffusion.arms(), Symmetry::symmetric),
      regions_(diffusion, transient),
      separable_(make_separable(diffusion.mesh(), settings,
                                diffusion.uniform() ? diffusion.uniform() : without_holes)),
      solver_(matrix_, settings, separable_,
              !separable_
                  ? Separability::none
                  : (diffusion.uniform() ? Separability::exact : Separability::but_for_holes)),
      rhs_(diffusion.mesh().new_field()),
      revision_(diffusion.revision()) {
  regions_.update(rhs_.data());
  check_sources();
}

template <class B>
void ImplicitSystem<B>::check_sources() {
  if (std::string remark = regions_.require_balance(); !remark.empty()) remark_ = std::move(remark);
}

template <class B>
std::string ImplicitSystem<B>::plan() const {
  return solver_.plan() + (separable_ ? " (" + separable_->description() + ")" : "");
}

template <class B>
SolveRecord ImplicitSystem<B>::record() const {
  SolveRecord record = solver_.record();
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
    solver_.invalidate();
    revision_ = diffusion_.revision();
    assembled_rate_ = rate;
  }
  if (diffusion_.time() > 0) check_sources();
  regions_.balance(rhs_.data());
  solver_.solve(rhs_.data(), increment);
  regions_.remove_mean(increment);
}

SEPTA_INSTANTIATE_CLASS(ImplicitSystem)

}  // namespace septa
