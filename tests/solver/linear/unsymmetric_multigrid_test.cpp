#include <functional>

#include "solver/linear/multigrid/multigrid.hpp"
#include "solver/linear/stencil_solver.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/reference.hpp"

namespace septa::testing {
namespace {

/// d, from the distance to a point near the middle of the unit box, and the width of a cell.
using Slope = std::function<double(double radius, double width)>;

double smooth_slope(double radius, double /*width*/) {
  return std::pow(1e3, std::exp(-12 * radius * radius));
}
double jumping_slope(double radius, double /*width*/) { return radius < 0.3 ? 4 : 1; }
double melting_slope(double radius, double width) {
  return std::abs(radius - 0.3) < 0.7 * width ? 0 : jumping_slope(radius, width);
}
double mushy_slope(double radius, double width) {
  return std::abs(radius - 0.3) < 0.04 ? 0.01 : jumping_slope(radius, width);
}

/// S + K diag(d) for conduction in the unit box, and the same matrix as a list of entries. The
/// cells of one corner are masked.
template <class B>
struct ConductionJacobian {
  struct Entry {
    Index row;
    Index column;
    double value;
  };
  StencilMatrix<B> matrix;
  std::vector<Entry> entries;

  ConductionJacobian(const Subdomain& domain, const Slope& slope, double storage = 1)
      : matrix(domain, star_stencil(domain.dimensions), Symmetry::general) {
    fill(slope, storage);
  }

  void fill(const Slope& slope, double storage) {
    const Subdomain& domain = matrix.domain();
    const Box box = domain.box;
    const double width = 1.0 / std::ranges::max(box.end);
    const auto is_masked = [&](Int3 at) { return (at[0] + at[1] + at[2]) * width < 0.1; };
    const auto d = [&](Int3 at) {
      const auto from_middle = [&](int axis) { return (at[axis] + 0.5) / box.end[axis] - 0.47; };
      return slope(std::hypot(from_middle(0), from_middle(1), from_middle(2)), width);
    };
    Dense diagonals(1 + 2 * domain.dimensions, Vector(box.size()));
    entries.clear();
    for_each_position(box, [&](Int3 at) {
      const Index row = box.packed_index(at);
      double& centre = diagonals.back()[row];
      centre = is_masked(at) ? 1 : storage * width * width;
      for (int side = 0; side < 2 * domain.dimensions; ++side) {
        const int axis = axis_of(side);
        Int3 to = at;
        to[axis] += is_high(side) ? 1 : -1;
        if (box.end[axis] == 1 || !domain.is_cell(to)) continue;
        to[axis] = (to[axis] + box.end[axis]) % box.end[axis];
        if (is_masked(at) || is_masked(to)) continue;
        centre += d(at);
        entries.push_back({row, box.packed_index(to), diagonals[side][row] = -d(to)});
      }
      entries.push_back({row, row, centre});
    });
    const auto put = [&](double* diagonal, const Vector& packed) {
      B::copy(diagonal, to_field<B>(domain, packed).data(), domain.size * sizeof(double));
    };
    put(matrix.view().centre, diagonals.back());
    for (int side = 0; side < 2 * domain.dimensions; ++side)
      put((is_high(side) ? matrix.view().upper : matrix.view().lower)[side / 2], diagonals[side]);
  }

