#include "solver/linear/multigrid/multigrid.hpp"

#include <omp.h>

#include <functional>
#include <numeric>

#include "grid/formula.hpp"
#include "solver/linear/multigrid/grading.hpp"
#include "solver/linear/stencil_solver.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/reference.hpp"

namespace septa::testing {
namespace {

using multigrid::Smoother;

/// Diffusion with no flux through the sides. Without mass, the first active cell is pinned.
struct Medium {
  /// Along a band; 0 makes the cell inactive.
  std::function<double(Int3 cell, int band)> conductivity = [](Int3, int) { return 1.0; };
  double mass = 0;
  double scale = 1;
};

double scatter(Int3 cell) { return noise(7, cell[0] + 1009 * (cell[1] + Index{1013} * cell[2])); }

/// Only one axis differs, and from cell to cell by a factor of up to 10⁶.
Medium erratic_along(int axis) {
  return {[=](Int3 at, int band) { return band == axis ? std::pow(1e3, scatter(at) + 0.5) : 1; }};
}

/// Cells that widen by `growth` each: both ways from a place along x and y, and one way along z.
double width_of(Int3 cells, double growth, int axis, int position) {
  return std::pow(growth, axis == 2 ? position : std::abs(position - cells[axis] / (2 + axis)));
}

/// A uniform material on that grid.
Medium stretched(Int3 cells, double growth) {
  return {[=](Int3 at, int band) {
    const auto width = [&](int axis) { return width_of(cells, growth, axis % 3, at[axis % 3]); };
    return band < 3 ? width(band + 1) * width(band + 2) / width(band) : 0;
  }};
}

template <class B>
struct System {
  StencilMatrix<B> matrix;
  std::vector<bool> active;

  System(const Subdomain& domain, const Bands& bands, const Medium& medium)
      : matrix(domain, bands, Symmetry::symmetric) {
    fill(medium);
  }
  System(const Subdomain& domain, const Medium& medium)
      : System(domain, star_stencil(domain.dimensions), medium) {}

  void fill(const Medium& medium) {
    const Subdomain& domain = matrix.domain();
    const Box box = domain.box;
    const auto put = [&](double* diagonal, const Vector& packed) {
      B::copy(diagonal, to_field<B>(domain, packed).data(), domain.size * sizeof(double));
    };
    Vector centre(box.size(), medium.mass * medium.scale);
    for (int a = 0; a < matrix.view().bands; ++a) {
      Vector lower(box.size());
      for_each_position(box, [&](Int3 at) {
        Int3 to = matrix.bands()[a];
        for (int axis = 0; axis < 3; ++axis) to[axis] += at[axis];
        if (!domain.is_cell(to)) return;
        for (int axis = 0; axis < 3; ++axis) to[axis] = (to[axis] + box.end[axis]) % box.end[axis];
        const double conductance =
            medium.scale * 2 / (1 / medium.conductivity(at, a) + 1 / medium.conductivity(to, a));
        lower[box.packed_index(at)] = -conductance;
        centre[box.packed_index(at)] += conductance;
        centre[box.packed_index(to)] += conductance;
      });
      put(matrix.view().lower[a], lower);
    }
    active.clear();
    for_each_position(box, [&](Int3 at) { active.push_back(medium.conductivity(at, 0) > 0); });
    if (medium.mass == 0) centre[std::ranges::find(active, true) - active.begin()] *= 2;
    std::ranges::replace(centre, 0.0, 1.0);
    put(matrix.view().centre, centre);
    matrix.share_rows();
  }

