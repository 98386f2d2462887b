#pragma once
// Restriction and interpolation through up to three halvings at once, with a coarse cell to a
// thread. The values on the levels between stay in registers.

#include "kernels/launch.hpp"
#include "solver/linear/multigrid/hierarchy.hpp"

namespace septa::multigrid {

/// The halvings of these axes, in turn.
template <int... Axes>
struct Transfer {
  static constexpr int span = sizeof...(Axes);
  /// The fine cells of a coarse one. Bit n of a corner's number is a step along halving n's axis.
  static constexpr unsigned corners = 1U << static_cast<unsigned>(span);
  /// A cell's place on each level, the finest first.
  using Places = std::array<Index, span + 1>;

  std::array<Range, span + 1> levels{};
  std::array<const Weights*, span> weights{};
  std::array<const int*, span> positions{};

  /// The coarser levels must follow `finest` in memory.
  explicit Transfer(const Level* finest) {
    for (int n = 0; n <= span; ++n) levels[n] = finest[n].domain;
    for (int n = 0; n < span; ++n) {
      weights[n] = finest[n + 1].weights;
      positions[n] = finest[n + 1].fine_positions;
    }
  }

  SEPTA_HD static constexpr int axis(int halving) { return Int3{Axes...}[halving]; }
  SEPTA_HD static constexpr unsigned bit(int halving) {
    return 1U << static_cast<unsigned>(halving);
  }

  SEPTA_HD Places places(Cell coarse) const {
    Places at{};
    at[span] = coarse;
    Int3 ijk = coarse.ijk();
    SEPTA_UNROLL
    for (int n = span - 1; n >= 0; --n) {
      ijk[axis(n)] = positions[n][coarse.along(axis(n))];
      at[n] = levels[n].cell(ijk);
    }
    return at;
  }
  SEPTA_HD Index offset(int level, unsigned corner) const {
    Index sum = 0;
    SEPTA_UNROLL
    for (int n = 0; n < span; ++n) sum += (corner & bit(n)) != 0 ? levels[level].step(axis(n)) : 0;
    return sum;
  }
  /// The bits of the halvings that drop the cell above this one.
  SEPTA_HD unsigned dropped(Cell coarse) const {
    unsigned bits = 0;
    SEPTA_UNROLL
    for (int n = 0; n < span; ++n) {
      const int* own = positions[n] + coarse.along(axis(n));
      bits += static_cast<unsigned>(own[1] - own[0] - 1) * bit(n);
    }
    return bits;
  }

  SEPTA_HD static bool exists(unsigned corner, unsigned drops) { return (corner & ~drops) == 0; }
  SEPTA_HD static void store(double* x, bool is_cell, double value) {
    if (is_cell) *x = value;
  }

  /// The bits of those that drop the cell below.
  SEPTA_HD unsigned dropped_below(Cell coarse) const {
    return dropped({coarse.i - 1, coarse.j - 1, coarse.k - 1});
  }
  /// Joined transfers skip what has no weight, which on a stretched grid is most. Single ones
  /// read it all, and so vectorise.
  template <class T>
  SEPTA_HD static T read_if(bool counts, const T* value) {
    return span == 1 || counts ? *value : T{};
  }

  /// Pᵀ residual, on level N; or 0 unless it `counts`.
  template <int N>
  SEPTA_HD double restricted(const double* residual, Places at, unsigned drops_below,
                             unsigned drops_above, bool counts = true) const {
    if constexpr (N == 0) {
      return read_if(counts, residual + at[0]);
    } else {
      constexpr int along = axis(N - 1);
      Places below = at;
      Places above = at;
      SEPTA_UNROLL
      for (int n = 0; n < N; ++n) {
        below[n] -= levels[n].step(along);
        above[n] += levels[n].step(along);
      }
      const auto finer = [&](Places from, bool is_there) {
        return restricted<N - 1>(residual, from, drops_below, drops_above, is_there);
      };
      const Weights* own = weights[N - 1] + at[N];
      const bool has_below = counts && (drops_below & bit(N - 1)) != 0;
      const bool has_above = counts && (drops_above & bit(N - 1)) != 0;
      return finer(at, counts) +
             read_if(has_below, &own[-levels[N].step(along)].high) * finer(below, has_below) +
             read_if(has_above, &own->low) * finer(above, has_above);
    }
  }

  /// P correction, at each corner that exists.
  SEPTA_HD std::array<double, corners> interpolated(const double* correction, Places at,
                                                    unsigned drops) const {
    std::array<double, corners> values{};
    SEPTA_UNROLL
    for (unsigned corner = 0; corner < corners; ++corner)
      values[corner] = read_if(exists(corner, drops), correction + at[span] + offset(span, corner));
    SEPTA_UNROLL
    for (int n = span - 1; n >= 0; --n) {
      SEPTA_UNROLL
      for (unsigned low = 0; low < corners; ++low) {
        if ((low & bit(n)) != 0) continue;
        const unsigned high = low + bit(n);
        const Weights* own = weights[n] + at[n + 1] + offset(n + 1, low);
        values[high] = read_if(exists(high, drops), &own->low) * values[low] +
                       read_if(exists(high, drops), &own->high) * values[high];
      }
    }
    return values;
  }
};

/// A plain halving along x. With no table to read and no store to skip, a CPU's loops vectorise.
struct EvenTransfer : Transfer<0> {
  using Transfer<0>::Transfer;

  Places places(Cell coarse) const {
    return {levels[0].cell(2 * coarse.i, coarse.j, coarse.k), coarse};
  }
  /// Past the end of an odd row lies the halo, which must stay zero.
  static void store(double* x, bool is_cell, double value) { *x = is_cell ? value : 0; }
};

/// rhs = Pᵀ residual. Needs the residual's halo.
template <class B, class Transfer>
void restrict_to(B backend, const Transfer& transfer, const Range& coarse_cells,
                 const double* residual, double* rhs) {
  for_each_cell(backend, "restrict", coarse_cells, [=] SEPTA_HD(Cell cell) {
    rhs[cell] = transfer.template restricted<Transfer::span>(
        residual, transfer.places(cell), transfer.dropped_below(cell), transfer.dropped(cell));
  });
}

/// x = base(place) + P correction. Needs the correction's halo.
template <class B, class Transfer, class Base>
void interpolate(B backend, const Transfer& transfer, const Range& coarse_cells,
                 const double* correction, Base base, double* x) {
  for_each_cell(backend, "interpolate", coarse_cells, [=] SEPTA_HD(Cell cell) {
    const auto at = transfer.places(cell);
    const unsigned drops = transfer.dropped(cell);
    auto values = transfer.interpolated(correction, at, drops);
    SEPTA_UNROLL
    for (unsigned corner = 0; corner < Transfer::corners; ++corner)
      values[corner] += base(at[0] + (Transfer::span == 1 || Transfer::exists(corner, drops)
                                          ? transfer.offset(0, corner)
                                          : 0));
    SEPTA_UNROLL
    for (unsigned corner = 0; corner < Transfer::corners; ++corner)
      Transfer::store(x + at[0] + transfer.offset(0, corner), Transfer::exists(corner, drops),
                      values[corner]);
  });
}

}  // namespace septa::multigrid
