// Threads share out whole planes, and the libraries run on one thread each. Plans are estimated,
// never measured: a measured plan, and so the rounding, would differ from run to run.

#include "kernels/transforms.hpp"

#include <cblas.h>
#include <fftw3.h>

#include <numbers>

#include "kernels/buffer.hpp"
#include "kernels/cpu/tridiagonal.hpp"

namespace septa {
namespace {

/// The libraries' functions for one precision.
template <class Real>
struct Library;

template <>
struct Library<double> {
  using Plan = fftw_plan_s;
  using Complex = fftw_complex;
  static constexpr auto destroy = fftw_destroy_plan;
  static constexpr auto plan_dft = fftw_plan_many_dft;
  static constexpr auto plan_r2c = fftw_plan_many_dft_r2c;
  static constexpr auto plan_c2r = fftw_plan_many_dft_c2r;
  static constexpr auto plan_r2r = fftw_plan_many_r2r;
  static constexpr auto dft = fftw_execute_dft;
  static constexpr auto r2c = fftw_execute_dft_r2c;
  static constexpr auto c2r = fftw_execute_dft_c2r;
  static constexpr auto r2r = fftw_execute_r2r;
  static constexpr auto gemm = cblas_dgemm;
};

template <>
struct Library<float> {
  using Plan = fftwf_plan_s;
  using Complex = fftwf_complex;
  static constexpr auto destroy = fftwf_destroy_plan;
  static constexpr auto plan_dft = fftwf_plan_many_dft;
  static constexpr auto plan_r2c = fftwf_plan_many_dft_r2c;
  static constexpr auto plan_c2r = fftwf_plan_many_dft_c2r;
  static constexpr auto plan_r2r = fftwf_plan_many_r2r;
  static constexpr auto dft = fftwf_execute_dft;
  static constexpr auto r2c = fftwf_execute_dft_r2c;
  static constexpr auto c2r = fftwf_execute_dft_c2r;
  static constexpr auto r2r = fftwf_execute_r2r;
  static constexpr auto gemm = cblas_sgemm;
};

template <class Real>
using Plan = std::shared_ptr<typename Library<Real>::Plan>;

template <class Real>
Plan<Real> own(typename Library<Real>::Plan* plan) {
  return {plan, Library<Real>::destroy};
}

Index plane_size(Int3 n) { return Index{n[0]} * n[1]; }

/// One plan serves all planes, which some sizes leave differently aligned.
template <class Real>
unsigned plan_flags(Int3 n) {
  constexpr Index aligned = 16 / sizeof(Real);
  const bool is_aligned = plane_size(n) % aligned == 0 && (n[0] / 2 + 1) * n[1] * 2 % aligned == 0;
  return FFTW_ESTIMATE | FFTW_DESTROY_INPUT | (is_aligned ? 0 : FFTW_UNALIGNED);
}

/// Calls work(first, count) for batches of planes that do not depend on the thread count.
template <class Work>
void share_planes(Int3 n, Index least_values, Work work) {
  const int batch = static_cast<int>(std::clamp<Index>(least_values / plane_size(n), 1, n[2]));
  cpu::share((n[2] + batch - 1) / batch, [&](int number) {
    work(Index{number} * batch, std::min(batch, n[2] - number * batch));
  });
}

template <class Work>
void for_each_plane(Int3 n, Work work) {
  share_planes(n, cpu::min_parallel_cells, [&](Index first, int count) {
    for (Index plane = first; plane < first + count; ++plane) work(plane);
  });
}

template <class Real>
auto* paired(Real* values) {
  return reinterpret_cast<typename Library<Real>::Complex*>(values);
}

/// Along both axes, for an even number of values along x. FFTW's estimated plans use no vector
/// instructions for real data, so neighbours pair up as complex numbers. With Z their transform, h
/// = nx/2 and w = exp(-2πi/nx), mode k is Z*(h − k) + (1 − i wᵏ)/2 × (Z(k) − Z*(h − k)), where Z*
/// is conjugate and at minus the wave number along y.
template <class Real>
class PairedFourierTransform final : public Transform<Real> {
 public:
  explicit PairedFourierTransform(Int3 n) : n_(n), half_(n[0] / 2), row_(n[0] + 2) {
    for (int k = 0; k <= half_; ++k) {
      const double angle = std::numbers::pi * k / half_;
      twiddles_.push_back((1 - std::sin(angle)) / 2);
      twiddles_.push_back(-std::cos(angle) / 2);
    }
    Buffer<Cpu, Real> values(plane_size(n));
    Buffer<Cpu, Real> waves(Index{row_} * n[1]);
    const auto plan = [&](int length, int count, Real* from, std::array<int, 2> steps, Real* to,
                          int distance, int sign) {
      return own<Real>(Library<Real>::plan_dft(1, &length, count, paired(from), nullptr, steps[0],
                                               steps[1], paired(to), nullptr, steps[0], distance,
                                               sign, FFTW_ESTIMATE));
    };
    const int pitch = row_ / 2;
    along_x_.push_back(
        plan(half_, n[1], values.data(), {1, half_}, waves.data(), pitch, FFTW_FORWARD));
    along_x_.push_back(
        plan(half_, n[1], waves.data(), {1, pitch}, values.data(), half_, FFTW_BACKWARD));
    for (const int sign : {FFTW_FORWARD, FFTW_BACKWARD})
      along_y_.push_back(plan(n[1], half_, waves.data(), {pitch, 1}, waves.data(), 1, sign));
  }