  Smoother smoother() const {
    return multigrid::choose_plan(multigrid::survey(matrix), matrix.domain().global_cells).smoother;
  }
  multigrid::Widths widths() const {
    Buffer<B> scratch;
    return multigrid::fit_widths(matrix, scratch);
  }
  Vector random_field() const {
    Vector values = random_vector(matrix.domain().box.size(), 5);
    for (std::size_t n = 0; n < values.size(); ++n) values[n] *= active[n] ? 1 : 0;
    return values;
  }
  Vector times(const Vector& x) const {
    Buffer<B> y(matrix.domain().size);
    matrix.multiply(to_field<B>(matrix.domain(), x).data(), y.data());
    return from_field(matrix.domain(), y);
  }
  Vector cycle(Preconditioner<B>& multigrid, const Vector& r) const {
    Buffer<B> z(Vector(matrix.domain().size, NAN));
    multigrid.apply(to_field<B>(matrix.domain(), r).data(), z.data(), nullptr);
    return from_field(matrix.domain(), z);
  }
  Vector first_cycle(const Vector& r) const {
    const auto multigrid = make_multigrid(matrix);
    multigrid->refresh();
    return cycle(*multigrid, r);
  }
  /// Solves for a chosen answer, to a residual of 10⁻⁸.
  int iterations() const {
    const Vector expected = random_field();
    StencilSolver<B> solver(matrix, {.preconditioner = Preconditioning::multigrid});
    Buffer<B> x(matrix.domain().size);
    solver.solve(to_field<B>(matrix.domain(), times(expected)).data(), x.data());
    const Vector found = from_field(matrix.domain(), x);
    int strays = 0;
    for (std::size_t n = 0; n < found.size(); ++n) strays += !active[n] && found[n] != 0 ? 1 : 0;
    CHECK(strays == 0);
    CHECK(solver.record().residual <= 1e-8);
    return solver.record().iterations;
  }
};

/// A cycle that halves every error has a condition number of 2, for which CG gains 10⁻⁸ in 11
/// iterations. This allows a condition number of 5.
constexpr int few_iterations = 20;

/// True if elimination without pivoting meets only positive pivots.
bool is_positive_definite(Dense matrix) {
  for (std::size_t step = 0; step < matrix.size(); ++step) {
    if (!(matrix[step][step] > 0)) return false;
    for (std::size_t row = step + 1; row < matrix.size(); ++row) {
      const double factor = matrix[row][step] / matrix[step][step];
      for (std::size_t n = step; n < matrix.size(); ++n) matrix[row][n] -= factor * matrix[step][n];
    }
  }
  return true;
}

/// With Galerkin's matrices and convergent smoothers, M A has its eigenvalues in (0, 1]. So A M A
/// and A − A M A are both symmetric, and neither has a negative eigenvalue.
template <class B>
void check_spectrum(const System<B>& system) {
  const auto multigrid = make_multigrid(system.matrix);
  multigrid->refresh();
  const std::size_t size = system.active.size();
  Dense kept;
  Dense left;
  for (std::size_t column = 0; column < size; ++column) {
    Vector unit(size);
    unit[column] = 1;
    left.push_back(system.times(unit));
    kept.push_back(system.times(system.cycle(*multigrid, left.back())));
  }
  double asymmetry = 0;
  for (std::size_t row = 0; row < size; ++row)
    for (std::size_t n = 0; n < size; ++n) {
      asymmetry += std::abs(kept[row][n] - kept[n][row]) / std::sqrt(kept[row][row] * kept[n][n]);
      left[row][n] = (1 + 1e-5) * left[row][n] - kept[row][n];  // the finest level is rounded
    }
  CHECK(asymmetry < 1e-9);
  CHECK(is_positive_definite(kept));
  CHECK(is_positive_definite(left));
}

std::vector<Subdomain> small_domains() {
  std::vector<Subdomain> domains = awkward_domains();
  domains.insert(domains.end(), {{{1, 1, 1}, 3},
                                 {{1, 7, 6}, 3, {true, false, true}},
                                 {{2, 2, 2}, 3, {true, true, true}},
                                 {{3, 5, 5}, 3, {true, true, true}, 2},
                                 {{11, 6, 1}, 2, {true, true, false}}});
  return domains;
}

}  // namespace

TEST_CASE_TEMPLATE("multigrid-CG matches a dense solve", B, SEPTA_BACKENDS) {
  for (const Subdomain& domain : small_domains())
    for (const Bands& bands : {star_stencil(domain.dimensions), edge_stencil(domain.dimensions)}) {
      const RandomSystem<B> system(domain, bands, Symmetry::symmetric, 1e-3);
      const Vector b = random_vector(domain.box.size(), 8);
      StencilSolver<B> solver(system.stencil,
                              {.tolerance = 1e-11, .preconditioner = Preconditioning::multigrid});
      Buffer<B> x(domain.size);
      solver.solve(to_field<B>(domain, b).data(), x.data());
      CHECK(largest_difference(from_field(domain, x), solve_dense(system.dense, b)) < 1e-7);
    }
}

TEST_CASE_TEMPLATE("a multigrid cycle is symmetric and never overshoots", B, SEPTA_BACKENDS) {
  for (const Subdomain& domain : small_domains())
    for (const Bands& bands : {star_stencil(domain.dimensions), edge_stencil(domain.dimensions)})
      for (int axis = -1; axis < domain.dimensions; ++axis) {
        INFO(domain.cells(0), " ", domain.cells(1), " ", domain.cells(2), ", ", bands.size(),
             " bands, erratic along ", axis);
        Medium medium = erratic_along(axis);
        medium.mass = 1e-2;
        check_spectrum(System<B>(domain, bands, medium));
      }
}

TEST_CASE_TEMPLATE("a cycle stays symmetric on a ring that is smoothed in slabs", B,
                   SEPTA_BACKENDS) {
  for (const int planes : {12, 13, 26}) {
    Medium medium = erratic_along(0);
    medium.mass = 1e-2;
    const System<B> system({{3, 3, planes}, 3, {false, false, true}}, edge_stencil(3), medium);
    CHECK(system.smoother() == Smoother::lines);
    check_spectrum(system);
  }
}

TEST_CASE_TEMPLATE("multigrid needs few iterations on any grid", B, SEPTA_BACKENDS) {
  for (const Subdomain& domain : std::vector<Subdomain>{{{5003, 1, 1}, 1, {true, false, false}},
                                                        {{31, 16, 1}, 2},
                                                        {{257, 128, 1}, 2, {}, 2},
                                                        {{131, 129, 1}, 2, {true, true, false}},
                                                        {{97, 2, 89}, 3, {false, true, false}},
                                                        {{1, 61, 67}, 3},
                                                        {{37, 32, 33}, 3},
                                                        {{33, 31, 20}, 3, {true, true, true}, 2}})
    for (const Bands& bands : {star_stencil(domain.dimensions), edge_stencil(domain.dimensions)}) {
      INFO(domain.cells(0), " ", domain.cells(1), " ", domain.cells(2), ", ", bands.size(),
           " bands");
      CHECK(System<B>(domain, bands, {}).iterations() <= few_iterations);
    }
}

TEST_CASE_TEMPLATE("multigrid copes with a strong direction along any axis", B, SEPTA_BACKENDS) {
  for (const bool periodic : {false, true})
    for (int axis = 0; axis < 3; ++axis) {
      CAPTURE(axis);
      const Subdomain domain({23, 19, 21}, 3, {periodic, periodic, periodic});
      for (const double ratio : {1e-30, 1e-6, 1e6}) {
        const System<B> even(domain,
                             {[=](Int3, int band) { return band == axis ? ratio : 1; }, 1e-9});
        CHECK(even.smoother() == Smoother::points);
        CHECK(even.iterations() <= few_iterations);
      }
      const System<B> erratic(domain, erratic_along(axis));
      CHECK(erratic.smoother() == Smoother::lines);
      CHECK(erratic.iterations() <= few_iterations);
    }
}

TEST_CASE_TEMPLATE("multigrid finds the widths of a stretched grid", B, SEPTA_BACKENDS) {
  const Int3 cells{21, 26, 17};
  constexpr double growth = 1.2;
  const auto under_a_slope = [open = stretched(cells, growth).conductivity](Int3 at, int band) {
    return at[2] > at[0] + 3 ? 0 : open(at, band);
  };
  const multigrid::Widths found = System<B>({cells, 3}, {under_a_slope}).widths();
  REQUIRE(!found[0].empty());
  // A coupling tells of the mean width of two cells.
  for (int axis = 0; axis < 3; ++axis)
    for (int n = 0; n < cells[axis]; ++n)
      CHECK(std::abs(std::log(found[axis][n] / found[2][0] / width_of(cells, growth, axis, n))) <
            std::log(growth));
  CHECK(System<B>({cells, 3}, erratic_along(2)).widths()[0].empty());
}

TEST_CASE_TEMPLATE("multigrid copes with three stretched axes", B, SEPTA_BACKENDS) {
  for (const Subdomain& domain :
       std::vector<Subdomain>{{{45, 38, 27}, 3}, {{32, 31, 24}, 3, {true, true, false}, 2}})
    for (const double growth : {1.1, 1.3})
      for (const double mass : {0.0, 1e-3}) {
        INFO(domain.cells(0), " cells that grow by ", growth, ", with a mass of ", mass);
        Medium medium = stretched(domain.box.end, growth);
        medium.mass = mass;
        CHECK(System<B>(domain, medium).iterations() <= few_iterations);
      }
}

TEST_CASE_TEMPLATE("a cycle on stretched axes is symmetric and never overshoots", B,
                   SEPTA_BACKENDS) {
  for (const Subdomain& domain : std::vector<Subdomain>{
           {{7, 6, 5}, 3}, {{6, 7, 4}, 3, {true, true, true}}, {{5, 5, 6}, 3, {true, false, true}}})
    for (const Bands& bands : {star_stencil(3), edge_stencil(3)}) {
      Medium medium = stretched(domain.box.end, 2);
      medium.mass = 1e-2;
      const System<B> system(domain, bands, medium);
      CHECK(multigrid::survey(system.matrix).defeats_lines());
      CHECK(!system.widths()[0].empty());
      check_spectrum(system);
    }
}

TEST_CASE_TEMPLATE("rounded levels keep a floating conductor at any contrast", B, SEPTA_BACKENDS) {
  // The same cycle in SciPy, with sparse products in double precision.
  for (const auto& [contrast, expected] :
       {std::pair{1e4, 0.3622}, {1e8, 0.2738}, {1e10, 0.06562}, {1e12, 0.001025}}) {
    const double inside = contrast;
    CAPTURE(inside);
    const auto ball = [=](Int3 at, int /*band*/) {
      return std::hypot(at[0] - 17, at[1] - 14, at[2] - 15) < 7.99 ? inside : 1;
    };
    const System<B> system({{35, 30, 33}, 3}, {ball, 1e-3});
    CHECK(system.smoother() == Smoother::points);
    // The ball's own mode has so little energy that any leak in a level would show.
    Vector mode;
    for_each_position(system.matrix.domain().box,
                      [&](Int3 at) { mode.push_back(ball(at, 0) > 1 ? 1 : 0); });
    const Vector kept = system.first_cycle(system.times(mode));
    const double level = kept[system.matrix.domain().box.packed_index({17, 14, 15})];
    CHECK(std::abs(level / expected - 1) < 0.05);
  }
}

TEST_CASE_TEMPLATE("a multigrid cycle solves a single line exactly", B, SEPTA_BACKENDS) {
  for (const int length : {2, 3, 85, 256, 512, 513}) {
    const System<B> system({{length, 1, 1}, 1}, {});  // whose entries floats hold exactly
    const Vector x = system.random_field();
    CHECK(largest_difference(system.first_cycle(system.times(x)), x) < 1e-10);
  }
}

TEST_CASE_TEMPLATE("multigrid copes with long lines, and with short ones", B, SEPTA_BACKENDS) {
  for (const Int3 cells : {Int3{700, 5, 6}, Int3{512, 9, 1}, Int3{2, 41, 37}, Int3{3, 1, 300}}) {
    const System<B> system({cells, 3}, erratic_along(0));
    CHECK(system.smoother() == Smoother::lines);
    CHECK(system.iterations() <= few_iterations);
  }
}

TEST_CASE_TEMPLATE("multigrid copes with a tensor that is not aligned with the grid", B,
                   SEPTA_BACKENDS) {
  // [[1, c], [c, 1]] in the xy plane, with cross terms of both signs. Its principal values differ
  // by a factor of 4, which may double the iterations.
  constexpr double cross = 0.6;
  for (const Subdomain& domain : {Subdomain({90, 77, 1}, 2), Subdomain({25, 22, 19}, 3)}) {
    const Bands bands = edge_stencil(domain.dimensions);
    const auto tensor = [&](Int3, int a) {
      return a < domain.dimensions ? 1
                                   : (bands[a][2] == 0 ? bands[a][0] * bands[a][1] * cross / 2 : 0);
    };
    CHECK(System<B>(domain, bands, {tensor}).iterations() <= 2 * few_iterations);
  }
}

TEST_CASE_TEMPLATE("multigrid leaves inactive cells at zero, at any scale", B, SEPTA_BACKENDS) {
  const Subdomain domain({29, 24, 13}, 3, {false, false, true});
  for (const int axis : {-1, 1})
    for (const double scale : {1e-60, 1e-20, 1.0, 1e20, 1e60}) {
      CAPTURE(scale);
      const auto around_a_post = [&, open = erratic_along(axis).conductivity](Int3 at, int band) {
        return std::hypot(at[0] - 12, at[1] - 11) < 6 ? 0 : open(at, band);
      };
      CHECK(System<B>(domain, {around_a_post, 0, scale}).iterations() <= few_iterations);
    }
}

TEST_CASE_TEMPLATE("multigrid solves rows without neighbours exactly", B, SEPTA_BACKENDS) {
  for (const int axis : {-1, 1}) {
    const auto half = [open = erratic_along(axis).conductivity](Int3 at, int band) {
      return at[0] < 4 ? 0 : open(at, band);
    };
    const System<B> system({{9, 7, 1}, 2}, {half, 0.25});
    const Vector r = random_vector(63, 1);
    const Vector z = system.first_cycle(r);
    for (std::size_t n = 0; n < z.size(); ++n)
      if (!system.active[n]) CHECK(z[n] == 4 * r[n]);
  }
}

TEST_CASE_TEMPLATE("a refreshed multigrid is as good as new, and allocates only to grow", B,
                   SEPTA_BACKENDS) {
  const Subdomain domain({19, 12, 9}, 3, {false, true, false});
  System<B> system(domain, {});
  const auto multigrid = make_multigrid(system.matrix);
  Buffer<B> r = to_field<B>(domain, system.random_field());
  Buffer<B> z(domain.size);
  Buffer<B> dot(1);
  for (const bool has_grown : {false, true})
    for (const Medium& medium :
         {Medium{}, Medium{.scale = 3}, erratic_along(2), stretched(domain.box.end, 1.5),
          erratic_along(0), Medium{.mass = 1e3}, Medium{.mass = 0.1}}) {
      system.fill(medium);
      const Vector expected = system.first_cycle(system.random_field());
      const std::size_t allocations = B::memory_use().allocations;
      multigrid->refresh();
      multigrid->apply(r.data(), z.data(), dot.data());
      if (has_grown) CHECK(B::memory_use().allocations == allocations);
      CHECK(from_field(domain, z) == expected);
      CHECK(dot.read(0) == doctest::Approx(std::inner_product(expected.begin(), expected.end(),
                                                              system.random_field().begin(), 0.0)));
    }
}

TEST_CASE_TEMPLATE("multigrid takes the memory that it foresees, from the shortest step on", B,
                   SEPTA_BACKENDS) {
  const Subdomain domain({35, 28, 21}, 3);
  for (const double growth : {1.0, 1.2}) {
    MultigridOutlook outlook;
    for (int axis = 0; axis < 3; ++axis)
      for (int n = 0; n < domain.cells(axis); ++n)
        outlook.widths[axis].push_back(width_of(domain.box.end, growth, axis, n));
    const double foreseen = 8 * multigrid_fields(domain.box.end, 3, 3, outlook) * domain.size;
    Medium medium = stretched(domain.box.end, growth);
    medium.mass = 1e3;
    System<B> system(domain, medium);
    const std::size_t before = B::memory_use().current;
    const auto multigrid = make_multigrid(system.matrix);
    multigrid->refresh();
    const std::size_t taken = B::memory_use().current - before;
    // Widths are fitted only roughly, and a GPU keeps fewer vectors.
    CHECK(static_cast<double>(taken) ==
          doctest::Approx(foreseen).epsilon(growth > 1 || B::is_gpu ? 0.15 : 0.01));
    system.fill(stretched(domain.box.end, growth));
    multigrid->refresh();
    CHECK(B::memory_use().current - before == taken);
  }
}

TEST_CASE("a multigrid cycle has the same bits on any number of threads") {
  const int usual = omp_get_max_threads();
  // Without periodic axes, the thread count also sets the thickness of the line cycle's slabs.
  for (const auto& [axis, periodic] : {std::pair{-1, true}, {2, true}, {2, false}, {0, false}}) {
    const System<Cpu> system({{41, 35, 67}, 3, {periodic, periodic, false}}, erratic_along(axis));
    Dense answers;
    for (const int threads : {1, 5}) {
      omp_set_num_threads(threads);
      answers.push_back(system.first_cycle(system.random_field()));
    }
    CHECK(answers[0] == answers[1]);
  }
  omp_set_num_threads(usual);
}

}  // namespace septa::testing
