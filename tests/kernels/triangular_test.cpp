#include "kernels/triangular.hpp"

#include <omp.h>

#include <functional>
#include <numeric>

#include "kernels/block_factor.hpp"
#include "kernels/star_factor.hpp"
#include "solver/linear/preconditioners.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/sparse.hpp"

namespace septa::testing {
namespace {

/// More threads than cores, so that some are bound to be late.
struct ManyThreads {
  int usual = omp_get_max_threads();
  ManyThreads() { omp_set_num_threads(3); }
  ~ManyThreads() { omp_set_num_threads(usual); }
};

/// The distances below the diagonal at which a row has entries, in the order of storage.
using Distances = std::function<std::vector<int>(int row)>;

/// A triangular system with a known solution, among entries of the other triangle.
template <class B>
struct KnownSystem {
  Vector expected;
  Buffer<B, int> start;
  Buffer<B, int> column;
  Buffer<B> value;
  Buffer<B> b;
  Part triangle;
  Diagonal diagonal;

  KnownSystem(int rows, const Distances& distances, Part part, Diagonal kind)
      : expected(random_vector(rows, 1)), triangle(part), diagonal(kind) {
    const auto mirror = [&](int index) { return part == Part::lower ? index : rows - 1 - index; };
    const Vector draws = random_vector(1009, 2, 0.5, 1);
    CsrPattern pattern;
    Vector values;
    Vector rhs = kind == Diagonal::unit ? expected : Vector(rows);
    for (int row = 0; row < rows; ++row) {
      const std::vector<int> own = distances(mirror(row));
      for (const int distance : own) {
        if (mirror(row) - distance < 0 || mirror(row) - distance >= rows) continue;
        pattern.column.push_back(mirror(mirror(row) - distance));
        values.push_back(draws[values.size() % 1009] * (distance == 0 ? 3 : 1.0 / own.size()));
        if (distance > 0 || (distance == 0 && kind == Diagonal::stored))
          rhs[row] += values.back() * expected[pattern.column.back()];
      }
      pattern.start.push_back(static_cast<int>(values.size()));
    }
    start = Buffer<B, int>(pattern.start);
    column = Buffer<B, int>(pattern.column);
    value = Buffer<B>(values);
    b = Buffer<B>(rhs);
  }

