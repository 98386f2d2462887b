#include "solver/finite_volume/ground/table_storage.hpp"

#include "kernels/global_sum.hpp"
#include "solver/finite_volume/ground/dry_part.hpp"
#include "solver/finite_volume/ground/evaporation.hpp"
#include "solver/finite_volume/ground/modflow_storage.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {

template <class B>
TableStorage<B>::TableStorage(const Mesh<B>& mesh, const Problem& problem, Unknowns unknowns)
    : mesh_(mesh),
      unknowns_(std::move(unknowns)),
      head_(pressure_variable(problem)),
      supply_(mesh.new_field()),
      sink_(mesh.new_field()) {}

template <class B>
void TableStorage<B>::add_inflow(CellView<const double> values, CellView<double> inflow) const {
  if (!acts_) return;
  CellView<const double> supply = supply_.data();
  CellView<const double> sink = sink_.data();
  for_each_cell(B{}, "table_inflow", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    inflow[cell] += supply[cell] - sink[cell] * values[cell];
  });
}

template <class B>
void TableStorage<B>::add_slopes(CellView<double> in_cell) const {
  if (acts_)
    Vectors<B>::combine(mesh_.domain(), -1, (slope_.empty() ? sink_ : slope_).data(), 1, in_cell);
}

template <class B>
Budget TableStorage<B>::budget(CellView<const double> values) const {
  if (!acts_) return {};
  CellView<const double> supply = supply_.data();
  CellView<const double> sink = sink_.data();
  const auto sums = global_total(B{}, "table_budget", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    const double inflow = supply[cell] - sink[cell] * values[cell];
    return Totals<2>{{inflow, std::fabs(inflow)}};
  });
  return {sums.sum(0), sums.sum(1)};
}

template <class B>
std::unique_ptr<TableStorage<B>> make_table_storage(const Mesh<B>& mesh, const Problem& problem,
                                                    const Unknowns& unknowns) {
  const std::optional<Saturation>& saturation = problem.flow.pressure.saturation;
  if (!problem.time || !saturation || saturation->soil) return nullptr;
  if (saturation->sorbed.contains(unknowns.own))
    return std::make_unique<ModflowStorage<B>>(mesh, problem, unknowns);
  const Scalar& scalar = problem.scalars[unknowns.own];
  if (!scalar.dry_ground) return nullptr;
  const FieldValue& capacity = scalar.dry_ground->capacity;
  const FieldValue& yield = saturation->specific_yield;
  const bool drains_all =
      capacity.is_constant() && yield.is_constant() && capacity.at({}, 0) <= yield.at({}, 0);
  if (drains_all && (scalar.evaporates || evaporating_owner(problem.flow) < 0)) return nullptr;
  return std::make_unique<DryPart<B>>(mesh, problem, unknowns);
}

template class TableStorage<CompiledBackend>;
template std::unique_ptr<TableStorage<CompiledBackend>> make_table_storage(
    const Mesh<CompiledBackend>&, const Problem&, const Unknowns&);

}  // namespace septa
