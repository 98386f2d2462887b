#include "solver/finite_volume/advection/flux_correction.hpp"

#include "kernels/global_sum.hpp"

namespace septa {
namespace {

/// The share that a cut takes off a gain, or off a loss if that is negative.
SEPTA_HD inline double share_cut(double cut, double gain) {
  return larger(cut * std::copysign(1.0, gain), 0);
}

struct LocalRange {
  double lowest;
  double highest;
};

/// The values of two fields in a cell and its neighbours, widened by `slack`, within `limits`.
SEPTA_HD inline LocalRange bounds_around(const Geometry& geometry, Cell cell,
                                         CellView<const double> one, CellView<const double> other,
                                         double slack, const FieldRange& limits) {
  LocalRange around{smaller(one[cell], other[cell]), larger(one[cell], other[cell])};
  for (int side = 0; side < 2 * geometry.domain.dimensions; ++side) {
    const Cell next = geometry.neighbour(cell, side);
    if (!geometry.is_active(next)) continue;
    around.lowest = smaller(around.lowest, smaller(one[next], other[next]));
    around.highest = larger(around.highest, larger(one[next], other[next]));
  }
  return {larger(around.lowest - slack, limits.lowest),
          smaller(around.highest + slack, limits.highest)};
}

/// Cuts up to `excess` off a cell's gains that do not come through faces, or off such losses if it
/// is negative. `supply` is their sum. Returns how much that takes.
SEPTA_HD inline double cut_within(const CorrectionView& view, Index cell, double excess,
                                  double supply) {
  const double cut = excess / larger(supply, std::fabs(excess));
  const double own = view.own[cell];
  view.own[cell] = own * (1 - share_cut(cut, own));
  double taken = share_cut(cut, own) * std::fabs(own);
  const SharedAmounts& reactions = view.reactions;
  for (int n = 0; n < reactions.count; ++n) {
    // An amount that is next to nothing, and whose sign is chance, may be large in other scalars.
    const double amount = reactions.amount(n, cell);
    const double share = share_cut(cut, amount) * smaller(10 * std::fabs(amount / excess), 1);
    reactions.ask_to_cut(n, cell, share);
    taken += share * std::fabs(amount);
  }
  return taken;
}

}  // namespace

template <class B>
FluxCorrection<B>::FluxCorrection(const Mesh<B>& mesh, const DiffusionView& medium,
                                  const SharedAmounts& reactions,
                                  std::array<CellView<double>, 4> work)
    : mesh_(mesh),
      moved_(mesh.domain()),
      stirred_(mesh.domain().size),
      cuts_(work[0]),
      view_{mesh.domain(), moved_.fields(), reactions, medium,
            work[1],       work[2],         work[3],   stirred_.data()} {}

template <class B>
bool FluxCorrection<B>::is_bounded(CellView<const double> before, CellView<const double> accurate,
                                   FieldRange limits, double slack) const {
  const Geometry geometry = mesh_.geometry();
  const Maximum excess = global_total(B{}, "check_bounds", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    if (!geometry.is_unmasked(cell)) return Maximum{{0}};
    const LocalRange bounds = bounds_around(geometry, cell, before, before, slack, limits);
    return Maximum{{larger(accurate[cell] - bounds.highest, bounds.lowest - accurate[cell])}};
  });
  return excess.max() <= 0;
}

template <class B>
void FluxCorrection<B>::limit_grant(CellView<const double> amounts, CellView<const double> bounded,
                                    FieldRange limits, CellView<double> shares) const {
  const DiffusionView medium = view_.medium;
  const auto limit = [=] SEPTA_HD(Cell cell) {
    const double held = medium.storage(cell);
    if (!(held > 0) || amounts[cell] == 0) return;
    const double room = (amounts[cell] > 0 ? limits.highest : limits.lowest) - bounded[cell];
    shares[cell] = larger(shares[cell], 1 - larger(held * room / amounts[cell], 0));
  };
  for_each_cell(B{}, "limit_grant", mesh_.domain(), seldom(limit));
}

template <class B>
double FluxCorrection<B>::grant(CellView<const double> amounts, CellView<const double> shares,
                                CellView<double> bounded, CellView<double> accurate) const {
  const DiffusionView medium = view_.medium;
  const auto add = [=] SEPTA_HD(Cell cell) {
    const double held = medium.storage(cell);
    if (!(held > 0)) return Sum{};
    const double withheld = shares[cell] * amounts[cell];
    bounded[cell] += (amounts[cell] - withheld) / held;
    accurate[cell] -= withheld / held;
    return Sum{{withheld}};
  };
  const double withheld = global_total(B{}, "grant_amounts", mesh_.domain(), seldom(add)).sum();
  fill_halo(B{}, mesh_.domain(), bounded);
  return withheld;
}

