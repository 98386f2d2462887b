#include "bench/cusparse/triangular.hpp"

#include "bench/cusparse/operands.hpp"

namespace septa::bench::cusparse {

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

}  // namespace septa::bench::cusparse
