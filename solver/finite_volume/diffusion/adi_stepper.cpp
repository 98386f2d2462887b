// Douglas's ADI in increments. With C the storage, f the net inflow and A its part along an axis:
//
//   (C − Δt/2 Ax) δx = Δt f(T),   (C − Δt/2 Ay) δy = C δx,   (C − Δt/2 Az) δz = C δy,   T += δz
//
// In a uniform medium the rows come from short tables and f is formed inside the first sweep, so
// the three sweeps move 16 + 16 + 24 bytes a cell.

#include "kernels/global_sum.hpp"
#include "kernels/shared_lines.hpp"
#include "kernels/split_lines.hpp"
#include "solver/finite_volume/diffusion/diffusion_steppers.hpp"

namespace septa {
namespace {

/// Steps between checks of the residual; checking them all would cost half as much again.
constexpr int check_every = 100;

/// Rates of exchange [1/s] with the cells below and above, by position along an axis.
struct ExchangeRates {
  const double* below = nullptr;
  const double* above = nullptr;

  SEPTA_HD TridiagonalRow row(int position, double half_step, double rhs) const {
    const double lower = -half_step * below[position];
    const double upper = -half_step * above[position];
    return {lower, 1 - lower - upper, upper, rhs};
  }
  SEPTA_HD double slope(const double* field, Index cell, int position, Index stride) const {
    return below[position] * (field[cell - stride] - field[cell]) +
           above[position] * (field[cell + stride] - field[cell]);
  }
};

template <int Axis, bool HasSupply = false>
struct UniformRows {
  static constexpr RowSource source = RowSource::tables;
  DiffusionView view;
  std::array<ExchangeRates, 3> rates;
  double step;
  CellView<const double> input;  ///< T for the first sweep, then the last increment

  SEPTA_HD TridiagonalRow operator()(Cell cell) const {
    if (Axis > 0) return rates[Axis].row(cell.along(Axis), step / 2, input[cell]);
    const Geometry& geometry = view.geometry;
    double slope = rates[0].slope(input, cell, cell.i, 1) +
                   rates[1].slope(input, cell, cell.j, geometry.domain.stride[1]) +
                   rates[2].slope(input, cell, cell.k, geometry.domain.stride[2]);
    if (HasSupply) slope += view.supply[cell] * reciprocal(view.storage(cell));
    return rates[0].row(cell.i, step / 2, step * slope);
  }
};

template <int Axis>
struct GeneralRows {
  static constexpr RowSource source = RowSource::fields;
  DiffusionView view;
  double step;
  CellView<const double> input;  ///< f for the first sweep, then the last increment

  SEPTA_HD TridiagonalRow operator()(Cell cell) const {
    const double* conductance = view.conductance[Axis];
    const double lower = -step / 2 * conductance[cell];
    const double upper = -step / 2 * conductance[cell + view.geometry.domain.stride[Axis]];
    const double storage = view.storage(cell);
    double diagonal = (storage > 0 ? storage : 1) - lower - upper;
    if (Axis == 0 && view.leak != nullptr) diagonal += step / 2 * view.leak[cell];
    return {lower, diagonal, upper, (Axis == 0 ? step : storage) * input[cell]};
  }
};

/// ‖b − Ax‖/‖b‖ for the lines along x.
template <class B, class Rows>
double residual_of_x_lines(B backend, const Subdomain& domain, Rows rows, double* x) {
  fill_halo(backend, domain, x);
  const auto squares = global_total(backend, "line_residual", domain, [=] SEPTA_HD(Cell cell) {
    const TridiagonalRow row = rows(cell);
    const double below = domain.is_cell(0, cell.i - 1) ? x[cell - 1] : 0;
    const double above = domain.is_cell(0, cell.i + 1) ? x[cell + 1] : 0;
    const double rest = row.rhs - row.lower * below - row.diagonal * x[cell] - row.upper * above;
    return Totals<2>{{rest * rest, row.rhs * row.rhs}};
  });
  return squares.sum(1) > 0 ? std::sqrt(squares.sum(0) / squares.sum(1)) : 0;
}

template <class B>
class AdiStepper final : public DiffusionStepper<B> {
 public:
  explicit AdiStepper(DiffusionOperator<B>& diffusion)
      : diffusion_(diffusion),
        domain_(diffusion.mesh().domain()),
        is_uniform_(diffusion.uniform() && diffusion.view().force[0] == nullptr) {
    record_.method = "adi";
    for (int axis = 0; axis < std::max(domain_.dimensions - 1, 1); ++axis)
      increments_[axis].ensure(domain_.size);
    if (is_uniform_) tabulate_rates(*diffusion.uniform());
  }

