#include "solver/finite_volume/diffusion/conductance_loan.hpp"

#include "kernels/launch.hpp"
#include "kernels/stopwatch.hpp"

namespace septa {
namespace {

/// Those of the halo too.
Box faces_on_side(const Subdomain& domain, int side) {
  const int axis = axis_of(side);
  return domain.with_halo().layer(axis, is_high(side) ? domain.cells(axis) : 0);
}

}  // namespace

template <class B>
ConductanceLoan<B>::ConductanceLoan(const Subdomain& domain,
                                    const std::array<FaceView<double>, 3>& conductances)
    : domain_(domain) {
  for (int axis = 0; axis < domain.dimensions; ++axis) bands_[axis] = conductances[axis].data();
  for (int side = 0; side < 6; ++side)
    if (domain.is_boundary(side)) on_sides_[side].ensure(faces_on_side(domain, side).size());
}

template <class B>
void ConductanceLoan<B>::turn(bool into_bands, double& seconds) {
  const Stopwatch stopwatch(seconds);
  for (int axis = 0; axis < domain_.dimensions; ++axis) {
    double* field = bands_[axis];
    if (into_bands) fill_halo(B{}, domain_, field);
    for_each_cell(B{}, "negate_conductances", domain_.over(domain_.with_halo()),
                  [=] SEPTA_HD(Cell cell) { field[cell] = 0 - field[cell]; });
    for (const bool high : {false, true}) {
      double* kept = on_sides_[side_of(axis, high)].data();
      if (kept == nullptr) continue;
      const Range packed = Range::packed(faces_on_side(domain_, side_of(axis, high)));
      for_each_cell(B{}, "swap_sides", domain_.over(packed.box), [=] SEPTA_HD(Cell cell) {
        const Index at = packed.cell(cell.ijk());
        const double value = field[cell];
        field[cell] = kept[at];
        kept[at] = 0 - value;
      });
    }
  }
  B::synchronize();
}

template class ConductanceLoan<CompiledBackend>;

}  // namespace septa