  Vector solve() {
    Buffer<B> x(b.size());
    const CsrView matrix{static_cast<int>(b.size()), start.data(), column.data(), nullptr,
                         value.data()};
    solve_triangular(B{}, matrix, triangle, diagonal, b.data(), x.data());
    return x.to_host();
  }
};

std::vector<int> band(int width, int step = 1) {
  std::vector<int> distances;
  for (int n = width; n >= 0; --n) distances.push_back(n * step);
  return distances;
}

/// Seven points, and a diagonal one that reaches a later line of the plane before.
Distances grid(int nx, int ny) {
  return [=](int row) {
    const int j = row / nx % ny;
    return std::vector{nx * ny, j + 1 < ny ? nx * ny - nx : -2, j > 0 ? nx : -3,
                       row % nx > 0 ? 1 : -1, 0};
  };
}

template <class B>
void check_both_triangles(int rows, const Distances& distances) {
  CAPTURE(rows);
  for (const auto& [triangle, diagonal] :
       {std::pair{Part::lower, Diagonal::stored}, std::pair{Part::upper, Diagonal::unit}}) {
    KnownSystem<B> system(rows, distances, triangle, diagonal);
    const Vector x = system.solve();
    CHECK(largest_difference(x, system.expected) < 1e-13);
    CHECK(std::ranges::equal(system.solve(), x));
  }
}

/// Every coupling has a value, those into the halo too.
template <class B>
StencilMatrix<B> filled_star(const Subdomain& domain) {
  StencilMatrix<B> star(domain, star_stencil(domain.dimensions), Symmetry::general);
  const auto fill = [&](double* diagonal, unsigned seed, double low, double high) {
    B::upload(diagonal, random_vector(domain.size, seed, low, high).data(),
              domain.size * sizeof(double));
  };
  fill(star.view().centre, 0, 4, 5);
  for (int a = 0; a < domain.dimensions; ++a) {
    fill(star.view().lower[a], 1 + a, -1, 1);
    fill(star.view().upper[a], 4 + a, -1, 1);
  }
  return star;
}

template <class B>
Vector apply_once(const PreconditionerPointer<B>& preconditioner, const Subdomain& domain,
                  const Vector& r) {
  CHECK(preconditioner->refresh().empty());
  Buffer<B> z(Vector(domain.size, NAN));
  preconditioner->apply(to_field<B>(domain, r).data(), z.data(), nullptr);
  return from_field(domain, z);
}

}  // namespace

TEST_CASE_TEMPLATE("triangular solves take CSR as it comes, and repeat their bits", B,
                   SEPTA_BACKENDS) {
  const ManyThreads threads;
  check_both_triangles<B>(1, [](int) { return band(0); });
  check_both_triangles<B>(1031, [](int) { return band(1); });
  check_both_triangles<B>(1031, [](int row) { return row % 5 == 0 ? band(0) : band(1); });
  check_both_triangles<B>(777, [](int) { return band(9); });
  check_both_triangles<B>(601, [](int) { return band(150); });
  check_both_triangles<B>(2003,
                          [](int row) { return std::vector{1, -5, 0, 300, row % 7 + 2, -1}; });
  check_both_triangles<B>(1500, [](int row) { return band(row % 211 < 2 ? 700 : 2); });
  check_both_triangles<B>(20011, [](int row) { return band(2, 1500 + row % 89); });
  check_both_triangles<B>(53 * 47 * 11, grid(53, 47));
}

TEST_CASE_TEMPLATE("small triangles take each way of solving a row" * doctest::test_suite("small"),
                   B, SEPTA_BACKENDS) {
  check_both_triangles<B>(300, [](int) { return band(1); });
  check_both_triangles<B>(70, [](int) { return band(2); });
  check_both_triangles<B>(30, [](int) { return band(25); });
  check_both_triangles<B>(270, [](int row) { return row == 200 ? band(150) : band(1, 97); });
}

TEST_CASE_TEMPLATE("four slabs that do not wait long for each other" * doctest::test_suite("small"),
                   B, SEPTA_BACKENDS) {
  KnownSystem<B> system(
      4 * 34'000, [](int) { return band(1, 34'000); }, Part::lower, Diagonal::stored);
  CHECK(largest_difference(system.solve(), system.expected) < 1e-13);
}

TEST_CASE_TEMPLATE("a triangular solve is right whether or not its rows fall into slabs", B,
                   SEPTA_BACKENDS) {
  const ManyThreads threads;
  const int planes = B::is_gpu ? 131 : 9;  // more rows than a GPU holds at once
  const Distances regular = grid(61, 43);
  check_both_triangles<B>(61 * 43 * planes + 5, regular);
  // One row needs the very end of the slab before, so the slabs cannot advance together.
  check_both_triangles<B>(61 * 43 * planes,
                          [&](int row) { return row == 61 * 43 * 7 ? band(3) : regular(row); });
}

TEST_CASE_TEMPLATE("a large triangle may link its rows at random", B, SEPTA_BACKENDS) {
  check_both_triangles<B>(B::is_gpu ? 150'001 : 5'001, [](int row) {
    const auto draw = [=](unsigned n) { return static_cast<int>(n * row % 4093U); };
    return std::vector{8200 + draw(2654435761U), 0, -3, 1 + draw(40503U)};
  });
}

