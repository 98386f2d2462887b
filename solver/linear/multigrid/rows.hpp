#pragma once
// A level's matrix as its kernels see it, with the number of points fixed at compile time.

#include <stdexcept>
#include <type_traits>

#include "kernels/launch.hpp"
#include "solver/linear/multigrid/hierarchy.hpp"

namespace septa::multigrid {

/// `Side` neighbours below along the halved axis, as many above, and `Rest` level with the cell.
template <class Entry, int Side, int Rest>
struct Rows {
  using Value = Entry;
  static constexpr int side = Side;
  static constexpr int rest = Rest;
  static constexpr int count = 2 * Side + Rest;

  const double* centre;
  std::array<const Entry*, count + 1> entry{};
  std::array<Index, count + 1> offset{};

  [[gnu::noinline]] Rows(const Level& level, const Entry* entries) : centre(level.centre) {
    for (int n = 0; n < count; ++n) {
      entry[n] = entries + level.neighbours[n].place;
      offset[n] = level.domain.offset(level.neighbours[n].offset);
    }
  }

  /// The sum of term(entry, the neighbour's place) over neighbours `From` up to `To`.
  template <int From = 0, int To = count, class Term>
  SEPTA_HD double sum(Index cell, Term term) const {
    double total = 0;
    SEPTA_UNROLL
    for (int n = From; n < To; ++n) total += term(entry[n][cell], cell + offset[n]);
    return total;
  }
  template <int From = 0, int To = count>
  SEPTA_HD double sum(Index cell) const {
    return sum<From, To>(cell, [](double value, Index /*at*/) { return value; });
  }
  SEPTA_HD double diagonal(Index cell) const { return centre[cell]; }
  SEPTA_HD double row_sum(Index cell) const { return centre[cell] + sum(cell); }
  SEPTA_HD double magnitude(Index cell) const {
    return sum(cell, [](double value, Index /*at*/) { return std::fabs(value); });
  }
  template <int From = 0, int To = count>
  SEPTA_HD double times(const double* x, Index cell) const {
    return sum<From, To>(cell, [=](double value, Index at) { return value * x[at]; });
  }
};

/// Rows that store their sums in place of their diagonals. Floats then suffice, since a product of
/// the form sᵢxᵢ + Σ aᵢⱼ(xⱼ − xᵢ) has nothing to cancel.
template <int Side, int Rest>
struct SummedRows : Rows<float, Side, Rest> {
  const float* surplus;

  SummedRows(const Level& level, const float* entries)
      : Rows<float, Side, Rest>(level, entries), surplus(level.surplus) {}

  SEPTA_HD double diagonal(Index cell) const { return surplus[cell] - this->sum(cell); }
  SEPTA_HD double row_sum(Index cell) const { return surplus[cell]; }
  /// `x(place)` gives the vector.
  template <class Vector>
  SEPTA_HD double product(Vector x, Index cell) const {
    const double own = x(cell);
    return surplus[cell] * own +
           this->sum(cell, [&](double value, Index at) { return value * (x(at) - own); });
  }
};

template <class... Shapes, class Entry, class Run>
void with_one_of(const Level& level, const Entry* entries, Run run) {
  const auto count = static_cast<int>(level.neighbours.size());
  const bool found = ((level.on_each_side == Shapes::side && count == Shapes::count &&
                       (run(Shapes(level, entries)), true)) ||
                      ...);
  if (!found) throw std::logic_error("no multigrid kernel for this stencil");
}

template <class Entry, class... Others, class Run>
void with_shape(const Level& level, const Entry* entries, Run run) {
  with_one_of<Rows<Entry, 0, 0>, Rows<Entry, 0, 2>, Rows<Entry, 1, 0>, Rows<Entry, 1, 2>,
              Rows<Entry, 3, 2>, Others...>(level, entries, run);
}

template <class Run>
void with_finest_rows(const Level& level, Run run) {
  with_shape<float, Rows<float, 1, 4>, Rows<float, 5, 8>>(level, level.rounded_entries, run);
}

/// Calls run(rows) with the type of Rows that fits a level of lines.
template <class Run>
void with_rows(const Level& level, Run run) {
  if (level.rounded_entries != nullptr) {
    with_finest_rows(level, run);
  } else {
    with_shape<double, Rows<double, 5, 4>, Rows<double, 3, 8>, Rows<double, 9, 8>>(
        level, level.entries, run);
  }
}

/// The same for a level of points that is halved.
template <class Run>
void with_summed_rows(const Level& level, Run run) {
  with_one_of<SummedRows<1, 0>, SummedRows<1, 2>, SummedRows<3, 2>, SummedRows<1, 4>,
              SummedRows<5, 4>, SummedRows<3, 8>, SummedRows<5, 8>, SummedRows<9, 8>>(
      level, level.rounded_entries, run);
}

/// Every second layer of a range along an axis, from layer `parity` on, numbered from zero.
inline Range alternate_layers(const Range& range, int axis, int parity) {
  Range layers = range;
  layers.box.end[axis] = (range.box.end[axis] + 1 - parity) / 2;
  layers.origin += parity * range.stride[axis];
  layers.stride[axis] *= 2;
  return layers;
}

/// How the cells of a coarse level lie among those of the finer one.
template <int Axis>
struct Halving {
  Range fine;
  const int* positions;

  Halving(const Level& fine_level, const Level& coarse)
      : fine(fine_level.domain), positions(coarse.fine_positions) {}

  /// In the fields of the finer level.
  SEPTA_HD Index place(Cell coarse) const {
    const int along = positions[coarse.along(Axis)];
    return fine.cell(Axis == 0 ? along : coarse.i, Axis == 1 ? along : coarse.j,
                     Axis == 2 ? along : coarse.k);
  }
  /// 1 or 0. Factors, not branches: the CPU's loop would be compiled once for each combination.
  SEPTA_HD int dropped_above(Cell coarse) const { return dropped_after(coarse.along(Axis)); }
  SEPTA_HD int dropped_below(Cell coarse) const { return dropped_after(coarse.along(Axis) - 1); }
  SEPTA_HD int dropped_after(int n) const { return positions[n + 1] - positions[n] - 1; }
  /// The dropped cell above, or else the coarse cell itself.
  SEPTA_HD Index above(Cell coarse) const {
    return place(coarse) + dropped_above(coarse) * fine.step(Axis);
  }
};

/// Calls run(the axis as a constant).
template <class Run>
void with_axis(int axis, Run run) {
  if (axis == 0) run(std::integral_constant<int, 0>{});
  if (axis == 1) run(std::integral_constant<int, 1>{});
  if (axis == 2) run(std::integral_constant<int, 2>{});
}

/// Floats that are no greater, and no less. With entries rounded down and rows' sums rounded up, a
/// matrix can only gain energy, so it stays definite and its correction cannot overshoot.
SEPTA_HD inline float rounded_down(double x) {
  return static_cast<float>(x - 0x1p-23 * std::fabs(x));
}
SEPTA_HD inline float rounded_up(double x) { return -rounded_down(-x); }

/// Fills the halos of a level's off-diagonal entries.
template <class B, class Entry>
void share_entries(B /*backend*/, const Level& level, Entry* entries) {
  FieldSet set{{}, sizeof(Entry)};
  for (std::size_t first = 0; first < level.bands.size(); first += set.fields.size()) {
    for (std::size_t n = 0; n < set.fields.size(); ++n)
      set.fields[n] =
          first + n < level.bands.size() ? entries + (first + n) * level.domain.size : nullptr;
    Halos<B>::fill(level.domain, set);
  }
}

}  // namespace septa::multigrid
