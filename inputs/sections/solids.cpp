#include "inputs/sections/solids.hpp"

#include <fmt/format.h>

#include "grid/program.hpp"
#include "inputs/sections/names.hpp"
#include "inputs/values/jumps.hpp"
#include "inputs/values/stl_shape.hpp"

namespace septa::inputs {
namespace {

Point read_numbers(const Entry& entry, ValueReader& values) {
  const std::vector<Entry> items = entry.per_axis(values.dimensions());
  Point point{};
  for (int axis = 0; axis < values.dimensions(); ++axis) point[axis] = values.number(items[axis]);
  return point;
}

Motion read_motion(const Section& section, ValueReader& values) {
  Motion motion;
  motion.offset = values.vector(section.get("offset", values.zeros()), {.in_space = false});
  if (values.dimensions() == 1)
    section.forbid("angle", "nothing can turn on a 1-D grid. Remove it.");
  else
    motion.angle = values.field(section.get("angle", "0"), {.in_space = false});
  if (values.dimensions() < 3) {
    section.forbid("axis", "only on a 3-D grid is there a choice of axis. Remove it.");
    return motion;
  }
  const Entry axis = section.get("axis", "[0, 0, 1]");
  motion.axis = read_numbers(axis, values);
  const double length = std::hypot(motion.axis[0], motion.axis[1], motion.axis[2]);
  if (!std::isnormal(length)) axis.reject("that has no direction. Write, for instance, [0, 0, 1].");
  for (double& component : motion.axis) component /= length;
  return motion;
}

std::array<const FieldValue*, 4> values_of(const Motion& motion) {
  return {motion.offset.data(), &motion.offset[1], &motion.offset[2], &motion.angle};
}

FieldValue read_formula_shape(const Entry& entry, const Motion& motion, const Pose& pose,
                              ValueReader& values) {
  FieldValue shape = values.condition(entry);
  if (shape.uses(Op::cell_data) || shape.uses(Op::noise))
    for (const FieldValue* value : values_of(motion))
      if (!value->is_zero())
        refuse(value->origin,
               "is set, but the shape is given cell by cell, by a file or noise, so it can neither "
               "move nor turn. Give it as an expression or an STL file.");
  shape = pose.applied_to(shape);
  if (stack_depth(shape) > formula_stack_depth)
    entry.reject("is nested too deeply to be moved. Write the innermost brackets first.");
  return shape;
}

void refuse_unfit_motion(const Solid& solid, const Motion& motion, const Problem& problem) {
  for (const FieldValue* value : values_of(motion)) {
    if (!value->varies_in_time()) continue;
    if (problem.flow.model != FlowModel::navier_stokes && problem.flow.model != FlowModel::stokes)
      refuse(value->origin,
             "changes with time, but a solid can move only in navier-stokes or "
             "stokes flow. Make it constant.");
    if (!problem.scalars.empty())
      refuse(value->origin,
             fmt::format("moves the solid {}, but the case has the scalar {}, and moving solids "
                         "cannot be combined with scalars. Hold the solid still, or remove the "
                         "scalars.",
                         solid.name, problem.scalars.front().name));
    if (const auto time = first_jump(*value, problem.time.value().end))
      refuse(value->origin,
             fmt::format("jumps at t = {:.4g}, which would take an infinite speed. Make it "
                         "continuous, as a series is with interpolate: linear.",
                         *time));
  }
}

}  // namespace

Solid read_solid(const Entry& entry, ValueReader& values) {
  Solid solid{read_solid_name(entry), {}};
  const bool is_stl = names_stl_file(entry);
  if (!is_stl && !entry.has_any({"shape", "offset", "angle", "centre", "axis"})) {
    solid.inside = values.condition(entry);
    return solid;
  }
  if (!is_stl && !entry.has_any({"shape"}))
    entry.refuse("needs the key shape. Write, for instance, {shape: x^2 < 1, offset: ...}.");
  Words keys = is_stl ? Words{"file", "scale"} : Words{"shape"};
  keys.insert(keys.end(), {"offset", "angle", "centre", "axis"});
  const Section section(entry, keys);
  solid.centre = read_numbers(section.get("centre", values.zeros()), values);
  const Motion motion = read_motion(section, values);
  Pose fixed;
  if (std::ranges::any_of(values_of(motion), &FieldValue::varies_in_time))
    solid.motion = motion;
  else
    fixed = Pose(motion, solid.centre, 0);
  if (is_stl)
    solid.inside = read_stl_shape(section, fixed, values);
  else if (const Entry shape = section.require("shape", "x < 1"); names_stl_file(shape))
    solid.inside = read_stl_shape(Section(shape, {"file", "scale"}), fixed, values);
  else
    solid.inside = read_formula_shape(shape, motion, fixed, values);
  solid.centre = fixed.applied_to(solid.centre);
  return solid;
}

void refuse_unfit_solids(const Problem& problem) {
  for (const Solid& solid : problem.solids) {
    if (solid.motion) refuse_unfit_motion(solid, *solid.motion, problem);
    refuse_stl_off_grid(solid, problem.grid, problem.time ? problem.time->end : 0);
  }
}

}  // namespace septa::inputs
