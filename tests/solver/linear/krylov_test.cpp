#include "solver/linear/history.hpp"
#include "solver/linear/multigrid/multigrid.hpp"
#include "solver/linear/stencil_solver.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/reference.hpp"

#ifdef SEPTA_HAS_CUDA
#include "kernels/cuda/graph.hpp"
#endif

namespace septa::testing {
namespace {

double dot(const Vector& a, const Vector& b) { return product({a}, b)[0]; }

Vector plus(Vector a, double weight, const Vector& b) {
  for (std::size_t n = 0; n < a.size(); ++n) a[n] += weight * b[n];
  return a;
}

/// Van der Vorst's algorithm as printed, with each of its sums. Returns x and each ‖r‖.
std::pair<Vector, Vector> textbook_bicgstab(const Dense& matrix, const Vector& b,
                                            const Vector& diagonal, int iterations) {
  const auto precondition = [&](Vector values) {
    for (std::size_t n = 0; n < values.size(); ++n) values[n] /= diagonal[n];
    return values;
  };
  Vector x(b.size());
  Vector r = b;
  Vector p = b;
  Vector norms;
  for (int n = 0; n < iterations; ++n) {
    const double rho = dot(b, r);
    const Vector v = product(matrix, precondition(p));
    const double alpha = rho / dot(b, v);
    const Vector s = plus(r, -alpha, v);
    const Vector t = product(matrix, precondition(s));
    const double omega = dot(t, s) / dot(t, t);
    x = plus(plus(x, alpha, precondition(p)), omega, precondition(s));
    r = plus(s, -omega, t);
    p = plus(r, dot(b, r) / rho * alpha / omega, plus(p, -omega, v));
    norms.push_back(std::sqrt(dot(r, r)));
  }
  return {x, norms};
}

/// Hides all that a method could know about a preconditioner, and counts the host's calls.
template <class B>
struct Opaque final : Preconditioner<B> {
  PreconditionerPointer<B> inner;
  bool replayable = false;
  bool waits = false;
  int calls = 0;

