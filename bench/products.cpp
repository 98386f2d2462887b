#include <fmt/core.h>

#include "bench/benchmarks.hpp"
#include "bench/cusparse/products.hpp"
#include "bench/serial.hpp"
#include "kernels/instantiate.hpp"

namespace septa::bench {
namespace {

template <class B>
void product(const Options& options, const Table& table) {
  const RandomStencil system(options.edge);
  const HostCsr csr = system.to_csr(Part::whole);
  const std::vector<double> values = compact(system.domain, system.x);
  const std::vector<double> expected = multiply(csr, values);
  std::optional<double> peer;
  if constexpr (B::is_gpu) peer = cusparse::time_product(csr, values, expected);
  for (const Symmetry symmetry : {Symmetry::general, Symmetry::symmetric}) {
    const StencilMatrix<B> matrix = system.to_device<B>(symmetry);
    const std::string name = fmt::format("7-point product, {}^3, {}", options.edge,
                                         matrix.is_symmetric() ? "symmetric" : "general");
    Buffer<B> x(system.x);
    Buffer<B> y(x.size());
    const Work work = [&] { matrix.multiply(x.data(), y.data()); };
    work();
    require_close(name, largest_difference(compact(system.domain, y.to_host()), expected), 1e-13);
    table.add({name, median_seconds(B::is_gpu, work),
               (matrix.is_symmetric() ? 48 : 72) * options.cells(), peer});
  }
}

}  // namespace

template <class B>
Benchmarks product_benchmarks() {
  return {{"product", product<B>}};
}

#define SEPTA_INSTANTIATE(B) template Benchmarks product_benchmarks<B>();
SEPTA_FOR_EACH_BACKEND(SEPTA_INSTANTIATE)

}  // namespace septa::bench
