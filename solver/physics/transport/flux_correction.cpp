#include "solver/physics/transport/flux_correction.hpp"

#include "kernels/global_sum.hpp"

namespace septa {
namespace {

/// A cut is the share to take off all that enters a cell or, if negative, off all that leaves.
/// A cell without storage can afford neither, and has this.
constexpr double cut_both_ways = 2;

/// The share that a cut takes off a gain, or off a loss if that is negative.
SEPTA_HD inline double share_cut(double cut, double gain) {
  return smaller(larger(cut * std::copysign(1.0, gain), larger(cut - 1, 0)), 1);
}

struct Interval {
  double lowest;
  double highest;
};

/// The values of two fields in a cell and its neighbours, widened by `slack`, within `limits`.
SEPTA_HD inline Interval bounds_around(const Geometry& geometry, Cell cell, const double* one,
                                       const double* other, double slack,
                                       const FieldRange& limits) {
  Interval around{smaller(one[cell], other[cell]), larger(one[cell], other[cell])};
  for (int side = 0; side < 2 * geometry.domain.dimensions; ++side) {
    const Cell next = geometry.neighbour(cell, side);
    if (!geometry.is_active(next)) continue;
    around.lowest = smaller(around.lowest, smaller(one[next], other[next]));
    around.highest = larger(around.highest, larger(one[next], other[next]));
  }
  return {larger(around.lowest - slack, limits.lowest),
          smaller(around.highest + slack, limits.highest)};
}

}  // namespace

template <class B>
FluxCorrection<B>::FluxCorrection(const Mesh<B>& mesh)
    : mesh_(mesh),
      moved_(mesh.domain()),
      storage_(mesh.new_field()),
      own_(mesh.new_field()),
      lowest_(mesh.new_field()),
      highest_(mesh.new_field()),
      cuts_(mesh.new_field()) {}

template <class B>
bool FluxCorrection<B>::is_bounded(const double* before, const double* accurate, FieldRange limits,
                                   double slack) const {
  const Geometry geometry = mesh_.geometry();
  const Maximum excess = global_total(B{}, "check_bounds", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    if (!geometry.is_unmasked(cell)) return Maximum{{0}};
    const Interval bounds = bounds_around(geometry, cell, before, before, slack, limits);
    return Maximum{{larger(accurate[cell] - bounds.highest, bounds.lowest - accurate[cell])}};
  });
  return excess.max() <= 0;
}

/// A smooth extreme moves during a step, and a source may make a new one, so the local bounds
/// yield by half the step's change and by the cell's own amount. The limits never yield. Nor may a
/// cell stray far from its two solutions, or it would fill up with what was cut around it.
template <class B>
void FluxCorrection<B>::start(const double* before, const double* bounded, const double* accurate,
                              FieldRange limits, double slack) {
  moved_.close_rings(mesh_.domain());
  const Geometry geometry = mesh_.geometry();
  const std::array<double*, 3> moved = moved_.fields();
  const double* storage = storage_.data();
  double* own = own_.data();
  double* lowest = lowest_.data();
  double* highest = highest_.data();

  own_at_start_ =
      global_total(B{}, "local_bounds", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
        own[cell] = storage[cell] * (accurate[cell] - bounded[cell]) -
                    brought_in(geometry.domain, moved, cell);
        const double yield = slack + 0.5 * std::fabs(bounded[cell] - before[cell]) +
                             (storage[cell] > 0 ? smaller(std::fabs(own[cell]) / storage[cell],
                                                          std::fabs(accurate[cell] - bounded[cell]))
                                                : 0);
        const Interval bounds = bounds_around(geometry, cell, before, bounded, yield, limits);
        const double beyond = slack + 0.25 * std::fabs(accurate[cell] - bounded[cell]);
        lowest[cell] = smaller(
            larger(bounds.lowest, smaller(accurate[cell], bounded[cell]) - beyond), bounded[cell]);
        highest[cell] = larger(
            smaller(bounds.highest, larger(accurate[cell], bounded[cell]) + beyond), bounded[cell]);
        return Sum{{own[cell]}};
      }).sum();
  bounded_ = bounded;
  negligible_ = 1e-6 * slack;
}

