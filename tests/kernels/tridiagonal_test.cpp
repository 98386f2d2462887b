#include "kernels/factored_lines.hpp"
#include "kernels/shared_lines.hpp"
#include "kernels/tridiagonal_arrays.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/reference.hpp"

namespace septa::testing {
namespace {

struct Lines {
  Layout layout;
  int axis;
  bool periodic;
  Vector lower = random_vector(layout.box.size(), 1, -1, -0.1);
  Vector upper = random_vector(layout.box.size(), 2, -1, -0.1);
  Vector diagonal = random_vector(layout.box.size(), 3, 2, 3);
  Vector rhs = random_vector(layout.box.size(), 4);

  int length() const { return layout.cells(axis); }
  Index at(Int3 start, int row) const {
    start[axis] = (row + length()) % length();
    return layout.box.packed_index(start);
  }
  template <class Visit>
  void for_each_line(Visit visit) const {
    for_each_position(layout.box.layer(axis, 0), visit);
  }
  /// In place, as callers do.
  template <class B>
  Vector solve(decltype(solve_stored_lines<B>)* solver = solve_stored_lines<B>) const {
    Buffer<B> x = to_field<B>(layout, rhs);
    solver(B{}, layout, axis, periodic,
           {to_field<B>(layout, lower).data(), to_field<B>(layout, diagonal).data(),
            to_field<B>(layout, upper).data(), x.data()},
           x.data());
    return from_field(layout, x);
  }
  Vector solve_densely() const {
    Vector x(rhs.size());
    for_each_line([&](Int3 start) {
      Dense matrix(length(), Vector(length()));
      Vector b;
      for (int row = 0; row < length(); ++row) {
        matrix[row][row] += diagonal[at(start, row)];
        if (periodic || row > 0)
          matrix[row][(row + length() - 1) % length()] += lower[at(start, row)];
        if (periodic || row + 1 < length())
          matrix[row][(row + 1) % length()] += upper[at(start, row)];
        b.push_back(rhs[at(start, row)]);
      }
      b = solve_dense(matrix, b);
      for (int row = 0; row < length(); ++row) x[at(start, row)] = b[row];
    });
    return x;
  }
  Vector times(const Vector& x) const {
    Vector y(x.size());
    for_each_line([&](Int3 start) {
      for (int row = 0; row < length(); ++row) {
        const Index own = at(start, row);
        y[own] = diagonal[own] * x[own];
        if (periodic || row > 0) y[own] += lower[own] * x[at(start, row - 1)];
        if (periodic || row + 1 < length()) y[own] += upper[own] * x[at(start, row + 1)];
      }
    });
    return y;
  }
};

Lines random_lines(Int3 cells, int axis, int length, bool periodic) {
  cells[axis] = length;
  return {Layout(cells, 3, 1), axis, periodic};
}

}  // namespace

TEST_CASE_TEMPLATE("short lines match a dense solve for every pair of boundaries", B,
                   SEPTA_BACKENDS) {
  // A boundary adds this multiple of the cut coupling to the diagonal: insulated, Robin, fixed.
  const Vector boundaries{0, 0.7, 2};
  for (int axis = 0; axis < 3; ++axis)
    for (const int length : {1, 2, 3, 17})
      for (int pair = 0; pair <= 9; ++pair) {
        const bool periodic = pair == 9;
        Lines lines = random_lines({3, 5, 2}, axis, length, periodic);
        lines.for_each_line([&](Int3 start) {
          for (int row = 0; row < length; ++row) {
            const Index own = lines.at(start, row);
            const double low = periodic || row > 0 ? 1 : boundaries[pair % 3];
            const double high = periodic || row + 1 < length ? 1 : boundaries[pair / 3];
            lines.diagonal[own] = 0.1 - low * lines.lower[own] - high * lines.upper[own];
          }
        });
        CAPTURE(axis);
        CAPTURE(length);
        CAPTURE(pair);
        CHECK(largest_difference(lines.solve<B>(), lines.solve_densely()) < 1e-12);
      }
}

TEST_CASE_TEMPLATE("lines of every size class satisfy their equations", B, SEPTA_BACKENDS) {
  // Either side of each change of kernel: one segment, a warp, a block, and global memory.
  for (int axis = 0; axis < 3; ++axis)
    for (const int length : {8, 9, 64, 255, 257, 513, 1025, 4096, 4097, 33001})
      for (const bool periodic : {false, true}) {
        const Lines lines =
            random_lines(length < 1000 ? Int3{19, 3, 2} : Int3{2, 3, 1}, axis, length, periodic);
        CAPTURE(axis);
        CAPTURE(length);
        CHECK(largest_difference(lines.times(lines.solve<B>()), lines.rhs) < 1e-13);
        if (B::is_gpu)
          CHECK(largest_difference(lines.times(lines.solve<B>(solve_tridiagonal<B>)), lines.rhs) <
                1e-13);
      }
}

/// The largest residual of an update by FactoredLines, which share the first line's matrix.
template <class B, class Real>
double residual_of_update(Lines lines) {
  const int axis = lines.axis;
  std::vector<TridiagonalRow> rows(lines.length());
  for (int n = 0; n < lines.length(); ++n) {
    const Index at = lines.at({}, n);
    rows[n] = {lines.lower[at], lines.diagonal[at], lines.upper[at], 0};
  }
  for_each_position(lines.layout.box, [&](Int3 position) {
    const Index at = lines.at(position, position[axis]);
    lines.lower[at] = rows[position[axis]].lower;
    lines.diagonal[at] = rows[position[axis]].diagonal;
    lines.upper[at] = rows[position[axis]].upper;
  });
  const auto stored = [&](const Vector& values) {
    const Vector field = to_field<B>(lines.layout, values).to_host();
    return Buffer<B, Real>(std::vector<Real>(field.begin(), field.end()));
  };
  const Vector start = random_vector(lines.layout.box.size(), 5);
  const Vector current = random_vector(lines.layout.box.size(), 6);
  Buffer<B, Real> next = stored(lines.rhs);
  Subdomain domain;
  static_cast<Layout&>(domain) = lines.layout;
  FactoredLines<B>(domain).solve(
      lines.layout, axis, rows,
      LineUpdate<Real>{stored(start).data(), stored(current).data(), next.data(), 1.5});

  const std::vector<Real> found = next.to_host();
  Vector x = from_field(lines.layout, Buffer<B>(Vector(found.begin(), found.end())));
  for (std::size_t n = 0; n < x.size(); ++n) {
    const double guess = 1.5 * (current[n] - start[n]);
    x[n] -= start[n] + guess;
    lines.rhs[n] -= guess;
  }
  return largest_difference(lines.times(x), lines.rhs);
}

TEST_CASE_TEMPLATE("factored lines correct a guess, in either precision", B, SEPTA_BACKENDS) {
  for (const int axis : {1, 2})
    for (const int length : {1, 15, 17, 255, 512}) {
      const Lines lines = random_lines({67, 3, 3}, axis, length, false);
      CAPTURE(axis);
      CAPTURE(length);
      CHECK(residual_of_update<B, double>(lines) < 1e-13);
      CHECK(residual_of_update<B, float>(lines) < 1e-5);
    }
}

#ifdef SEPTA_HAS_CUDA
TEST_CASE_TEMPLATE("lines that share a table add their solution to a base", B, Cuda) {
  for (const int axis : {1, 2})
    for (const int width : {35, 36}) {
      Lines lines = random_lines({width, 2, 2}, axis, 600, axis == 2);
      double* table = cuda::shared_line_table();
      for (Vector* part : {&lines.lower, &lines.diagonal, &lines.upper}) {
        const Vector shared(part->begin(), part->begin() + 600);
        for_each_position(lines.layout.box,
                          [&](Int3 at) { (*part)[lines.at(at, at[axis])] = shared[at[axis]]; });
        B::upload(table, shared.data(), shared.size() * sizeof(double));
        table += cuda::longest_shared_line;
      }
      const Vector base = random_vector(lines.layout.box.size(), 5);
      Buffer<B> field = to_field<B>(lines.layout, lines.rhs);
      REQUIRE(cuda::solve_from_table(lines.layout, axis, lines.periodic, field.data(),
                                     {to_field<B>(lines.layout, base).data(), field.data()}));
      Vector x = from_field(lines.layout, field);
      for (std::size_t n = 0; n < x.size(); ++n) x[n] -= base[n];
      CHECK(largest_difference(lines.times(x), lines.rhs) < 1e-13);
    }
}
#endif

TEST_CASE_TEMPLATE("the scale of a line's equations does not matter", B, SEPTA_BACKENDS) {
  const Lines plain = random_lines({2, 2, 2}, 1, 40, false);
  for (const double scale : {1e-200, 1e200}) {
    Lines scaled = plain;
    for (Vector* part : {&scaled.lower, &scaled.diagonal, &scaled.upper, &scaled.rhs})
      for (double& value : *part) value *= scale;
    CHECK(largest_difference(scaled.solve<B>(), plain.solve_densely()) < 1e-13);
  }
}

}  // namespace septa::testing
