#include "kernels/global_sum.hpp"
#include "solver/finite_volume/diffusion/diffusion_steppers.hpp"

namespace septa {
namespace {

template <class B>
class ExplicitStepper final : public DiffusionStepper<B> {
 public:
  explicit ExplicitStepper(DiffusionOperator<B>& diffusion)
      : diffusion_(diffusion),
        start_slope_(diffusion.mesh().new_field()),
        end_slope_(diffusion.mesh().new_field()) {}

  Trial attempt(const Step& step, CellView<double> current, CellView<double> next) override {
    const Subdomain& domain = diffusion_.mesh().domain();
    const double length = step.length;
    CellView<double> at_start = start_slope_.data();
    CellView<double> at_end = end_slope_.data();
    Trial trial;
    const auto stage = [&](double fraction, CellView<double> temperature, CellView<double> slope) {
      diffusion_.set_time(step.at(fraction));
      compute_slope(diffusion_, temperature, slope);
      trial.entered.add(diffusion_.inflows(temperature).total, length / 2);
    };
    stage(0, current, at_start);
    for_each_cell(B{}, "euler_step", domain, [=] SEPTA_HD(Cell cell) {
      next[cell] = current[cell] + length * at_start[cell];
    });
    stage(1, next, at_end);
    const Maximum correction = global_total(B{}, "heun_step", domain, [=] SEPTA_HD(Cell cell) {
      const double change = 0.5 * length * (at_end[cell] - at_start[cell]);
      next[cell] += change;
      return Maximum{{std::fabs(change)}};
    });
    trial.error = correction.max();
    trial.order = 2;
    trial.change = measure_change(B{}, diffusion_.view(), current, next);
    return trial;
  }

  void accept() override {}
  SolveRecord record() const override { return {}; }

 private:
  DiffusionOperator<B>& diffusion_;
  Buffer<B> start_slope_;
  Buffer<B> end_slope_;
};

}  // namespace

template <class B>
void compute_slope(DiffusionOperator<B>& diffusion, CellView<double> temperature,
                   CellView<double> slope) {
  diffusion.boundaries().set_ambient(temperature);
  diffusion.net_inflow(temperature, slope, {{temperature}});
  const DiffusionView view = diffusion.view();
  for_each_cell(B{}, "slope", view.geometry.domain, [=] SEPTA_HD(Cell cell) {
    const double storage = view.storage(cell);
    slope[cell] = storage > 0 ? slope[cell] / storage : 0;
  });
}

template <class B>
StepperPointer<B> make_explicit_stepper(DiffusionOperator<B>& diffusion) {
  return std::make_unique<ExplicitStepper<B>>(diffusion);
}

template void compute_slope(DiffusionOperator<CompiledBackend>&, CellView<double>,
                            CellView<double>);
template StepperPointer<CompiledBackend> make_explicit_stepper(DiffusionOperator<CompiledBackend>&);

}  // namespace septa
