#include "solver/physics/problem.hpp"

#include <algorithm>
#include <numeric>

namespace septa {

void refuse_injector(const Well& well, const Scalar& without_value) {
  const std::string& scalar = without_value.name;
  refuse(well.origin, "is the well " + well.name + ", which injects, but has no value for " +
                          scalar + ". Give it inflow: {" + scalar + ": VALUE}.");
}

FieldValue force_with_buoyancy(const Problem& problem, int axis) {
  FieldValue force = problem.flow.force[axis];
  for (int n = 0; n < std::ssize(problem.scalars); ++n) {
    const Scalar& scalar = problem.scalars[n];
    if (scalar.buoyancy[axis].is_zero()) continue;
    force.code.insert(force.code.end(), {{Op::scalar, n},
                                         {Op::constant, 0, scalar.reference},
                                         {Op::subtract},
                                         {Op::constant, 0, scalar.buoyancy[axis].at({}, 0)},
                                         {Op::multiply},
                                         {Op::add}});
  }
  return force;
}

bool drives_flow(const Problem& problem, int scalar) {
  return !std::ranges::all_of(problem.scalars[scalar].buoyancy, &FieldValue::is_zero) ||
         std::ranges::any_of(problem.flow.viscosity.code, [=](Instruction step) {
           return step.op == Op::scalar && step.slot == scalar;
         });
}

bool flow_follows_scalars(const Problem& problem) {
  for (int n = 0; n < std::ssize(problem.scalars); ++n)
    if (drives_flow(problem, n)) return true;
  return false;
}

bool advances_in_stages(const Problem& problem) {
  if (problem.flow.model != FlowModel::prescribed)
    return problem.flow.model == FlowModel::navier_stokes;
  return problem.time && problem.time->scheme != Scheme::implicit && problem.grid.dimensions > 1 &&
         !problem.thickness.varies_in_space() &&
         std::ranges::none_of(problem.scalars, [](const Scalar& scalar) {
           return scalar.dispersivity || !scalar.reactions.empty();
         });
}

std::vector<std::vector<int>> transported_sets(const Problem& problem) {
  if (advances_in_stages(problem)) return {};
  const int count = static_cast<int>(problem.scalars.size());
  std::vector<int> label(count);
  std::iota(label.begin(), label.end(), 0);
  for (int n = 0; n < count; ++n)
    for (const Reaction& reaction : problem.scalars[n].reactions) {
      const int kept = std::min(label[n], label[reaction.scalar]);
      const int merged = std::max(label[n], label[reaction.scalar]);
      std::ranges::replace(label, merged, kept);
    }
  std::vector<std::vector<int>> sets(count);
  for (int n = 0; n < count; ++n) sets[label[n]].push_back(n);
  std::erase_if(sets, [&](const std::vector<int>& set) {
    return std::ranges::none_of(set, [&](int n) {
      const Scalar& scalar = problem.scalars[n];
      return scalar.is_carried() || !scalar.reactions.empty() || drives_flow(problem, n);
    });
  });
  return sets;
}

std::vector<int> resting_scalars(const Problem& problem) {
  std::vector<int> resting(advances_in_stages(problem) ? 0 : problem.scalars.size());
  std::iota(resting.begin(), resting.end(), 0);
  for (const std::vector<int>& set : transported_sets(problem))
    for (const int number : set) std::erase(resting, number);
  return resting;
}

int halo_width(const Problem& problem) {
  const bool advects =
      advances_in_stages(problem) ? !problem.scalars.empty() : !transported_sets(problem).empty();
  // Near a boundary, a probe takes the cross terms of a neighbouring cell.
  const bool has_cross_terms = problem.flow.pressure.conductivity.is_full() ||
                               std::ranges::any_of(problem.scalars, [](const Scalar& scalar) {
                                 return scalar.equation.conductivity.is_full();
                               });
  // And beside a solid, it looks at the nodes around those of its cell.
  const bool has_inner_walls =
      (problem.flow.model == FlowModel::navier_stokes || problem.flow.model == FlowModel::stokes) &&
      (!problem.solids.empty() || !problem.active.is_constant());
  return advects || has_cross_terms || has_inner_walls ? 2 : 1;
}

}  // namespace septa
