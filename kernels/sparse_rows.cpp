#include "kernels/sparse_rows.hpp"

#include <limits>
#include <numeric>

#include "kernels/error.hpp"
#include "kernels/launch.hpp"

#ifdef __CUDACC__
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#endif

namespace septa {
namespace {

#ifdef __CUDACC__

/// CUB's routines are called twice: first to ask how much scratch they need.
template <class Routine>
void with_scratch(const char* name, Routine routine) {
  std::size_t bytes = 0;
  cuda::check(routine(nullptr, bytes), name);
  Buffer<Cuda, char> scratch(static_cast<Index>(bytes) + 1);
  cuda::check(routine(scratch.data(), bytes), name);
}

void accumulate(Buffer<Cuda, int>& counts) {
  with_scratch("accumulate", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, counts.data(), counts.data(),
                                         static_cast<int>(counts.size()), Cuda::stream());
  });
}

SEPTA_HD void count_one(int* counter) {
#ifdef __CUDA_ARCH__
  atomicAdd(counter, 1);
#else
  ++*counter;
#endif
}

void order_by_column(SparseRows<Cuda>& original, SparseRows<Cuda>& transpose, int* origin) {
  const CsrView matrix = original.view();
  const int entries = static_cast<int>(original.column.size());
  Buffer<Cuda, int> numbers(entries);
  Buffer<Cuda, int> rows(entries);
  int* number = numbers.data();
  int* row_of = rows.data();
  int* column = transpose.column.data();
  for_each_cell(Cuda{}, "number_entries", Range::flat(matrix.rows), [=] SEPTA_HD(Cell row) {
    for (int at = matrix.start[row]; at < matrix.start[row + 1]; ++at) {
      number[at] = at;
      row_of[at] = row.i;
    }
  });
  with_scratch("order_by_column", [&](void* scratch, std::size_t& bytes) {
    const int bits = std::bit_width(static_cast<unsigned>(matrix.rows));
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, matrix.column, column, number, origin,
                                           entries, 0, bits, Cuda::stream());
  });
  for_each_cell(Cuda{}, "transposed_columns", Range::flat(entries),
                [=] SEPTA_HD(Cell at) { column[at] = row_of[origin[at]]; });
}

#else

void accumulate(Buffer<Cpu, int>& counts) {
  std::exclusive_scan(counts.data(), counts.data() + counts.size(), counts.data(), 0);
}

void count_one(int* counter) { __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED); }

void order_by_column(SparseRows<Cpu>& original, SparseRows<Cpu>& transpose, int* origin) {
  const CsrView matrix = original.view();
  std::vector<int> next = transpose.start.to_host();
  for (int row = 0; row < matrix.rows; ++row)
    for (int at = matrix.start[row]; at < matrix.start[row + 1]; ++at) {
      const int to = next[matrix.column[at]]++;
      transpose.column.data()[to] = row;
      origin[to] = at;
    }
}

#endif

template <class B>
Buffer<B, int> column_lengths(const SparseRows<B>& matrix) {
  Buffer<B, int> lengths(matrix.start.size());
  int* length = lengths.data();
  const int* column = matrix.column.data();
  for_each_cell(B{}, "column_lengths", Range::flat(static_cast<int>(matrix.column.size())),
                [=] SEPTA_HD(Cell at) { count_one(length + column[at]); });
  return lengths;
}

}  // namespace

template <class B>
SparseRows<B> allocate_rows(Buffer<B, int> lengths) {
  const int rows = static_cast<int>(lengths.size() - 1);
  const int* length = lengths.data();
  const auto found = total(B{}, "row_lengths", Range::flat(rows), [=] SEPTA_HD(Cell row) {
    return Totals<1, 1>{{1.0 * length[row], 1.0 * length[row]}};
  });
  if (found.sum() > std::numeric_limits<int>::max())
    throw ResourceError("the preconditioner has too many entries for CSR's 32-bit indices.");
  const int entries = static_cast<int>(found.sum());
  accumulate(lengths);
  return {std::move(lengths),
          Buffer<B, int>(entries),
          Buffer<B>(entries),
          {rows, entries, static_cast<int>(found.max())}};
}

template <class B>
Transpose<B>::Transpose(SparseRows<B>& original)
    : rows_(allocate_rows(column_lengths(original))), origin_(original.column.size()) {
  order_by_column(original, rows_, origin_.data());
}

template <class B>
void Transpose<B>::copy_values(const SparseRows<B>& original) {
  const double* from = original.value.data();
  const int* origin = origin_.data();
  double* to = rows_.value.data();
  for_each_cell(B{}, "transposed_values", Range::flat(rows_.lengths.entries),
                [=] SEPTA_HD(Cell at) { to[at] = from[origin[at]]; });
}

template <class B>
SparseRows<B> mirror_pattern(SparseRows<B>& lower, int* diagonal) {
  Transpose<B> upper(lower);
  const CsrView left = lower.view();
  const CsrView right = upper.rows().view();
  Buffer<B, int> lengths(lower.start.size());
  int* length = lengths.data();
  for_each_cell(B{}, "mirrored_lengths", Range::flat(left.rows), [=] SEPTA_HD(Cell row) {
    length[row] = left.length(row.i) + right.length(row.i) - 1;
  });
  SparseRows<B> whole = allocate_rows(std::move(lengths));
  const int* start = whole.start.data();
  int* column = whole.column.data();
  for_each_cell(B{}, "mirrored_columns", Range::flat(left.rows), [=] SEPTA_HD(Cell row) {
    int to = start[row];
    for (int at = left.start[row]; at < left.start[row + 1] - 1; ++at)
      column[to++] = left.column[at];
    diagonal[row] = to;
    for (int at = right.start[row]; at < right.start[row + 1]; ++at)
      column[to++] = right.column[at];
  });
  return whole;
}

template SparseRows<CompiledBackend> allocate_rows(Buffer<CompiledBackend, int>);
template class Transpose<CompiledBackend>;
template SparseRows<CompiledBackend> mirror_pattern(SparseRows<CompiledBackend>&, int*);

}  // namespace septa
