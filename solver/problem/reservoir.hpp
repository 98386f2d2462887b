#pragma once
// What two-phase flow adds to a Problem. docs/reservoirs.md gives the meaning of each key.

#include "solver/problem/problem.hpp"

namespace septa {

/// The phases, in the order of their equations.
inline constexpr int water = 0;
inline constexpr int oil = 1;
inline constexpr std::array phase_names{"water", "oil"};

/// Three functions of one argument, with straight lines between the rows.
struct PropertyTable {
  std::vector<double> arguments;  ///< rising; at least two
  std::vector<std::array<double, 3>> rows;
};

/// A liquid's constants. Its shrinkage is 1/B, and its fluidity 1/(Bμ).
struct LiquidConstants {
  double density = 0;    ///< at the surface
  double reference = 0;  ///< the pressure at which the next two hold
  double shrinkage = 1;
  double fluidity = 1;
  double compressibility = 0;
  double viscosibility = 0;
};

struct Liquid {
  LiquidConstants constants;
  /// Shrinkage and fluidity against pressure. If it has rows, it replaces all but the density.
  PropertyTable table;

  bool is_compressible() const {
    return table.rows.empty() ? constants.compressibility > 0
                              : table.rows.front()[0] != table.rows.back()[0];
  }
};

/// Both phases at rest.
struct Equilibrium {
  double pressure = 0;  ///< of the oil if `at` lies above the contact, and else of the water
  double at = 0;
  double contact = 0;
  double capillary = 0;  ///< at the contact
  int slices = 1;        ///< a cell takes the mean over so many
};

/// An open side at the oil's pressure and a saturation; or else an inward flux of water.
struct PhaseCondition {
  bool holds_pressure = false;
  FieldValue value;
  FieldValue saturation;
  FieldValue where = 1;
  Origin origin;

  bool is_open() const { return holds_pressure || !value.is_zero(); }
};

/// The limits on a well's rate: of both phases, of each, and of their volume in the reservoir.
inline constexpr std::array rate_keys{"rate", "oil_rate", "water_rate", "reservoir_rate"};

/// How a well is run. All of this may vary in time.
struct WellSchedule {
  FieldValue is_open = 1;
  FieldValue injects = 0;
  bool has_crossflow = true;
  std::optional<FieldValue> pressure;
  std::array<std::optional<FieldValue>, rate_keys.size()> rates;
  std::vector<FieldValue> indices;  ///< of Well::screens
  std::optional<double> datum;      ///< where `pressure` applies
};

/// The permeability and the porosity are the conductivity and capacity of Flow::pressure.
struct Reservoir {
  double darcy = 1;        ///< the constant of Darcy's law, in the case's units
  double unit_volume = 1;  ///< that of the fluids, in cubes of the grid's unit
  double gravity = 0;      ///< pressure over density and height
  double rock_compressibility = 0;
  double rock_reference = 0;
  std::array<Liquid, 2> liquids;
  /// For each region, against the saturation: both relative permeabilities, then the capillary
  /// pressure.
  std::vector<PropertyTable> curves;
  FieldValue region = 1;  ///< counts from 1
  FieldValue initial_pressure;
  FieldValue initial_saturation;
  std::vector<Equilibrium> equilibria;  ///< in place of those two
  FieldValue equilibrium_region = 1;
  Boundaries<PhaseCondition> boundaries;
  std::vector<WellSchedule> schedules;  ///< by well

  bool is_compressible() const {
    return rock_compressibility > 0 || liquids[water].is_compressible() ||
           liquids[oil].is_compressible();
  }

  void add_schedules(DataList& data) const {
    for (const std::vector<PhaseCondition>& side : boundaries.sides)
      for (const PhaseCondition& condition : side)
        data.on_boundaries.insert(data.on_boundaries.end(),
                                  {&condition.value, &condition.saturation});
    for (const WellSchedule& well : schedules) {
      data.in_cells.insert(data.in_cells.end(), {&well.is_open, &well.injects});
      if (well.pressure) data.in_cells.push_back(&*well.pressure);
      for (const std::optional<FieldValue>& rate : well.rates)
        if (rate) data.in_cells.push_back(&*rate);
      for (const FieldValue& index : well.indices) data.in_cells.push_back(&index);
    }
  }
};

}  // namespace septa
