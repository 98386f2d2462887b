#include "kernels/transforms.hpp"

#include "kernels/buffer.hpp"
#include "kernels/cuda/launch_queue.hpp"
#include "kernels/cuda/libraries.hpp"
#include "kernels/cuda/small_product.hpp"
#include "kernels/error.hpp"

namespace septa {
namespace {

using cuda::libraries;

void check(cufftResult status) {
  if (status != CUFFT_SUCCESS)
    throw ResourceError("cuFFT failed with status " + std::to_string(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw ResourceError(std::string("cuBLAS failed: ") + libraries().cublasGetStatusString(status));
}

class FourierTransform final : public Transform {
 public:
  FourierTransform(Int3 n, bool both_axes) {
    std::array<long long, 2> lengths{n[1], n[0]};
    const int rank = both_axes ? 2 : 1;
    const long long batch = both_axes ? n[2] : Index{n[1]} * n[2];
    // The two plans share one work area, which then counts in the memory that a run reports.
    for (const cufftType type : {CUFFT_D2Z, CUFFT_Z2D}) {
      cufftHandle& plan = type == CUFFT_D2Z ? forward_ : backward_;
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

  void forward(double* values, double* modes) override {
    cuda::flush_launches();
    check(libraries().cufftExecD2Z(forward_, values, reinterpret_cast<cufftDoubleComplex*>(modes)));
  }
  void backward(double* modes, double* values) override {
    cuda::flush_launches();
    check(
        libraries().cufftExecZ2D(backward_, reinterpret_cast<cufftDoubleComplex*>(modes), values));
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

std::vector<double> transposed(const std::vector<double>& matrix, std::size_t size) {
  std::vector<double> result(matrix.size());
  for (std::size_t n = 0; n < matrix.size(); ++n) result[n % size * size + n / size] = matrix[n];
  return result;
}

class MatrixTransform final : public Transform {
 public:
  MatrixTransform(Int3 n, int axis, const std::vector<double>& forward,
                  const std::vector<double>& backward)
      : n_(n),
        axis_(axis),
        product_(axis == 0 ? cuda::SmallProduct{n[1] * n[2], n[0], n[0], 1}
                           : cuda::SmallProduct{n[1], n[1], n[0], n[2]}),
        forward_(axis == 0 && product_.is_small() ? transposed(forward, n[0]) : forward),
        backward_(axis == 0 && product_.is_small() ? transposed(backward, n[0]) : backward) {}

  void forward(double* values, double* modes) override { run(forward_.data(), values, modes); }
  void backward(double* modes, double* values) override { run(backward_.data(), modes, values); }

 private:
  /// cuBLAS counts by columns, so it sees every array transposed.
  void run(const double* matrix, const double* in, double* out) const {
    if (product_.is_small())
      return axis_ == 0 ? product_.run(in, matrix, out) : product_.run(matrix, in, out);
    cuda::flush_launches();
    const double one = 1;
    const double zero = 0;
    const int width = n_[0];
    const Index plane = Index{width} * n_[1];
    if (axis_ == 0) {
      check(libraries().cublasDgemm(blas(), CUBLAS_OP_T, CUBLAS_OP_N, width, n_[1] * n_[2], width,
                                    &one, matrix, width, in, width, &zero, out, width));
    } else {
      check(libraries().cublasDgemmStridedBatched(blas(), CUBLAS_OP_N, CUBLAS_OP_N, width, n_[1],
                                                  n_[1], &one, in, width, plane, matrix, n_[1], 0,
                                                  &zero, out, width, plane, n_[2]));
    }
  }

  Int3 n_;
  int axis_;
  cuda::SmallProduct product_;
  Buffer<Cuda> forward_;
  Buffer<Cuda> backward_;
};

}  // namespace

TransformPointer make_fourier_transform(Cuda /*backend*/, Int3 n, bool both_axes) {
  return std::make_unique<FourierTransform>(n, both_axes);
}

TransformPointer make_matrix_transform(Cuda /*backend*/, Int3 n, int axis,
                                       const std::vector<double>& forward,
                                       const std::vector<double>& backward) {
  return std::make_unique<MatrixTransform>(n, axis, forward, backward);
}

}  // namespace septa
