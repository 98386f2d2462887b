// Douglas's ADI in increments. With C the storage, f the net inflow and A its part along an axis:
//
//   (C − Δt/2 Ax) δx = Δt f(T),   (C − Δt/2 Ay) δy = C δx,   (C − Δt/2 Az) δz = C δy,   T += δz
//
// In a uniform medium the rows come from short tables and f is formed inside the first sweep, so
// the three sweeps move 16 + 16 + 24 bytes a cell. On a GPU, open lines are then factored once,
// and the last sweep also measures what the step has changed.

#include "kernels/global_sum.hpp"
#include "kernels/later_total.hpp"
#include "kernels/shared_lines.hpp"
#include "kernels/split_lines.hpp"
#include "solver/finite_volume/diffusion/diffusion_steppers.hpp"
#include "solver/finite_volume/diffusion/exchange_rates.hpp"
#include "solver/finite_volume/field_change.hpp"

#ifdef __CUDACC__
#include "kernels/cuda/factored_lines.cuh"
#endif

namespace septa {
namespace {

/// Steps between checks of the residual; checking them all would cost half as much again.
constexpr int check_every = 100;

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

#ifdef __CUDACC__

struct UniformChange {
  double capacity;
  std::array<const double*, 3> widths;

  __device__ ChangeTotals operator()(Cell cell, double before, double after) const {
    const double across = capacity * __ldg(widths[0] + cell.i) * __ldg(widths[1] + cell.j);
    return change_in_cell(across * __ldg(widths[2] + cell.k), before, after);
  }
};

/// The sweeps of a uniform medium along an open axis of one rank.
class FactoredSweep {
 public:
  static bool suits(const Subdomain& domain, int axis) {
    return domain.dimensions > 1 && !domain.is_linked(axis) &&
           domain.cells(axis) <= longest_factored_line;
  }

  /// Leaves the totals in `change` if the store has a base.
  template <int Axis, class Rows>
  void solve(const UniformMedium& medium, const Rows& rows, StoreIncrement store,
             Later<ChangeTotals>& change) {
    if (std::exchange(step_, rows.step) != rows.step) factor(medium, Axis);
    const Geometry& geometry = rows.view.geometry;
    if (store.base == nullptr)
      return cuda::solve_factored_lines<Axis>("adi_sweep", geometry.domain, factors_.data(), rows,
                                              store.output);
    if constexpr (Axis > 0) {
      const UniformChange measure{
          medium.capacity,
          {geometry.axes[0].width, geometry.axes[1].width, geometry.axes[2].width}};
      change = over_ranks(geometry.domain,
                          cuda::add_factored_lines<Axis>("adi_sweep", geometry.domain,
                                                         factors_.data(), rows, store, measure));
    }
  }

 private:
  void factor(const UniformMedium& medium, int axis) {
    const std::vector<TridiagonalRow> rows = exchange_rows(medium, axis, step_ / 2);
    Cuda::upload(factors_.data(), factor_line(rows).data(), factors_.bytes());
  }

  Buffer<Cuda, LineFactor<>> factors_{longest_factored_line};
  double step_ = 0;
};

#endif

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
    if (is_uniform_) tables_ = ExchangeTables<B>(domain_, *diffusion.uniform());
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
    change_ = nullptr;
    sweep<0>(step.length, is_uniform_ ? current : next, current, next);
    if (domain_.dimensions > 1) sweep<1>(step.length, increments_[0].data(), current, next);
    if (domain_.dimensions > 2) sweep<2>(step.length, increments_[1].data(), current, next);

    Trial trial;
    const Later<Budget> inflow = mean_inflow(current, next);
    trial.change =
        change_ ? change_of(change_()) : measure_change(B{}, diffusion_.view(), current, next);
    trial.entered.add(inflow(), step.length);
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
  Later<Budget> mean_inflow(CellView<const double> current, CellView<const double> next) const {
    const DiffusionView view = diffusion_.view();
    const FaceLaws laws = diffusion_.boundaries().laws();
    CellView<const double> along_x = increments_[0].data();
    CellView<const double> along_y = increments_[1].data();
    const Range faces = Range::flat(diffusion_.mesh().face_count());
    const auto sums = global_total_later(B{}, "adi_budget", domain_, faces, [=] SEPTA_HD(Cell n) {
      const BoundaryFace face = laws.faces[n];
      const int axis = face.is_on_solid() ? 0 : axis_of(face.side);
      const double increment = axis == view.geometry.domain.dimensions - 1
                                   ? next[face.cell] - current[face.cell]
                                   : (axis == 0 ? along_x : along_y)[face.cell];
      const double inflow =
          laws.inflow(n, current[face.cell] + increment / 2) + laws.driven_inflow(n, view);
      return Totals<2>{{inflow, std::fabs(inflow)}};
    });
    return [sums, sources = diffusion_.sources()] {
      const Totals<2> found = sums();
      return Budget{sources.net + found.sum(0), sources.gross + found.sum(1)};
    };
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
  template <int Axis>
  void sweep(double length, CellView<const double> input, CellView<const double> current,
             CellView<double> next) {
    const auto solve = [&](auto rows) {
      if constexpr (Axis == 0) {
        if (steps_ % check_every == 0) check_lines(rows);
      }
      const bool last = Axis == domain_.dimensions - 1;
      solve_along<Axis>(rows,
                        {last ? current : nullptr, last ? next.data() : increments_[Axis].data()});
    };
    if (is_uniform_ && diffusion_.view().supply != nullptr) {
      solve(UniformRows<Axis, Axis == 0>{diffusion_.view(), tables_.rates(), length, input});
    } else if (is_uniform_) {
      solve(UniformRows<Axis>{diffusion_.view(), tables_.rates(), length, input});
    } else {
      solve(GeneralRows<Axis>{diffusion_.view(), length, input});
    }
  }

  template <int Axis, class Rows>
  void solve_along(const Rows& rows, StoreIncrement store) {
    if constexpr (Rows::source == RowSource::tables) {
#ifdef __CUDACC__
      if (FactoredSweep::suits(domain_, Axis))
        return factored_[Axis].template solve<Axis>(*diffusion_.uniform(), rows, store, change_);
#endif
      if (Axis > 0 && try_shared_lines(B{}, domain_, domain_, Axis, rows, rows.input, store))
        return;
    }
    solve_whole_lines<Axis, Rows::source>(B{}, "adi_sweep", domain_, domain_, rows, store);
  }

  template <class Rows>
  void check_lines(const Rows& rows) {
    CellView<double> increment = increments_[0].data();
    solve_along<0>(rows, {nullptr, increment});
    record_.residual =
        std::max(record_.residual, residual_of_x_lines(B{}, domain_, rows, increment));
  }

  DiffusionOperator<B>& diffusion_;
  Subdomain domain_;
  bool is_uniform_;
  ExchangeTables<B> tables_;
#ifdef __CUDACC__
  std::array<FactoredSweep, 3> factored_;
#endif
  Later<ChangeTotals> change_;  ///< if the last sweep has measured it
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
