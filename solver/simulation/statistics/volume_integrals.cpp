#include "solver/simulation/statistics/volume_integrals.hpp"

#include "kernels/global_sum.hpp"

namespace septa {
namespace {

template <class B>
double sum_by_volume(B backend, const Geometry& geometry, CellView<const double> values) {
  return global_total(
             backend, "integrate", geometry.domain,
             [=] SEPTA_HD(Cell cell) {
               return Sum{{geometry.is_unmasked(cell) ? geometry.volume(cell) * values[cell] : 0}};
             })
      .sum();
}

/// None, unless all its fields have the same.
std::vector<int> shared_conductors(const Problem& problem, const Integral& integral) {
  std::optional<std::vector<int>> shared;
  for (const auto& named : integral.fields) {
    const std::vector<int> own = conductors_of_field(problem, named.second);
    if (shared && own != *shared) return {};
    shared = own;
  }
  return shared.value_or(std::vector<int>{});
}

/// The value at the centre is of second order, unless a region ends within the cell. The means of a
/// product f(x) g(t) are kept, and so could not follow a solid that moves.
Taken way_to_take(const FieldValue& value, bool solids_move) {
  const bool is_kept = value.varies_in_time() && !value.follows_scalars();
  return value.has_switch() && !(is_kept && solids_move) ? Taken::as_mean : Taken::as_state;
}

}  // namespace

template <class B>
VolumeIntegrals<B>::Integrand::Integrand(const Mesh<B>& whole, const Problem& problem,
                                         const Integral& integral)
    : name(integral.name),
      mesh(whole.with_conductors(shared_conductors(problem, integral))),
      variables(integral.fields.empty() ? 0 : integral.fields.rbegin()->first + 1),
      sampler(mesh.geometry(), integral.value, Rule::unchecked, &variables,
              way_to_take(integral.value, whole.moves())) {}

template <class B>
VolumeIntegrals<B>::VolumeIntegrals(FieldSource<B>& source, const Problem& problem)
    : source_(source) {
  const Index size = source.mesh().domain().size;
  for (const Integral& integral : problem.integrals) {
    Integrand& integrand = integrands_.emplace_back(source.mesh(), problem, integral);
    for (const auto& [number, field] : integral.fields) {
      CellView<const double> copy = copies_[field].ensure(size);
      integrand.variables.set(number, {copy, copy});
    }
    values_.ensure(size);
  }
}

template <class B>
Named<double> VolumeIntegrals<B>::measure(double time) {
  for (auto& [field, copy] : copies_) source_.copy(field, {}, copy.data());
  Named<double> found;
  for (const Integrand& integrand : integrands_) {
    integrand.sampler.at_cells(time, values_.data());
    found.emplace_back(integrand.name,
                       sum_by_volume(B{}, integrand.mesh.geometry(), values_.data()));
  }
  return found;
}

template class VolumeIntegrals<CompiledBackend>;

}  // namespace septa
