#include "kernels/fsai.hpp"
#include "kernels/triangular.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/reference.hpp"

namespace septa::testing {
namespace {

/// The matrix whose column n is apply(unit vector n).
template <class B, class Apply>
Dense tabulate(const Subdomain& domain, Apply apply) {
  const Index size = domain.box.size();
  Dense matrix(size, Vector(size));
  for (Index column = 0; column < size; ++column) {
    Vector unit(size);
    unit[column] = 1;
    Buffer<B> x = to_field<B>(domain, unit);
    Buffer<B> y(domain.size);
    apply(x.data(), y.data());
    const Vector values = from_field(domain, y);
    for (Index row = 0; row < size; ++row) matrix[row][column] = values[row];
  }
  return matrix;
}

template <class B>
CsrMatrix<B> to_csr(const StencilMatrix<B>& stencil) {
  CsrMatrix<B> csr(stencil.domain(), stencil_pattern(stencil.domain(), stencil.arms()));
  csr.copy_values(stencil);
  return csr;
}

/// FSAI is defined by (G A)[i][j] = 0 on the rest of row i's pattern, and diag(G A Gᵀ) = 1.
void check_fsai(const Dense& factor, const Dense& matrix) {
  for (std::size_t row = 0; row < matrix.size(); ++row) {
    const Vector times_matrix = product(matrix, factor[row]);
    CHECK(times_matrix[row] * factor[row][row] == doctest::Approx(1).epsilon(1e-12));
    double worst = 0;
    for (std::size_t column = 0; column < matrix.size(); ++column) {
      const bool in_pattern = column < row && matrix[row][column] != 0;
      if (column != row) worst += std::abs(in_pattern ? times_matrix[column] : factor[row][column]);
    }
    CHECK(worst < 1e-12);
  }
}

}  // namespace

TEST_CASE_TEMPLATE("FSAI meets its defining equations, as stencils and in CSR", B, SEPTA_BACKENDS) {
  const Subdomain domain({5, 3, 4}, 3);
  for (const Arms& arms : {star_stencil(3), edge_stencil(3)}) {
    const RandomSystem<B> system(domain, arms, Symmetry::symmetric);
    StencilMatrix<B> factor(domain, arms, Symmetry::symmetric);
    compute_fsai(system.stencil, factor);
    check_fsai(
        tabulate<B>(domain, [&](double* x, double* y) { factor.multiply(x, y, Part::lower); }),
        system.dense);

    const CsrMatrix<B> csr = to_csr(system.stencil);
    Buffer<B> values(csr.entries());
    compute_fsai(csr, values.data());
    check_fsai(tabulate<B>(domain,
                           [&](double* x, double* y) {
                             csr.multiply_dot(x, y, nullptr, nullptr, Part::lower, values.data());
                           }),
               system.dense);
  }
}

TEST_CASE_TEMPLATE("ILU(0) reproduces the matrix on its pattern", B, SEPTA_BACKENDS) {
  const Subdomain domain({4, 5, 3}, 3, {false, true, false});
  for (const Arms& arms : {star_stencil(3), edge_stencil(3)}) {
    const RandomSystem<B> system(domain, arms, Symmetry::general);
    const CsrMatrix<B> csr = to_csr(system.stencil);
    Buffer<B> factors(csr.entries());
    Buffer<B> half(domain.size);
    REQUIRE(factor_incompletely(B{}, csr.view(), 0, factors.data(), half.data()).least > 0);
    const CsrView view = csr.view().with_values(factors.data());
    const Dense inverse = tabulate<B>(domain, [&](double* x, double* y) {
      solve_triangular(B{}, view, Part::lower, Diagonal::unit, x, half.data());
      solve_triangular(B{}, view, Part::upper, Diagonal::stored, half.data(), y);
    });
    for (std::size_t column = 0; column < inverse.size(); column += 7) {
      Vector unit(inverse.size());
      unit[column] = 1;
      const Vector of_product = solve_dense(inverse, unit);  // a column of L U
      for (std::size_t row = 0; row < inverse.size(); ++row)
        if (system.dense[row][column] != 0)
          CHECK(of_product[row] == doctest::Approx(system.dense[row][column]).epsilon(1e-11));
    }
  }
}

TEST_CASE_TEMPLATE("triangular solves invert their product across many blocks", B, SEPTA_BACKENDS) {
  const Subdomain domain({53, 47, 11}, 3);
  StencilMatrix<B> stencil(domain, star_stencil(3), Symmetry::general);
  const auto fill = [&](double* diagonal, unsigned seed, double low, double high) {
    B::upload(diagonal, random_vector(domain.size, seed, low, high).data(),
              domain.size * sizeof(double));
  };
  fill(stencil.view().centre, 0, 3, 4);
  for (int a = 0; a < 3; ++a) {
    fill(stencil.view().lower[a], 1 + a, -1, 1);
    fill(stencil.view().upper[a], 4 + a, -1, 1);
  }
  const CsrMatrix<B> csr = to_csr(stencil);
  const Vector expected = random_vector(domain.box.size(), 7);
  for (const Part triangle : {Part::lower, Part::upper}) {
    Buffer<B> x = to_field<B>(domain, expected);
    Buffer<B> b(domain.size);
    stencil.multiply(x.data(), b.data(), triangle);
    solve_triangular(B{}, csr.view(), triangle, Diagonal::stored, b.data(), x.data());
    CHECK(largest_difference(from_field(domain, x), expected) < 1e-13);

    // Not even the bit pattern that marks a pending row may hang the solve.
    B::fill_bytes(b.data(), 0xff, b.bytes());
    solve_triangular(B{}, csr.view(), triangle, Diagonal::stored, b.data(), x.data());
    CHECK(std::isnan(from_field(domain, x).back()));
  }
}

}  // namespace septa::testing
