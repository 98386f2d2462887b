#include <fmt/core.h>

#include "bench/benchmarks.hpp"
#include "bench/cusparse/triangular.hpp"
#include "bench/serial.hpp"
#include "kernels/instantiate.hpp"
#include "kernels/triangular.hpp"

namespace septa::bench {
namespace {

template <class B>
void triangular(const Options& options, const Table& table) {
  const RandomStencil system(options.edge);
  const HostCsr csr = system.to_csr(Part::lower);
  const std::vector<double> expected = compact(system.domain, system.x);
  const std::vector<double> rhs = multiply(csr, expected);
  std::optional<double> peer;
  if constexpr (B::is_gpu) peer = cusparse::time_triangular(csr, rhs, expected);

  const Buffer<B, int> start(csr.pattern.start);
  const Buffer<B, int> column(csr.pattern.column);
  Buffer<B> values(csr.values);
  const Buffer<B> b(rhs);
  Buffer<B> x(b.size());
  const CsrView matrix{
      static_cast<int>(b.size()), start.data(), column.data(), nullptr, values.data(),
      options.edge * options.edge};
  const Work work = [&] {
    solve_triangular(B{}, matrix, Part::lower, Diagonal::stored, b.data(), x.data());
  };
  const std::string name = fmt::format("triangular solve in CSR, {}^3", options.edge);
  work();
  require_close(name, largest_difference(x.to_host(), expected), 1e-12);
  table.add({name, median_seconds(B::is_gpu, work), 68 * options.cells(), peer});
}

}  // namespace

template <class B>
Benchmarks triangular_benchmarks() {
  return {{"triangular", triangular<B>}};
}

#define SEPTA_INSTANTIATE(B) template Benchmarks triangular_benchmarks<B>();
SEPTA_FOR_EACH_BACKEND(SEPTA_INSTANTIATE)

}  // namespace septa::bench
