#include <fmt/core.h>

#include <cmath>

#include "bench/benchmarks.hpp"
#include "bench/serial.hpp"
#include "kernels/instantiate.hpp"
#include "kernels/triangular.hpp"
#include "kernels/tridiagonal_arrays.hpp"
#include "solver/linear/krylov.hpp"
#include "solver/linear/preconditioners.hpp"

namespace septa::bench {
namespace {

template <class B>
StencilMatrix<B> to_device(const RandomStencil& system, Symmetry symmetry) {
  const Subdomain& domain = system.domain;
  StencilMatrix<B> matrix(domain, star_stencil(3), symmetry);
  B::upload(matrix.view().centre, system.centre.data(), domain.size * sizeof(double));
  for (int axis = 0; axis < 3; ++axis) {
    const double* lower = system.lower[axis].data();
    const Index stride = domain.stride[axis];
    B::upload(matrix.view().lower[axis], lower, domain.size * sizeof(double));
    if (symmetry == Symmetry::general)
      B::upload(matrix.view().upper[axis], lower + stride, (domain.size - stride) * sizeof(double));
  }
  return matrix;
}

double cells_of(const Options& options) { return std::pow(options.edge, 3); }

}  // namespace

template <class B>
double KernelBenchmarks<B>::copy_bytes_per_second(const Options& options) {
  const Buffer<B> from(random_values(4 * static_cast<Index>(cells_of(options)), 0, -1, 1));
  Buffer<B> to(from.size());
  return 2.0 * from.bytes() / median_seconds(B::is_gpu, [&] { to.copy_from(from.data()); });
}

template <class B>
void KernelBenchmarks<B>::product(const Options& options, const Table& table) {
  const RandomStencil system(options.edge);
  const cusparse::HostCsr csr = system.to_csr(Part::whole);
  const std::vector<double> values = compact(system.domain, system.x);
  const std::vector<double> expected = multiply(csr, values);
  std::optional<double> peer;
  if constexpr (B::is_gpu) peer = cusparse::time_product(csr, values, expected);
  for (const Symmetry symmetry : {Symmetry::general, Symmetry::symmetric}) {
    const StencilMatrix<B> matrix = to_device<B>(system, symmetry);
    const std::string name = fmt::format("7-point product, {}^3, {}", options.edge,
                                         matrix.is_symmetric() ? "symmetric" : "general");
    Buffer<B> x(system.x);
    Buffer<B> y(x.size());
    const Work work = [&] { matrix.multiply(x.data(), y.data()); };
    work();
    require_close(name, largest_difference(compact(system.domain, y.to_host()), expected), 1e-13);
    table.add({name, median_seconds(B::is_gpu, work),
               (matrix.is_symmetric() ? 48 : 72) * cells_of(options), peer});
  }
}

template <class B>
void KernelBenchmarks<B>::tridiagonal(const Options& options, const Table& table) {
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

template <class B>
void KernelBenchmarks<B>::triangular(const Options& options, const Table& table) {
  const RandomStencil system(options.edge);
  const cusparse::HostCsr csr = system.to_csr(Part::lower);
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
  table.add({name, median_seconds(B::is_gpu, work), 68 * cells_of(options), peer});
}

template <class B>
void KernelBenchmarks<B>::cg(const Options& options, const Table& table) {
  const RandomStencil system(options.edge);
  const cusparse::HostCsr csr = system.to_csr(Part::whole);
  const StencilMatrix<B> matrix = to_device<B>(system, Symmetry::symmetric);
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
    table.add({name, seconds / iterations, (fsai ? 208 : 128) * cells_of(options)});
  }
}

SEPTA_INSTANTIATE_CLASS(KernelBenchmarks)

}  // namespace septa::bench
