#include "solver/linear/stencil_solver.hpp"
#include "solver/linear/system_export.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/reference.hpp"

namespace septa::testing {
namespace {

struct Collector final : SystemSink {
  std::vector<LinearSystem> systems;
  Vector x;

  std::string take_system(LinearSystem system) override {
    systems.push_back(std::move(system));
    return "taken";
  }
  void take_solution(Vector solution) override { x = std::move(solution); }
};

Dense dense_of(const SparseMatrix& matrix) {
  Dense dense(matrix.rows, Vector(matrix.columns));
  matrix.for_each_entry([&](int row, int column, double value) { dense[row][column] += value; });
  return dense;
}

/// One entry, which ties the first cell to another.
template <class B>
struct FarEntry final : Border<B> {
  Index row;
  Index column;

  FarEntry(Index from, Index to) : row(from), column(to) {}
  bool is_empty() const override { return false; }
  void add_product(const double* x, double* y) const override {
    double far = 0;
    double sum = 0;
    B::download(&far, x + column, sizeof far);
    B::download(&sum, y + row, sizeof sum);
    sum += 0.125 * far;
    B::upload(y + row, &sum, sizeof sum);
  }
};

template <class B>
void check_export(const RandomSystem<B>& system, const Border<B>* border) {
  const Subdomain& domain = system.stencil.domain();
  const Vector b = random_vector(domain.box.size(), 1);
  Collector taken;
  StencilSolver<B> solver(system.stencil,
                          {.tolerance = 1e-12, .preconditioner = Preconditioning::jacobi}, nullptr,
                          Separability::none, border);
  Buffer<B> x(domain.size);
  for (const Vector& rhs : {Vector(b.size()), b, Vector(b.size(), 1)})
    solver.solve(to_field<B>(domain, rhs).data(), x.data());
  REQUIRE(taken.systems.size() == 1);
  const Dense found = dense_of(taken.systems[0].matrix);
  for (std::size_t row = 0; row < b.size(); ++row)
    CHECK(largest_difference(found.at(row), system.dense[row]) < 1e-14);
  CHECK(taken.systems[0].rhs == b);
  CHECK(largest_difference(taken.x, solve_dense(system.dense, b)) < 1e-9);
  CHECK(solver.record().notes == std::vector<std::string>{"taken"});
}

}  // namespace

TEST_CASE_TEMPLATE("a solver exports its first system, entry for entry", B, SEPTA_BACKENDS) {
  for (const Subdomain& domain : awkward_domains())
    check_export<B>({domain, edge_stencil(domain.dimensions), Symmetry::general}, nullptr);
  CHECK(SystemSink::active() == nullptr);
}

TEST_CASE_TEMPLATE("an export holds entries between cells far apart", B, SEPTA_BACKENDS) {
  const Subdomain domain({7, 6, 1}, 2);
  RandomSystem<B> system(domain, star_stencil(2), Symmetry::general);
  const FarEntry<B> border(domain.cell(0, 0, 0), domain.cell(4, 3, 0));
  system.dense[0][25] += 0.125;
  check_export(system, &border);
}

}  // namespace septa::testing
