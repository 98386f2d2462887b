#pragma once

#include "solver/finite_volume/face_values.hpp"
#include "solver/physics/transport/staged_scalar.hpp"
#include "solver/time/stage_limits.hpp"

namespace septa {

/// A Navier-Stokes or prescribed flow, and all the scalars of its problem.
template <class B>
class StagedCoupling final : public Model {
 public:
  StagedCoupling(Mesh<B>& mesh, const Problem& problem);

  void begin(double time) override;
  void report(Diagnostics& diagnostics) override;
  Named<SolveRecord> solves() const override;
  void archive(const ArchiveGroup& state) override;

  StepLimits limits(const Step& ahead) override;
  StepError attempt(const Step& step) override;
  double accept(const Step& step) override;
  double change_within(double length) override;
  /// The scalars' largest change from these values, over their ranges. Leaves the present ones
  /// there.
  double change_since(std::vector<Buffer<B>>& earlier);

  StagedFlow& fluid() { return *fluid_; }

 private:
  void check_inlets();
  /// Shows two copies of the values to the formulas, and brings the coefficients to them.
  void show(int start, int end, double time);
  /// The same for the present, with the halos filled.
  void stand();
  /// Brings the flow's viscosity and the scalars' mixing to the present.
  void follow_each_other();
  /// For the reactions; null if there are none.
  ScalarFields values(int copy);
  void gather_limits(const Step& ahead);
  StepError take_stage(const Step& step, int stage);
  std::string fastest_place();
  void watch_fixed_step(const Step& step);
  void watch_for_blow_up(const Step& step);
  Buoyancy buoyancy(int stage);

  const Mesh<B>& mesh_;
  const Problem& problem_;
  TimeSettings settings_;
  std::unique_ptr<StagedFlow> fluid_;
  bool is_nonlinear_ = false;
  bool flow_reads_halos_;  ///< of the scalars, for their buoyancy
  bool may_take_nine_stages_ = false;
  Variables variables_;
  FaceValues<B> face_values_;
  std::deque<StagedScalar<B>> scalars_;
  std::vector<BuoyantScalar> buoyancy_;
  CellView<const double> liquid_{};  ///< of the scalar that freezes the flow, if one does

  StageLimits limits_;
  StagePlan next_;  ///< for the step ahead
  std::vector<double> stable_ranges_;
  double data_time_ = 0;
  double time_to_change_ = HUGE_VAL;  ///< the least of any field at the start
  bool is_starting_ = true;
  double last_courant_ = 0;
  double top_energy_ = 0;
  SignalMonitor energy_;
  std::string remark_;
};

}  // namespace septa
