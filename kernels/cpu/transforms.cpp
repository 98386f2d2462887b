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

using Plan = std::unique_ptr<fftw_plan_s, decltype(&fftw_destroy_plan)>;

Plan own(fftw_plan plan) { return {plan, fftw_destroy_plan}; }

Index plane_size(Int3 n) { return Index{n[0]} * n[1]; }

/// One plan serves all planes, which an odd plane size leaves differently aligned.
unsigned plan_flags(Int3 n) {
  return FFTW_ESTIMATE | FFTW_DESTROY_INPUT | (plane_size(n) % 2 == 1 ? FFTW_UNALIGNED : 0);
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

fftw_complex* paired(double* values) { return reinterpret_cast<fftw_complex*>(values); }

/// Along both axes, for an even number of values along x. FFTW's estimated plans use no vector
/// instructions for real data, so neighbours pair up as complex numbers. With Z their transform, h
/// = nx/2 and w = exp(-2πi/nx), mode k is Z*(h − k) + (1 − i wᵏ)/2 × (Z(k) − Z*(h − k)), where Z*
/// is conjugate and at minus the wave number along y.
class PairedFourierTransform final : public Transform {
 public:
  explicit PairedFourierTransform(Int3 n) : n_(n), half_(n[0] / 2), row_(n[0] + 2) {
    for (int k = 0; k <= half_; ++k) {
      const double angle = std::numbers::pi * k / half_;
      twiddles_.insert(twiddles_.end(), {(1 - std::sin(angle)) / 2, -std::cos(angle) / 2});
    }
    Buffer<Cpu> values(plane_size(n));
    Buffer<Cpu> waves(Index{row_} * n[1]);
    const auto plan = [&](int length, int count, double* from, std::array<int, 2> steps, double* to,
                          int distance, int sign) {
      return own(fftw_plan_many_dft(1, &length, count, paired(from), nullptr, steps[0], steps[1],
                                    paired(to), nullptr, steps[0], distance, sign, FFTW_ESTIMATE));
    };
    const int pitch = row_ / 2;
    along_x_.push_back(
        plan(half_, n[1], values.data(), {1, half_}, waves.data(), pitch, FFTW_FORWARD));
    along_x_.push_back(
        plan(half_, n[1], waves.data(), {1, pitch}, values.data(), half_, FFTW_BACKWARD));
    for (const int sign : {FFTW_FORWARD, FFTW_BACKWARD})
      along_y_.push_back(plan(n[1], half_, waves.data(), {pitch, 1}, waves.data(), 1, sign));
  }

  void forward(double* values, double* modes) override {
    for_each_plane(n_, [&](Index plane) {
      double* waves = scratch();
      fftw_execute_dft(along_x_[0].get(), paired(values + plane * plane_size(n_)), paired(waves));
      fftw_execute_dft(along_y_[0].get(), paired(waves), paired(waves));
      for (Index j = 0; j < n_[1]; ++j) std::copy_n(waves + j * row_, 2, waves + j * row_ + n_[0]);
      untangle(waves, 1, 1, modes + plane * row_ * n_[1]);
    });
  }
  void backward(double* modes, double* values) override {
    for_each_plane(n_, [&](Index plane) {
      double* waves = scratch();
      untangle(modes + plane * row_ * n_[1], -1, 2, waves);
      fftw_execute_dft(along_y_[1].get(), paired(waves), paired(waves));
      fftw_execute_dft(along_x_[1].get(), paired(waves), paired(values + plane * plane_size(n_)));
    });
  }

 private:
  /// A plane of modes, and one more row.
  double* scratch() const { return cpu::thread_scratch(Index{row_} * (n_[1] + 1)); }

  /// The formula above. With conjugate twiddles, it is its own inverse.
  void untangle(const double* from, double sign, double scale, double* to) const {
    const double* twiddles = twiddles_.data();
    const Index count = half_ + 1;
    double* reversed = scratch() + Index{row_} * n_[1];
    for (Index j = 0; j < n_[1]; ++j) {
      const double* own = from + j * row_;
      const double* mirrored = from + (j > 0 ? n_[1] - j : j) * row_ + n_[0];
      double* result = to + j * row_;
      // g++ vectorises no backward loop over pairs, so their parts change places on the way.
      SEPTA_INDEPENDENT
      for (Index n = 0; n < row_; ++n) reversed[n] = mirrored[1 - n];
      SEPTA_INDEPENDENT
      for (Index k = 0; k < count; ++k) {
        const double other_real = reversed[2 * k + 1];
        const double other_imaginary = -reversed[2 * k];
        const double real = own[2 * k] - other_real;
        const double imaginary = own[2 * k + 1] - other_imaginary;
        const double turn = sign * twiddles[2 * k + 1];
        result[2 * k] = scale * (other_real + twiddles[2 * k] * real - turn * imaginary);
        result[2 * k + 1] = scale * (other_imaginary + twiddles[2 * k] * imaginary + turn * real);
      }
    }
  }

  Int3 n_;
  int half_;
  int row_;  ///< the values in a row of modes
  std::vector<double> twiddles_;
  std::vector<Plan> along_x_;  ///< forward and backward
  std::vector<Plan> along_y_;
};

class FourierTransform final : public Transform {
 public:
  FourierTransform(Int3 n, bool both_axes) : n_(n), modes_each_(Index{n[0] / 2 + 1} * n[1]) {
    Buffer<Cpu> values(plane_size(n));
    Buffer<Cpu> modes(2 * modes_each_);
    const std::array<int, 2> lengths{n[1], n[0]};
    const int rank = both_axes ? 2 : 1;
    const int* first = lengths.data() + 2 - rank;
    const int rows = both_axes ? 1 : n[1];
    const int pairs = n[0] / 2 + 1;
    forward_ = own(fftw_plan_many_dft_r2c(rank, first, rows, values.data(), nullptr, 1, n[0],
                                          paired(modes.data()), nullptr, 1, pairs, plan_flags(n)));
    backward_ = own(fftw_plan_many_dft_c2r(rank, first, rows, paired(modes.data()), nullptr, 1,
                                           pairs, values.data(), nullptr, 1, n[0], plan_flags(n)));
  }

  void forward(double* values, double* modes) override {
    for_each_plane(n_, [&](Index plane) {
      fftw_execute_dft_r2c(forward_.get(), values + plane * plane_size(n_),
                           paired(modes) + plane * modes_each_);
    });
  }
  void backward(double* modes, double* values) override {
    for_each_plane(n_, [&](Index plane) {
      fftw_execute_dft_c2r(backward_.get(), paired(modes) + plane * modes_each_,
                           values + plane * plane_size(n_));
    });
  }

 private:
  Int3 n_;
  Index modes_each_;
  Plan forward_ = own(nullptr);
  Plan backward_ = own(nullptr);
};

class WaveTransform final : public Transform {
 public:
  WaveTransform(Int3 n, int axis, Waves waves) : n_(n) {
    constexpr std::array<std::array<fftw_r2r_kind, 2>, 5> kinds{{{FFTW_DHT, FFTW_DHT},
                                                                 {FFTW_REDFT10, FFTW_REDFT01},
                                                                 {FFTW_RODFT10, FFTW_RODFT01},
                                                                 {FFTW_REDFT11, FFTW_REDFT11},
                                                                 {FFTW_RODFT11, FFTW_RODFT11}}};
    Buffer<Cpu> in(plane_size(n));
    Buffer<Cpu> out(plane_size(n));
    const int stride = axis == 0 ? 1 : n[0];
    const int distance = axis == 0 ? n[0] : 1;
    for (int way = 0; way < 2; ++way)
      plans_.push_back(own(fftw_plan_many_r2r(
          1, &n[axis], n[1 - axis], in.data(), nullptr, stride, distance, out.data(), nullptr,
          stride, distance, &kinds[static_cast<int>(waves)][way], plan_flags(n))));
  }

  void forward(double* values, double* modes) override { run(plans_[0], values, modes); }
  void backward(double* modes, double* values) override { run(plans_[1], modes, values); }

 private:
  void run(const Plan& plan, double* in, double* out) const {
    for_each_plane(n_, [&](Index plane) {
      fftw_execute_r2r(plan.get(), in + plane * plane_size(n_), out + plane * plane_size(n_));
    });
  }

  Int3 n_;
  std::vector<Plan> plans_;
};

class MatrixTransform final : public Transform {
 public:
  MatrixTransform(Int3 n, int axis, std::vector<double> forward, std::vector<double> backward)
      : n_(n), axis_(axis), forward_(std::move(forward)), backward_(std::move(backward)) {
    openblas_set_num_threads(1);
  }

  void forward(double* values, double* modes) override { run(forward_.data(), values, modes); }
  void backward(double* modes, double* values) override { run(backward_.data(), modes, values); }

 private:
  void run(const double* matrix, const double* in, double* out) const {
    const Index size = plane_size(n_);
    const int width = n_[0];
    if (axis_ == 1)
      return for_each_plane(n_, [&](Index plane) {
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n_[1], width, n_[1], 1, matrix,
                    n_[1], in + plane * size, width, 0, out + plane * size, width);
      });
    constexpr Index rows_worth_a_call = 48;
    share_planes(n_, rows_worth_a_call * width, [&](Index first, int count) {
      cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count * n_[1], width, width, 1,
                  in + first * size, width, matrix, width, 0, out + first * size, width);
    });
  }

  Int3 n_;
  int axis_;
  std::vector<double> forward_;
  std::vector<double> backward_;
};

}  // namespace

TransformPointer make_fourier_transform(Cpu /*backend*/, Int3 n, bool both_axes) {
  if (both_axes && n[0] % 2 == 0) return std::make_unique<PairedFourierTransform>(n);
  return std::make_unique<FourierTransform>(n, both_axes);
}

TransformPointer make_matrix_transform(Cpu /*backend*/, Int3 n, int axis,
                                       std::vector<double> forward, std::vector<double> backward) {
  return std::make_unique<MatrixTransform>(n, axis, std::move(forward), std::move(backward));
}

TransformPointer make_wave_transform(Cpu /*backend*/, Int3 n, int axis, Waves waves) {
  return std::make_unique<WaveTransform>(n, axis, waves);
}

}  // namespace septa
