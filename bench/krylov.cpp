#include <fmt/core.h>

#include "bench/benchmarks.hpp"
#include "bench/serial.hpp"
#include "kernels/instantiate.hpp"
#include "solver/linear/krylov.hpp"
#include "solver/linear/preconditioners.hpp"

namespace septa::bench {
namespace {

template <class B>
void cg(const Options& options, const Table& table) {
  const RandomStencil system(options.edge);
  const HostCsr csr = system.to_csr(Part::whole);
  const StencilMatrix<B> matrix = system.to_device<B>(Symmetry::symmetric);
  const MatrixOperator<B, StencilMatrix<B>> product(matrix);
  const auto method = make_cg<B>(system.domain);
  const Buffer<B> b(system.x);
  Buffer<B> r(b.size());
  Buffer<B> x(b.size());
  const Work reset = [&] {
    r.copy_from(b.data());
    x.zero();
  };
  for (const bool fsai : {false, true}) {
    const auto preconditioner = fsai ? make_fsai(matrix) : make_jacobi(matrix);
    const std::string name =
        fmt::format("{}-CG iteration, {}^3", fsai ? "FSAI" : "Jacobi", options.edge);
    preconditioner->refresh();
    const auto solve = [&](double target, int limit) {
      return method->improve(product, *preconditioner, r.data(), x.data(), target, limit);
    };
    reset();
    solve(1e-6, 10000);
    require_close(name,
                  largest_difference(multiply(csr, compact(system.domain, x.to_host())),
                                     compact(system.domain, system.x)),
                  1e-6);
    int iterations = 0;
    const double seconds = median_seconds(
        B::is_gpu, [&] { iterations = solve(0, 100); }, reset);
    table.add({name, seconds / iterations, (fsai ? 208 : 128) * options.cells()});
  }
}

}  // namespace

template <class B>
Benchmarks krylov_benchmarks() {
  return {{"cg", cg<B>}};
}

#define SEPTA_INSTANTIATE(B) template Benchmarks krylov_benchmarks<B>();
SEPTA_FOR_EACH_BACKEND(SEPTA_INSTANTIATE)

}  // namespace septa::bench
