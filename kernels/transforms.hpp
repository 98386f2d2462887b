#pragma once
// Transforms of a packed array of n[0] × n[1] × n[2] values along its first two axes, by FFTW and
// OpenBLAS or by cuFFT and cuBLAS. They work out of place and may overwrite their input.

#include <memory>
#include <vector>

#include "kernels/backend.hpp"
#include "kernels/box.hpp"

namespace septa {

class Transform {
 public:
  virtual ~Transform() = default;
  virtual void forward(double* values, double* modes) = 0;
  virtual void backward(double* modes, double* values) = 0;
};

using TransformPointer = std::unique_ptr<Transform>;

/// Real to complex along axis 0 and, if `both_axes`, along axis 1. A row of modes is n[0]/2 + 1
/// pairs. There and back multiplies by the lengths transformed.
TransformPointer make_fourier_transform(Cpu backend, Int3 n, bool both_axes);
TransformPointer make_fourier_transform(Cuda backend, Int3 n, bool both_axes);

/// Multiplies along an axis by a square matrix, stored row after row.
TransformPointer make_matrix_transform(Cpu backend, Int3 n, int axis, std::vector<double> forward,
                                       std::vector<double> backward);
TransformPointer make_matrix_transform(Cuda backend, Int3 n, int axis,
                                       const std::vector<double>& forward,
                                       const std::vector<double>& backward);

/// The waves that fit a uniform axis. The first word is the low end: `even` has no slope there,
/// and `odd` vanishes there.
enum class Waves { periodic, even_even, odd_odd, even_odd, odd_even };

/// Cosine, sine or Hartley transform. There and back multiplies by the length if it is periodic,
/// and otherwise by twice that. cuFFT has none of these: a GPU multiplies by their matrices.
TransformPointer make_wave_transform(Cpu backend, Int3 n, int axis, Waves waves);

}  // namespace septa
