#pragma once

#include <deque>

#include "solver/finite_volume/equation_set.hpp"
#include "solver/physics/model.hpp"

namespace septa {

/// A flow without inertia, or none, and all the scalars of its problem.
///
/// The flow is solved for the scalars as predicted, and the scalars under that flow. Where they
/// drive it, Picard's iteration repeats that until the two agree.
template <class B>
class ImplicitCoupling final : public Model {
 public:
  /// Keeps both references.
  ImplicitCoupling(Mesh<B>& mesh, const Problem& problem);

  void begin(double time) override;
  void report(Diagnostics& diagnostics) override;
  Named<SolveRecord> solves() const override;
  void archive(const ArchiveGroup& state) override;

  StepLimits limits(const Step& ahead) override;
  StepError attempt(const Step& step) override;
  double accept(const Step& step) override;
  double change_within(double length) override;
  void add_gradient(GradientRequest& request, std::vector<double>& gradient) override;
  const double* mean_rise() override { return flow_ ? flow_->mean_rise() : nullptr; }

 private:
  /// A scalar that the flow depends on.
  struct Driver {
    int number;
    EquationSet<B>* set = nullptr;
    int member = 0;
    Buffer<B> seen{};  ///< by the flow, at the end of the step
    Buffer<B> correction{};

    FieldState<B>& state() const { return set->state(member); }
  };

  FluidFlows flows() { return flow_ ? flow_->flows() : FluidFlows{}; }
  void show_present(Driver& driver);
  void show_pressure(const Step& step);
  StepError attempt_once(const Step& step);
  double disagreement(const Step& step);

  const Mesh<B>& mesh_;
  const Problem& problem_;
  Variables for_flow_;
  Variables for_scalars_;
  std::vector<Driver> drivers_;
  std::unique_ptr<QuasiStaticFlow> flow_;
  CellView<const double> liquid_{};  ///< of the scalar that freezes the flow, if one does
  std::deque<EquationSet<B>> sets_;
  Anderson<B> anderson_;
  Anderson<B> damping_;
};

}  // namespace septa
