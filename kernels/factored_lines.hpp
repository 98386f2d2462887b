#pragma once
// Open lines that all have one matrix, factored beforehand. That leaves two recurrences,
//
//   yₙ = scaleₙ rhsₙ + downₙ yₙ₋₁,   xₙ = yₙ + upₙ xₙ₊₁.

#include <vector>

#include "kernels/batch.hpp"
#include "kernels/buffer.hpp"
#include "kernels/tridiagonal_row.hpp"

namespace septa {

/// On a GPU.
inline constexpr int longest_factored_line = 512;

template <class Real = double>
struct LineFactor {
  Real scale = 0;
  Real down = 0;
  Real up = 0;
};

/// The factors of diagonally dominant rows, with zeros up to the longest line. They are found in
/// double precision.
template <class Real = double>
std::vector<LineFactor<Real>> factor_line(const std::vector<TridiagonalRow>& rows) {
  std::vector<LineFactor<Real>> factors(std::max<std::size_t>(rows.size(), longest_factored_line));
  double up = 0;
  for (std::size_t n = 0; n < rows.size(); ++n) {
    const double lower = n == 0 ? 0 : rows[n].lower;
    const double scale = 1 / (rows[n].diagonal + lower * up);
    up = n + 1 == rows.size() ? 0 : -rows[n].upper * scale;
    factors[n] = {static_cast<Real>(scale), static_cast<Real>(-lower * scale),
                  static_cast<Real>(up)};
  }
  return factors;
}

/// With the guess g = factor × (current − start): next = start + g + A⁻¹(next − g).
template <class Real>
struct LineUpdate {
  const Real* start;
  const Real* current;
  Real* next;
  Real factor;

  SEPTA_HD Real guess(Index cell) const { return factor * (current[cell] - start[cell]); }
};

/// Such updates along y or z, in the precision of the fields.
template <class B>
class FactoredLines {
 public:
  explicit FactoredLines(const Subdomain& domain);

  /// Small grids gain more from a GPU's batches, which the upload of the factors would cut.
  static bool suit(const Subdomain& domain, int axis) {
    return axis > 0 && !domain.is_linked(axis) &&
           (!B::is_gpu || (domain.cells(axis) <= longest_factored_line &&
                           domain.box.size() > most_cells_in_a_batch));
  }

  /// `rows` are those of A, one for each position of the range along the axis.
  template <class Real>
  void solve(const Range& range, int axis, const std::vector<TridiagonalRow>& rows,
             const LineUpdate<Real>& update);

 private:
  Buffer<B, LineFactor<>> factors_;  ///< or those of single precision
};

}  // namespace septa
