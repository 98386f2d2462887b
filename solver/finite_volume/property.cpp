#include "solver/finite_volume/property.hpp"

#include "grid/program.hpp"
#include "kernels/global_sum.hpp"

namespace septa {
namespace {

bool is_material(unsigned dependence) { return (dependence & (on_space | on_scalars)) == on_space; }

}  // namespace

template <class B>
Property<B>::Property(const Mesh<B>& mesh, const FieldValue& value, const Unknowns& unknowns)
    : mesh_(mesh),
      variables_(unknowns.variables),
      value_(value),
      rest_(mesh.geometry(),
            without_parts(value, is_material, static_cast<int>(variables_->list().size())),
            Rule::unchecked, variables_),
      view_{{}, unknowns.own, NAN} {
  for (const FieldValue& part : parts_of(value, is_material)) {
    parts_.emplace_back(mesh.geometry(), part, Rule::unchecked);
    CellView<const double> values = part_values_.emplace_back(mesh.new_field()).data();
    part_variables_.push_back({values, values});
  }
}

template <class B>
void Property<B>::store_line() {
  const Geometry geometry = mesh_.geometry();
  const PropertyView property = view_;
  CellView<double> intercepts = intercepts_.ensure(geometry.domain.size);
  CellView<double> slopes = slopes_.ensure(geometry.domain.size);
  const auto store = [=] SEPTA_HD(Cell cell) {
    if (!geometry.is_unmasked(cell)) return;
    const Dual<1> at_zero = property.formula(property.site<Dual<1>>(cell, 0).seeded());
    intercepts[cell] = at_zero.value;
    slopes[cell] = at_zero.derivative[0];
  };
  for_each_cell(B{}, "property_line", geometry.domain, seldom(store));
  fill_halo(B{}, geometry.domain, intercepts);
  fill_halo(B{}, geometry.domain, slopes);
  view_.intercepts = intercepts;
  view_.slopes = slopes;
}

template <class B>
template <bool IsAffine>
void Property<B>::store_samples(CellView<double> field) {
  const Geometry geometry = mesh_.geometry();
  const PropertyView property = view_;
  const auto store = [=] SEPTA_HD(Cell cell) {
    const Site<double> site({}, property.time, cell);
    double value = 0;
    if (geometry.is_unmasked(cell))
      value = IsAffine ? property.affine(cell, property.formula.variable(property.own, site))
                       : property.formula(site);
    field[cell] = value < 0 ? 0 : value;
    return Totals<1, 2>{{0 * value, -value, value}};
  };
  const auto found = global_total(B{}, "property", geometry.domain, seldom(store));
  fill_halo(B{}, geometry.domain, field);
  is_finite_ = found.sum() == 0;
  is_negative_ = found.max(0) > 1e-3 * std::fmax(found.max(1), 0.0);
}

template <class B>
void Property<B>::sample(double time, CellView<double> field) {
  const Geometry geometry = mesh_.geometry();
  for (std::size_t n = 0; n < parts_.size(); ++n) {
    if (time == view_.time || !(std::isnan(view_.time) || parts_[n].varies_in_time())) continue;
    parts_[n].at_cells(time, part_values_[n].data());
    fill_halo(B{}, geometry.domain, part_values_[n].data());
  }
  view_.time = time;
  view_.formula = rest_.view(time, part_variables_);
  std::vector<CellView<const double>> materials;
  for (const Variable& part : part_variables_) materials.push_back(part.end);
  for (int n = 0; n < std::ssize(variables_->list()); ++n)
    if (n != view_.own && value_.names(n))
      materials.insert(materials.end(), {(*variables_)[n].start, (*variables_)[n].end});
  view_.material_count = static_cast<int>(materials.size());
  view_.materials = materials_.ensure(view_.material_count);
  if (!materials.empty()) B::upload(materials_.data(), materials.data(), materials_.bytes());
  if (slopes_.empty() && value_.names(view_.own) && !value_.varies_in_time() &&
      is_affine(value_, view_.own))
    store_line();
  slopes_.empty() ? store_samples<false>(field) : store_samples<true>(field);
}

template <class B>
void Property<B>::require_valid() const {
  if (is_finite_ && !is_negative_) return;
  Sampler<B>(mesh_.geometry(), value_, Rule::not_negative, variables_)
      .at_cells(view_.time, mesh_.new_field().data());
}

template class Property<CompiledBackend>;

}  // namespace septa
