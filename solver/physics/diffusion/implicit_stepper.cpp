// Alexander's (1977) two-stage SDIRK, with γ = stage_time. Both stages are backward Euler solves
// with one matrix, and the last is the result, so cells without capacity satisfy their equation
// exactly.

#include "kernels/global_sum.hpp"
#include "solver/physics/diffusion/diffusion_steppers.hpp"

namespace septa {
namespace {

/// The first stage's value less the second stage's starting point, over the first increment.
constexpr double carry = (2 * stage_time - 1) / stage_time;

template <class B>
class ImplicitStepper final : public DiffusionStepper<B> {
 public:
  ImplicitStepper(DiffusionOperator<B>& diffusion, ImplicitSystem<B>& system,
                  StageObserver observer)
      : diffusion_(diffusion),
        system_(system),
        observer_(std::move(observer)),
        domain_(diffusion.mesh().domain()),
        first_(domain_.size),
        second_(domain_.size),
        last_slope_(domain_.size) {}

  Trial attempt(const Step& step, double* current, double* next) override {
    Trial trial;
    if (diffusion_.equation().capacity.varies_in_time()) trial.stored = 0;
    const double rate = 1 / (stage_time * step.length);
    const auto stage = [&](double fraction, double carried, double* increment, double weight) {
      diffusion_.set_time(step.at(fraction));
      diffusion_.apply_boundaries(next);
      if (diffusion_.equation().capacity.is_zero()) diffusion_.connect_all();
      diffusion_.net_inflow(next, system_.rhs());
      if (carried != 0) subtract_stored(rate * carried, first_.data(), system_.rhs());
      system_.solve_stage(next, rate, {carried, first_.data()}, increment);
      const double stored = advance(increment, carried, next);
      diffusion_.apply_boundaries(next);
      trial.entered.add(diffusion_.inflows(next).total, weight * step.length);
      if (trial.stored) *trial.stored += weight / stage_time * stored;
      observer_(next, fraction == 1);
    };
    B::copy(next, current, first_.bytes());
    stage(stage_time, 0, first_.data(), 1 - stage_time);
    stage(1, carry, second_.data(), stage_time);
    if (step.estimates) {
      trial.order = has_slope_ && !step.after_jump ? 3 : 2;
      trial.error = estimate_error(step.length, trial.order == 3);
    }
    return trial;
  }

  void accept() override {
    std::swap(last_slope_, second_);
    has_slope_ = true;
  }

  SolveRecord record() const override { return system_.record(); }

  void archive(const ArchiveGroup& state, bool estimates) override {
    system_.archive(state["solver"]);
    if (!estimates) return;
    state["implicit"].keep("has_slope", has_slope_);
    if (has_slope_) state["implicit"].keep_cells(B{}, "slope", domain_, last_slope_.data());
  }

  void subtract_stored(double factor, const double* change, double* rhs) const {
    const DiffusionView view = diffusion_.view();
    for_each_cell(B{}, "stage_rhs", domain_, [=] SEPTA_HD(Cell cell) {
      rhs[cell] -= factor * view.storage(cell) * change[cell];
    });
  }

  /// Adds the increment, and returns the heat stored since the stage's starting point.
  double advance(const double* increment, double carried, double* next) const {
    const DiffusionView view = diffusion_.view();
    const double* first = first_.data();
    const Sum stored = global_total(B{}, "stage_update", domain_, [=] SEPTA_HD(Cell cell) {
      next[cell] += increment[cell];
      return Sum{{view.storage(cell) * (increment[cell] + carried * first[cell])}};
    });
    return stored.sum();
  }

  /// From the second difference of the slopes at 0, γ and 1; the factor 0.2 makes it exact for a
  /// decaying mode. Without the slope at 0, the error of a first-order step stands in. Leaves the
  /// slope at 1 in second_.
  double estimate_error(double length, bool has_start) {
    const DiffusionView view = diffusion_.view();
    const double* first = first_.data();
    const double* last_slope = last_slope_.data();
    double* second = second_.data();
    const Maximum error = global_total(B{}, "stage_error", domain_, [=] SEPTA_HD(Cell cell) {
      const double at_start = length * last_slope[cell];
      const double at_gamma = first[cell] / stage_time;
      const double at_end = (second[cell] + carry * first[cell]) / stage_time;
      second[cell] = at_end / length;
      const double local = has_start
                               ? 0.2 * (at_end - at_start - (at_gamma - at_start) / stage_time)
                               : stage_time * (at_end - at_gamma);
      return Maximum{{view.storage(cell) > 0 ? std::fabs(local) : 0}};
    });
    return error.max();
  }

 private:
  DiffusionOperator<B>& diffusion_;
  ImplicitSystem<B>& system_;
  StageObserver observer_;
  Subdomain domain_;
  Buffer<B> first_;
  Buffer<B> second_;
  Buffer<B> last_slope_;
  bool has_slope_ = false;
};

}  // namespace

template <class B>
StepperPointer<B> make_implicit_stepper(DiffusionOperator<B>& diffusion, ImplicitSystem<B>& system,
                                        StageObserver observer) {
  return std::make_unique<ImplicitStepper<B>>(diffusion, system, std::move(observer));
}

using Compiled = CompiledBackend;
template StepperPointer<Compiled> make_implicit_stepper(DiffusionOperator<Compiled>&,
                                                        ImplicitSystem<Compiled>&, StageObserver);

}  // namespace septa
