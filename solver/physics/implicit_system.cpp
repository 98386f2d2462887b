#include "solver/physics/implicit_system.hpp"

#include "kernels/instantiate.hpp"
#include "kernels/stopwatch.hpp"

namespace septa {

template <class B>
ImplicitSystem<B>::ImplicitSystem(const DiffusionOperator<B>& diffusion,
                                  const SolverSettings& settings, bool transient)
    : diffusion_(diffusion),
      matrix_(diffusion.mesh().domain(), diffusion.arms(), Symmetry::symmetric),
      regions_(diffusion, transient),
      solver_(matrix_, settings),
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
    regions_.pin(matrix_.view());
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