TEST_CASE_TEMPLATE("neither NaN nor a zero or missing pivot hangs a triangular solve", B,
                   SEPTA_BACKENDS) {
  const ManyThreads threads;
  for (const auto& [rows, distances] : {std::pair{53 * 47 * 9, grid(53, 47)},
                                        std::pair{500, Distances([](int) { return band(140); })}}) {
    KnownSystem<B> system(rows, distances, Part::lower, Diagonal::stored);
    const int first_pivot = system.start.read(1) - 1;
    system.value.write(first_pivot, 0);
    CHECK_FALSE(std::isfinite(system.solve().back()));
    system.value.write(first_pivot, 1);
    system.column.write(first_pivot, 1);
    CHECK_FALSE(std::isfinite(system.solve().back()));
    system.column.write(first_pivot, 0);
    // The very bits that mark a pending row.
    B::fill_bytes(system.b.data(), 0xff, system.b.bytes());
    CHECK(std::isnan(system.solve().back()));
  }
}

TEST_CASE_TEMPLATE("ILU(0) in CSR agrees with dense elimination on the same pattern" *
                       doctest::test_suite("small"),
                   B, SEPTA_BACKENDS) {
  for (const int links : {2, 25}) {
    Dense matrix = random_definite(131, [=](int) { return links; });
    for (std::size_t row = 0; row < matrix.size(); ++row)
      for (std::size_t column = 0; column < row; ++column) matrix[row][column] *= 0.7;
    const CsrMatrix<B> csr = to_csr<B>(matrix);
    const Vector x = random_vector(131, 3);
    CHECK(largest_difference(apply_once(make_triangular(csr, Preconditioning::ilu0), csr.domain(),
                                        product(incomplete_product(matrix), x)),
                             x) < 1e-12);
  }
}

TEST_CASE_TEMPLATE("ILU(0) takes a dense first row, which every other row meets", B,
                   SEPTA_BACKENDS) {
  constexpr int rows = 300'000;  // walking it for each of them would take many minutes
  CsrPattern pattern{{0, rows}, std::vector<int>(rows)};
  std::iota(pattern.column.begin(), pattern.column.end(), 0);
  Vector values(rows, 2);
  for (int row = 1; row < rows; ++row) {
    pattern.column.insert(pattern.column.end(), {0, row});
    values.insert(values.end(), {3, 4});
    pattern.start.push_back(pattern.start.back() + 2);
  }
  const CsrMatrix<B> csr({{rows, 1, 1}, 1, {}, 0}, pattern);
  B::upload(csr.view().value, values.data(), values.size() * sizeof(double));
  Buffer<B> factors(csr.entries());
  Buffer<B> pivots(rows);
  factor_incompletely(B{}, csr.view(), 0, factors.data(), pivots.data());
  CHECK(std::ranges::count(pivots.to_host(), 4 - 3.0 / 2 * 2) == rows - 1);
}

TEST_CASE_TEMPLATE("ILU(0) of a star agrees with dense elimination" * doctest::test_suite("small"),
                   B, SEPTA_BACKENDS) {
  for (const Subdomain& domain :
       {Subdomain({37, 1, 1}, 1), Subdomain({7, 5, 1}, 2, {}, 2), Subdomain({4, 5, 3}, 3)})
    for (const Symmetry symmetry : {Symmetry::general, Symmetry::symmetric}) {
      const RandomSystem<B> system(domain, star_stencil(domain.dimensions), symmetry);
      const Vector x = random_vector(domain.box.size(), 4);
      CHECK(largest_difference(apply_once(make_triangular(system.stencil, Preconditioning::ilu0),
                                          domain, product(incomplete_product(system.dense), x)),
                               x) < 1e-12);
    }
}

TEST_CASE_TEMPLATE("the wavefront agrees with CSR across many tiles, and ignores the halo", B,
                   SEPTA_BACKENDS) {
  const ManyThreads threads;
  std::vector<Subdomain> domains{
      {{67, 29, 19}, 3}, {{33, 1, 35}, 3}, {{1, 2, 17}, 3}, {{1601, 7, 1}, 2}, {{1000, 1, 1}, 1}};
  if (B::is_gpu) domains.push_back({{67, 53, 41}, 3});  // a thread factors a whole line
  for (const Subdomain& domain : domains) {
    const StencilMatrix<B> star = filled_star<B>(domain);
    const CsrMatrix<B> csr = to_csr(star);
    const Vector r = random_vector(domain.box.size(), 5);
    for (const Preconditioning kind : {Preconditioning::ilu0, Preconditioning::ssor})
      CHECK(largest_difference(apply_once(make_triangular(star, kind), domain, r),
                               apply_once(make_triangular(csr, kind), domain, r)) < 1e-14);
  }
}

