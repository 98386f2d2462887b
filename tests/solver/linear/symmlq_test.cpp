#include "solver/linear/symmlq.hpp"

#include "solver/linear/preconditioners.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/reference.hpp"

namespace septa::testing {

TEST_CASE_TEMPLATE("SYMMLQ solves an indefinite system, with or without a pause", B,
                   SEPTA_BACKENDS) {
  constexpr int size = 37;
  const Subdomain domain({size, 1, 1}, 1);
  const Vector links = random_vector(size, 1);
  const Vector scales = random_vector(size, 2, 3, 30);
  const Vector b = random_vector(size, 3);
  Vector centre(size);
  Vector lower(size);
  Dense dense(size, Vector(size));
  for (int n = 0; n < size; ++n) {
    dense[n][n] = centre[n] = n % 3 == 0 ? -scales[n] : scales[n];
    if (n > 0) dense[n][n - 1] = dense[n - 1][n] = lower[n] = links[n];
  }
  StencilMatrix<B> matrix(domain, star_stencil(1), Symmetry::symmetric);
  const std::size_t bytes = domain.size * sizeof(double);
  B::copy(matrix.view().centre, to_field<B>(domain, centre).data(), bytes);
  B::copy(matrix.view().lower[0], to_field<B>(domain, lower).data(), bytes);
  const MatrixOperator<B, StencilMatrix<B>> product(matrix);
  const Buffer<B> diagonal = to_field<B>(domain, scales);
  const auto jacobi = make_jacobi<B>(domain, diagonal.data());
  jacobi->refresh();

  Buffer<B> room(Symmlq<B>::vectors * domain.size);
  Symmlq<B> symmlq(domain, room.data());
  std::vector<int> iterations;
  for (const double first_target : {1e-10, 1e-3}) {
    Buffer<B> r = to_field<B>(domain, b);
    Buffer<B> x(domain.size);
    symmlq.improve(product, *jacobi, r.data(), x.data(), first_target, 100);
    CHECK(symmlq.residual() <= first_target);
    iterations.push_back(symmlq.go_on(product, *jacobi, r.data(), x.data(), 1e-10));
    CHECK(largest_difference(from_field(domain, x), solve_dense(dense, b)) < 1e-10);
  }
  CHECK(iterations[0] == iterations[1]);
}

}  // namespace septa::testing
