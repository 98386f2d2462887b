#include "solver/finite_volume/ground/modflow_storage.hpp"

#include "solver/finite_volume/face_fields.hpp"

namespace septa {

template <class B>
ModflowStorage<B>::ModflowStorage(const Mesh<B>& mesh, const Problem& problem,
                                  const Unknowns& unknowns)
    : TableStorage<B>(mesh, problem, unknowns),
      fluid_capacity_(problem.scalars[unknowns.own].fluid_capacity.at({}, 0)),
      capacity_(mesh.geometry(), problem.scalars[unknowns.own].equation.capacity, Rule::unchecked,
                unknowns.variables),
      sorbed_(mesh.new_field()),
      stored_(mesh.new_field()) {
  const FieldValue& sorbed = problem.flow.pressure.saturation->sorbed.at(unknowns.own);
  Sampler<B>(mesh.geometry(), sorbed, Rule::not_negative).at_cells(0, sorbed_.data());
  if (!sorbed.is_zero()) this->range_ = {0, 0};
}

/// A backward Euler step has the capacity of its start, and this makes up the difference.
template <class B>
void ModflowStorage<B>::start(const Step& step, const FluidFlows& flows,
                              CellView<const double> values) {
  this->acts_ = step.stores && flows.inner->has_storage;
  if (!this->acts_) return;
  const Geometry geometry = this->mesh_.of_fluid().geometry();
  const InnerFlows inner = *flows.inner;
  CellView<double> stored = stored_.data();
  stored_.zero();
  const auto connect = [=] SEPTA_HD(Cell cell) {
    inner.connections.add_to_cell(cell, stored, [&](int n) { return inner.connected[n]; });
  };
  for_each_cell(B{}, "connected_water", Range::flat(inner.connections.cell_count), seldom(connect));

  CellView<double> supply = this->supply_.data();
  CellView<double> sink = this->sink_.data();
  capacity_.at_cells(this->head().from, supply);
  capacity_.at_cells(this->head().to, sink);
  std::array<FaceView<const double>, 3> through = flows.through;
  for (int axis = geometry.domain.dimensions; axis < 3; ++axis) through[axis] = through[0];
  CellView<const double> sorbed = sorbed_.data();
  const double fluid = fluid_capacity_;
  const double rate = 1 / step.length;
  const double is_euler = step.is_euler ? 1 : 0;
  const auto weigh = [=] SEPTA_HD(Cell cell) {
    const double growth = rate * geometry.volume(cell) * (sink[cell] - supply[cell]);
    supply[cell] = sink[cell] = 0;
    if (!geometry.is_unmasked(cell)) return;
    const double water = stored[cell] + brought_in(geometry.domain, through, cell) +
                         (inner.recharge == nullptr ? 0 : inner.recharge[cell]);
    const double more = is_euler * (growth - (fluid + sorbed[cell]) * water);
    supply[cell] = more * values[cell];
    sink[cell] = more + sorbed[cell] * water;
  };
  for_each_cell(B{}, "modflow_storage", geometry.domain, seldom(weigh));
}

template class ModflowStorage<CompiledBackend>;

}  // namespace septa