/// Cutting one cell's gains can overfill the cells that gave them. Later sweeps therefore cut
/// deeper, in the end to Zalesak's share, which leaves that cell safe for good.
template <class B>
bool FluxCorrection<B>::find_cuts(int sweep, double* own_cuts) {
  const Subdomain domain = mesh_.domain();
  const std::array<double*, 3> moved = moved_.fields();
  const double* storage = storage_.data();
  const double* own = own_.data();
  const double* lowest = lowest_.data();
  const double* highest = highest_.data();
  const double* bounded = bounded_;
  double* cuts = cuts_.data();
  const double negligible = negligible_;
  const double depth = std::exp2(std::min(60.0, std::max(0, sweep - 100) / 25.0));
  const Sum overfilled = global_total(B{}, "find_cuts", domain, [=] SEPTA_HD(Cell cell) {
    const Turnover faces = turnover(domain, moved, cell);
    const double amount = own[cell];
    const double held = storage[cell];
    const double room_above = highest[cell] - bounded[cell];
    const double room_below = bounded[cell] - lowest[cell];
    const double gain = faces.gain + larger(amount, 0);
    const double loss = faces.loss + larger(-amount, 0);
    const double room = held * (gain > loss ? room_above : room_below);
    const double most = larger(gain, loss);
    const double excess = std::fabs(gain - loss) - room;
    const double wanted = smaller(depth * excess, most - room) / larger(most, 1e-300);
    const double share = excess > negligible * held + 1e-14 * most + 1e-290 ? wanted : 0;
    const double without_storage = most > 0 ? cut_both_ways : 0;
    const double cut = held > 0 ? std::copysign(share, gain - loss) : without_storage;
    cuts[cell] = cut;
    own_cuts[cell] = larger(own_cuts[cell], amount != 0 ? share_cut(cut, amount) : 0);
    return Sum{{cut != 0 ? 1.0 : 0.0}};
  });
  fill_halo(B{}, domain, cuts);

  return overfilled.sum() > 0;
}

template <class B>
void FluxCorrection<B>::cut(const double* own_cuts) {
  const double* cuts = cuts_.data();
  for (int axis = 0; axis < mesh_.dimensions(); ++axis) {
    double* moved = moved_[axis];
    const Index stride = mesh_.domain().stride[axis];
    for_each_cell(B{}, "cut_faces", mesh_.domain().faces(axis), [=] SEPTA_HD(Cell face) {
      const double upward = moved[face];
      moved[face] = upward * (1 - larger(share_cut(cuts[face], upward),
                                         share_cut(cuts[face - stride], -upward)));
    });
  }
  double* own = own_.data();
  for_each_cell(B{}, "cut_own", mesh_.domain(),
                [=] SEPTA_HD(Cell cell) { own[cell] *= 1 - own_cuts[cell]; });
}

template <class B>
double FluxCorrection<B>::finish(double* values) const {
  const Subdomain domain = mesh_.domain();
  const std::array<double*, 3> moved = moved_.fields();
  const double* storage = storage_.data();
  const double* own = own_.data();
  const double* lowest = lowest_.data();
  const double* highest = highest_.data();
  const double* bounded = bounded_;
  const Sum kept = global_total(B{}, "corrected_values", domain, [=] SEPTA_HD(Cell cell) {
    const double gain = own[cell] + brought_in(domain, moved, cell);
    const double value = bounded[cell] + (storage[cell] > 0 ? gain / storage[cell] : 0);
    values[cell] = smaller(larger(value, lowest[cell]), highest[cell]);  // for rounding only
    return Sum{{own[cell]}};
  });
  return own_at_start_ - kept.sum();
}

template class FluxCorrection<CompiledBackend>;

}  // namespace septa