  explicit Opaque(PreconditionerPointer<B> wrapped) : inner(std::move(wrapped)) {}
  std::string refresh() override { return inner->refresh(); }
  void apply(double* r, double* z, double* result) override {
    ++calls;
    if (waits) B::synchronize();
    inner->apply(r, z, result);
  }
  bool is_replayable() const override { return replayable; }
};

template <class B>
Vector improve(KrylovMethod<B>& method, const StencilMatrix<B>& matrix,
               Preconditioner<B>& preconditioner, const Vector& b, int limit) {
  Buffer<B> r = to_field<B>(matrix.domain(), b);
  Buffer<B> x(r.size());
  preconditioner.refresh();
  method.improve(MatrixOperator<B, StencilMatrix<B>>(matrix), preconditioner, r.data(), x.data(),
                 1e-11, limit);
  return from_field(matrix.domain(), x);
}

}  // namespace

TEST_CASE_TEMPLATE("merged BiCGStab takes the textbook's steps" * doctest::test_suite("small"), B,
                   SEPTA_BACKENDS) {
  for (const Subdomain& domain : awkward_domains()) {
    const RandomSystem<B> system(domain, star_stencil(domain.dimensions), Symmetry::general);
    const Vector b = random_vector(domain.box.size(), 1);
    const auto method = make_bicgstab<B>(domain);
    const Vector diagonal = random_vector(domain.box.size(), 2, 2, 3);
    const Buffer<B> field = to_field<B>(domain, diagonal);
    Opaque<B> general(make_jacobi<B>(domain, field.data()));
    const auto identity = make_jacobi<B>(domain, nullptr);
    for (Preconditioner<B>* preconditioner :
         std::vector<Preconditioner<B>*>{identity.get(), general.inner.get(), &general}) {
      const auto [x, norms] = textbook_bicgstab(
          system.dense, b, preconditioner->is_identity() ? Vector(b.size(), 1) : diagonal, 3);
      CHECK(largest_difference(improve(*method, system.stencil, *preconditioner, b, 3), x) < 1e-9);
      REQUIRE(method->history().size() == 3);
      for (const auto& [iteration, norm] : method->history())
        CHECK(norm == doctest::Approx(norms[iteration - 1]).epsilon(1e-9));
    }
  }
}

TEST_CASE_TEMPLATE("CG is exact after as many steps as there are unknowns" *
                       doctest::test_suite("small"),
                   B, SEPTA_BACKENDS) {
  const Subdomain domain({3, 2, 1}, 2);
  const RandomSystem<B> system(domain, star_stencil(2), Symmetry::symmetric, 1);
  const Vector b = random_vector(6, 1);
  const auto method = make_cg<B>(domain);
  for (const auto& preconditioner : {make_jacobi(system.stencil), make_fsai(system.stencil)})
    CHECK(largest_difference(improve(*method, system.stencil, *preconditioner, b, 6),
                             solve_dense(system.dense, b)) < 1e-10);
}

TEST_CASE_TEMPLATE("a long history is thinned, and keeps true residuals", B, SEPTA_BACKENDS) {
  const RandomSystem<B> system({{400, 1, 1}, 1}, star_stencil(1), Symmetry::symmetric, 1e-4);
  const Subdomain& domain = system.stencil.domain();
  const Vector b = random_vector(400, 2);
  StencilSolver<B> solver(system.stencil,
                          {.method = Method::cg, .preconditioner = Preconditioning::none});
  Buffer<B> x(domain.size);
  const double reached = solver.solve(to_field<B>(domain, b).data(), x.data());
  solver.solve(to_field<B>(domain, b).data(), x.data(), 0.1);  // shorter, so it leaves no history
  const SolveRecord& record = solver.record();
  REQUIRE(record.iterations > SolveRecord::max_history);
  REQUIRE(record.history.size() > 64);
  CHECK(record.history.size() <= SolveRecord::max_history);
  CHECK(record.history.front().iteration == 0);
  CHECK(record.history.front().residual == 1);
  CHECK(record.history.back().iteration == record.iterations);
  CHECK(record.history.back().residual == reached);
  for (const int n : {1, 20, 50}) {
    const auto [iteration, residual] = record.history[n];
    const Vector early = improve(*make_cg<B>(domain), system.stencil,
                                 *make_jacobi<B>(domain, nullptr), b, iteration);
    const Vector left = plus(b, -1, product(system.dense, early));
    CHECK(residual / std::sqrt(dot(left, left) / dot(b, b)) == doctest::Approx(1));
  }
}

TEST_CASE("a history stays bounded and ordered over restarts") {
  std::vector<ResidualSample> run;
  for (int n = 1; n <= 100; ++n) run.push_back({n, n == 7 ? NAN : 4.0});
  std::vector<ResidualSample> history;
  for (int restart = 1; restart <= 9; ++restart)
    extend_history(history, run, 8, {100 * restart, 0.5});
  CHECK(history.size() <= SolveRecord::max_history);
  CHECK(history.back().iteration == 900);
  for (std::size_t n = 1; n < history.size(); ++n) {
    CHECK(history[n].iteration > history[n - 1].iteration);
    CHECK(history[n].residual == 0.5);
  }
}

TEST_CASE_TEMPLATE("replayed iterations give the same bits as direct ones", B, SEPTA_BACKENDS) {
  const Subdomain domain({13, 9, 7}, 3, {false, true, false});
  const auto system = [&](double surplus) {
    return RandomSystem<B>(domain, star_stencil(3), Symmetry::symmetric, surplus);
  };
  // One method meets other matrices, preconditioners and vectors, which no graph may remember.
  for (const auto& method : {make_cg<B>(domain), make_bicgstab<B>(domain)})
    for (const auto& [matrix, dense] : {system(0.01), system(0.2)})
      for (const auto& inner : {make_multigrid(matrix), make_multigrid(matrix), make_jacobi(matrix),
                                make_line_solver(matrix), make_fsai(matrix)}) {
        const Vector b = random_vector(domain.box.size(), 3);
        Opaque<B> direct(inner);
        Opaque<B> replayed(inner);
        replayed.replayable = inner->is_replayable();
        const Vector x = improve(*method, matrix, direct, b, 1000);
        CHECK(largest_difference(product(dense, x), b) < 1e-10);
        CHECK(improve(*method, matrix, replayed, b, 1000) == x);
        CHECK((replayed.calls < direct.calls) == (B::is_gpu && replayed.replayable));
      }
}

#ifdef SEPTA_HAS_CUDA

TEST_CASE_TEMPLATE("a false claim to be replayable is an error", B, Cuda) {
  const RandomSystem<B> system({{9, 8, 1}, 2}, star_stencil(2), Symmetry::symmetric);
  const Vector b = random_vector(72, 4);
  const auto method = make_cg<B>(system.stencil.domain());
  Opaque<B> liar(make_jacobi(system.stencil));
  liar.replayable = liar.waits = true;
  CHECK_THROWS_AS(improve(*method, system.stencil, liar, b, 1000), std::logic_error);
  liar.replayable = false;
  const Vector x = improve(*method, system.stencil, liar, b, 1000);
  CHECK(largest_difference(x, solve_dense(system.dense, b)) < 1e-9);
}

TEST_CASE_TEMPLATE("a graph records nothing that needs new memory", B, Cuda) {
  const Buffer<B> ones(Vector(5, 1));
  Buffer<B> scratch;
  const auto work = [&] { B::copy(scratch.ensure(5), ones.data(), ones.bytes()); };
  cuda::Graph graph;
  CHECK(!graph.record(work));
  work();
  scratch.zero();
  REQUIRE(graph.record(work));
  CHECK(scratch.to_host() == Vector(5, 0));
  graph.launch();
  CHECK(scratch.to_host() == Vector(5, 1));
}

#endif

}  // namespace septa::testing
