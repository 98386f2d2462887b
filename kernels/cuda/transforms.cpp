#include "kernels/transforms.hpp"

#include "kernels/buffer.hpp"
#include "kernels/cuda/launch_queue.hpp"
#include "kernels/cuda/libraries.hpp"
#include "kernels/cuda/small_product.hpp"
#include "kernels/error.hpp"

namespace septa {
namespace {

using cuda::libraries;

template <class Real>
constexpr bool is_double = std::is_same_v<Real, double>;

void check(cufftResult status) {
  if (status != CUFFT_SUCCESS)
    throw ResourceError("cuFFT failed with status " + std::to_string(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw ResourceError(std::string("cuBLAS failed: ") + libraries().cublasGetStatusString(status));
}

template <class Real>
class FourierTransform final : public Transform<Real> {
 public:
  FourierTransform(Int3 n, bool both_axes) {
    std::array<long long, 2> lengths{n[1], n[0]};
    const int rank = both_axes ? 2 : 1;
    const long long batch = both_axes ? n[2] : Index{n[1]} * n[2];
    // The two plans share one work area, which then counts in the memory that a run reports.
    const cufftType there = is_double<Real> ? CUFFT_D2Z : CUFFT_R2C;
    for (const cufftType type : {there, is_double<Real> ? CUFFT_Z2D : CUFFT_C2R}) {
      cufftHandle& plan = type == there ? forward_ : backward_;
      std::size_t bytes = 0;
      check(libraries().cufftCreate(&plan));
      check(libraries().cufftSetAutoAllocation(plan, 0));
      check(libraries().cufftMakePlanMany64(plan, rank, lengths.data() + 2 - rank, nullptr, 1, 0,
                                            nullptr, 1, 0, type, batch, &bytes));
      check(libraries().cufftSetStream(plan, Cuda::stream()));
      work_.ensure(static_cast<Index>(bytes) + 1);
    }
    for (const cufftHandle plan : {forward_, backward_})
      check(libraries().cufftSetWorkArea(plan, work_.data()));
  }
  FourierTransform(const FourierTransform&) = delete;
  FourierTransform& operator=(const FourierTransform&) = delete;
  ~FourierTransform() override {
    libraries().cufftDestroy(forward_);
    libraries().cufftDestroy(backward_);
  }

  void forward(Real* values, Real* modes) override {
    cuda::flush_launches();
    if constexpr (is_double<Real>)
      check(
          libraries().cufftExecD2Z(forward_, values, reinterpret_cast<cufftDoubleComplex*>(modes)));
    else
      check(libraries().cufftExecR2C(forward_, values, reinterpret_cast<cufftComplex*>(modes)));
  }
  void backward(Real* modes, Real* values) override {
    cuda::flush_launches();
    if constexpr (is_double<Real>)
      check(libraries().cufftExecZ2D(backward_, reinterpret_cast<cufftDoubleComplex*>(modes),
                                     values));
    else
      check(libraries().cufftExecC2R(backward_, reinterpret_cast<cufftComplex*>(modes), values));
  }

 private:
  cufftHandle forward_ = 0;
  cufftHandle backward_ = 0;
  Buffer<Cuda, char> work_;
};

cublasHandle_t blas() {
  static cublasContext* const shared = [] {
    cublasHandle_t handle = nullptr;
    check(libraries().cublasCreate(&handle));
    check(libraries().cublasSetStream(handle, Cuda::stream()));
    return handle;
  }();
  return shared;
}

template <class Real>
std::vector<Real> laid_out(const std::vector<double>& matrix, std::size_t size, bool transposed) {
  std::vector<Real> result(matrix.size());
  for (std::size_t n = 0; n < matrix.size(); ++n)
    result[transposed ? n % size * size + n / size : n] = static_cast<Real>(matrix[n]);
  return result;
}

/// One product, and a batch of them.
auto products(double /*type*/) {
  return std::pair(libraries().cublasDgemm, libraries().cublasDgemmStridedBatched);
}
auto products(float /*type*/) {
  return std::pair(libraries().cublasSgemm, libraries().cublasSgemmStridedBatched);
}

template <class Real>
class MatrixTransform final : public Transform<Real> {
 public:
  MatrixTransform(Int3 n, int axis, const std::vector<double>& forward,
                  const std::vector<double>& backward)
      : n_(n),
        axis_(axis),
        product_(axis == 0 ? cuda::SmallProduct{n[1] * n[2], n[0], n[0], 1}
                           : cuda::SmallProduct{n[1], n[1], n[0], n[2]}),
        forward_(laid_out<Real>(forward, n[0], axis == 0 && product_.is_small())),
        backward_(laid_out<Real>(backward, n[0], axis == 0 && product_.is_small())) {}

  void forward(Real* values, Real* modes) override { run(forward_.data(), values, modes); }
  void backward(Real* modes, Real* values) override { run(backward_.data(), modes, values); }

 private:
  /// cuBLAS counts by columns, so it sees every array transposed.
  void run(const Real* matrix, const Real* in, Real* out) const {
    if (product_.is_small())
      return axis_ == 0 ? product_.run(in, matrix, out) : product_.run(matrix, in, out);
    cuda::flush_launches();
    const auto [gemm, batched_gemm] = products(Real{});
    const Real one = 1;
    const Real zero = 0;
    const int width = n_[0];
    const Index plane = Index{width} * n_[1];
    if (axis_ == 0) {
      check(gemm(blas(), CUBLAS_OP_T, CUBLAS_OP_N, width, n_[1] * n_[2], width, &one, matrix, width,
                 in, width, &zero, out, width));
    } else {
      check(batched_gemm(blas(), CUBLAS_OP_N, CUBLAS_OP_N, width, n_[1], n_[1], &one, in, width,
                         plane, matrix, n_[1], 0, &zero, out, width, plane, n_[2]));
    }
  }

  Int3 n_;
  int axis_;
  cuda::SmallProduct product_;
  Buffer<Cuda, Real> forward_;
  Buffer<Cuda, Real> backward_;
};

}  // namespace

template <class Real>
TransformPointer<Real> make_fourier_transform(Cuda /*backend*/, Int3 n, bool both_axes) {
  return std::make_unique<FourierTransform<Real>>(n, both_axes);
}

template <class Real>
TransformPointer<Real> make_matrix_transform(Cuda /*backend*/, Int3 n, int axis,
                                             const std::vector<double>& forward,
                                             const std::vector<double>& backward) {
  return std::make_unique<MatrixTransform<Real>>(n, axis, forward, backward);
}

template TransformPointer<double> make_fourier_transform(Cuda, Int3, bool);
template TransformPointer<double> make_matrix_transform(Cuda, Int3, int, const std::vector<double>&,
                                                        const std::vector<double>&);
template TransformPointer<float> make_fourier_transform(Cuda, Int3, bool);
template TransformPointer<float> make_matrix_transform(Cuda, Int3, int, const std::vector<double>&,
                                                       const std::vector<double>&);

}  // namespace septa
