#include "kernels/subdomain.hpp"

#include "kernels/launch.hpp"

namespace septa {

template <class B>
void fill_halos(B backend, const Subdomain& domain, std::array<double*, 4> fields) {
  // One axis after another, each over the others' halos, which carries values into the corners.
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    if (!domain.periodic[axis]) continue;
    const int cells = domain.cells(axis);
    const Index stride = domain.stride[axis];
    const Range layers = domain.over(domain.with_halo().with(axis, 0, domain.halo[axis]));
    for_each_cell(backend, "fill_halo", layers, [=] SEPTA_HD(Cell cell) {
      const int depth = cell.along(axis);
      const Index first = cell - depth * stride;
      const Index last = first + (cells - 1) * stride;
      const Index inward = (depth < cells ? depth : 0) * stride;
      SEPTA_UNROLL
      for (double* field : fields) {
        if (field == nullptr) continue;
        field[last + (depth + 1) * stride] = field[first + inward];
        field[first - (depth + 1) * stride] = field[last - inward];
      }
    });
  }
}

template <class B>
void fill_halo(B backend, const Subdomain& domain, double* field) {
  fill_halos(backend, domain, {field});
}

template void fill_halos(CompiledBackend, const Subdomain&, std::array<double*, 4>);
template void fill_halo(CompiledBackend, const Subdomain&, double*);

}  // namespace septa
