#include "solver/finite_volume/precision.hpp"

#include "kernels/global_sum.hpp"

namespace septa {

template <class B>
void convert(B backend, const Subdomain& domain, AnyValues from, AnyField to) {
  for_each_cell(backend, "convert", domain.over(domain.with_halo()),
                [=] SEPTA_HD(Cell cell) { to.set(cell, from[cell]); });
}

template <class B>
double middle_of_range(B backend, const Geometry& geometry, CellView<const double> field) {
  const auto gather = [=] SEPTA_HD(Cell cell) {
    return geometry.is_unmasked(cell) ? Totals<0, 2>{{-field[cell], field[cell]}} : Totals<0, 2>{};
  };
  const Totals<0, 2> found = global_total(backend, "range", geometry.domain, seldom(gather));
  return (found.max(1) - found.max(0)) / 2;
}

template double middle_of_range(CompiledBackend, const Geometry&, CellView<const double>);
template void convert(CompiledBackend, const Subdomain&, AnyValues, AnyField);

}  // namespace septa
