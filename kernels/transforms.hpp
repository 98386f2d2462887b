#pragma once
// Transforms of a packed array of n[0] × n[1] × n[2] values along its first two axes, by FFTW and
// OpenBLAS or by cuFFT and cuBLAS. They work out of place and may overwrite their input.

#include <memory>
#include <vector>

#include "kernels/backend.hpp"
#include "kernels/box.hpp"

namespace septa {

/// Real is double or float.
template <class Real>
class Transform {
 public:
  virtual ~Transform() = default;
  virtual void forward(Real* values, Real* modes) = 0;
  virtual void backward(Real* modes, Real* values) = 0;
};

template <class Real>
using TransformPointer = std::unique_ptr<Transform<Real>>;

/// Real to complex along axis 0 and, if `both_axes`, along axis 1. A row of modes is n[0]/2 + 1
/// pairs. There and back multiplies by the lengths transformed.
template <class Real>
TransformPointer<Real> make_fourier_transform(Cpu backend, Int3 n, bool both_axes);
template <class Real>
TransformPointer<Real> make_fourier_transform(Cuda backend, Int3 n, bool both_axes);

/// Multiplies along an axis by a square matrix, stored row after row.
template <class Real>
TransformPointer<Real> make_matrix_transform(Cpu backend, Int3 n, int axis,
                                             const std::vector<double>& forward,
                                             const std::vector<double>& backward);
template <class Real>
TransformPointer<Real> make_matrix_transform(Cuda backend, Int3 n, int axis,
                                             const std::vector<double>& forward,
                                             const std::vector<double>& backward);

/// The waves that fit a uniform axis. The first word is the low end: `even` has no slope there,
/// and `odd` vanishes there.
enum class Waves { periodic, even_even, odd_odd, even_odd, odd_even };

/// Cosine, sine or Hartley transform. There and back multiplies by the length if it is periodic,
/// and otherwise by twice that. cuFFT has none of these: a GPU multiplies by their matrices.
template <class Real>
TransformPointer<Real> make_wave_transform(Cpu backend, Int3 n, int axis, Waves waves);

}  // namespace septa
