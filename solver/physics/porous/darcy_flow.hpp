#pragma once

#include "solver/finite_volume/equation_set.hpp"
#include "solver/finite_volume/ground/evaporation.hpp"
#include "solver/finite_volume/ground/zone_budgets.hpp"
#include "solver/physics/model.hpp"
#include "solver/time/forcing.hpp"

namespace septa {

/// Darcy flow: a diffusing pressure, and the velocity that follows from it.
template <class B>
class DarcyFlow final : public QuasiStaticFlow {
 public:
  /// Keeps all references. It reads the scalars from `variables`, and shows its pressure there.
  DarcyFlow(const Mesh<B>& mesh, const Problem& problem, Variables& variables);

  void begin(double time) override;
  void report(Diagnostics& diagnostics) override;
  Named<SolveRecord> solves() const override { return pressure_.solves(); }
  void archive(const ArchiveGroup& state) override;

  StepLimits limits(const Step& ahead) override;
  StepError attempt(const Step& step) override;
  double accept(const Step& step) override;
  double change_within(double length) override { return pressure_.change_within(length, {}); }
  void freeze(CellView<const double> liquid) override { pressure_[0].diffusion().freeze(liquid); }
  void add_gradient(GradientRequest& request, std::vector<double>& gradient) override {
    pressure_.add_gradient(request, {}, gradient);
  }
  FluidFlows flows() override;
  const double* mean_rise() override;

 private:
  /// Through the faces along x, y and z, then from the sources, through the connections and the
  /// walls, and what evaporates.
  using Flows = std::array<Buffer<B>, 7>;

  void observe(CellView<const double> pressure, bool last);
  void measure_flows(CellView<const double> pressure, Flows& flows);
  /// A steady case has no storage, even while its scalars march to their steady state.
  Step own_step(const Step& step) const;
  FaceView<const double> velocity(int axis);
  /// A field of the solution that is a formula in the others. It replaces one of that name.
  void add_derived_field(const std::string& name, const FieldValue& formula, Variables& variables);

  const Mesh<B>& mesh_;
  const Problem& problem_;
  bool keeps_flows_;  ///< for the scalars that it carries, or for particles
  bool follows_scalars_;
  EquationSet<B> pressure_;
  Forcing forcing_;
  std::deque<std::optional<SampledField<B>>> derived_;
  std::optional<ZoneBudgets<B>> zones_;
  std::array<Buffer<B>, 3> velocity_;
  std::optional<EvaporatingSides<B>> evaporation_;
  Buffer<B> mean_rise_;
  std::array<bool, 3> knows_velocity_{};
  Flows present_;
  Flows mean_;
  InnerFlows inner_;
  Index revision_ = 0;
  std::optional<double> solved_at_;
  bool marches_ = false;  ///< it has storage, which matters to a steady state only if nonlinear
  bool in_attempt_ = false;
};

}  // namespace septa
