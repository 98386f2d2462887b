#include "solver/physics/diffusion/darcy_model.hpp"

#include "kernels/instantiate.hpp"
#include "solver/physics/diffusion/diffusion_output.hpp"

namespace septa {

template <class B>
DarcyModel<B>::DarcyModel(const Mesh<B>& mesh, const Problem& problem)
    : DiffusionModel<B>(mesh, problem, problem.flow.pressure,
                        {"p", "flow", "permeability", "storage"},
                        {problem.flow.viscosity, problem.flow.force}) {
  for (int axis = 0; axis < mesh.dimensions(); ++axis) velocity_[axis] = mesh.new_field();
}

template <class B>
CentredField DarcyModel<B>::velocity(int axis) {
  if (velocity_[axis].empty()) return {};
  const Geometry& geometry = this->diffusion().mesh().geometry();
  if (velocity_state_[axis] != this->state()) {
    this->diffusion().face_flows(this->values(), axis, velocity_[axis].data());
    DiffusionOutput<B>::divide_by_area(geometry, axis, velocity_[axis].data());
    velocity_state_[axis] = this->state();
  }
  return {velocity_[axis].data(), geometry.domain.stride[axis]};
}

template <class B>
void DarcyModel<B>::report(Readings& readings) {
  DiffusionModel<B>::report(readings);
  readings.totals.emplace_back("kinetic_energy", DiffusionOutput<B>::kinetic_energy(
                                                     this->diffusion().mesh().geometry(),
                                                     {velocity(0), velocity(1), velocity(2)}));
}

template <class B>
bool DarcyModel<B>::has_field(const std::string& name) const {
  return velocity_axis(name) >= 0 || DiffusionModel<B>::has_field(name);
}

template <class B>
CentredField DarcyModel<B>::centred(const std::string& name) {
  const int axis = velocity_axis(name);
  return axis < 0 ? DiffusionModel<B>::centred(name) : velocity(axis);
}

template <class B>
void DarcyModel<B>::interpolate(const std::string& name, const PointInCell* points, int count,
                                double* values) {
  const int axis = velocity_axis(name);
  if (axis < 0) return DiffusionModel<B>::interpolate(name, points, count, values);
  DiffusionOutput<B>::interpolate_velocity(this->diffusion().mesh().geometry(), axis,
                                           velocity(axis).values, points, count, values);
}

SEPTA_INSTANTIATE_CLASS(DarcyModel)

}  // namespace septa
