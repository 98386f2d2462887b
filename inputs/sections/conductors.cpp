#include "inputs/sections/conductors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "grid/program.hpp"
#include "inputs/sections/diffusion.hpp"

namespace septa::inputs {
namespace {

int find_solid(const Entry& entry, const std::vector<Solid>& solids) {
  Words names;
  for (const Solid& solid : solids) names.push_back(solid.name);
  const auto found = std::ranges::find(names, entry.key());
  if (found == names.end())
    entry.refuse_key(fmt::format("names no solid of this case.{} Add it under grid.solids.",
                                 suggest(entry.key(), names)));
  return static_cast<int>(found - names.begin());
}

/// Makes `value` take `within` in the cells of one solid.
void set_in_solid(FieldValue& value, int solid, const FieldValue& within) {
  if (value.same_as(within)) return;
  const FieldValue number = solid;
  value = select(combine(Op::equal, {program_of(Op::solid), number}), within, value);
  if (stack_depth(value) > formula_stack_depth)
    refuse(within.origin, "is nested too deeply. Write the innermost brackets first.");
}

void read_solid_conductivity(const Entry& entry, int solid, ValueReader& values,
                             TensorValue& conductivity) {
  const TensorValue within = read_tensor(entry, values);
  if (within.is_full())
    entry.reject("a solid conducts along the grid's axes only. Remove xy, xz and yz.");
  if (conductivity.is_full())
    entry.refuse_key(
        "is set, but the scalar's own conductivity is a full tensor, which cannot meet a "
        "conducting solid. Remove xy, xz and yz there, or write the solid as a zone.");
  for (int axis = 0; axis < 3; ++axis)
    set_in_solid(conductivity.diagonal[axis], solid, within.diagonal[axis]);
}

void read_solid_initial(const Entry& entry, int solid, ValueReader& values,
                        DiffusionEquation& equation) {
  if (equation.starts_steady)
    entry.refuse_key("is set, but the scalar starts steady, in its solids too. Remove it.");
  if (says_steady(entry, values))
    entry.reject("a solid cannot start steady alone. Write initial: steady for the scalar.");
  set_in_solid(equation.initial, solid, values.field(entry, {.sampling = Sampling::smooth}));
}

void confine_to_fluid(Scalar& scalar, int solid) {
  if (scalar.equation.melting) set_in_solid(scalar.equation.melting->latent, solid, 0);
  for (Reaction& reaction : scalar.reactions) set_in_solid(reaction.rate, solid, 0);
  if (!scalar.dispersivity) return;
  set_in_solid(scalar.dispersivity->longitudinal, solid, 0);
  set_in_solid(scalar.dispersivity->transverse, solid, 0);
}

}  // namespace

void read_conductors(const Section& section, bool gives_capacity, ValueReader& values,
                     const Problem& problem, Scalar& scalar) {
  const auto solids = section.find("solids");
  if (!solids) return;
  DiffusionEquation& equation = scalar.equation;
  const FieldValue fluid_source = equation.source;
  for (const Entry& entry : solids->members()) {
    const int solid = find_solid(entry, problem.solids);
    if (problem.solids[solid].motion)
      entry.refuse_key("is a solid that moves, but a scalar can live only in one at rest.");
    for (const Entry& condition : section.get("boundaries", "{}").members())
      if (condition.key() == entry.key())
        condition.refuse_key(fmt::format(
            "is set, but {} lives in that solid too, so its wall takes no condition. Remove this, "
            "or the solid's entry under solids.",
            scalar.name));
    equation.boundaries.solids[solid].clear();

    const Section keys(entry,
                       {"conductivity", "capacity", "source", "initial", "contact_resistance"});
    read_solid_conductivity(keys.require("conductivity", "200"), solid, values,
                            equation.conductivity);
    if (!gives_capacity) keys.get("capacity", "1");
    if (problem.time || keys.find("capacity"))
      set_in_solid(equation.capacity, solid,
                   values.field(keys.require("capacity", "2.4e6"),
                                {.range = Range::not_negative, .of_scalars = true}));
    set_in_solid(equation.source, solid,
                 values.field(keys.get("source", "0"), {.of_scalars = true}));
    if (const auto initial = keys.find("initial"))
      read_solid_initial(*initial, solid, values, equation);
    confine_to_fluid(scalar, solid);
    const double resistance =
        values.number(keys.get("contact_resistance", "0"), Range::not_negative);
    equation.conductors.push_back({solid, resistance, fluid_source, entry.origin()});
  }
  std::ranges::sort(equation.conductors, {}, &Conductor::solid);
}

}  // namespace septa::inputs
