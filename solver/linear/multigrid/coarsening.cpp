// Galerkin's product Pᵀ A P, where P interpolates along one axis. The points of a stencil that
// share an offset across that axis form a strand; each fine strand gives one coarse strand.

#include <algorithm>

#include "solver/linear/multigrid/rows.hpp"
#include "solver/linear/multigrid/steps.hpp"

namespace septa::multigrid {
namespace {

/// Added to each coarse diagonal in proportion to the fine one, so that rounding cannot make a
/// nearly singular matrix indefinite.
constexpr double guard = 0x1p-50;

/// A strand's entries below, level with and above the cell. A star's strands have no ends.
template <class End, class Middle>
struct FineStrand {
  const End* below;
  const Middle* middle;
  const End* above;
};

/// Null where the coarse level stores the entry in the neighbour's row, or has none.
template <class Entry>
struct CoarseStrand {
  Index across;  ///< from a coarse cell to the strand's middle
  std::array<Entry*, 3> entries;
};

/// One kernel takes them plane by plane, while the weights are in cache.
template <class End, class Middle, class Entry>
struct Strands {
  int count = 0;
  std::array<FineStrand<End, Middle>, 8> from{};
  std::array<CoarseStrand<Entry>, 8> to{};
  double guarded = 0;

  void add(FineStrand<End, Middle> fine, CoarseStrand<Entry> coarse) {
    from.at(count) = fine;
    to.at(count++) = coarse;
  }
};

SEPTA_HD inline void put(double* entries, Index at, double value) {
  if (entries != nullptr) entries[at] = value;
}
SEPTA_HD inline void put(float* entries, Index at, double value) {
  if (entries != nullptr) entries[at] = rounded_down(value);
}

template <int Axis, bool HasEnds, class B, class End, class Middle, class Entry>
void multiply_strands(B backend, const Level& fine, const Level& coarse,
                      const Strands<End, Middle, Entry>& strands) {
  const Halving<Axis> halving(fine, coarse);
  const Range layout = coarse.domain;
  const Index step = fine.domain.stride[Axis];
  const Index previous = coarse.domain.stride[Axis];
  // Around a ring the row itself stands in for its image, whose neighbours are not in memory.
  const Index around = fine.domain.is_split(Axis) ? 0 : fine.domain.cells(Axis) * step;
  const double closes = coarse.domain.global_cells[Axis] == 1 ? 1 : 0;
  const Weights* weights = coarse.weights;
  const Range all = layout.over(layout.box.with(2, 0, strands.count * layout.box.end[2]));
  for_each_cell(backend, "galerkin_product", all, [=] SEPTA_HD(Cell task) {
    const auto end = [](const End* entries, Index at) { return HasEnds ? entries[at] : 0.0; };
    const FineStrand<End, Middle> from = strands.from[task.k % strands.count];
    const CoarseStrand<Entry> to = strands.to[task.k % strands.count];
    const Cell cell = layout.cell(task.i, task.j, task.k / strands.count);
    const Index own = halving.place(cell);
    const Index is_first = 1 - std::min(cell.along(Axis), 1);
    const Index below = own + halving.dropped_below(cell) * (is_first * around - step);
    const Index above = halving.above(cell);
    const double of_below = weights[cell - previous].high;
    const double of_above = weights[cell].low;

    // The row of Pᵀ A, from two fine cells below to two above.
    const double far_low = of_below * end(from.below, below);
    const double low = of_below * from.middle[below] + end(from.below, own);
    const double middle = of_below * end(from.above, below) +
                          (1 + strands.guarded) * from.middle[own] +
                          of_above * end(from.below, above);
    const double high = end(from.above, own) + of_above * from.middle[above];
    const double far_high = of_above * end(from.above, above);

    // Where no cell is dropped, the fine neighbour is the coarse one.
    const Index column = cell + to.across;
    const double low_to_low = weights[column - previous].low;
    const double low_to_own = weights[column - previous].high;
    const double high_to_own = weights[column].low;
    const double high_to_high = weights[column].high;
    const auto or_one = [](double weight, int dropped) { return dropped * weight + (1 - dropped); };
    put(to.entries[0], cell, far_low + low * or_one(low_to_low, halving.dropped_below(cell)));
    put(to.entries[1], cell,
        middle + low * low_to_own + high * high_to_own + closes * (far_high + low * high_to_own));
    put(to.entries[2], cell, far_high + high * or_one(high_to_high, halving.dropped_above(cell)));
  });
}

template <class Entry>
CoarseStrand<Entry> coarse_strand(const Level& coarse, Entry* entries, int axis, Int3 middle) {
  CoarseStrand<Entry> strand{coarse.domain.offset(middle), {}};
  for (std::size_t a = 0; a < coarse.bands.size(); ++a) {
    Int3 across = coarse.bands[a];
    across[axis] = 0;
    if (across == middle)
      strand.entries.at(coarse.bands[a][axis] + 1) = entries + a * coarse.domain.size;
  }
  return strand;
}

template <class End, class Middle>
FineStrand<End, Middle> fine_strand(const Level& fine, const End* entries, Int3 offset,
                                    const Middle* middle) {
  const auto end = [&](int along) -> const End* {
    offset[fine.halved] = along;
    const Neighbour* neighbour = fine.neighbour(offset);
    return neighbour == nullptr ? nullptr : entries + neighbour->place;
  };
  return {end(-1), middle, end(1)};
}

/// All but the strand through the diagonal.
template <int Axis, class B, class From, class To>
void multiply_outer_strands(B backend, const Level& fine, const Level& coarse, const From* entries,
                            To* products) {
  Strands<From, From, To> with_ends;
  Strands<From, From, To> without_ends;
  for (const Neighbour& middle : fine.neighbours) {
    if (middle.offset[Axis] != 0) continue;
    const auto to = coarse_strand(coarse, products, Axis, middle.offset);
    if (to.entries == std::array<To*, 3>{}) continue;
    const auto from = fine_strand(fine, entries, middle.offset, entries + middle.place);
    (from.below != nullptr ? with_ends : without_ends).add(from, to);
  }
  multiply_strands<Axis, true>(backend, fine, coarse, with_ends);
  multiply_strands<Axis, false>(backend, fine, coarse, without_ends);
}

template <int Axis, class B, class From>
void multiply_lines(B backend, const Level& fine, const Level& coarse, const From* entries) {
  if (fine.domain.is_split(Axis)) fill_halo(backend, fine.domain, fine.centre);
  Strands<From, double, double> inner{.guarded = guard};
  inner.add(fine_strand(fine, entries, {}, fine.centre),
            coarse_strand(coarse, coarse.entries, Axis, {}));
  inner.to[0].entries[1] = coarse.centre;
  multiply_strands<Axis, true>(backend, fine, coarse, inner);
  multiply_outer_strands<Axis>(backend, fine, coarse, entries, coarse.entries);
}

template <class B, class Diagonal, class Entry>
void move_arrays(B backend, const Level& from, const Level& to, Diagonal* Level::*diagonal,
                 Entry* Level::*entries) {
  const Redistribution& move = from.move.value();
  move.forward(backend, from.*diagonal, to.*diagonal);
  for (Index band = 0; band < std::ssize(from.bands); ++band)
    move.forward(backend, from.*entries + band * from.domain.size,
                 to.*entries + band * to.domain.size);
  share_entries(backend, to, to.*entries);
}

}  // namespace

template <class B>
void form_coarse_matrix(B backend, const Level& fine, const Level& coarse) {
  fill_halo(backend, coarse.domain, coarse.weights);
  if (coarse.surplus != nullptr) {
    form_coarse_sums(backend, fine, coarse);
    with_axis(fine.halved, [&](auto axis) {
      multiply_outer_strands<axis>(backend, fine, coarse, fine.rounded_entries,
                                   coarse.rounded_entries);
    });
    if (!coarse.move) share_entries(backend, coarse, coarse.rounded_entries);
    return;
  }
  with_axis(fine.halved, [&](auto axis) {
    if constexpr (axis > 0)
      fine.rounded_entries != nullptr
          ? multiply_lines<axis>(backend, fine, coarse, fine.rounded_entries)
          : multiply_lines<axis>(backend, fine, coarse, fine.entries);
  });
  if (!coarse.move) share_entries(backend, coarse, coarse.entries);
}

template <class B>
void move_matrix(B backend, const Level& from, const Level& to) {
  from.surplus != nullptr ? move_arrays(backend, from, to, &Level::surplus, &Level::rounded_entries)
                          : move_arrays(backend, from, to, &Level::centre, &Level::entries);
}

template void move_matrix(CompiledBackend, const Level&, const Level&);
template void form_coarse_matrix(CompiledBackend, const Level&, const Level&);

}  // namespace septa::multigrid
