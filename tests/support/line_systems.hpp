#pragma once
// Batches of lines on the host, with residuals in quadruple precision.

#include <cfloat>

#include "kernels/tridiagonal_batch.hpp"
#include "tests/support/reference.hpp"

namespace septa::testing {

#if LDBL_MANT_DIG >= 113
using Quad = long double;
#else
__extension__ using Quad = __float128;
#endif

inline Quad to_quad(DoubleDouble value) { return Quad{value.high} + value.low; }

/// Every entry that the batch does not cover, or that it should ignore, is NaN.
template <class T>
struct LineSystem {
  static constexpr double epsilon = std::array{0x1p-23, 0x1p-52, 0x1p-104}[sizeof(T) / 8];
  LineBatch batch;
  bool shared;
  Index size = batch.start(batch.lines() - 1) + (batch.length - 1) * batch.stride + 3;
  std::vector<T> lower = blank(shared ? batch.length : size);
  std::vector<T> diagonal = lower;
  std::vector<T> upper = lower;
  std::vector<T> rhs = blank(size);
  bool pivoted = false;

  /// |diagonal| = dominance × (|lower| + |upper|). Near 1, distant rows matter to each other.
  LineSystem(const LineBatch& lines, bool is_shared, double dominance = 1.0001)
      : batch(lines), shared(is_shared) {
    std::minstd_rand engine(batch.length);
    const auto draw = [&] { return static_cast<double>(engine()) / std::minstd_rand::max(); };
    for_each_row([&](Index at, Index own, Index row) {
      rhs[at] = static_cast<T>(draw() - 0.5);
      if (shared && at != row * batch.stride) return;
      const double scale = draw() < 0.5 ? -1 : 3;
      const double below = scale * (1 + 0.01 * draw());
      const double above = scale * (1 + 0.01 * draw());
      diagonal[own] = static_cast<T>(-dominance * (below + above));
      if (batch.periodic || row > 0) lower[own] = static_cast<T>(below);
      if (batch.periodic || row + 1 < batch.length) upper[own] = static_cast<T>(above);
    });
  }

  static std::vector<T> blank(Index count) { return std::vector<T>(count, T(NAN)); }
  /// Calls visit(place in x, place in the matrix, row).
  template <class Visit>
  void for_each_row(Visit visit) const {
    for (Index line = 0; line < batch.lines(); ++line)
      for (Index row = 0, at = batch.start(line); row < batch.length; ++row, at += batch.stride)
        visit(at, shared ? row : at, row);
  }

  template <class B>
  std::vector<T> solve(Pivoting pivoting = Pivoting::never, bool in_place = true) {
    const std::array<Buffer<B, T>, 4> on{Buffer<B, T>(lower), Buffer<B, T>(diagonal),
                                         Buffer<B, T>(upper), Buffer<B, T>(rhs)};
    Buffer<B, T> x(in_place ? rhs : blank(size));
    pivoted = solve_batch<B, T>(B{}, batch, {on[0].data(), on[1].data(), on[2].data(), shared},
                                in_place ? x.data() : on[3].data(), x.data(), pivoting);
    return x.to_host();
  }

  /// The largest residual over the largest term, in units of epsilon. NaN if x has a hole, or if
  /// anything outside the batch was written.
  double backward_error(const std::vector<T>& x) const {
    using Wide = std::conditional_t<std::is_same_v<T, DoubleDouble>, Quad, long double>;
    const auto wide = [](T value) -> Wide {
      if constexpr (std::is_same_v<T, DoubleDouble>)
        return to_quad(value);
      else
        return value;
    };
    double residual = 0;
    double largest = 0;
    for_each_row([&](Index at, Index own, Index row) {
      Wide rest = wide(rhs[at]);
      const auto subtract = [&](const std::vector<T>& entries, Index column) {
        if (entries.empty() || (!batch.periodic && (column < 0 || column == batch.length))) return;
        const Wide term =
            wide(entries[own]) *
            wide(x[at + ((column + batch.length) % batch.length - row) * batch.stride]);
        largest = std::max(largest, std::abs(static_cast<double>(term)));
        rest -= term;
      };
      subtract(lower, row - 1);
      subtract(diagonal, row);
      subtract(upper, row + 1);
      const double error = std::abs(static_cast<double>(rest));
      if (std::isnan(error) || error > residual) residual = error;
    });
    const auto written =
        std::ranges::count_if(x, [](T value) { return !std::isnan(static_cast<double>(value)); });
    return written == batch.length * batch.lines() ? residual / largest / epsilon : NAN;
  }
};

}  // namespace septa::testing
