#pragma once
// Block ILU(0) for dense 2 × 2 blocks. A column of a block fills one small vector, and the cell
// before along x stays in registers. `factor` has the inverses of the pivots as its centre.

#include <cstring>

#include "kernels/block_matrix.hpp"
#include "kernels/ordered_cells.hpp"

namespace septa::cpu {

using Pair = double __attribute__((vector_size(2 * sizeof(double))));

inline Pair load_pair(const double* first) {
  Pair pair{};
  std::memcpy(&pair, first, sizeof pair);
  return pair;
}
inline void store_pair(double* first, Pair pair) {
  first[0] = pair[0];
  first[1] = pair[1];
}

/// By columns.
struct PairBlock {
  Pair first{};
  Pair second{};

  static PairBlock at(const double* band, Index row, Index pitch) {
    return {load_pair(band + row), load_pair(band + row + pitch)};
  }
  Pair operator*(Pair x) const { return first * x[0] + second * x[1]; }
  PairBlock operator*(const PairBlock& other) const {
    return {*this * other.first, *this * other.second};
  }
};

/// Leaves NaN in `done` where a pivot vanishes. A cell without any entries gets an inverse of
/// zeros.
inline void eliminate_pairs(const Sweep& sweep, const BlockView& shared, const double* centre,
                            double* done) {
  for_each_run_in_order(sweep, [&](Cell first, int length) {
    const BlockView factor = shared;
    const Index pitch = factor.size;
    Index at = first;
    for (int i = first.i; i < first.i + length; ++i, at += 2) {
      PairBlock pivot = PairBlock::at(centre, at, pitch);
      const bool is_empty = pivot.first[0] == 0 && pivot.first[1] == 0 && pivot.second[0] == 0 &&
                            pivot.second[1] == 0;
      const auto subtract_fill = [&](int a) {
        const Index before = at - factor.stride[a];
        const PairBlock fill = PairBlock::at(factor.lower[a], at, pitch) *
                               (PairBlock::at(factor.centre, before, pitch) *
                                PairBlock::at(factor.upper[a], before, pitch));
        pivot = {pivot.first - fill.first, pivot.second - fill.second};
      };
      double scale = 0;
      if (!is_empty) {
        if (first.k > 0) subtract_fill(2);
        if (first.j > 0) subtract_fill(1);
        if (i > 0) subtract_fill(0);
        scale = 1 / (pivot.first[0] * pivot.second[1] - pivot.first[1] * pivot.second[0]);
      }
      store_pair(factor.centre + at, scale * Pair{pivot.second[1], -pivot.first[1]});
      store_pair(factor.centre + at + pitch, scale * Pair{-pivot.second[0], pivot.first[0]});
      done[at] = 0 * scale;
    }
  });
}

/// Forwards x = D⁻¹(b − L x), and backwards x = b − D⁻¹ U x.
template <bool Forwards>
void substitute_pairs(const Sweep& sweep, const BlockView& factor, const double* b, double* x) {
  for_each_run_in_order(sweep, [&](Cell first, int length) {
    const std::array<double*, 3> band = Forwards ? factor.lower : factor.upper;
    const std::array<Index, 3> step = sweep.step;
    const double* inverses = factor.centre;
    const Index pitch = factor.size;
    Pair before = first.i > 0 ? load_pair(x + first - step[0]) : Pair{};
    for (Index at = first, end = at + length * step[0]; at != end; at += step[0]) {
      Pair known{};
      if (first.k > 0) known += PairBlock::at(band[2], at, pitch) * load_pair(x + at - step[2]);
      if (first.j > 0) known += PairBlock::at(band[1], at, pitch) * load_pair(x + at - step[1]);
      const PairBlock inverse = PairBlock::at(inverses, at, pitch);
      const Pair given = load_pair(b + at);
      const Pair rest = Forwards ? inverse * (given - known) : given - inverse * known;
      before = rest - (inverse * PairBlock::at(band[0], at, pitch)) * before;
      store_pair(x + at, before);
    }
  });
}

}  // namespace septa::cpu
