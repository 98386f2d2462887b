#include "solver/finite_volume/diffusion/kirchhoff.hpp"

#include "kernels/launch.hpp"

namespace septa {
namespace {

/// Two half cells in series, and the derivative of that by the conductivity of each.
struct HalfCells {
  double conductance;
  double by_below;
  double by_above;

  SEPTA_HD HalfCells(const DiffusionView& view, Cell below, Cell above, int axis, double k_below,
                     double k_above, double factor) {
    const double low = factor * view.half_shape(below, side_of(axis, true));
    const double high = factor * view.half_shape(above, side_of(axis, false));
    const double sum = low * k_below + high * k_above;
    const double share = sum > 0 ? high * k_above / sum : 0.5;
    conductance = sum > 0 ? low * k_below * share : 0;
    by_below = low * share * share;
    by_above = high * (1 - share) * (1 - share);
  }
};

template <bool IsAffine, class B>
void store_mean_conductances(B backend, const DiffusionView& view, const NonlinearConductivity& k,
                             CellView<const double> values, FaceView<const double> factors,
                             int axis, FaceView<double> conductance, FaceView<double> by_below,
                             FaceView<double> by_above) {
  using Span = NonlinearConductivity::Span;
  const auto store = [=] SEPTA_HD(Cell above) {
    const Cell below = view.geometry.domain.shifted(above, axis, -1);
    if (!view.geometry.is_active(below) || !view.geometry.is_active(above)) {
      conductance[above] = by_below[above] = by_above[above] = 0;
      return;
    }
    const bool is_same = !IsAffine && !k.disperses && k.property.is_same_material(below, above);
    const Span low = k.from<IsAffine>(below, values[below], values[above],
                                      is_same ? k.samples + above : nullptr);
    const Span high = is_same ? Span{low.mean, low.at_other, low.at_own}
                              : k.from<IsAffine>(above, values[above], values[below]);
    const HalfCells link(view, below, above, axis, low.mean, high.mean,
                         factors == nullptr ? 1 : factors[above]);
    // By Leibniz's rule, the slope of ∫ k dT at either end is k there.
    const double drop = values[below] - values[above];
    const double drive = view.drive(above, axis);
    const double scale =
        drive != 0 && std::fabs(drop) > 1e-8 * std::fabs(drive) ? 1 + drive / drop : 1;
    conductance[above] = link.conductance;
    by_below[above] =
        scale * (link.by_below * low.at_own + link.by_above * high.at_other - link.conductance);
    by_above[above] =
        scale * (link.conductance - link.by_below * low.at_other - link.by_above * high.at_own);
  };
  for_each_cell(backend, "kirchhoff", view.geometry.domain.faces(axis), seldom(store));
}

}  // namespace

template <class B>
void Kirchhoff<B>::store_conductances(const DiffusionView& view, const NonlinearConductivity& k,
                                      CellView<const double> values, FaceView<const double> factors,
                                      int axis, FaceView<double> conductance,
                                      FaceView<double> by_below, FaceView<double> by_above) {
  const auto store = k.property.slopes != nullptr ? store_mean_conductances<true, B>
                                                  : store_mean_conductances<false, B>;
  store(B{}, view, k, values, factors, axis, conductance, by_below, by_above);
}

template <class B>
void Kirchhoff<B>::store_slopes(const DiffusionView& view, const PropertyView& k,
                                CellView<const double> values, FaceView<const double> factors,
                                int variable, int axis, FaceView<double> by_below,
                                FaceView<double> by_above) {
  const auto store = [=] SEPTA_HD(Cell above) {
    const Cell below = view.geometry.domain.shifted(above, axis, -1);
    by_below[above] = by_above[above] = 0;
    if (!view.geometry.is_active(below) || !view.geometry.is_active(above)) return;
    const auto mean_in = [&](Cell cell) {
      const auto mean = k.mean<Dual<1>>(cell, values[below], values[above], variable);
      return mean + Dual<1>(view.conductivity[axis][cell] - k.at(cell, values[cell]));
    };
    const Dual<1> low = mean_in(below);
    const Dual<1> high = mean_in(above);
    const HalfCells link(view, below, above, axis, low.value, high.value,
                         factors == nullptr ? 1 : factors[above]);
    const double drop = values[below] - values[above] + view.drive(above, axis);
    by_below[above] = drop * link.by_below * low.derivative[0];
    by_above[above] = drop * link.by_above * high.derivative[0];
  };
  for_each_cell(B{}, "conductivity_slopes", view.geometry.domain.faces(axis), seldom(store));
}

template struct Kirchhoff<CompiledBackend>;

}  // namespace septa
