#include "bench/cusparse/lines.hpp"

#include "bench/cusparse/operands.hpp"
#include "kernels/cuda/context.hpp"

namespace septa::bench::cusparse {

template <class T>
Fastest time_tridiagonal(int length, int lines, const LineMatrix<T>& matrix, const T* rhs,
                         double tolerance) {
  const Index size = Index{length} * lines;
  Buffer<Cuda, T> copies(4 * size);
  T* const lower = copies.data();
  T* const diagonal = lower + size;
  T* const upper = diagonal + size;
  T* const x = upper + size;
  Fastest fastest;
  // `call(routine, last)` passes the operands, then a place for the scratch's size or the scratch.
  const auto enter = [&](const char* name, const LineBatch& batch, bool shared, auto sizer,
                         auto solver, auto call) {
    const Work reset = [&] {
      for (const auto& [to, from] : {std::pair{lower, matrix.lower},
                                     {diagonal, matrix.diagonal},
                                     {upper, matrix.upper},
                                     {x, rhs}})
        Cuda::copy(to, from, size * sizeof(T));
      for (T* unused : {lower, upper + (length - 1) * batch.stride})  // cuSPARSE wants zeros there
        cuda::check(cudaMemset2DAsync(unused, batch.spacing[0] * sizeof(T), 0, sizeof(T), lines,
                                      Cuda::stream()),
                    "a fill");
    };
    reset();
    std::size_t bytes = 0;
    check(call(sizer, &bytes));
    Buffer<Cuda, char> scratch(static_cast<Index>(bytes) + 1);
    const Work solve = [&] { check(call(solver, scratch.data())); };
    solve();
    require_close(name,
                  largest_residual<Cuda, T>(
                      batch, {matrix.lower, matrix.diagonal, matrix.upper, shared}, rhs, x),
                  tolerance);
    fastest.offer(median_seconds(true, solve, reset), name);
  };

  const LineBatch in_turn = LineBatch::contiguous(length, lines);
  enter("gtsv2StridedBatch", in_turn, false,
        pick<T>(cusparseSgtsv2StridedBatch_bufferSizeExt, cusparseDgtsv2StridedBatch_bufferSizeExt),
        pick<T>(cusparseSgtsv2StridedBatch, cusparseDgtsv2StridedBatch),
        [&](auto routine, auto last) {
          return routine(handle(), length, lower, diagonal, upper, x, lines, length, last);
        });
  // With a thread for each line, this one would take minutes over a few long lines.
  if (length <= 256 * lines)
    enter("gtsvInterleavedBatch", LineBatch::interleaved(length, lines), false,
          pick<T>(cusparseSgtsvInterleavedBatch_bufferSizeExt,
                  cusparseDgtsvInterleavedBatch_bufferSizeExt),
          pick<T>(cusparseSgtsvInterleavedBatch, cusparseDgtsvInterleavedBatch),
          [&](auto routine, auto last) {
            constexpr int thomas = 0;
            return routine(handle(), thomas, length, lower, diagonal, upper, x, lines, last);
          });
  // And this one suits few right-hand sides: with 1,024 it is already far the slowest.
  if ((matrix.shared && lines < 1024) || lines == 1)
    enter("gtsv2_nopivot", in_turn, true,
          pick<T>(cusparseSgtsv2_nopivot_bufferSizeExt, cusparseDgtsv2_nopivot_bufferSizeExt),
          pick<T>(cusparseSgtsv2_nopivot, cusparseDgtsv2_nopivot), [&](auto routine, auto last) {
            return routine(handle(), length, lines, lower, diagonal, upper, x, length, last);
          });
  return fastest;
}

template Fastest time_tridiagonal(int, int, const LineMatrix<float>&, const float*, double);
template Fastest time_tridiagonal(int, int, const LineMatrix<double>&, const double*, double);

}  // namespace septa::bench::cusparse
