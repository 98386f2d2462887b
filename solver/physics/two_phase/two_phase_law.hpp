#pragma once
// Immiscible flow of water and oil. For each phase, in volumes at the surface,
//
//   ∂(φ S/B)/∂t + ∇·F = 0,   F = −K kᵣ/(Bμ) (∇p + ρ g ∇z),
//
// with the mobility taken upstream. The unknowns are the oil's pressure and the water's saturation.

#include "solver/finite_volume/conservation_law.hpp"
#include "solver/physics/two_phase/fluids.hpp"

namespace septa {

/// The phases in every cell, with their derivatives by its unknowns. They are sampled once for each
/// of Newton's iterates, so that no face looks anything up in a table.
struct PhaseFields {
  static constexpr int count = 17;

  double* values = nullptr;
  Index pitch = 0;

  SEPTA_HD void store(Index cell, const Phases<Dual<2>>& state) const {
    field(0)[cell] = state.pressure[oil].value;
    field(1)[cell] = state.pressure[water].value;
    field(2)[cell] = state.pressure[water].derivative[1];
    SEPTA_UNROLL
    for (int phase = 0; phase < 2; ++phase) {
      field(densities + phase)[cell] = state.density[phase];
      store(mobilities + 3 * phase, cell, state.mobility[phase]);
      store(contents + 3 * phase, cell, state.content[phase]);
    }
  }

  SEPTA_HD Phases<double> operator[](Index cell) const {
    return {{field(1)[cell], field(0)[cell]},
            {field(mobilities)[cell], field(mobilities + 3)[cell]},
            {field(contents)[cell], field(contents + 3)[cell]},
            {field(densities)[cell], field(densities + 1)[cell]}};
  }

  /// The cell's unknowns are the variables 2 × side and the next.
  SEPTA_HD Phases<Dual<4>> seeded(Index cell, int side) const {
    const auto dual = [=](double value, double by_pressure, double by_saturation) {
      Dual<4> result(value, 2 * side, by_pressure);
      result.derivative[2 * side + 1] = by_saturation;
      return result;
    };
    const auto stored = [&](int n) {
      return dual(field(n)[cell], field(n + 1)[cell], field(n + 2)[cell]);
    };
    return {{dual(field(1)[cell], 1, field(2)[cell]), dual(field(0)[cell], 1, 0)},
            {stored(mobilities), stored(mobilities + 3)},
            {stored(contents), stored(contents + 3)},
            {field(densities)[cell], field(densities + 1)[cell]}};
  }

 private:
  static constexpr int densities = 3;
  static constexpr int mobilities = 5;
  static constexpr int contents = 11;

  SEPTA_HD double* field(int n) const { return values + n * pitch; }
  SEPTA_HD void store(int n, Index cell, const Dual<2>& number) const {
    field(n)[cell] = number.value;
    field(n + 1)[cell] = number.derivative[0];
    field(n + 2)[cell] = number.derivative[1];
  }
};

struct TwoPhaseLaw {
  static constexpr int unknowns = 2;
  using Fields = PhaseFields;

  CellView<const double> pore_volume;
  std::array<FaceView<const double>, 3> transmissibility;
  CellView<const double> elevation;
  double gravity = 0;
  std::array<Index, 3> stride{};

  template <class T>
  SEPTA_HD PerEquation<T, 2> accumulation(Cell cell, const Phases<T>& state) const {
    return {{pore_volume[cell] * state.content[water], pore_volume[cell] * state.content[oil]}};
  }

  /// The weight of the fluid is lagged: a liquid's density hardly moves from one iterate to the
  /// next.
  template <class T>
  SEPTA_HD PerEquation<T, 2> flux(Face face, const Phases<T>& below, const Phases<T>& above,
                                  const Phases<T>& /*datum*/) const {
    const double rise = elevation[face] - elevation[face - stride[face.axis]];
    const auto flow = [&](int phase) {
      const double weight = gravity * rise * (below.density[phase] + above.density[phase]) / 2;
      const T drive = below.pressure[phase] - above.pressure[phase] - T(weight);
      const T mobility = upstream(value_of(drive), below.mobility[phase], above.mobility[phase]);
      return transmissibility[face.axis][face] * (mobility * drive);
    };
    return {{flow(water), flow(oil)}};
  }

  template <class T>
  SEPTA_HD PerEquation<T, 2> source(Cell /*cell*/, const Phases<T>& /*state*/) const {
    return {{T(0), T(0)}};
  }

  /// The sum over a cell's low faces, as a scale.
  SEPTA_HD double openness(Index cell) const {
    return transmissibility[0][cell] + transmissibility[1][cell] + transmissibility[2][cell];
  }

 private:
  /// By factors, which spares the CPU a branch that it cannot foresee.
  template <class T>
  SEPTA_HD static T upstream(double drive, const T& below, const T& above) {
    const double from_below = drive > 0 ? 1 : 0;
    return from_below * below + (1 - from_below) * above;
  }
};

}  // namespace septa
