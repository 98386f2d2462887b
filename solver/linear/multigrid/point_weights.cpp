// The weights of a level of points, and the part of Galerkin's product that keeps the rows' sums.

#include "solver/linear/multigrid/interpolation.hpp"
#include "solver/linear/multigrid/steps.hpp"

namespace septa::multigrid {
namespace {

/// The lesser weight is the exact difference of two floats. So without a surplus the two add up to
/// exactly 1, and a constant costs no energy at any contrast.
template <int Axis, class B, class Rows>
void collapse_weights(B backend, const Level& fine, const Level& coarse, Rows rows) {
  const Between<Axis> between(fine, coarse);
  Weights* weights = coarse.weights;
  for_each_cell(backend, "collapse_weights", coarse.domain, [=] SEPTA_HD(Cell cell) {
    const Collapsed row = between.collapse(rows, cell);
    const double inverse =
        between.halving.dropped_above(cell) / (row.total() > 0 ? row.total() : 1);
    const bool leans_low = row.low > row.high;
    const auto greater = static_cast<float>((leans_low ? row.low : row.high) * inverse);
    const float lesser = static_cast<float>((row.low + row.high) * inverse) - greater;
    weights[cell].low = leans_low ? greater : lesser;
    weights[cell].high = leans_low ? lesser : greater;
  });
}

/// The coarse sums are Pᵀ A P 1. With the deficits d = 1 − P 1, which vanish in kept cells, a row
/// of A P 1 is sᵢ(1 − dᵢ) + Σ aᵢⱼ(dᵢ − dⱼ). Each coarse cell takes its own row and the dropped one
/// above.
template <int Axis, class B, class Rows>
void sum_coarse_rows(B backend, const Level& fine, const Level& coarse, Rows rows) {
  const Halving<Axis> halving(fine, coarse);
  // From a coarse cell to the weights of each neighbour, if that is dropped.
  std::array<Index, Rows::count> to_weights{};
  for (int n = 0; n < Rows::count; ++n) {
    Int3 offset = fine.neighbours[n].offset;
    offset[Axis] = offset[Axis] < 0 && coarse.domain.global_cells[Axis] > 1 ? -1 : 0;
    to_weights[n] = coarse.domain.offset(offset);
  }
  Int3 up{};
  up[Axis] = 1;
  const float* upward = fine.rounded_entries + fine.neighbour(up)->place;
  const Weights* weights = coarse.weights;
  float* surplus = coarse.surplus;
  Carry* carries = coarse.carries;
  for_each_cell(backend, "sum_coarse_rows", coarse.domain, [=] SEPTA_HD(Cell cell) {
    constexpr int side = Rows::side;
    const auto deficit = [&](Index at) { return 1.0 - weights[at].low - weights[at].high; };
    const Index own = halving.place(cell);
    const Index above = halving.above(cell);
    const double dropped = halving.dropped_above(cell);
    const double lacking = deficit(cell);
    double from_below = 0;
    double from_above = 0;
    double in_dropped =
        rows.surplus[above] * (1 - lacking) + lacking * rows.template sum<0, 2 * side>(above);
    SEPTA_UNROLL
    for (int n = 0; n < Rows::count; ++n) {
      const double theirs = deficit(cell + to_weights[n]);
      if (n < side)
        from_below += rows.entry[n][own] * theirs;
      else if (n < 2 * side)
        from_above += rows.entry[n][own] * theirs;
      else
        in_dropped += rows.entry[n][above] * (lacking - theirs);
    }
    const double in_own =
        rows.surplus[own] - halving.dropped_below(cell) * from_below - dropped * from_above;
    const double low = weights[cell].low;
    const double high = weights[cell].high;
    const double entry =
        low * upward[above] + (low * rows.diagonal(above) + upward[own]) * (high + (1 - dropped));
    surplus[cell] = rounded_up(in_own + low * in_dropped);
    carries[cell].surplus = rounded_up(high * in_dropped);
    carries[cell].entry = rounded_down(entry);
  });
}

template <class B>
void take_carries(B backend, const Level& coarse, int axis) {
  const Subdomain& domain = coarse.domain;
  fill_halo(backend, domain.unlinked((axis + 1) % 3).unlinked((axis + 2) % 3), coarse.carries);
  Int3 down{};
  down[axis] = -1;
  float* downward = coarse.rounded_entries + coarse.neighbour(down)->place;
  float* surplus = coarse.surplus;
  const Carry* carries = coarse.carries;
  const Index previous = domain.stride[axis];
  for_each_cell(backend, "take_carries", domain, [=] SEPTA_HD(Cell cell) {
    const double carried = carries[cell - previous].surplus;
    const float entry = carries[cell - previous].entry;
    surplus[cell] = rounded_up(surplus[cell] + carried);
    downward[cell] = entry;
  });
}

}  // namespace

template <class B>
void PointCycle<B>::find_weights(const Level& fine, const Level& coarse) {
  with_summed_rows(fine, [&](auto rows) {
    with_axis(fine.halved, [&](auto axis) { collapse_weights<axis>(B{}, fine, coarse, rows); });
  });
}

template <class B>
void form_coarse_sums(B backend, const Level& fine, const Level& coarse) {
  with_summed_rows(fine, [&](auto rows) {
    with_axis(fine.halved, [&](auto axis) { sum_coarse_rows<axis>(backend, fine, coarse, rows); });
  });
  if (coarse.domain.global_cells[fine.halved] > 1) take_carries(backend, coarse, fine.halved);
}

template void PointCycle<CompiledBackend>::find_weights(const Level&, const Level&);
template void form_coarse_sums(CompiledBackend, const Level&, const Level&);

}  // namespace septa::multigrid
