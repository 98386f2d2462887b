#include "solver/physics/transport/prescribed_carrier.hpp"

#include "kernels/instantiate.hpp"
#include "solver/physics/diffusion/diffusion_output.hpp"
#include "solver/physics/flow/flow_measures.hpp"
#include "solver/physics/flow/transport_kernels.hpp"

namespace septa {
namespace {

template <class B>
class PrescribedCarrier final : public Carrier<B> {
 public:
  PrescribedCarrier(const Mesh<B>& mesh, const Problem& problem)
      : mesh_(mesh), velocity_(mesh.domain()), flows_(mesh.domain()) {
    for (int axis = 0; axis < mesh.dimensions(); ++axis)
      varies_ =
          samplers_.emplace_back(mesh.geometry(), problem.flow.velocity[axis]).varies_in_time() ||
          varies_;
    sample(0);
  }

  std::vector<std::string> plan() const override { return {"flow: as prescribed"}; }
  void begin() override {}
  void solve_steady() override { budget_ = {sides_.net(), sides_.gross}; }
  double stable_step(const Outlook& /*outlook*/) override { return HUGE_VAL; }
  bool controls_error() const override { return false; }
  StepError attempt(const Step& step) override {
    if (varies_) sample(step.at(0.5));
    return {};
  }
  void accept(const Step& step) override {
    budget_.add({sides_.net(), sides_.gross}, step.length);
    if (varies_) sample(step.at(1));
  }
  double relative_rate() const override { return 0; }
  FluidFlows flows() override { return {flows_.view(), nullptr, revision_}; }

  void report(Readings& readings) override {
    const Geometry& geometry = mesh_.geometry();
    readings.totals.emplace_back(
        "kinetic_energy",
        DiffusionOutput<B>::kinetic_energy(geometry, {centred("u"), centred("v"), centred("w")}));
    if (mesh_.dimensions() > 1)
      readings.totals.emplace_back(
          "max_divergence",
          FlowProbes<B>::measure(geometry, velocity_.view(), 0, {}).max_divergence);
    report_volume_flows(mesh_, sides_, budget_, readings);
  }
  Named<SolveRecord> solves() const override { return {}; }
  void archive(const ArchiveGroup& state) override {
    state["flow"].keep("data_time", time_);
    budget_.archive(state["flow"]["budget"]);
    if (state.is_loading()) sample(time_);
  }

  bool has_field(const std::string& name) const override {
    return velocity_axis(name) >= 0 || name == "vorticity" || name == "Q";
  }
  CentredField centred(const std::string& name) override {
    const int axis = velocity_axis(name);
    return {velocity_.view()[axis], mesh_.domain().stride[axis]};
  }
  void write(const std::string& name, const FieldSink& sink) override {
    FlowProbes<B>::write_rotation(mesh_.geometry(), velocity_.view(), {}, name == "vorticity",
                                  sink);
  }
  void interpolate(const std::string& name, const PointInCell* points, int count,
                   double* values) override {
    DiffusionOutput<B>::interpolate_velocity(mesh_.geometry(), velocity_axis(name),
                                             centred(name).values, points, count, values);
  }

 private:
  void sample(double time) {
    time_ = time;
    const Geometry& geometry = mesh_.geometry();
    for (int axis = 0; axis < mesh_.dimensions(); ++axis)
      samplers_[axis].at_faces(axis, time, velocity_.fields()[axis]);
    FlowProbes<B>::extrapolate(geometry, velocity_.fields());
    for (int axis = 0; axis < mesh_.dimensions(); ++axis)
      DiffusionOutput<B>::multiply_by_area(geometry, axis, velocity_.view()[axis],
                                           flows_.fields()[axis]);
    sides_ = volume_flows(mesh_, velocity_.view());
    ++revision_;
  }

  const Mesh<B>& mesh_;
  Velocity<B> velocity_;
  Velocity<B> flows_;
  std::vector<Sampler<B>> samplers_;
  CarriedFlows sides_;
  Budget budget_;
  double time_ = 0;
  Index revision_ = 0;
  bool varies_ = false;
};

}  // namespace

template <class B>
CarrierPointer<B> make_prescribed_carrier(const Mesh<B>& mesh, const Problem& problem) {
  return std::make_unique<PrescribedCarrier<B>>(mesh, problem);
}

#define SEPTA_PRESCRIBED_CARRIER(B) \
  template CarrierPointer<B> make_prescribed_carrier(const Mesh<B>&, const Problem&);
SEPTA_FOR_EACH_BACKEND(SEPTA_PRESCRIBED_CARRIER)

}  // namespace septa