  Trial attempt(const Step& step, CellView<double> current, CellView<double> next) override {
    if (step.estimates && (known_slopes_ == 0 || step.after_switch)) {
      diffusion_.set_time(step.at(0));
      compute_slope(diffusion_, current, slopes_[1].ensure(domain_.size));
      known_slopes_ = 1;
    }
    diffusion_.set_time(step.at(0.5));
    if (diffusion_.boundaries().varies()) diffusion_.apply_boundaries(current);
    if (!is_uniform_) diffusion_.net_inflow(current, next);
    sweep<0>(step.length, is_uniform_ ? current : next, current, next);
    if (domain_.dimensions > 1) sweep<1>(step.length, increments_[0].data(), current, next);
    if (domain_.dimensions > 2) sweep<2>(step.length, increments_[1].data(), current, next);

    Trial trial;
    trial.entered.add(mean_inflow(current, next), step.length);
    if (step.estimates) {
      diffusion_.set_time(step.at(1));
      compute_slope(diffusion_, next, slopes_[2].ensure(domain_.size));
      trial.error = estimate_error(step.length, current, next);
      trial.order = known_slopes_ + 1;
    }
    attempted_length_ = step.length;
    return trial;
  }

  void accept() override {
    std::rotate(slopes_.begin(), slopes_.begin() + 1, slopes_.end());
    known_slopes_ = 2;
    last_length_ = attempted_length_;
    ++steps_;
  }

  void forget() override { known_slopes_ = 0; }

  SolveRecord record() const override { return record_; }

  void archive(const ArchiveGroup& state, bool estimates) override {
    const ArchiveGroup own = state["adi"];
    own.keep("steps", steps_);
    if (!estimates || !own.takes("slope")) return;
    own.keep("known_slopes", known_slopes_);
    own.keep("last_step", last_length_);
    own.keep_cells(B{}, "earlier_slope", domain_, slopes_[0].ensure(domain_.size));
    own.keep_cells(B{}, "slope", domain_, slopes_[1].ensure(domain_.size));
  }

  /// The flows of the scheme itself: each axis sees half of its own increment.
  Budget mean_inflow(CellView<const double> current, CellView<const double> next) const {
    const DiffusionView view = diffusion_.view();
    const FaceLaws laws = diffusion_.boundaries().laws();
    CellView<const double> along_x = increments_[0].data();
    CellView<const double> along_y = increments_[1].data();
    const Range faces = Range::flat(diffusion_.mesh().face_count());
    const auto sums = global_total(B{}, "adi_budget", domain_, faces, [=] SEPTA_HD(Cell n) {
      const BoundaryFace face = laws.faces[n];
      const int axis = face.is_on_solid() ? 0 : axis_of(face.side);
      const double increment = axis == view.geometry.domain.dimensions - 1
                                   ? next[face.cell] - current[face.cell]
                                   : (axis == 0 ? along_x : along_y)[face.cell];
      const double inflow =
          laws.inflow(n, current[face.cell] + increment / 2) + laws.driven_inflow(n, view);
      return Totals<2>{{inflow, std::fabs(inflow)}};
    });
    Budget budget = diffusion_.sources();
    budget.add({sums.sum(0), sums.sum(1)});
    return budget;
  }

