#pragma once

#include <optional>
#include <vector>

#include "kernels/transforms.hpp"

namespace septa {

/// Diffusion along one axis: (g[i](x[i] − x[i−1]) + g[i+1](x[i] − x[i+1])) / width[i], with x zero
/// beyond a boundary. The default is an axis that is not there.
struct AxisOperator {
  std::vector<double> widths{1};
  std::vector<double> conductance{0, 0};  ///< g: one for each face, per unit area
  bool periodic = false;

  int cells() const { return static_cast<int>(widths.size()); }
  /// True if constants are in its null space.
  bool is_closed() const;
  /// The waves that are its eigenvectors, if it is uniform with fixed or insulated ends.
  std::optional<Waves> waves() const;
  /// Of those waves, in the order that the transforms give them.
  std::vector<double> wave_eigenvalues() const;
};

/// An AxisOperator as backward × diag(eigenvalues) × forward; matrices are stored row after row.
struct AxisModes {
  std::vector<double> eigenvalues;
  std::vector<double> forward;
  std::vector<double> backward;
};

/// In closed form for waves, and otherwise by LAPACK. A null mode comes first, and is exact.
AxisModes find_modes(const AxisOperator& axis);

}  // namespace septa
