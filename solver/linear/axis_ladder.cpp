#include "solver/linear/axis_ladder.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace septa {
namespace {

using Vector = std::vector<double>;

/// Cells in a row. conductance[i] leads to cell i, the first from the part that is kept. The last
/// one leads to a fixed value.
struct Chain {
  Vector widths;
  Vector conductance;

  int cells() const { return static_cast<int>(widths.size()); }
  double inner(const Vector& a, const Vector& b) const {
    double sum = 0;
    for (int i = 0; i < cells(); ++i) sum += widths[i] * a[i] * b[i];
    return sum;
  }
  /// The operator, with zero beyond both ends.
  Vector times(const Vector& x) const {
    Vector y(cells());
    for (int i = 0; i < cells(); ++i)
      y[i] = (conductance[i] * (x[i] - (i > 0 ? x[i - 1] : 0)) +
              conductance[i + 1] * (x[i] - (i + 1 < cells() ? x[i + 1] : 0))) /
             widths[i];
    return y;
  }
  /// Solves (operator + shift) x = b, by Thomas's algorithm.
  Vector solve(Vector b, double shift) const {
    Vector ratio(cells());
    for (int i = 0; i < cells(); ++i) {
      const double pivot = conductance[i] * (1 - (i > 0 ? ratio[i - 1] : 0)) + conductance[i + 1] +
                           shift * widths[i];
      b[i] = (widths[i] * b[i] + (i > 0 ? conductance[i] * b[i - 1] : 0)) / pivot;
      ratio[i] = conductance[i + 1] / pivot;
    }
    for (int i = cells() - 2; i >= 0; --i) b[i] += ratio[i] * b[i + 1];
    return b;
  }
};

/// Makes x orthogonal to an orthonormal basis, and of unit length.
Vector orthonormal(const Chain& chain, const std::vector<Vector>& basis, Vector x) {
  for (int pass = 0; pass < 2; ++pass)
    for (const Vector& other : basis) {
      const double overlap = chain.inner(other, x);
      for (int i = 0; i < chain.cells(); ++i) x[i] -= overlap * other[i];
    }
  const double length = std::sqrt(chain.inner(x, x));
  for (double& value : x) value /= length;
  return x;
}

/// Galerkin's projection on the responses at some shifts matches the impedance and its slope at
/// each (rational Krylov). Lanczos's process makes that projection a chain again.
Chain ladder_for(const Chain& chain, int rungs, double least, double largest) {
  if (chain.cells() <= rungs) return chain;
  Vector first(chain.cells());
  first[0] = 1;
  std::vector<Vector> space{orthonormal(chain, {}, first)};
  for (int n = 1; n < rungs; ++n) {
    const double shift = n == 1 ? 0 : least * std::pow(largest / least, (n - 2.0) / (rungs - 3));
    space.push_back(orthonormal(chain, space, chain.solve(space.back(), shift)));
  }
  std::vector<Vector> lanczos{space.front()};
  Chain ladder{{chain.widths[0]}, {chain.conductance[0]}};
  for (int n = 0;; ++n) {
    const Vector product = chain.times(lanczos[n]);
    const double onward =
        ladder.widths[n] * chain.inner(lanczos[n], product) - ladder.conductance[n];
    if (n + 1 == rungs) {
      ladder.conductance.push_back(chain.conductance.back() == 0 ? 0 : onward);
      return ladder;
    }
    Vector projected(chain.cells());
    for (const Vector& direction : space) {
      const double amount = chain.inner(direction, product);
      for (int i = 0; i < chain.cells(); ++i) projected[i] += amount * direction[i];
    }
    lanczos.push_back(orthonormal(chain, lanczos, projected));
    const double coupling = chain.inner(lanczos.back(), product);
    ladder.conductance.push_back(onward);
    ladder.widths.push_back(onward * onward / (coupling * coupling * ladder.widths[n]));
  }
}

/// The other axes shift this one's operator by 0, or by `least` to `largest`.
ShortAxis shorten(const AxisOperator& axis, int begin, int end, double least, double largest,
                  double accuracy) {
  if (axis.periodic || axis.cells() == 1) return {axis};
  // Zolotarev's bound on rational approximation gives the count.
  const int rungs = 3 + static_cast<int>(std::log(4 * largest / least) * std::log(1 / accuracy) /
                                         (2 * std::numbers::pi * std::numbers::pi));
  const auto& [widths, faces, periodic] = axis;
  const Chain below =
      ladder_for({{widths.rend() - begin, widths.rend()}, {faces.rend() - begin - 1, faces.rend()}},
                 std::max(rungs, 4), least, largest);
  const Chain above =
      ladder_for({{widths.begin() + end, widths.end()}, {faces.begin() + end, faces.end()}},
                 std::max(rungs, 4), least, largest);
  AxisOperator joined{{below.widths.rbegin(), below.widths.rend()},
                      {below.conductance.rbegin(), below.conductance.rend()}};
  const auto append = [](Vector& to, auto from, auto until) { to.insert(to.end(), from, until); };
  append(joined.widths, widths.begin() + begin, widths.begin() + end);
  append(joined.widths, above.widths.begin(), above.widths.end());
  append(joined.conductance, faces.begin() + begin + 1, faces.begin() + end);
  append(joined.conductance, above.conductance.begin(), above.conductance.end());
  return {joined, below.cells() - begin};
}

}  // namespace

std::array<ShortAxis, 3> shorten_around(const std::array<AxisOperator, 3>& axes, const Box& box,
                                        double accuracy) {
  std::array<ShortAxis, 3> shortened;
  for (int a = 0; a < 3; ++a) {
    double least = HUGE_VAL;
    double largest = 0;
    for (const AxisOperator& other : {axes[(a + 1) % 3], axes[(a + 2) % 3]}) {
      if (other.cells() == 1) continue;
      const double length = std::accumulate(other.widths.begin(), other.widths.end(), 0.0);
      least = std::min(least, std::pow(std::numbers::pi / length, 2));
      largest += 4 / std::pow(std::ranges::min(other.widths), 2);
    }
    shortened[a] = largest > 0
                       ? shorten(axes[a], box.begin[a], box.end[a], least, largest, accuracy)
                       : ShortAxis{axes[a]};
  }
  return shortened;
}

}  // namespace septa