  /// Compares the step with the Adams-Moulton quadrature of the true slopes. Those are not split,
  /// so the estimate sees splitting error and ringing as well as truncation.
  double estimate_error(double length, CellView<const double> current,
                        CellView<const double> next) {
    const double ratio = last_length_ / length;
    const bool third_order = known_slopes_ == 2;
    const double before = third_order ? -length / (6 * ratio * (1 + ratio)) : 0;
    const double after = third_order ? length * (2 + 3 * ratio) / (6 * (1 + ratio)) : length;
    const double now = length - before - after;
    CellView<const double> earlier = slopes_[0].ensure(domain_.size);
    CellView<const double> at_start = slopes_[1].data();
    CellView<const double> at_end = slopes_[2].data();
    const Maximum error = global_total(B{}, "adi_error", domain_, [=] SEPTA_HD(Cell cell) {
      const double expected = before * earlier[cell] + now * at_start[cell] + after * at_end[cell];
      return Maximum{{std::fabs(next[cell] - current[cell] - expected)}};
    });
    return error.max();
  }

 private:
  void tabulate_rates(const UniformMedium& medium) {
    for (int axis = 0; axis < 3; ++axis) {
      const std::vector<double> widths = diffusion_.mesh().grid().axes[axis].widths();
      const std::size_t cells = widths.size();
      std::vector<double> table(2 * cells);
      for (std::size_t n = 0; n < cells && axis < domain_.dimensions; ++n) {
        table[n] = medium.axes[axis].conductance[n] / (medium.capacity * widths[n]);
        table[cells + n] = medium.axes[axis].conductance[n + 1] / (medium.capacity * widths[n]);
      }
      tables_[axis] = Buffer<B>(table);
      const double* below = tables_[axis].data() + domain_.first[axis];
      rates_[axis] = {below, below + cells};
    }
  }

  template <int Axis>
  void sweep(double length, CellView<const double> input, CellView<const double> current,
             CellView<double> next) {
    const auto solve = [&](auto rows) {
      if constexpr (Axis == 0) {
        if (steps_ % check_every == 0) check_lines(rows);
      }
      const bool last = Axis == domain_.dimensions - 1;
      const StoreIncrement store{last ? current : nullptr,
                                 last ? next.data() : increments_[Axis].data()};
      if constexpr (Axis > 0 && decltype(rows)::source == RowSource::tables) {
        if (try_shared_lines(B{}, domain_, domain_, Axis, rows, input, store)) return;
      }
      solve_whole_lines<Axis, decltype(rows)::source>(B{}, "adi_sweep", domain_, domain_, rows,
                                                      store);
    };
    if (is_uniform_ && diffusion_.view().supply != nullptr) {
      solve(UniformRows<Axis, Axis == 0>{diffusion_.view(), rates_, length, input});
    } else if (is_uniform_) {
      solve(UniformRows<Axis>{diffusion_.view(), rates_, length, input});
    } else {
      solve(GeneralRows<Axis>{diffusion_.view(), length, input});
    }
  }

  template <class Rows>
  void check_lines(const Rows& rows) {
    CellView<double> increment = increments_[0].data();
    solve_whole_lines<0, Rows::source>(B{}, "adi_sweep", domain_, domain_, rows,
                                       StoreIncrement{nullptr, increment});
    record_.residual =
        std::max(record_.residual, residual_of_x_lines(B{}, domain_, rows, increment));
  }

  DiffusionOperator<B>& diffusion_;
  Subdomain domain_;
  bool is_uniform_;
  std::array<Buffer<B>, 3> tables_;
  std::array<ExchangeRates, 3> rates_;
  std::array<Buffer<B>, 3> increments_;
  std::array<Buffer<B>, 3> slopes_;  ///< a step ago, now, and at the end of the attempt
  int known_slopes_ = 0;
  double last_length_ = 0;
  double attempted_length_ = 0;
  Index steps_ = 0;
  SolveRecord record_;
};

}  // namespace

template <class B>
StepperPointer<B> make_adi_stepper(DiffusionOperator<B>& diffusion) {
  return std::make_unique<AdiStepper<B>>(diffusion);
}

template StepperPointer<CompiledBackend> make_adi_stepper(DiffusionOperator<CompiledBackend>&);

}  // namespace septa
