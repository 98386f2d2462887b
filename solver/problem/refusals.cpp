#include "solver/problem/refusals.hpp"

#include <fmt/format.h>

#include "kernels/error.hpp"

namespace septa {

std::string to_text(double value) { return fmt::format("{:g}", value); }

std::string judge_imbalance(const DiffusionEquation& equation, const Budget& sources,
                            const std::string& place, bool transient, double time) {
  // The midpoint rule does not integrate a varying source or flux exactly.
  constexpr double sampling_error = 1e-3;
  const auto is_smooth = [](const FieldValue& value) {
    return value.varies_in_space() && !value.uses(Op::cell_data) && !value.uses(Op::select);
  };
  bool sampled = is_smooth(equation.source);
  Origin origin = equation.source.origin;
  bool named = !equation.source.is_zero();
  const auto name = [&](const Origin& other) {
    if (!named) origin = other;
    named = true;
  };
  for (const PointSource& source : equation.point_sources) name(source.origin);
  for (const auto& side : equation.boundaries.sides)
    for (const ScalarCondition& condition : side) {
      if (condition.kind != ScalarCondition::Kind::flux || condition.value.is_zero()) continue;
      sampled = sampled || is_smooth(condition.value);
      name(condition.value.origin);
    }
  if (sampled && sources.imbalance() <= sampling_error)
    return "the sampled sources of a closed region miss zero by under 0.1%; the rest was spread "
           "evenly over it";
  refuse(named ? origin : equation.origin,
         fmt::format(
             "cannot be balanced: sources, wells and fluxes bring a net {:g} (of {:g} in all){} "
             "into the closed region around {}, which {}. Make them sum to zero, or give "
             "the region a boundary with a fixed or ambient value.",
             sources.net, sources.gross, transient ? fmt::format(" at time {:g}", time) : "", place,
             transient ? "can store nothing" : "then has no steady state"));
}

void refuse_inlet(const Scalar& without_value, const std::string& boundary, double flow) {
  refuse(without_value.equation.origin,
         fmt::format("has no value for the fluid that enters through {0}, at a rate of {1:g}. "
                     "Under its boundaries, write {0}: {{inflow: VALUE}} or {{value: VALUE}}.",
                     boundary, flow));
}

void refuse_free_level(const DiffusionEquation& equation) {
  refuse(
      equation.origin,
      "has nothing to fix its level in the steady state, in all or part of the grid: no boundary "
      "or entering fluid with a value, and no loss. Give it one, or add time: {end: ...} with "
      "steady: 1e-6.");
}

void fail_to_yield(const Well& well, double wanted, double most) {
  throw NumericalError(fmt::format(
      "the well {} at ({:.9g}, {:.9g}) cannot yield its rate of {:g}: emptied to the foot of its "
      "screen, it gives {:.4g}. Lower the rate, or add a `pressure` at which it is cut back",
      well.name, well.at[0], well.at[1], -wanted, std::abs(most)));
}

void refuse_open_level(const DiffusionEquation& equation, const std::string& place) {
  refuse(equation.origin,
         fmt::format("has nothing to fix its level in the region around {}: no fixed head, "
                     "exchange, well at a pressure or open boundary, and no storage. Give it one, "
                     "or make those cells inactive.",
                     place));
}

void refuse_well(const Well& well, double equivalent_radius) {
  if (!std::isfinite(equivalent_radius))
    refuse(well.origin, fmt::format("is the well {}, whose cells all lack permeability along x or "
                                    "y, so that nothing can flow. Move it.",
                                    well.name));
  // The skin is part of that radius, as a factor of exp(skin).
  if (well.skin.is_constant()) {
    const double skin = well.skin.at({}, 0);
    const double least = skin + std::log(well.radius / equivalent_radius);
    if (least < 0)
      refuse(well.skin.origin,
             fmt::format("is {:g}, which makes the well {} act wider than its cells allow: it must "
                         "be above {:.4g}. Raise it, or widen those cells.",
                         skin, well.name, least));
  } else {
    refuse(well.skin.origin,
           fmt::format("leaves a cell of the well {} an equivalent radius of {:.4g}, which must be "
                       "above the bore's, {:g}. Raise the skin there, or widen those cells.",
                       well.name, equivalent_radius, well.radius));
  }
  refuse(well.radius_origin,
         fmt::format("is {:g}, too large for the cells of the well {}: it must be below their "
                     "equivalent radius, {:.4g}, about a fifth of their width. Widen those cells, "
                     "or make the bore a solid.",
                     well.radius, well.name, equivalent_radius));
}

std::string judge_inflow(const Flow& flow, const Budget& inflow, double time) {
  constexpr double sampling_error = 5e-3;
  bool sampled = false;
  const Origin* origin = nullptr;
  for (int side = 0; side < 6; ++side)
    for (const VelocityCondition& condition : flow.boundaries.sides[side]) {
      const FieldValue& normal = condition.velocity[axis_of(side)];
      sampled = sampled || normal.varies_in_space();
      if (origin == nullptr && !normal.is_zero()) origin = &condition.origin;
    }
  if (sampled && inflow.imbalance() <= sampling_error)
    return "the sampled inflow and outflow differ by under 1%, and were scaled to agree";
  refuse(
      origin != nullptr ? *origin : flow.origin,
      fmt::format("cannot be balanced: {:g} flows in and {:g} flows out{}, an imbalance of {:g}. "
                  "Make them equal{}.",
                  (inflow.gross + inflow.net) / 2, (inflow.gross - inflow.net) / 2,
                  time > 0 ? fmt::format(" at time {:g}", time) : "", inflow.net,
                  flow.model == FlowModel::stokes ? "" : ", or add an outflow boundary"));
}

}  // namespace septa
