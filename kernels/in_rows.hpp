#pragma once
// With four bytes a value, a GPU's thread has too few loads in flight for one cell, and spends half
// of its instructions on addresses. So in single precision it takes cells from neighbouring rows,
// which share both, and stores only once it has read for all of them.

#include "kernels/later_total.hpp"

namespace septa {
namespace detail {

template <int Rows, class Compute, class Store>
struct RowGroups {
  Range cells;
  Compute compute;
  Store store;

  SEPTA_HD void operator()(Cell group) const {
    const Cell first = cells.cell(group.i, cells.box.begin[1] + Rows * group.j, group.k);
    std::array<decltype(compute(first)), Rows> results;  // NOLINT(*-member-init)
    SEPTA_UNROLL
    for (int row = 0; row < Rows; ++row) results[row] = compute(cells.shifted(first, 1, row));
    SEPTA_UNROLL
    for (int row = 0; row < Rows; ++row) store(cells.shifted(first, 1, row), results[row]);
  }
};

template <int Rows, class Body>
struct RowTotals {
  Range cells;
  Body body;

  SEPTA_HD auto operator()(Cell group) const {
    const Cell first = cells.cell(group.i, cells.box.begin[1] + Rows * group.j, group.k);
    auto total = body(first);
    SEPTA_UNROLL
    for (int row = 1; row < Rows; ++row) total.include(body(cells.shifted(first, 1, row)));
    return total;
  }
};

template <class Compute, class Store>
struct OneCell {
  Compute compute;
  Store store;

  SEPTA_HD void operator()(Cell cell) const { store(cell, compute(cell)); }
};

}  // namespace detail

/// As for_each_cell(), with the body store(cell, compute(cell)).
template <class Real, class B, class Compute, class Store>
void compute_and_store(B backend, const char* name, Range cells, Compute compute, Store store) {
  if constexpr (B::is_gpu && std::is_same_v<Real, float>) {
    constexpr int rows = 2;  // four take too many registers
    const int groups = cells.box.extent(1) / rows;
    for_each_cell(backend, name, cells.over(cells.box.with(1, 0, groups)),
                  detail::RowGroups<rows, Compute, Store>{cells, compute, store});
    cells.box.begin[1] += rows * groups;
  }
  for_each_cell(backend, name, cells, detail::OneCell<Compute, Store>{compute, store});
}

/// As total_later().
template <class Real, class B, class Body>
auto total_in_rows_later(B backend, const char* name, const Range& cells, Body body) {
  if constexpr (B::is_gpu && std::is_same_v<Real, float>) {
    constexpr int rows = 4;
    if (cells.box.extent(1) % rows == 0)
      return total_later(backend, name,
                         cells.over(cells.box.with(1, 0, cells.box.extent(1) / rows)),
                         detail::RowTotals<rows, Body>{cells, body});
  }
  return total_later(backend, name, cells, body);
}

/// A `store` of one value.
template <class Real>
struct StoreValue {
  Range layout;
  Real* values;

  SEPTA_HD void operator()(Cell cell, Real value) const {
    values[layout.cell(cell.i, cell.j, cell.k)] = value;
  }
};

}  // namespace septa
