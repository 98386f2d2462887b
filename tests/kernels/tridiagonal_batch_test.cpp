#include "kernels/error.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/line_systems.hpp"

namespace septa::testing {
namespace {

/// A stable elimination leaves a few roundings in each equation. The equations between spans
/// gather those of many rows, which grow as the square root of their number.
double allowed(Index length) {
  return 8 + std::sqrt(static_cast<double>(std::min<Index>(length, 1000)));
}

/// Contiguous and interleaved lines, which allow wide accesses if their sizes are even; then two
/// planes of either kind with odd gaps; then lines with a gap of one.
std::vector<LineBatch> layouts(Index length, Index lines) {
  const Index half = (lines + 1) / 2;
  return {LineBatch::contiguous(length, lines),
          LineBatch::interleaved(length, lines),
          {length, 1, {half, 2}, {length + 1, (length + 1) * half + 3}},
          {length, 2 * half + 1, {2, half}, {(2 * half + 1) * length + 1, 2}},
          {length, 1, {lines, 1}, {length + 1, 0}}};
}

template <class B, class T>
void check_layouts(Index length, Index lines, std::size_t how_many = 5) {
  int variant = 0;
  for (LineBatch batch : layouts(length, lines)) {
    if (how_many-- == 0) return;
    for (const int kind : {0, 1, 2, 3}) {
      batch.periodic = kind % 2 == 1;
      LineSystem<T> system(batch, kind >= 2);
      INFO("bytes ", sizeof(T), ", length ", length, ", lines ", lines, ", variant ", variant);
      CHECK(system.backward_error(system.template solve<B>(Pivoting::never, variant++ % 3 > 0)) <
            allowed(length));
    }
  }
}

template <class B, class T>
void check_sizes() {
  // Either side of a thread's rows, of a tile's and of a team's.
  for (const Index length : {1, 2, 3, 8, 9, 32, 33, 65}) check_layouts<B, T>(length, 20);
  if constexpr (B::is_gpu)
    for (const Index length : {17, 18, 19, 34, 35, 37, 68, 69}) check_layouts<B, T>(length, 20);
  check_layouts<B, T>(300, B::is_gpu ? 36 : 1);
  check_layouts<B, T>(516, B::is_gpu ? 36 : 3);
  check_layouts<B, T>(1025, B::is_gpu ? 36 : 1);
  // The CPU's tests stay small, as it has no more than pieces and whole lines.
  if constexpr (B::is_gpu) {
    for (const Index length : {2100, 3101, 4096}) check_layouts<B, T>(length, 20, 2);
    for (const Index lines : {1, 2}) check_layouts<B, T>(63, lines);
    check_layouts<B, T>(8201, 16, 2);
    check_layouts<B, T>(16400, 16, 2);
    check_layouts<B, T>(1100001, 1, 1);
  }
}

#ifdef SEPTA_HAS_CUDA
void check_on_gpu(LineBatch batch, bool shared, bool periodic) {
  batch.periodic = periodic;
  LineSystem<double> system(batch, shared);
  INFO("length ", batch.length, ", stride ", batch.stride, ", shared ", shared, ", periodic ",
       periodic);
  CHECK(system.backward_error(system.solve<Cuda>()) < allowed(batch.length));
}

/// Planes of interleaved lines. However few its lines, a plane takes a tile of its own.
LineBatch planes(Index length, Index lines, Index count) {
  return {length, lines, {lines, count}, {1, lines * length}};
}
#endif

/// x in the order of the rows, by Gaussian elimination on the full matrix.
Vector solve_densely(const LineSystem<double>& line) {
  const Index n = line.batch.length;
  Dense matrix(n, Vector(n));
  for (Index row = 0; row < n; ++row) {
    matrix[row][row] += line.diagonal[row];
    if (line.batch.periodic || row > 0) matrix[row][(row + n - 1) % n] += line.lower[row];
    if (line.batch.periodic || row + 1 < n) matrix[row][(row + 1) % n] += line.upper[row];
  }
  return solve_dense(matrix, {line.rhs.begin(), line.rhs.begin() + n});
}

/// The second difference, with the given diagonal entries at its ends.
LineSystem<double> laplacian(double first, double last, bool periodic = false) {
  LineSystem<double> line({50, 1, {1, 1}, {0, 0}, periodic}, true);
  line.lower = line.upper = Vector(50, -1.0);
  line.diagonal = Vector(50, 2.0);
  line.diagonal.front() = first;
  line.diagonal.back() = last;
  return line;
}

}  // namespace

TEST_CASE("double-double arithmetic agrees with quadruple precision") {
  const Vector draws = random_vector(4000, 1);
  double worst = 0;
  const auto compare = [&](DoubleDouble got, Quad exact) {
    worst = std::max(worst, std::abs(static_cast<double>((to_quad(got) - exact) / exact)));
  };
  for (std::size_t n = 0; n < draws.size(); n += 4) {
    const auto a = DoubleDouble::exact_product(draws[n], draws[n + 1]);
    const auto b = DoubleDouble::exact_product(draws[n + 2], draws[n + 3]);
    compare(a + b, to_quad(a) + to_quad(b));
    compare(a - a.high, a.low);
    compare(a * b, to_quad(a) * to_quad(b));
    compare(reciprocal(a), 1 / to_quad(a));
  }
  CHECK(worst < 0x1p-103);
}

TEST_CASE_TEMPLATE("batches of every layout and precision satisfy their equations", B,
                   SEPTA_BACKENDS) {
  check_sizes<B, float>();
  check_sizes<B, double>();
  check_sizes<B, DoubleDouble>();
}

TEST_CASE_TEMPLATE("batches of many lines, and of long ones, satisfy their equations", B,
                   SEPTA_BACKENDS) {
  check_layouts<B, double>(32769, 2, 2);
  // Enough for a GPU's blocks and teams to take several tiles each.
  check_layouts<B, double>(6, B::is_gpu ? 150002 : 602, 2);
  if constexpr (B::is_gpu) check_layouts<B, double>(1030, 3002, 2);
}

#ifdef SEPTA_HAS_CUDA
// These are small enough for compute-sanitizer's racecheck. Their sizes suit an H100.
TEST_CASE_TEMPLATE("line tiles: a block solves whole lines", B, Cuda) {
  for (const Index length : {6, 70, 301}) check_layouts<B, double>(length, 20);
  check_layouts<B, double>(2100, 8, 1);
  check_layouts<B, float>(300, 20, 2);
  check_layouts<B, DoubleDouble>(100, 10, 2);
}

TEST_CASE_TEMPLATE("line tiles: a team shares longer lines", B, Cuda) {
  check_layouts<B, double>(1101, 18, 2);
  check_layouts<B, double>(7000, 8, 1);
}

TEST_CASE_TEMPLATE("line tiles: blocks and teams draw several tiles each", B, Cuda) {
  check_on_gpu(planes(6, 3, 5000), false, true);
  check_on_gpu(planes(20, 3, 4000), false, false);
  check_on_gpu(planes(10, 9, 5000), true, true);
  check_on_gpu(planes(440, 9, 140), false, true);
  check_on_gpu(planes(2200, 9, 70), true, false);
}

TEST_CASE_TEMPLATE("line tiles: the longest lines take two passes", B, Cuda) {
  check_on_gpu(LineBatch::interleaved(42000, 18), false, true);
  check_on_gpu(LineBatch::interleaved(140000, 9), true, false);
}
#endif

TEST_CASE_TEMPLATE("long lines take less than a thousandth more memory", B, SEPTA_BACKENDS) {
  const Index size = B::is_gpu ? 1 << 27 : 1 << 20;
  for (const Index lines : {1, 32, 512}) {
    // Bytes of 0x40 make the number 32.5; lower x[i-1] + diagonal x[i] then sums to that.
    Buffer<B> x(size);
    Buffer<B> diagonal(size);
    Buffer<B> lower(size);
    for (double* array : {x.data(), diagonal.data(), lower.data()})
      B::fill_bytes(array, 0x40, x.bytes());
    MemoryUse& use = B::memory_use();
    const std::size_t before = use.peak = use.current;
    solve_batch<B, double>(B{}, LineBatch::interleaved(size / lines, lines),
                           {lower.data(), diagonal.data()}, x.data(), x.data(), Pivoting::never);
    CHECK(use.peak - before <= 4 * x.bytes() / 1000);
    CHECK(x.read(size - 1) == doctest::Approx(0).epsilon(1e-6));
    CHECK(x.read(size - 1 - lines) == doctest::Approx(1).epsilon(1e-6));
  }
}

TEST_CASE_TEMPLATE("a missing diagonal makes lines bidiagonal", B, SEPTA_BACKENDS) {
  for (LineBatch batch : layouts(600, 9))
    for (int kind = 0; kind < 8; ++kind) {
      batch.periodic = kind % 2 == 1;
      LineSystem<double> system(batch, kind % 4 >= 2, 0.51);
      (kind < 4 ? system.lower : system.upper).clear();
      CHECK(system.backward_error(system.solve<B>(Pivoting::if_needed)) < allowed(600));
      CHECK_FALSE(system.pivoted);
    }
}

TEST_CASE_TEMPLATE("a line matches a dense solve, with pivoting and without", B, SEPTA_BACKENDS) {
  for (const Index length : {1, 2, 3, 4, 5, 40})
    for (const bool periodic : {false, true})
      for (const double dominance : {1.5, 0.3}) {
        LineSystem<double> line({length, 1, {1, 1}, {0, 0}, periodic}, false, dominance);
        Vector x = line.solve<B>(Pivoting::if_needed);
        x.resize(length);
        INFO("length ", length, ", periodic ", periodic, ", dominance ", dominance);
        CHECK(largest_difference(x, solve_densely(line)) < 1e-11);
        CHECK(line.pivoted == (dominance < 1 && (length > 1 || periodic)));
      }
}

TEST_CASE_TEMPLATE("pivoting solves lines with nothing on the diagonal", B, SEPTA_BACKENDS) {
  const auto check = [](auto system) {
    CHECK(system.backward_error(system.template solve<B>(Pivoting::if_needed)) < allowed(30));
    CHECK(system.pivoted);
  };
  for (LineBatch batch : layouts(30, 70))
    for (const int kind : {0, 1, 2, 3}) {
      batch.periodic = kind % 2 == 1;
      check(LineSystem<float>(batch, kind >= 2, 0));
      check(LineSystem<double>(batch, kind >= 2, 0));
      check(LineSystem<DoubleDouble>(batch, kind >= 2, 0));
    }
}

TEST_CASE_TEMPLATE("one weak row anywhere brings on pivoting", B, SEPTA_BACKENDS) {
  for (const LineBatch& batch : layouts(30, 7)) {
    LineSystem<double> system(batch, false);
    system.diagonal[batch.start(batch.lines() - 1) + 29 * batch.stride] = 0;
    CHECK(system.backward_error(system.solve<B>(Pivoting::if_needed)) < allowed(30));
    CHECK(system.pivoted);
  }
}

TEST_CASE_TEMPLATE("a Laplacian needs no pivoting if either end is held", B, SEPTA_BACKENDS) {
  for (LineSystem<double> line :
       {laplacian(2, 2), laplacian(1, 2), laplacian(2, 1), laplacian(3, 2, true)}) {
    CHECK(line.backward_error(line.solve<B>(Pivoting::if_needed)) < allowed(50));
    CHECK_FALSE(line.pivoted);
    CHECK(line.backward_error(line.solve<B>(Pivoting::always)) < allowed(50));
    CHECK(line.pivoted);
  }
}

TEST_CASE_TEMPLATE("singular and non-finite lines are refused", B, SEPTA_BACKENDS) {
  for (LineSystem<double> line :
       {laplacian(1, 1), laplacian(2, 2, true), laplacian(2, NAN), laplacian(INFINITY, 2)})
    CHECK_THROWS_AS(line.solve<B>(Pivoting::if_needed), NumericalError);
}

TEST_CASE_TEMPLATE("batches that make no sense are refused, and empty ones are not", B,
                   SEPTA_BACKENDS) {
  Buffer<B> x(100);
  const auto solve = [&](const LineBatch& batch, const double* diagonal) {
    return solve_batch<B, double>(B{}, batch, {nullptr, diagonal}, x.data(), x.data(),
                                  Pivoting::never);
  };
  CHECK_THROWS_AS(solve(LineBatch::contiguous(-1, 2), x.data()), InputError);
  CHECK_THROWS_AS(solve(LineBatch::contiguous(5, 2), nullptr), InputError);
  CHECK_THROWS_AS(solve({5, 1, {2, 1}, {4, 0}}, x.data()), InputError);
  CHECK_THROWS_AS(solve({5, -1}, x.data()), InputError);
  CHECK_FALSE(solve(LineBatch::contiguous(5, 0), nullptr));
}

}  // namespace septa::testing
