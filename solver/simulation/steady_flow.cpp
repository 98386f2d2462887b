#include "solver/simulation/steady_flow.hpp"

#include <fmt/format.h>

#include "grid/program.hpp"
#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "solver/simulation/steady_state.hpp"

namespace septa {
namespace {

Problem without_scalars(Problem problem) {
  problem.scalars.clear();
  return problem;
}

/// Over stretches of time that double, an oscillation keeps its pace and gets nowhere.
template <class B>
class OscillationWatch {
 public:
  explicit OscillationWatch(const Mesh<B>& mesh) : mesh_(mesh), earlier_(mesh.domain()) {}

  bool sees_one(const Step& step, double change, StagedCoupling<B>& model) {
    const StagedFlow& flow = model.fluid();
    path_ += change;
    if (step.end < 2 * since_) return false;
    const auto [speed, net] =
        FlowProbes<B>::speed_and_change(mesh_.geometry(), flow.velocity(), earlier_.view());
    double length = 0;
    for (int a = 0; a < mesh_.dimensions(); ++a) {
      length = std::max(length, mesh_.grid().axes[a].length());
      earlier_.components[a].copy_from(flow.velocity()[a].as<double>());
    }
    const double pace = path_ / (step.end - since_);
    const bool has_crossed = step.end * std::sqrt(2 * flow.measures().kinetic_energy) > 4 * length;
    const double drift = model.change_since(earlier_scalars_);
    const bool is_back = net < 0.1 * path_ * speed && drift < 0.1 * path_;
    in_a_row_ = has_crossed && is_back && pace > 0.8 * pace_ ? in_a_row_ + 1 : 0;
    since_ = step.end;
    pace_ = pace;
    path_ = 0;
    return in_a_row_ == 2;
  }

 private:
  const Mesh<B>& mesh_;
  Velocity<B> earlier_;
  std::vector<Buffer<B>> earlier_scalars_;
  double since_ = 0;
  double path_ = 0;
  double pace_ = 0;
  int in_a_row_ = 0;
};

}  // namespace

template <class B>
void settle(const Mesh<B>& mesh, StagedCoupling<B>& model, const std::function<void()>& disturb) {
  constexpr Index most_steps = 1'000'000;
  constexpr double never = 1e100;
  const Forcing forcing{DataList{}};
  for (const double goal : {1e-2, 1e-6}) {
    StepController controller({}, forcing);
    SettlingMonitor monitor;
    OscillationWatch<B> watch(mesh);
    for (double remaining = HUGE_VAL; !(remaining < goal);) {
      const Step step = find_step(model, controller, never);
      const double change = model.accept(step);
      controller.advance(step);
      remaining = monitor.remaining_change(step, change, 1e6 * step.end);
      if (remaining < goal) remaining = model.change_within(100 * step.end) / 10;
      const bool oscillates = watch.sees_one(step, change, model);
      if (oscillates || controller.steps() == most_steps || step.end >= never)
        throw NumericalError(fmt::format(
            "the flow does not settle: it is still {} after {} steps, at time {:.3g}. Add time: "
            "{{end: ...}} to follow it",
            oscillates ? "oscillating" : "changing", controller.steps(), step.end));
    }
    if (goal < 1e-2) return;
    if (disturb) disturb();
    model.fluid().disturb(combine(Op::multiply, {1e-3, uneven_waves(mesh.grid())}));
    model.begin(0);
  }
}

template <class B>
SteadyFlow<B>::SteadyFlow(Mesh<B>& mesh, const Problem& problem)
    : mesh_(mesh),
      problem_(without_scalars(problem)),
      model_(mesh, problem_),
      flows_(mesh.domain()) {
  fields_ = model_.fields();
  plan_ = model_.plan();
  store_flows();
}

template <class B>
StepError SteadyFlow<B>::attempt(const Step& /*step*/) {
  if (std::exchange(is_settled_, true)) return {};
  model_.begin(0);
  settle(mesh_, model_, {});
  store_flows();
  return {};
}

template <class B>
void SteadyFlow<B>::store_flows() {
  const VelocityView u = model_.fluid().velocity().template as<double>();
  for (int axis = 0; axis < mesh_.dimensions(); ++axis)
    FlowProbes<B>::store_flows(mesh_, axis, u[axis], u[axis], flows_.fields()[axis]);
}

SEPTA_INSTANTIATE_CLASS(SteadyFlow)
#define SEPTA_SETTLE(B) \
  template void settle(const Mesh<B>&, StagedCoupling<B>&, const std::function<void()>&);
SEPTA_FOR_EACH_BACKEND(SEPTA_SETTLE)

}  // namespace septa
