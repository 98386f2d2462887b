#include "bench/cusparse/products.hpp"

#include "bench/cusparse/operands.hpp"

namespace septa::bench::cusparse {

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

}  // namespace septa::bench::cusparse
