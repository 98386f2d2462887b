#include "grid/sampler.hpp"
#include "kernels/instantiate.hpp"
#include "solver/physics/flow/moving_fluid.hpp"

namespace septa {
namespace {

/// Sampled on the faces as given, and not projected. Faces of masked cells are closed.
template <class B>
class PrescribedFlow final : public MovingFluid<B> {
 public:
  PrescribedFlow(const Mesh<B>& mesh, const Problem& problem)
      : mesh_(mesh), velocity_(mesh.domain()) {
    for (int a = 0; a < mesh.dimensions(); ++a) {
      samplers_.emplace_back(mesh.geometry(), problem.flow.velocity[a]);
      varies_ = varies_ || samplers_.back().varies_in_time();
    }
    sample(0);
    measure();
  }

  std::vector<std::string> plan(const ImplicitAxes& /*implicit*/) const override {
    return {"flow: as prescribed"};
  }

  VelocityView preview(double time) override {
    if (varies_) sample(time);
    return velocity_.view();
  }

  void begin(double /*step*/, Buoyancy /*buoyancy*/) override { preview(0); }
  Stiffness stiffness(double now, double horizon) override {
    if (!varies_ || horizon == now) return {measures_.advection_rate};
    const FlowMeasures ahead = FlowProbes<B>::measure(mesh_.geometry(), preview(horizon), 0, {});
    preview(Step{now}.at(0));
    return {std::max(measures_.advection_rate, ahead.advection_rate)};
  }
  VelocityView velocity(int /*stage*/) override { return velocity_.view(); }
  void follow_jump(const Step& step) override { preview(step.at(0)); }
  void advance(const Step& step, int stage, const ImplicitAxes& /*implicit*/,
               Buoyancy /*buoyancy*/) override {
    preview(step.at(stages[stage].to));
  }
  void finish_step(const Step& /*step*/) override {
    if (varies_) measure();
  }

  const FlowMeasures& measures() const override { return measures_; }
  double relative_change() const override { return 0; }
  void report(Readings& readings) override {
    readings.totals.emplace_back("kinetic_energy", measures_.kinetic_energy);
    readings.totals.emplace_back("max_divergence", measures_.max_divergence);
  }
  Named<SolveRecord> solves() const override { return {}; }
  void archive(const ArchiveGroup& state) override {
    state.keep("data_time", time_);
    if (!state.is_loading()) return;
    sample(time_);
    measure();
  }
  const double* pressure() override { return nullptr; }

 private:
  void sample(double time) {
    time_ = time;
    for (int a = 0; a < mesh_.dimensions(); ++a)
      samplers_[a].at_faces(a, time, velocity_.fields()[a]);
    FlowProbes<B>::extrapolate(mesh_.geometry(), velocity_.fields());
  }
  void measure() { measures_ = FlowProbes<B>::measure(mesh_.geometry(), velocity_.view(), 0, {}); }

  const Mesh<B>& mesh_;
  Velocity<B> velocity_;
  std::vector<Sampler<B>> samplers_;
  bool varies_ = false;
  double time_ = 0;
  FlowMeasures measures_;
};

}  // namespace

template <class B>
FluidPointer<B> make_prescribed_flow(const Mesh<B>& mesh, const Problem& problem) {
  return std::make_unique<PrescribedFlow<B>>(mesh, problem);
}

#define SEPTA_PRESCRIBED_FLOW(B) \
  template FluidPointer<B> make_prescribed_flow(const Mesh<B>&, const Problem&);
SEPTA_FOR_EACH_BACKEND(SEPTA_PRESCRIBED_FLOW)

}  // namespace septa
