#include "solver/finite_volume/ground/damping.hpp"

#include "kernels/global_sum.hpp"

namespace septa {
namespace {

/// A cell with nothing below it has no hold on its head once it is dry.
SEPTA_HD inline bool is_base(const WettingView& wetting, Cell cell) {
  const Geometry& geometry = wetting.geometry;
  return wetting.is_perched ||
         !geometry.is_active(geometry.neighbour(cell, side_of(wetting.up, false)));
}

/// A dry cell over another is tied to it far more tightly than to all else, so it follows whatever
/// becomes of that cell's correction. The lowest cell of a rank has none to follow.
SEPTA_HD inline bool rides(const WettingView& wetting, Cell cell) {
  return wetting.up >= 0 && !wetting.is_soil && cell.along(wetting.up) > 0 &&
         wetting.geometry.is_unmasked(cell) && wetting.relative[cell] <= WettingView::trace &&
         !is_base(wetting, cell);
}

/// A dry cell becomes only just wet, as its slopes then tell whether it holds a film or a pond.
SEPTA_HD inline double chop_water_table(const WettingView& wetting, bool stores, Cell cell,
                                        double head, double change) {
  const bool yields = stores && wetting.specific_yield[cell] > 0;
  if (wetting.unconfined[cell] == 0 && !yields) return change;
  const double height = wetting.height(cell);
  const double depth = head - wetting.bottom(cell);
  if (change > 0) {
    if (depth <= WettingView::trace * height) return smaller(change, 1e-6 * height - depth);
    return yields ? change : smaller(change, 30 * depth + 1e-3 * height);
  }
  if (yields && depth >= height) return larger(change, 0.9 * height - depth);
  if (change > -0.9 * depth || depth < 1e-8 * height || wetting.unconfined[cell] == 0)
    return change;
  return is_base(wetting, cell) ? -0.9 * depth : change;
}

/// The face between a dry cell and a pond conducts only a trace until the cell's head falls below
/// the pond's, and then many orders more. So a dry cell keeps up with the ponds beside it, whose
/// own corrections may have been shortened. This reads those of wet cells alone.
SEPTA_HD inline double follow_ponds(const WettingView& wetting, Cell cell,
                                    CellView<const double> heads,
                                    CellView<const double> corrections) {
  const Geometry& geometry = wetting.geometry;
  double least = -HUGE_VAL;
  for (int side = 0; side < 2 * wetting.up; ++side) {
    const Cell pond = geometry.neighbour(cell, side);
    if (!geometry.is_active(pond) || !(wetting.relative[pond] > WettingView::trace)) continue;
    const double gap = larger(heads[pond] - heads[cell], 0);
    // A film conducts so little that a cell with a sink of its own must fall well below it.
    const double slack = 1e-8 * wetting.height(cell) / wetting.relative[pond];
    least = larger(least, heads[pond] + corrections[pond] - 2 * gap - slack);
  }
  return larger(corrections[cell], smaller(least, wetting.bottom(cell)) - heads[cell]);
}

/// Just short of saturation, the permeability of a fine soil is far steeper than on either side. So
/// a correction stops where that has gone a tenth further than its slope foresaw.
SEPTA_HD inline double keep_to_slope(const WettingView& wetting, Cell cell, double head,
                                     double suction, double change) {
  constexpr double slack = 0.1;
  const double sign = change > 0 ? 1 : -1;
  const double meant = wetting.relative[cell] + wetting.relative_slope[cell] * change;
  const auto excess = [&](double more) {
    return sign * (wetting.permeability.at(cell, head + more) - meant);
  };
  if (!(excess(change) > slack)) return change;
  // The steep part lies next to saturation, so this halves the logarithm of the suction.
  double dry = larger(suction, suction - change);
  double wet = larger(smaller(suction, suction - change), 1e-8 * dry);
  for (int n = 0; n < 12; ++n) {
    const double middle = std::sqrt(dry * wet);
    const double found = excess(suction - middle);
    if (found > 0 && found <= slack) return suction - middle;
    ((found > slack) == (change > 0) ? wet : dry) = middle;
  }
  return suction - (change > 0 ? dry : wet);
}

/// A soil that wets takes the water that the correction meant to bring. One that dries loses at
/// most nine tenths of its permeability.
SEPTA_HD inline double keep_to_water(const WettingView& wetting, bool stores, Cell cell,
                                     double head, double suction, double change) {
  if (change < 0) {
    const double least = 0.1 * wetting.relative[cell];
    for (int n = 0; n < 60 && least > 1e-39 && wetting.permeability.at(cell, head + change) < least;
         ++n)
      change /= 2;
    return change;
  }
  if (suction <= 0) return change;
  const auto law = [&](double more) {
    return WettingView::law_of_soil(stores ? wetting.water_content : wetting.permeability, cell,
                                    head + more);
  };
  const Dual<1> here = law(0);
  const double meant = here.value + here.derivative[0] * change;
  if (!(meant > here.value)) return smaller(change, suction / 2);
  if (law(change).value <= meant) return smaller(change, 2 * suction);
  double low = 0;
  double high = smaller(change, suction);
  for (int n = 0; n < 60 && high - low > 0.01 * smaller(high, suction - low); ++n)
    (law((low + high) / 2).value < meant ? low : high) = (low + high) / 2;
  return high;
}

SEPTA_OUT_OF_LINE SEPTA_HD double chop_soil(const WettingView& wetting, bool stores, Cell cell,
                                            double head, double change) {
  const double suction = wetting.geometry.position(cell, wetting.up) - head;
  if (std::fabs(change) < 0.02 * std::fabs(suction) || larger(suction, suction - change) <= 0)
    return change;
  return keep_to_water(wetting, stores, cell, head, suction,
                       keep_to_slope(wetting, cell, head, suction, change));
}

/// Next to nothing holds the head of a dry cell whose exchanges are cut off. So it stops rising
/// just past the level at which one of them takes hold, as evapotranspiration from below the base
/// does.
template <class B>
void stop_at_exchanges(const Connections<B>& connections, const WettingView& wetting,
                       CellView<const double> heads, CellView<double> corrections) {
  const auto laws = connections.laws();
  const auto stop = [=] SEPTA_HD(Cell connected) {
    const ConnectionList& list = laws.list;
    for (int at = list.cell_start[connected]; at < list.cell_start[connected + 1]; ++at) {
      const int n = list.by_cell[at];
      const Cell cell = wetting.geometry.domain.cell(list.location[n].cell);
      if (laws.is_well(n) || laws.link[n] == Connections<B>::Link::away ||
          !(laws.conductance[n] > 0) || heads[cell] >= laws.bottom[n] ||
          wetting.unconfined[cell] == 0 || laws.bottom[n] >= wetting.bottom(cell))
        continue;
      const Cell below = wetting.geometry.neighbour(cell, side_of(wetting.up, false));
      if (wetting.geometry.is_active(below) && wetting.relative[below] > WettingView::trace)
        continue;
      corrections[cell] =
          smaller(corrections[cell], laws.bottom[n] - heads[cell] + 1e-10 * wetting.height(cell));
    }
  };
  for_each_cell(B{}, "stop_at_exchanges", Range::flat(laws.list.cell_count), seldom(stop));
}

}  // namespace

template <class B>
void Damping<B>::shorten(DiffusionOperator<B>& ground, bool stores, double residual,
                         CellView<const double> heads, CellView<double> corrections) {
  const Geometry geometry = mesh_.geometry();
  const WettingView wetting =
      ground.wetting() == nullptr ? WettingView{} : ground.wetting()->view();
  const FieldRange range =
      FieldRange::of(global_total(B{}, "head_range", geometry.domain, [=] SEPTA_HD(Cell cell) {
        return geometry.is_unmasked(cell) ? extremes_of(heads[cell]) : Extremes{};
      }));
  // While all that could take water up is cut off, a correction knows no bounds.
  const double reach =
      wetting.up < 0 ? HUGE_VAL : range.extent() + mesh_.grid().axes[wetting.up].length();
  const bool is_first = count_++ == 0;
  if (is_first || residual < best_ / 2) {
    best_ = residual;
    best_count_ = count_;
  }
  const bool is_stalled = count_ - best_count_ >= 8;
  CellView<double> last = last_.data();
  CellView<double> weights = weights_.data();
  const int up = wetting.up;
  const int layers = up < 0 || wetting.is_soil ? 1 : geometry.domain.cells(up);
  const auto for_each_column = [&](const char* name, const auto& body) {
    if (layers > 1)
      for_each_cell(B{}, name, geometry.domain.over(geometry.domain.box.with(up, 0, 1)), body);
  };
  const auto subtract_below = [=] SEPTA_HD(Cell lowest) {
    for (int layer = layers - 1; layer > 0; --layer)
      if (const Cell cell = geometry.domain.shifted(lowest, up, layer); rides(wetting, cell))
        corrections[cell] -= corrections[geometry.domain.shifted(cell, up, -1)];
  };
  for_each_column("subtract_below", subtract_below);
  const auto shorten_one = [=] SEPTA_HD(Cell cell) {
    if (!geometry.is_unmasked(cell) || rides(wetting, cell)) return;
    double change = larger(smaller(corrections[cell], reach), -reach);
    if (wetting.up >= 0)
      change = wetting.is_soil ? chop_soil(wetting, stores, cell, heads[cell], change)
                               : chop_water_table(wetting, stores, cell, heads[cell], change);
    const bool undoes = is_stalled && change * last[cell] < -0.6 * last[cell] * last[cell];
    const double weight =
        undoes ? larger(0.6 * weights[cell], 0.01) : (is_stalled ? 1.3 : 2) * weights[cell];
    weights[cell] = is_first ? 1 : smaller(weight, 1);
    last[cell] = corrections[cell] = weights[cell] * change;
  };
  for_each_cell(B{}, "damp_corrections", geometry.domain, shorten_one);
  if (wetting.up < 0 || wetting.is_soil) return;
  fill_halo(B{}, geometry.domain, corrections);
  for_each_cell(B{}, "follow_ponds", geometry.domain, [=] SEPTA_HD(Cell cell) {
    if (geometry.is_unmasked(cell) && wetting.relative[cell] <= WettingView::trace &&
        is_base(wetting, cell))
      last[cell] = corrections[cell] = follow_ponds(wetting, cell, heads, corrections);
  });
  const auto add_below = [=] SEPTA_HD(Cell lowest) {
    // The correction of a water table has reckoned with a specific yield, which goes on above it.
    bool is_over_table = false;
    for (int layer = 0; layer < layers; ++layer) {
      const Cell cell = geometry.domain.shifted(lowest, up, layer);
      const bool yields = stores && wetting.specific_yield[cell] > 0;
      if (!rides(wetting, cell)) {
        is_over_table = yields && wetting.relative[cell] < 1;
        continue;
      }
      const Cell below = geometry.domain.shifted(cell, up, -1);
      const double sum = corrections[cell] + corrections[below];
      const double change = larger(smaller(sum, reach), -reach);
      const double chopped = chop_water_table(wetting, stores, cell, heads[cell], change);
      const double to_table = smaller(change, heads[below] + corrections[below] - heads[cell]);
      last[cell] = corrections[cell] =
          is_over_table && yields ? larger(chopped, to_table) : chopped;
      if (is_first) weights[cell] = 1;
    }
  };
  for_each_column("add_below", add_below);
  if (const Connections<B>* connections = ground.connections())
    stop_at_exchanges(*connections, wetting, heads, corrections);
}

template class Damping<CompiledBackend>;

}  // namespace septa
