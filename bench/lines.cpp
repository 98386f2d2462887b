#include <fmt/core.h>

#include "bench/benchmarks.hpp"
#include "bench/cusparse/lines.hpp"
#include "bench/serial.hpp"
#include "kernels/instantiate.hpp"
#include "kernels/tridiagonal_arrays.hpp"

namespace septa::bench {
namespace {

template <class B>
void tridiagonal(const Options& options, const Table& table) {
  const int edge = options.edge;
  for (const int length : {64, 128, 256, 512, 1024}) {
    const int planes = std::max(2 * edge * edge / length, 1);
    std::optional<double> peer;
    for (int axis = 0; axis < 3; ++axis) {
      Int3 cells{edge, edge, edge};
      cells[axis] = length;
      cells[axis == 2 ? 1 : 2] = planes;
      const Layout layout(cells, 3, 1);
      const RandomLines system(layout, layout.size, axis);
      const Buffer<B> lower(system.lower);
      const Buffer<B> diagonal(system.diagonal);
      const Buffer<B> upper(system.upper);
      const Buffer<B> rhs(system.rhs);
      Buffer<B> x(system.rhs);
      const Work work = [&] {
        solve_tridiagonal(B{}, layout, axis, false,
                          {lower.data(), diagonal.data(), upper.data(), x.data()}, x.data());
      };
      const std::string name = fmt::format("tridiagonal along {}, length {}", "xyz"[axis], length);
      work();
      require_close(name, system.largest_residual(x.to_host()), 1e-13);
      // cuSPARSE has no routine for y; it is credited with its time for z.
      if constexpr (B::is_gpu)
        if (axis < 2) peer = cusparse::time_tridiagonal(length, edge * planes, axis > 0);
      table.add({name, median_seconds(B::is_gpu, work, [&] { x.copy_from(rhs.data()); }),
                 40.0 * layout.box.size(), peer});
    }
  }
}

}  // namespace

template <class B>
Benchmarks line_benchmarks() {
  return {{"tridiagonal", tridiagonal<B>}};
}

#define SEPTA_INSTANTIATE(B) template Benchmarks line_benchmarks<B>();
SEPTA_FOR_EACH_BACKEND(SEPTA_INSTANTIATE)

}  // namespace septa::bench