TEST_CASE_TEMPLATE("block ILU(0) of uncoupled unknowns is the ILU(0) of each", B, SEPTA_BACKENDS) {
  const ManyThreads threads;
  const Subdomain domain({53, 47, B::is_gpu ? 61 : 5}, 3);
  const StencilMatrix<B> star = filled_star<B>(domain);
  const StencilView& from = star.view();
  BlockMatrix<B> pairs(domain, 2);
  const auto spread = [&](const double* diagonal, double* to, double first, double second) {
    Vector values(domain.size);
    B::download(values.data(), diagonal, domain.size * sizeof(double));
    Vector wide;
    for (const double value : values) wide.insert(wide.end(), {first * value, second * value});
    B::upload(to, wide.data(), wide.size() * sizeof(double));
  };
  spread(from.centre, pairs.view().centre, 1, 0);
  spread(from.centre, pairs.view().centre + pairs.view().size, 0, 2);
  for (int a = 0; a < 3; ++a) {
    spread(from.lower[a], pairs.view().lower[a], 1, 2);
    spread(from.upper[a], pairs.view().upper[a], 1, 2);
  }
  const Vector r = random_vector(domain.box.size(), 6);
  Buffer<B> b(pairs.view().size);
  Buffer<B> x(b.size());
  spread(to_field<B>(domain, r).data(), b.data(), 1, -2);
  BlockFactor<B> factor(pairs, true);
  REQUIRE(factor.factor());
  factor.solve(b.data(), x.data());
  Vector expected;
  for (const double value : apply_once(make_triangular(star, Preconditioning::ilu0), domain, r))
    expected.insert(expected.end(), {value, -value});
  CHECK(largest_difference(from_field(pairs.rows(), x), expected) < 1e-14);
}

TEST_CASE_TEMPLATE("neither NaN nor a zero pivot hangs the wavefront" *
                       doctest::test_suite("small"),
                   B, SEPTA_BACKENDS) {
  const Subdomain domain({67, 5, 19}, 3);
  const StencilMatrix<B> star = filled_star<B>(domain);
  const StarView view = StarView::of(star.view());
  Buffer<B> inverse(domain.size);
  Buffer<B> b(domain.size);
  Buffer<B> x(domain.size);
  CHECK(std::isnan(factor_star(B{}, domain, view, -1, inverse.data()).least));
  REQUIRE(factor_star(B{}, domain, view, 0, inverse.data()).least > 0);
  B::fill_bytes(b.data(), 0xff, b.bytes());
  for (const Part triangle : {Part::lower, Part::upper}) {
    solve_star(B{}, domain, view, inverse.data(), triangle, b.data(), x.data());
    CHECK(std::ranges::all_of(from_field(domain, x), [](double v) { return std::isnan(v); }));
  }
}

TEST_CASE_TEMPLATE("an IC(0) that breaks down is shifted, with a note", B, SEPTA_BACKENDS) {
  // Kershaw's matrix is positive definite, yet its last incomplete pivot is −5.
  const CsrMatrix<B> csr =
      to_csr<B>({{3, -2, 0, 2}, {-2, 3, -2, 0}, {0, -2, 3, -2}, {2, 0, -2, 3}});
  Buffer<B> factors(csr.entries());
  Buffer<B> pivots(4);
  CHECK(factor_incompletely(B{}, csr.view(), 0, factors.data(), pivots.data()).least ==
        doctest::Approx(-5.0 / 3));
  CHECK(make_triangular(csr, Preconditioning::ic0)->refresh().starts_with("ic0 broke down"));
}

}  // namespace septa::testing
