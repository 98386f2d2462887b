#include "bench/cusparse/lines.hpp"

#include "bench/cusparse/operands.hpp"

namespace septa::bench::cusparse {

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
