#pragma once
// The fields that several models have in common. They keep references to their arguments.

#include "solver/finite_volume/diffusion/diffusion_output.hpp"
#include "solver/finite_volume/staggered/flow_measures.hpp"
#include "solver/finite_volume/staggered/velocity_output.hpp"
#include "solver/physics/model.hpp"

namespace septa {

/// A scalar or, if `scalar` is null, Darcy's pressure; with its materials and its liquid fraction.
template <class B>
void add_diffusing_fields(const Scalar* scalar, DiffusionOperator<B>& diffusion, Buffer<B>& values,
                          std::vector<Field>& fields) {
  const std::string name = scalar == nullptr ? "p" : scalar->name;
  const std::size_t first = fields.size();
  fields.push_back(
      {.name = name,
       .centred = [&] { return CentredField{values.data()}; },
       .interpolate =
           [&](const PointInCell* points, int count, CellView<double> found) {
             DiffusionOutput<B>::interpolate(diffusion, values.data(), points, count, found);
           },
       .stored = [&] { return values.data(); },
       .path = scalar == nullptr ? std::vector<std::string>{"flow", "p"}
                                 : std::vector<std::string>{"scalars", name, "values"}});
  fields.push_back({.name = scalar == nullptr ? "permeability" : name + "_conductivity",
                    .write = [&](const FieldSink& sink) {
                      DiffusionOutput<B>::write_conductivity(diffusion, sink);
                    }});
  fields.push_back({.name = scalar == nullptr ? "storage" : name + "_capacity",
                    .write = [&](const FieldSink& sink) {
                      write_component(B{}, {diffusion.view().capacity}, 0, sink);
                    }});
  for (std::size_t n = first; n < fields.size(); ++n)
    fields[n].conductors = conducting_solids(diffusion.equation());
  CellView<double> liquid = diffusion.storage().liquid();
  if (liquid == nullptr) return;
  fields.push_back(
      {.name = name + "_liquid",
       .centred = [=] { return CentredField{liquid}; },
       .interpolate =
           [&diffusion, liquid](const PointInCell* points, int count, CellView<double> found) {
             DiffusionOutput<B>::interpolate_smooth(diffusion.view().geometry, liquid, true, points,
                                                    count, found);
           },
       .stored = [=] { return liquid; },
       .path = {"scalars", name, "liquid"},
       .conductors = conducting_solids(diffusion.equation())});
}

/// u, v and w of a flow that may slip along its walls.
template <class B>
void add_slipping_velocity(const Mesh<B>& mesh, const std::function<const double*(int)>& component,
                           std::vector<Field>& fields) {
  for (int axis = 0; axis < mesh.dimensions(); ++axis)
    fields.push_back({.name = velocity_names[axis],
                      .centred =
                          [=, &mesh] {
                            return CentredField{component(axis), mesh.domain().stride[axis]};
                          },
                      .interpolate =
                          [=, &mesh](const PointInCell* points, int count, CellView<double> found) {
                            DiffusionOutput<B>::interpolate_velocity(
                                mesh.geometry(), axis, component(axis), points, count, found);
                          }});
}

template <class B>
void add_rotation(B /*backend*/, const std::function<AnyVelocityFields()>& velocity,
                  const std::function<WallView()>& walls, std::vector<Field>& fields) {
  for (const bool is_vorticity : {true, false})
    fields.push_back(
        {.name = is_vorticity ? "vorticity" : "Q", .write = [=](const FieldSink& sink) {
           VelocityOutput<B>::write_rotation(walls(), velocity(), is_vorticity, sink);
         }});
}

/// The velocity, pressure and rotation of a viscous flow. `shown_pressure` has the level that
/// results give.
template <class B>
void add_viscous_flow(const Mesh<B>& mesh, const std::function<AnyVelocityFields()>& velocity,
                      const std::function<double*()>& pressure,
                      const std::function<const double*()>& shown_pressure,
                      const Obstacles<B>& obstacles, std::vector<Field>& fields) {
  for (int axis = 0; axis < mesh.dimensions(); ++axis)
    fields.push_back(
        {.name = velocity_names[axis],
         .centred =
             [=, &mesh] {
               return CentredField{velocity()[axis], mesh.domain().stride[axis]};
             },
         .interpolate =
             [=, &obstacles](const PointInCell* points, int count, CellView<double> found) {
               VelocityOutput<B>::interpolate_velocity(obstacles.view(), axis, velocity()[axis],
                                                       points, count, found);
             },
         .write =
             [=, &obstacles](const FieldSink& sink) {
               VelocityOutput<B>::write_velocity(obstacles.view(), axis, velocity()[axis], sink);
             },
         .stored = [=] { return velocity()[axis].template as<double>(); },
         .path = {"flow", velocity_names[axis]},
         .face_axis = axis});
  fields.push_back({.name = "p",
                    .centred = [=] { return CentredField{shown_pressure()}; },
                    .interpolate =
                        [=, &mesh](const PointInCell* points, int count, CellView<double> found) {
                          VelocityOutput<B>::interpolate_pressure(mesh.geometry(), shown_pressure(),
                                                                  points, count, found);
                        },
                    .stored = pressure,
                    .path = {"flow", "p"}});
  add_rotation(
      B{}, velocity, [&] { return obstacles.view(); }, fields);
}

}  // namespace septa
