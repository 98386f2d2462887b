#include <numeric>

#include "solver/linear/stencil_solver.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/reference.hpp"

namespace septa::testing {
namespace {

double norm(const Vector& values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
}

/// Takes turns between two preconditioners.
template <class B>
struct Alternating final : Preconditioner<B> {
  std::array<PreconditionerPointer<B>, 2> choices;
  int calls = 0;

  explicit Alternating(const StencilMatrix<B>& matrix)
      : choices{make_jacobi(matrix), make_line_solver(matrix)} {}
  std::string refresh() override { return choices[0]->refresh() + choices[1]->refresh(); }
  void apply(double* r, double* z, double* dot) override { choices[++calls % 2]->apply(r, z, dot); }
};

struct Attempt {
  int iterations = 0;
  Vector x;
  Vector residual;  ///< as the method updated it
};

template <class B>
Attempt improve(const StencilMatrix<B>& matrix, Preconditioner<B>& preconditioner, const Vector& b,
                int restart, int limit) {
  const Subdomain& domain = matrix.domain();
  Buffer<B> r = to_field<B>(domain, b);
  Buffer<B> x(domain.size);
  preconditioner.refresh();
  const int iterations = make_gmres<B>(domain, restart)
                             ->improve(MatrixOperator<B, StencilMatrix<B>>(matrix), preconditioner,
                                       r.data(), x.data(), 1e-12 * norm(b), limit);
  return {iterations, from_field(domain, x), from_field(domain, r)};
}

}  // namespace

TEST_CASE_TEMPLATE("GMRES matches a dense solve on unsymmetric matrices", B, SEPTA_BACKENDS) {
  using enum Preconditioning;
  for (const Subdomain& domain : awkward_domains()) {
    const RandomSystem<B> system(domain, star_stencil(domain.dimensions), Symmetry::general);
    const Vector b = random_vector(domain.box.size(), 8);
    for (const Preconditioning kind : {automatic, ilu0, line, jacobi, none}) {
      StencilSolver<B> solver(
          system.stencil, {.tolerance = 1e-12, .method = Method::gmres, .preconditioner = kind});
      Buffer<B> x(domain.size);
      solver.solve(to_field<B>(domain, b).data(), x.data());
      CHECK(largest_difference(from_field(domain, x), solve_dense(system.dense, b)) < 1e-9);
      CHECK(solver.record().method == "gmres");
    }
  }
}

TEST_CASE_TEMPLATE("GMRES allows its preconditioner to change", B, SEPTA_BACKENDS) {
  const RandomSystem<B> system({{7, 5, 1}, 2}, star_stencil(2), Symmetry::general);
  const Vector b = random_vector(35, 3);
  Alternating<B> preconditioner(system.stencil);
  const Vector expected = solve_dense(system.dense, b);
  const Attempt whole = improve(system.stencil, preconditioner, b, 40, 1000);
  CHECK(whole.iterations <= 35);
  CHECK(largest_difference(whole.x, expected) < 1e-9);
  CHECK(largest_difference(improve(system.stencil, preconditioner, b, 5, 1000).x, expected) < 1e-9);
}

TEST_CASE_TEMPLATE("GMRES stops at its limit with the true residual" * doctest::test_suite("small"),
                   B, SEPTA_BACKENDS) {
  const RandomSystem<B> system({{7, 5, 1}, 2}, star_stencil(2), Symmetry::general);
  const Vector b = random_vector(35, 4);
  double previous = HUGE_VAL;
  for (const int limit : {0, 1, 3, 4, 5, 8, 11}) {
    const Attempt attempt =
        improve(system.stencil, *make_jacobi<B>(system.stencil.domain(), nullptr), b, 4, limit);
    Vector residual = product(system.dense, attempt.x);
    std::ranges::transform(b, residual, residual.begin(), std::minus{});
    CHECK(attempt.iterations == limit);
    CHECK(largest_difference(attempt.residual, residual) < 1e-13);
    CHECK(norm(residual) < std::exchange(previous, norm(residual)));
  }
}

TEST_CASE_TEMPLATE("GMRES gives up when a whole cycle gains nothing", B, SEPTA_BACKENDS) {
  // A cyclic shift: no Krylov space short of the whole reduces the residual of a unit vector.
  const Subdomain ring({9, 1, 1}, 1, {true, false, false});
  const StencilMatrix<B> shift(ring, star_stencil(1), Symmetry::general);
  B::copy(shift.view().lower[0], to_field<B>(ring, Vector(9, 1)).data(),
          ring.size * sizeof(double));
  Vector b(9);
  b[0] = 1;
  CHECK(improve(shift, *make_jacobi<B>(shift.domain(), nullptr), b, 4, 1000).iterations == 4);
  const Attempt whole = improve(shift, *make_jacobi<B>(shift.domain(), nullptr), b, 9, 1000);
  CHECK(whole.iterations == 9);
  CHECK(whole.x[8] == doctest::Approx(1));
}

}  // namespace septa::testing