  void forward(Real* values, Real* modes) override {
    for_each_plane(n_, [&](Index plane) {
      Real* waves = scratch();
      Library<Real>::dft(along_x_[0].get(), paired(values + plane * plane_size(n_)), paired(waves));
      Library<Real>::dft(along_y_[0].get(), paired(waves), paired(waves));
      for (Index j = 0; j < n_[1]; ++j) std::copy_n(waves + j * row_, 2, waves + j * row_ + n_[0]);
      untangle(waves, 1, 1, modes + plane * row_ * n_[1]);
    });
  }
  void backward(Real* modes, Real* values) override {
    for_each_plane(n_, [&](Index plane) {
      Real* waves = scratch();
      untangle(modes + plane * row_ * n_[1], -1, 2, waves);
      Library<Real>::dft(along_y_[1].get(), paired(waves), paired(waves));
      Library<Real>::dft(along_x_[1].get(), paired(waves), paired(values + plane * plane_size(n_)));
    });
  }

 private:
  /// A plane of modes, and one more row.
  Real* scratch() const {
    return reinterpret_cast<Real*>(cpu::thread_scratch(Index{row_} * (n_[1] + 1)));
  }

  /// The formula above. With conjugate twiddles, it is its own inverse.
  void untangle(const Real* from, Real sign, Real scale, Real* to) const {
    const Real* twiddles = twiddles_.data();
    const Index count = half_ + 1;
    Real* reversed = scratch() + Index{row_} * n_[1];
    for (Index j = 0; j < n_[1]; ++j) {
      const Real* own = from + j * row_;
      const Real* mirrored = from + (j > 0 ? n_[1] - j : j) * row_ + n_[0];
      Real* result = to + j * row_;
      // g++ vectorises no backward loop over pairs, so their parts change places on the way.
      SEPTA_INDEPENDENT
      for (Index n = 0; n < row_; ++n) reversed[n] = mirrored[1 - n];
      SEPTA_INDEPENDENT
      for (Index k = 0; k < count; ++k) {
        const Real other_real = reversed[2 * k + 1];
        const Real other_imaginary = -reversed[2 * k];
        const Real real = own[2 * k] - other_real;
        const Real imaginary = own[2 * k + 1] - other_imaginary;
        const Real turn = sign * twiddles[2 * k + 1];
        result[2 * k] = scale * (other_real + twiddles[2 * k] * real - turn * imaginary);
        result[2 * k + 1] = scale * (other_imaginary + twiddles[2 * k] * imaginary + turn * real);
      }
    }
  }

  Int3 n_;
  int half_;
  int row_;  ///< the values in a row of modes
  std::vector<Real> twiddles_;
  std::vector<Plan<Real>> along_x_;  ///< forward and backward
  std::vector<Plan<Real>> along_y_;
};

template <class Real>
class FourierTransform final : public Transform<Real> {
 public:
  FourierTransform(Int3 n, bool both_axes) : n_(n), modes_each_(Index{n[0] / 2 + 1} * n[1]) {
    Buffer<Cpu, Real> values(plane_size(n));
    Buffer<Cpu, Real> modes(2 * modes_each_);
    const std::array<int, 2> lengths{n[1], n[0]};
    const int rank = both_axes ? 2 : 1;
    const int* first = lengths.data() + 2 - rank;
    const int rows = both_axes ? 1 : n[1];
    const int pairs = n[0] / 2 + 1;
    forward_ = own<Real>(Library<Real>::plan_r2c(rank, first, rows, values.data(), nullptr, 1, n[0],
                                                 paired(modes.data()), nullptr, 1, pairs,
                                                 plan_flags<Real>(n)));
    backward_ = own<Real>(Library<Real>::plan_c2r(rank, first, rows, paired(modes.data()), nullptr,
                                                  1, pairs, values.data(), nullptr, 1, n[0],
                                                  plan_flags<Real>(n)));
  }

  void forward(Real* values, Real* modes) override {
    for_each_plane(n_, [&](Index plane) {
      Library<Real>::r2c(forward_.get(), values + plane * plane_size(n_),
                         paired(modes) + plane * modes_each_);
    });
  }
  void backward(Real* modes, Real* values) override {
    for_each_plane(n_, [&](Index plane) {
      Library<Real>::c2r(backward_.get(), paired(modes) + plane * modes_each_,
                         values + plane * plane_size(n_));
    });
  }

