#pragma once

#include "solver/physics/flow/carried_scalar.hpp"

namespace septa {

/// A Navier-Stokes or prescribed flow, and all the scalars of its problem.
template <class B>
class FlowWithScalars final : public Model<B> {
 public:
  FlowWithScalars(const Mesh<B>& mesh, const Problem& problem);

  std::vector<std::string> plan() const override;
  void begin() override;
  void solve_steady() override;
  double stable_step(const Outlook& outlook) override;
  bool controls_error() const override { return false; }
  StepError attempt(const Step& step) override;
  void accept(const Step& step) override;
  double relative_rate() const override { return relative_rate_; }

  void report(Readings& readings) override;
  Named<SolveRecord> solves() const override;
  void archive(const ArchiveGroup& state) override;
  bool has_field(const std::string& /*name*/) const override { return true; }
  CentredField centred(const std::string& name) override;
  void write(const std::string& name, const FieldSink& sink) override;
  void interpolate(const std::string& name, const PointInCell* points, int count,
                   double* values) override;

 private:
  void check_inlets();
  void gather_stiffness(double horizon);
  double limit_without_diffusion(bool keep_bounded) const;
  double choose_axes(double step, bool keep_bounded);
  double monitored_step() const;
  double accurate_step() const;
  std::string fastest_place();
  void watch_fixed_step(const Step& step);
  void watch_for_blow_up(const Step& step);
  Buoyancy buoyancy(int stage);
  CarriedScalar<B>* find(const std::string& name);

  const Mesh<B>& mesh_;
  const Problem& problem_;
  const TimeSettings& settings_;
  std::unique_ptr<MovingFluid<B>> fluid_;
  bool data_varies_;
  std::deque<CarriedScalar<B>> scalars_;
  std::vector<BuoyantScalar> buoyancy_;

  /// For the flow, then for each scalar.
  std::vector<Stiffness> stiffness_;
  std::vector<ImplicitAxes> implicit_;
  std::vector<double> stable_ranges_;
  double time_ = 0;
  double last_jump_ = 0;
  double last_limit_ = HUGE_VAL;
  double last_courant_ = 0;
  double buoyancy_frequency_ = 0;
  double top_energy_ = 0;
  SignalMonitor energy_;
  Budget volume_budget_;
  CarriedFlows side_flows_;
  double relative_rate_ = 0;
  std::string remark_;
};

}  // namespace septa