  /// Solves for a chosen answer, which is smooth in part so that coarse levels matter.
  SolveRecord solve(Method method = Method::automatic, double tolerance = 1e-10) const {
    const Subdomain& domain = matrix.domain();
    Vector expected = random_vector(domain.box.size(), 5, 0, 0.01);
    const auto count = static_cast<double>(expected.size());
    for (std::size_t n = 0; n < expected.size(); ++n) expected[n] += static_cast<double>(n) / count;
    Vector b(expected.size());
    for (const Entry& entry : entries) b[entry.row] += entry.value * expected[entry.column];
    StencilSolver<B> solver(matrix, {.tolerance = tolerance, .method = method}, nullptr,
                            Separability::none, nullptr, true);
    Buffer<B> x(domain.size);
    solver.solve(to_field<B>(domain, b).data(), x.data());
    CHECK(largest_difference(from_field(domain, x), expected) < 1e-4);
    CHECK(solver.record().notes.empty());
    return solver.record();
  }
};

}  // namespace

TEST_CASE_TEMPLATE("multigrid needs few iterations on a Jacobian of conduction, on any grid", B,
                   SEPTA_BACKENDS) {
  // A cycle that halves every error lets CG gain 10⁻¹⁰ in 14 cycles. This allows about twice that.
  constexpr int most_cycles = 30;
  for (const Subdomain& domain : std::vector<Subdomain>{{{33, 31, 1}, 2},
                                                        {{97, 90, 1}, 2, {true, true, false}},
                                                        {{257, 240, 1}, 2},
                                                        {{17, 16, 15}, 3, {false, true, true}, 2},
                                                        {{41, 40, 37}, 3}})
    for (const auto slope : {smooth_slope, jumping_slope, melting_slope, mushy_slope}) {
      INFO(domain.cells(0), " cells along x, d = ", slope(0, 0), " and ", slope(0.3, 0.1));
      const ConductionJacobian<B> system(domain, slope);
      const SolveRecord record = system.solve();
      CHECK(record.method == "bicgstab");
      CHECK(record.preconditioner == "multigrid");
      CHECK(2 * record.iterations <= most_cycles);
      CHECK(system.solve(Method::gmres).iterations <= most_cycles);
    }
}

TEST_CASE_TEMPLATE("a Jacobian of conduction along a line is solved directly", B, SEPTA_BACKENDS) {
  const Slope only_at_an_end = [](double radius, double /*width*/) { return radius > 0.4 ? 1 : 0; };
  for (const Subdomain& domain : std::vector<Subdomain>{{{301, 1, 1}, 1},
                                                        {{45, 1, 1}, 1, {true, false, false}},
                                                        {{1, 1, 67}, 3},
                                                        {{1, 4, 1}, 2}})
    for (const Slope& slope : {Slope{smooth_slope}, Slope{melting_slope}, only_at_an_end}) {
      const SolveRecord record =
          ConductionJacobian<B>(domain, slope).solve(Method::automatic, 1e-12);
      CHECK(record.method == "direct");
      CHECK(record.residual < 1e-12);
    }
}

TEST_CASE_TEMPLATE("multigrid for a new Jacobian is as good as new, and allocates nothing", B,
                   SEPTA_BACKENDS) {
  const Subdomain domain({19, 12, 9}, 3, {false, true, false});
  ConductionJacobian<B> system(domain, smooth_slope);
  const auto kept = make_multigrid(system.matrix);
  kept->refresh();
  Buffer<B> r = to_field<B>(domain, random_vector(domain.box.size(), 1));
  Buffer<B> z(domain.size);
  for (const double storage : {1.0, 1e6, 10.0}) {
    system.fill(melting_slope, storage);
    const auto fresh = make_multigrid(system.matrix);
    fresh->refresh();
    fresh->apply(r.data(), z.data(), nullptr);
    const Vector expected = from_field(domain, z);
    const std::size_t allocations = B::memory_use().allocations;
    kept->refresh();
    kept->apply(r.data(), z.data(), nullptr);
    CHECK(B::memory_use().allocations == allocations);
    CHECK(from_field(domain, z) == expected);
  }
}

TEST_CASE("an elliptic matrix hands over from multigrid, and refuses what needs symmetry") {
  const MatrixStructure elliptic{.symmetric = false, .is_elliptic = true};
  std::vector<std::string> names;
  for (const Strategy& strategy : choose_strategies({}, elliptic)) names.push_back(strategy.name());
  CHECK(names == std::vector<std::string>{"bicgstab with multigrid", "bicgstab with ilu0",
                                          "gmres with ilu0"});
  CHECK_THROWS_AS(choose_strategies({.method = Method::cg}, elliptic), UnsuitableSolver);
  for (const auto kind : {Preconditioning::fsai, Preconditioning::ic0, Preconditioning::fsai_ic0})
    CHECK_THROWS_AS(choose_strategies({.preconditioner = kind}, elliptic), UnsuitableSolver);
}

}  // namespace septa::testing
