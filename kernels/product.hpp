#pragma once
// The loops that all matrix formats share. `row(cell)` is one entry of the product.

#include "kernels/global_sum.hpp"
#include "kernels/overlap.hpp"

namespace septa {

/// y = row(cell), and if `dot` is not null, w·y into it. A null w stands for y. Unless `x` is null,
/// its halo is filled for the rows that reach it.
template <class B, class Row>
void store_product(B backend, const Subdomain& domain, Row row, double* y, const double* w,
                   double* dot, double* x = nullptr) {
  const auto store = [=] SEPTA_HD(Cell cell) { y[cell] = row(cell); };
  const auto store_and_weigh = [=] SEPTA_HD(Cell cell) {
    const double value = row(cell);
    const double partner = w == nullptr ? value : w[cell];
    y[cell] = value;
    return Sum{{partner * value}};
  };
  overlap_halos<B>(domain, {{x}}, dot, [&](const Range& cells, double* sum) {
    if (sum == nullptr) return for_each_cell(backend, "product", cells, store);
    reduce_cells(backend, "product_dot", cells, store_and_weigh, StoreSum{sum});
  });
}

}  // namespace septa
