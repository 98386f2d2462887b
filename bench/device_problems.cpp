#include "bench/device_problems.hpp"

#include <algorithm>
#include <numeric>

#include "grid/formula.hpp"
#include "kernels/launch.hpp"

namespace septa::bench {
namespace {

Range entries(Index count) { return Range::flat(static_cast<int>(count)); }

template <class B, class Error>
double largest(Index count, Error error) {
  const auto found = total(B{}, "largest_error", entries(count), [=] SEPTA_HD(Cell n) {
    const double size = std::fabs(static_cast<double>(error(n.i)));
    return Totals<1, 1>{{size, size}};
  });
  return std::isnan(found.sum()) ? NAN : found.max();
}

template <class T>
struct Residual {
  LineBatch batch;
  LineMatrix<T> matrix;
  const T* rhs;
  const T* x;

  SEPTA_HD T operator()(Index at) const {
    const Index row = at / batch.stride % batch.length;
    const Index own = matrix.shared ? row : at;
    const Index last = batch.length - 1;
    T rest = rhs[at] - matrix.diagonal[own] * x[at];
    if (matrix.lower != nullptr && (row > 0 || batch.periodic))
      rest = rest - matrix.lower[own] * x[at + (row > 0 ? -1 : last) * batch.stride];
    if (matrix.upper != nullptr && (row < last || batch.periodic))
      rest = rest - matrix.upper[own] * x[at + (row < last ? 1 : -last) * batch.stride];
    return rest;
  }
};

template <class T>
struct Difference {
  const T* a;
  const T* b;
  SEPTA_HD T operator()(Index n) const { return a[n] - b[n]; }
};

struct Neighbours {
  Box box;
  int count;
  std::array<Int3, BlockStencil::max_points> points;

  /// Calls visit(point, neighbour) for those within the grid.
  template <class Visit>
  SEPTA_HD void for_each(int cell, Visit visit) const {
    const Int3 at{cell % box.end[0], cell / box.end[0] % box.end[1],
                  cell / box.end[0] / box.end[1]};
    for (int n = 0; n < count; ++n) {
      const Int3 other{at[0] + points[n][0], at[1] + points[n][1], at[2] + points[n][2]};
      if (box.contains(other)) visit(n, static_cast<int>(box.packed_index(other)));
    }
  }
};

}  // namespace

template <class B, class T>
Buffer<B, T> random_array(Index count, unsigned seed, double low, double high) {
  Buffer<B, T> array(count);
  T* values = array.data();
  for_each_cell(B{}, "random_array", entries(count), [=] SEPTA_HD(Cell n) {
    values[n] = static_cast<T>(low + (high - low) * (noise(seed, n) + 1) / 2);
  });
  return array;
}

template <class B, class T>
double largest_residual(const LineBatch& batch, const LineMatrix<T>& matrix, const T* rhs,
                        const T* x) {
  return largest<B>(batch.length * batch.lines(), Residual<T>{batch, matrix, rhs, x});
}

template <class B, class T>
double largest_difference(const Buffer<B, T>& a, const Buffer<B, T>& b) {
  return largest<B>(a.size(), Difference<T>{a.data(), b.data()});
}

template <class B, class T>
CompressedRows<B, T> CompressedRows<B, T>::from(const BlockStencil& shape, const T* stencil_values,
                                                int block) {
  Neighbours neighbours{{{0, 0, 0}, shape.cells}, static_cast<int>(shape.points.size()), {}};
  std::copy(shape.points.begin(), shape.points.end(), neighbours.points.begin());
  const int unknowns = shape.block;
  const int per_cell = unknowns / block;
  const Index rows = shape.rows() / block;
  const Index pitch = shape.pitch();

  Buffer<B, int> counts(rows + 1);
  int* count = counts.data() + 1;
  for_each_cell(B{}, "count_blocks", entries(rows), [=] SEPTA_HD(Cell row) {
    neighbours.for_each(row.i / per_cell, [&](int, int) { count[row] += per_cell; });
  });
  std::vector<int> starts = counts.to_host();
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  CompressedRows result{block, Buffer<B, int>(starts), Buffer<B, int>(starts.back()),
                        Buffer<B, T>(Index{starts.back()} * block * block)};
  const int* first = result.start.data();
  int* columns = result.column.data();
  T* blocks = result.values.data();
  for_each_cell(B{}, "compress_rows", entries(rows), [=] SEPTA_HD(Cell row) {
    Index entry = first[row];
    neighbours.for_each(row.i / per_cell, [&](int point, int other) {
      for (int part = 0; part < per_cell; ++part, ++entry) {
        columns[entry] = other * per_cell + part;
        for (int n = 0; n < block * block; ++n)
          blocks[entry * block * block + n] =
              stencil_values[(point * unknowns + part + n % block) * pitch + row * block +
                             n / block];
      }
    });
  });
  return result;
}

template <class B, class T>
Buffer<B, T> CompressedRows<B, T>::times(const Buffer<B, T>& x) const {
  Buffer<B, T> product(x.size());
  const int size = block;
  const int* first = start.data();
  const int* columns = column.data();
  const T* blocks = values.data();
  const T* in = x.data();
  T* out = product.data();
  for_each_cell(B{}, "plain_product", entries(x.size()), [=] SEPTA_HD(Cell row) {
    double sum = 0;
    for (Index entry = first[row.i / size]; entry < first[row.i / size + 1]; ++entry)
      for (int n = 0; n < size; ++n)
        sum +=
            1.0 * blocks[(entry * size + row.i % size) * size + n] * in[columns[entry] * size + n];
    out[row] = static_cast<T>(sum);
  });
  return product;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define SEPTA_INSTANTIATE(T)                                                                \
  template Buffer<CompiledBackend, T> random_array(Index, unsigned, double, double);        \
  template double largest_residual<CompiledBackend>(const LineBatch&, const LineMatrix<T>&, \
                                                    const T*, const T*);                    \
  template double largest_difference(const Buffer<CompiledBackend, T>&,                     \
                                     const Buffer<CompiledBackend, T>&);
// NOLINTEND(bugprone-macro-parentheses)
SEPTA_INSTANTIATE(float)
SEPTA_INSTANTIATE(double)
SEPTA_INSTANTIATE(DoubleDouble)
template struct CompressedRows<CompiledBackend, float>;
template struct CompressedRows<CompiledBackend, double>;

}  // namespace septa::bench
