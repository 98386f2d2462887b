#pragma once
// The loops that all matrix formats share. `row(cell)` is one entry of the product.

#include "kernels/global_sum.hpp"

namespace septa {

/// y = row(cell), and if `dot` is not null, w·y into it. A null w stands for y.
template <class B, class Row>
void store_product(B backend, const Subdomain& domain, Row row, double* y, const double* w,
                   double* dot) {
  if (dot == nullptr) {
    for_each_cell(backend, "product", domain, [=] SEPTA_HD(Cell cell) { y[cell] = row(cell); });
    return;
  }
  global_reduce(
      backend, "product_dot", domain,
      [=] SEPTA_HD(Cell cell) {
        const double value = row(cell);
        const double partner = w == nullptr ? value : w[cell];
        y[cell] = value;
        return Sum{{partner * value}};
      },
      StoreSum{dot});
}

}  // namespace septa
