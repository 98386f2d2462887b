#include "solver/problem/field_list.hpp"

#include "grid/layers.hpp"
#include "grid/program.hpp"

namespace septa {
namespace {

using Role = FieldInfo::Role;

/// One component if isotropic, three if diagonal, else six in ParaView's order xx yy zz xy yz xz.
int components_of(const TensorValue& tensor, int dimensions) {
  if (tensor.is_full()) return 6;
  for (int axis = 1; axis < dimensions; ++axis)
    if (!tensor.diagonal[axis].same_as(tensor.diagonal[0])) return 3;
  return 1;
}

/// Lists the coefficients that vary in space; the others would be pictures of one colour.
void list_materials(const DiffusionEquation& equation, const std::string& conductivity,
                    const std::string& capacity, int dimensions, std::vector<FieldInfo>& fields) {
  bool varies = false;
  for (int n = 0; n < 3; ++n)
    varies = varies || equation.conductivity.diagonal[n].varies_in_space() ||
             equation.conductivity.off_diagonal[n].varies_in_space();
  if (varies)
    fields.push_back(
        {conductivity, Role::material, components_of(equation.conductivity, dimensions)});
  if (equation.capacity.varies_in_space()) fields.push_back({capacity, Role::material, 1});
}

}  // namespace

FieldValue elevation_of_cells(const Grid& grid) {
  Int3 shape = grid.layers ? grid.cells() : Int3{1, 1, 1};
  shape[grid.up()] = grid.cells()[grid.up()];
  return value_by_cell(shape, [grid](Int3 cell) { return grid.centre(cell)[grid.up()]; });
}

Named<FieldValue> derived_from_head(const Problem& problem) {
  const std::optional<Saturation>& saturation = problem.flow.pressure.saturation;
  const FieldValue head = program_of(Op::scalar, pressure_variable(problem));
  const FieldValue elevation = elevation_of_cells(problem.grid);
  if (problem.flow.has_pointwise_heads) {
    const FieldValue force = force_with_buoyancy(problem, problem.grid.up());
    const FieldValue fresh =
        combine(Op::subtract, {head, combine(Op::multiply, {force, elevation})});
    return {{"p", combine(Op::divide, {fresh, combine(Op::subtract, {1, force})})}};
  }
  if (!saturation) return {};
  if (!saturation->soil) return {{"saturation", wet_share(problem, saturation->unconfined)}};
  return {{"psi", combine(Op::subtract, {head, elevation})},
          {"water_content", saturation->soil->water_content}};
}

std::vector<FieldInfo> list_fields(const Problem& problem) {
  const int dimensions = problem.grid.dimensions;
  const FlowModel model = problem.flow.model;
  std::vector<FieldInfo> fields;
  for (const Scalar& scalar : problem.scalars) {
    fields.push_back({scalar.name, Role::solution, 1});
    if (scalar.equation.melting) fields.push_back({scalar.name + "_liquid", Role::solution, 1});
  }
  if (model == FlowModel::two_phase) {
    fields.insert(fields.end(), {{"saturation", Role::solution, 1}, {"p", Role::solution, 1}});
    list_materials(problem.flow.pressure, "permeability", "porosity", dimensions, fields);
  } else if (model != FlowModel::none) {
    for (int axis = 0; axis < dimensions; ++axis)
      fields.push_back({velocity_names[axis], Role::solution, 1});
    if (model != FlowModel::prescribed) fields.push_back({"p", Role::solution, 1});
    for (const auto& [name, formula] : derived_from_head(problem))
      if (name != "p") fields.push_back({name, Role::solution, 1});
    fields.push_back({"velocity", Role::velocity, 3});
  }
  if (model != FlowModel::none && model != FlowModel::darcy && model != FlowModel::two_phase &&
      dimensions > 1) {
    fields.push_back({"vorticity", Role::derived, dimensions == 3 ? 3 : 1});
    fields.push_back({"Q", Role::derived, 1});
  }
  if (problem.flow.viscosity.varies_in_space()) fields.push_back({"viscosity", Role::material, 1});
  if (problem.flow.subgrid.model != Subgrid::Model::none)
    fields.push_back({"eddy_viscosity", Role::derived, 1});
  if (model == FlowModel::darcy)
    list_materials(problem.flow.pressure, "permeability", "storage", dimensions, fields);
  for (const Scalar& scalar : problem.scalars)
    list_materials(scalar.equation, scalar.name + "_conductivity", scalar.name + "_capacity",
                   dimensions, fields);
  if (problem.thickness.varies_in_space() &&
      problem.grid.coordinates == Grid::Coordinates::cartesian)
    fields.push_back({"thickness", Role::material, 1});
  if (problem.grid.layers) fields.push_back({"elevation", Role::material, 1});
  if (problem.active.varies_in_space() || !problem.solids.empty())
    fields.push_back({"mask", Role::material, 1});
  if (!problem.means) return fields;
  for (const std::string& name : problem.means->fields)
    for (const char* suffix : {mean_suffix, variance_suffix})
      fields.push_back({name + suffix, Role::statistic, 1});
  for (const auto& pair : problem.means->covariances)
    fields.push_back({covariance_name(pair), Role::statistic, 1});
  return fields;
}

std::vector<std::string> solution_names(const Problem& problem) {
  std::vector<std::string> names;
  for (const FieldInfo& field : list_fields(problem))
    if (field.role == Role::solution) names.push_back(field.name);
  return names;
}

std::vector<int> conductors_of_field(const Problem& problem, const std::string& name) {
  for (const Scalar& scalar : problem.scalars)
    if (scalar.name == name) return conducting_solids(scalar.equation);
  for (const Scalar& scalar : problem.scalars)
    for (const char* suffix :
         {"_liquid", "_conductivity", "_capacity", mean_suffix, variance_suffix})
      if (scalar.name + suffix == name) return conducting_solids(scalar.equation);
  return {};
}

}  // namespace septa