/// A smooth extreme moves during a step, and a source may make a new one, so the local bounds
/// yield by half the step's change and by what arises within the cell. The limits never yield.
///
/// Nor may a cell stray far from the accurate value, or it would fill up with what was cut around
/// it, and leave a terrace. A little room lets the small cuts of an ordinary step die out quickly.
template <class B>
void FluxCorrection<B>::start(CellView<const double> before, CellView<const double> bounded,
                              CellView<const double> accurate, FieldRange limits, double slack) {
  moved_.close_rings(mesh_.domain());
  B::fill_bytes(cuts_, 0, mesh_.domain().size * sizeof(double));
  const Geometry geometry = mesh_.geometry();
  const CorrectionView view = view_;
  const double noise = std::isfinite(slack) ? slack : 0;
  negligible_ = 1e-6 * noise;
  const double least_step = 1e4 * noise;  // or a scalar at rest would be judged by its noise
  const auto sums = global_total(B{}, "local_bounds", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    const double held = view.medium.storage(cell);
    const double step = std::fabs(bounded[cell] - before[cell]);
    const double change = accurate[cell] - bounded[cell];
    const double within = held * change - view.through_faces(cell);
    view.own[cell] = within - view.reactions.sum(cell);
    view.least[cell] = view.most[cell] = 0;
    view.stirred[cell] = true;
    if (!(held > 0)) return Totals<2>{{within, 0}};

    const double yield = slack + 0.5 * step + smaller(std::fabs(within) / held, std::fabs(change));
    const LocalRange bounds = bounds_around(geometry, cell, before, bounded, yield, limits);
    const double least = smaller(bounds.lowest - bounded[cell], 0);
    const double most = larger(bounds.highest - bounded[cell], 0);
    const double aim = smaller(larger(change, least), most);
    const double room = slack + 0.1 * std::fabs(change);
    view.least[cell] = larger(least, aim - room);
    view.most[cell] = smaller(most, aim + room);
    return Totals<2>{{within, held * (step + std::fabs(change) + least_step)}};
  });
  entered_at_start_ = sums.sum(0);
  size_of_step_ = sums.sum(1) + 1e-290;
  bounded_ = bounded;
  limits_ = limits;
}

/// An overfilled cell first cuts what arises within it, as that need not travel. It then cuts its
/// other supplies by one share: those through its faces, and what it owes of its own content. So an
/// excess is spread over all the cells that it came from, and cutting everything would leave the
/// bounded solution. A cell that is drained too far cuts its losses in the same way.
template <class B>
double FluxCorrection<B>::sweep() {
  const CorrectionView view = view_;
  const double negligible = negligible_;
  CellView<double> cuts = cuts_;
  const Sum found = global_total(B{}, "find_cuts", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    if (!view.stirred[cell] && view.reactions.count == 0) return Sum{};
    const Turnover faces = turnover(view.layout, view.moved, cell);
    Turnover within;
    within.include(view.own[cell]);
    for (int n = 0; n < view.reactions.count; ++n) within.include(view.reactions.amount(n, cell));
    const double gain = faces.gain + within.gain;
    const double loss = faces.loss + within.loss;
    const double held = view.medium.storage(cell);
    const double surplus = gain - loss - held * view.most[cell];
    const double excess = larger(surplus, loss - gain + held * view.least[cell]);
    cuts[cell] = 0;
    if (!(excess > negligible * held + 1e-14 * (gain + loss) + 1e-290)) return Sum{};

    const bool is_over = surplus > 0;
    const double sign = is_over ? 1 : -1;
    const double left =
        excess - cut_within(view, cell, sign * excess, is_over ? within.gain : within.loss);
    if (left > 0) {
      double& bound = is_over ? view.most[cell] : view.least[cell];
      const double owed = larger(-sign * bound, 0);
      cuts[cell] = sign * left / larger((is_over ? faces.gain : faces.loss) + held * owed, left);
      bound += cuts[cell] * owed;
    }
    return Sum{{excess}};
  });
  if (found.sum() > 0) cut_faces();
  return found.sum() / size_of_step_;
}

/// In late sweeps few cells have a cut, so the others must cost next to nothing.
template <class B>
void FluxCorrection<B>::cut_faces() {
  fill_halo(B{}, mesh_.domain(), cuts_);
  const CorrectionView view = view_;
  CellView<const double> cuts = cuts_;
  for_each_cell(B{}, "cut_faces", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    const Layout& layout = view.layout;
    double around = std::fabs(cuts[cell]);
    SEPTA_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      around +=
          std::fabs(cuts[cell - layout.stride[axis]]) + std::fabs(cuts[cell + layout.stride[axis]]);
    view.stirred[cell] = around > 0;
    for (int axis = 0; around > 0 && axis < layout.dimensions; ++axis) {
      const Index stride = layout.stride[axis];
      const auto cut = [&](Index face) {
        double& upward = view.moved[axis][face];
        upward *=
            1 - larger(share_cut(cuts[face], upward), share_cut(cuts[face - stride], -upward));
      };
      cut(cell);
      if (cell.along(axis) + 1 == layout.box.end[axis]) cut(cell + stride);
    }
  });
}

template <class B>
double FluxCorrection<B>::finish(double share, CellView<double> values) const {
  const CorrectionView view = view_;
  CellView<const double> bounded = bounded_;
  const FieldRange limits = limits_;
  const Sum kept = global_total(B{}, "corrected_values", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    const double within = view.within(cell);
    values[cell] = bounded[cell];
    if (const double held = view.medium.storage(cell); held > 0) {
      const double change = (within + view.through_faces(cell)) / held;
      const double value =
          bounded[cell] + share * smaller(larger(change, view.least[cell]), view.most[cell]);
      values[cell] = smaller(larger(value, limits.lowest), limits.highest);  // for rounding only
    }
    return Sum{{within}};
  });
  return entered_at_start_ - share * kept.sum();
}

template class FluxCorrection<CompiledBackend>;

}  // namespace septa
