#include "bench/cusparse_peer.hpp"

#include <cusparse.h>

#include <cmath>

#include "bench/harness.hpp"
#include "bench/serial.hpp"
#include "kernels/error.hpp"

namespace septa::bench::cusparse {
namespace {

constexpr double one = 1;
constexpr double zero = 0;
constexpr auto as_stored = CUSPARSE_OPERATION_NON_TRANSPOSE;

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    throw ResourceError(std::string("cuSPARSE failed: ") + cusparseGetErrorString(status));
}

cusparseHandle_t handle() {
  static cusparseContext* const shared = [] {
    cusparseHandle_t created = nullptr;
    check(cusparseCreate(&created));
    check(cusparseSetStream(created, Cuda::stream()));
    return created;
  }();
  return shared;
}

/// A matrix, an input and an output on the device, with their descriptors.
struct Operands {
  Buffer<Cuda, int> start;
  Buffer<Cuda, int> column;
  Buffer<Cuda> values;
  Buffer<Cuda> input;
  Buffer<Cuda> output;
  cusparseSpMatDescr_t matrix = nullptr;
  cusparseDnVecDescr_t in = nullptr;
  cusparseDnVecDescr_t out = nullptr;

  Operands(const HostCsr& csr, const std::vector<double>& vector)
      : start(csr.pattern.start),
        column(csr.pattern.column),
        values(csr.values),
        input(vector),
        output(input.size()) {
    check(cusparseCreateCsr(&matrix, input.size(), input.size(), values.size(), start.data(),
                            column.data(), values.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    check(cusparseCreateDnVec(&in, input.size(), input.data(), CUDA_R_64F));
    check(cusparseCreateDnVec(&out, input.size(), output.data(), CUDA_R_64F));
  }
  Operands(const Operands&) = delete;
  Operands& operator=(const Operands&) = delete;
  ~Operands() {
    cusparseDestroySpMat(matrix);
    cusparseDestroyDnVec(in);
    cusparseDestroyDnVec(out);
  }

  double check_and_time(const Work& work, const std::vector<double>& expected) const {
    work();
    require_close("cuSPARSE", largest_difference(output.to_host(), expected), 1e-12);
    return median_seconds(true, work);
  }
};

}  // namespace

double time_product(const HostCsr& matrix, const std::vector<double>& x,
                    const std::vector<double>& expected) {
  const Operands on(matrix, x);
  const auto call = [&](auto routine, auto last) {
    check(routine(handle(), as_stored, &one, on.matrix, on.in, &zero, on.out, CUDA_R_64F,
                  CUSPARSE_SPMV_ALG_DEFAULT, last));
  };
  std::size_t bytes = 0;
  call(cusparseSpMV_bufferSize, &bytes);
  Buffer<Cuda, char> scratch(static_cast<Index>(bytes) + 1);
  call(cusparseSpMV_preprocess, scratch.data());
  return on.check_and_time([&] { call(cusparseSpMV, scratch.data()); }, expected);
}

double time_triangular(const HostCsr& matrix, const std::vector<double>& b,
                       const std::vector<double>& expected) {
  const Operands on(matrix, b);
  auto fill = CUSPARSE_FILL_MODE_LOWER;
  check(cusparseSpMatSetAttribute(on.matrix, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill));
  cusparseSpSVDescr_t plan = nullptr;
  check(cusparseSpSV_createDescr(&plan));
  const auto call = [&](auto routine, auto... last) {
    check(routine(handle(), as_stored, &one, on.matrix, on.in, on.out, CUDA_R_64F,
                  CUSPARSE_SPSV_ALG_DEFAULT, plan, last...));
  };
  std::size_t bytes = 0;
  call(cusparseSpSV_bufferSize, &bytes);
  Buffer<Cuda, char> scratch(static_cast<Index>(bytes) + 1);
  call(cusparseSpSV_analysis, scratch.data());
  const double seconds = on.check_and_time([&] { call(cusparseSpSV_solve); }, expected);
  check(cusparseSpSV_destroyDescr(plan));
  return seconds;
}

double time_tridiagonal(int length, int lines, bool interleaved) {
  const Range range =
      Range::packed({{0, 0, 0}, interleaved ? Int3{lines, length, 1} : Int3{length, lines, 1}});
  const RandomLines system(range, range.box.size(), interleaved ? 1 : 0);
  // The interleaved routine overwrites the matrix as well.
  const std::array<Buffer<Cuda>, 4> saved{Buffer<Cuda>(system.lower), Buffer<Cuda>(system.diagonal),
                                          Buffer<Cuda>(system.upper), Buffer<Cuda>(system.rhs)};
  std::array<Buffer<Cuda>, 4> rows;
  const Work reset = [&] {
    for (std::size_t n = 0; n < rows.size(); ++n)
      Cuda::copy(rows[n].ensure(saved[n].size()), saved[n].data(), saved[n].bytes());
  };
  const auto call = [&](auto for_interleaved, auto for_strided, auto last) {
    constexpr int thomas = 0;
    const auto [a, b, c, x] =
        std::array{rows[0].data(), rows[1].data(), rows[2].data(), rows[3].data()};
    check(interleaved ? for_interleaved(handle(), thomas, length, a, b, c, x, lines, last)
                      : for_strided(handle(), length, a, b, c, x, lines, length, last));
  };
  reset();
  std::size_t bytes = 0;
  call(cusparseDgtsvInterleavedBatch_bufferSizeExt, cusparseDgtsv2StridedBatch_bufferSizeExt,
       &bytes);
  Buffer<Cuda, char> scratch(static_cast<Index>(bytes) + 1);
  const Work solve = [&] {
    call(cusparseDgtsvInterleavedBatch, cusparseDgtsv2StridedBatch, scratch.data());
  };
  solve();
  require_close("cuSPARSE", system.largest_residual(rows[3].to_host()), 1e-12);
  return median_seconds(true, solve, reset);
}

}  // namespace septa::bench::cusparse
