#pragma once

#include <vector>

#include "kernels/subdomain.hpp"

namespace septa {

/// A stencil is its centre plus pairs of opposite bands. A band is named by the end that comes
/// earlier in memory, and the first bands lie along x, y and z.
using Bands = std::vector<Int3>;
inline constexpr int max_bands = 9;

/// 3, 5 or 7 points.
Bands star_stencil(int dimensions);
/// The star and the diagonals of each coordinate plane: 3, 9 or 19 points.
Bands edge_stencil(int dimensions);

/// Row c is centre[c] x[c] + Σ lower[a][c] x[c + offset[a]] + upper[a][c] x[c − offset[a]].
struct StencilView {
  int bands = 0;
  double* centre = nullptr;
  std::array<double*, max_bands> lower{};
  std::array<double*, max_bands> upper{};
  std::array<Index, max_bands> offset{};
  std::array<Int3, max_bands> band{};
};

enum class Symmetry { general, symmetric };

/// Which entries of each row a product uses. Both triangles include the diagonal.
enum class Part { whole, lower, upper };

/// y = A x and, unless `dot` is null, w·y in device memory. A null w stands for y. Fills x's halo.
template <class B>
void multiply_stencil(B backend, const Subdomain& domain, const StencilView& matrix, double* x,
                      double* y, const double* w, double* dot, Part part = Part::whole);

/// A matrix in diagonal storage: one field for each point of the stencil, and no indices. A
/// symmetric one stores only the lower bands, and reads an upper entry from the neighbour's row.
/// Entries that reach past a boundary of the grid must be zero.
template <class B>
class StencilMatrix {
 public:
  /// The first lower bands may lie in `lent` fields, whose halos are their owner's concern.
  StencilMatrix(const Subdomain& domain, Bands bands, Symmetry symmetry,
                const std::array<double*, 3>& lent = {});

  const Subdomain& domain() const { return domain_; }
  const Bands& bands() const { return bands_; }
  bool is_symmetric() const { return symmetry_ == Symmetry::symmetric; }
  const StencilView& view() const { return view_; }

  /// Call after writing the rows of the interior: a symmetric matrix also reads its neighbours'.
  void share_rows();

  /// y = A x; fills x's halo. 72 bytes a cell for 7 points, or 48 if symmetric.
  void multiply(double* x, double* y, Part part = Part::whole) const;
  /// The same, leaving w·y at `dot`, in device memory. A null w stands for y.
  void multiply_dot(double* x, double* y, const double* w, double* dot,
                    Part part = Part::whole) const;
  /// y = |A| |x|, the scale of a product's rounding error.
  void multiply_magnitudes(double* x, double* y) const;

 private:
  Subdomain domain_;
  Bands bands_;
  Symmetry symmetry_;
  std::vector<Buffer<B>> diagonals_;
  StencilView view_;
};

}  // namespace septa