 private:
  Int3 n_;
  Index modes_each_;
  Plan<Real> forward_;
  Plan<Real> backward_;
};

template <class Real>
class WaveTransform final : public Transform<Real> {
 public:
  WaveTransform(Int3 n, int axis, Waves waves) : n_(n) {
    constexpr std::array<std::array<fftw_r2r_kind, 2>, 5> kinds{{{FFTW_DHT, FFTW_DHT},
                                                                 {FFTW_REDFT10, FFTW_REDFT01},
                                                                 {FFTW_RODFT10, FFTW_RODFT01},
                                                                 {FFTW_REDFT11, FFTW_REDFT11},
                                                                 {FFTW_RODFT11, FFTW_RODFT11}}};
    Buffer<Cpu, Real> in(plane_size(n));
    Buffer<Cpu, Real> out(plane_size(n));
    const int stride = axis == 0 ? 1 : n[0];
    const int distance = axis == 0 ? n[0] : 1;
    for (int way = 0; way < 2; ++way)
      plans_.push_back(own<Real>(Library<Real>::plan_r2r(
          1, &n[axis], n[1 - axis], in.data(), nullptr, stride, distance, out.data(), nullptr,
          stride, distance, &kinds[static_cast<int>(waves)][way], plan_flags<Real>(n))));
  }

  void forward(Real* values, Real* modes) override { run(plans_[0], values, modes); }
  void backward(Real* modes, Real* values) override { run(plans_[1], modes, values); }

 private:
  void run(const Plan<Real>& plan, Real* in, Real* out) const {
    for_each_plane(n_, [&](Index plane) {
      Library<Real>::r2r(plan.get(), in + plane * plane_size(n_), out + plane * plane_size(n_));
    });
  }

  Int3 n_;
  std::vector<Plan<Real>> plans_;
};

template <class Real>
class MatrixTransform final : public Transform<Real> {
 public:
  MatrixTransform(Int3 n, int axis, const std::vector<double>& forward,
                  const std::vector<double>& backward)
      : n_(n),
        axis_(axis),
        forward_(forward.begin(), forward.end()),
        backward_(backward.begin(), backward.end()) {
    openblas_set_num_threads(1);
  }

  void forward(Real* values, Real* modes) override { run(forward_.data(), values, modes); }
  void backward(Real* modes, Real* values) override { run(backward_.data(), modes, values); }

 private:
  void run(const Real* matrix, const Real* in, Real* out) const {
    const Index size = plane_size(n_);
    const int width = n_[0];
    if (axis_ == 1)
      return for_each_plane(n_, [&](Index plane) {
        Library<Real>::gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n_[1], width, n_[1], 1,
                            matrix, n_[1], in + plane * size, width, 0, out + plane * size, width);
      });
    constexpr Index rows_worth_a_call = 48;
    share_planes(n_, rows_worth_a_call * width, [&](Index first, int count) {
      Library<Real>::gemm(CblasRowMajor, CblasNoTrans, CblasTrans, count * n_[1], width, width, 1,
                          in + first * size, width, matrix, width, 0, out + first * size, width);
    });
  }

  Int3 n_;
  int axis_;
  std::vector<Real> forward_;
  std::vector<Real> backward_;
};

}  // namespace

template <class Real>
TransformPointer<Real> make_fourier_transform(Cpu /*backend*/, Int3 n, bool both_axes) {
  if (both_axes && n[0] % 2 == 0 && plane_size(n) * sizeof(Real) % 16 == 0)
    return std::make_unique<PairedFourierTransform<Real>>(n);
  return std::make_unique<FourierTransform<Real>>(n, both_axes);
}

template <class Real>
TransformPointer<Real> make_matrix_transform(Cpu /*backend*/, Int3 n, int axis,
                                             const std::vector<double>& forward,
                                             const std::vector<double>& backward) {
  return std::make_unique<MatrixTransform<Real>>(n, axis, forward, backward);
}

template <class Real>
TransformPointer<Real> make_wave_transform(Cpu /*backend*/, Int3 n, int axis, Waves waves) {
  return std::make_unique<WaveTransform<Real>>(n, axis, waves);
}

template TransformPointer<double> make_fourier_transform(Cpu, Int3, bool);
template TransformPointer<double> make_matrix_transform(Cpu, Int3, int, const std::vector<double>&,
                                                        const std::vector<double>&);
template TransformPointer<double> make_wave_transform(Cpu, Int3, int, Waves);
template TransformPointer<float> make_fourier_transform(Cpu, Int3, bool);
template TransformPointer<float> make_matrix_transform(Cpu, Int3, int, const std::vector<double>&,
                                                       const std::vector<double>&);
template TransformPointer<float> make_wave_transform(Cpu, Int3, int, Waves);

}  // namespace septa
