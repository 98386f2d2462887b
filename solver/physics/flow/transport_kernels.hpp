#pragma once

#include "solver/physics/budget.hpp"
#include "solver/physics/diffusion/field_history.hpp"
#include "solver/physics/diffusion/scalar_boundaries.hpp"
#include "solver/physics/flow/runge_kutta.hpp"
#include "solver/physics/flow/transport.hpp"
#include "solver/physics/readings.hpp"

namespace septa {

/// What a stage of a carried scalar reads and writes.
struct TransportStage {
  Stage stage{};
  double step = 0;
  ImplicitAxes implicit{};
  const double* start = nullptr;
  double* current = nullptr;
  double* next = nullptr;  ///< an increment until the last implicit axis has been solved
};

/// Rates into the domain, by side.
struct CarriedFlows {
  std::array<double, 6> inward{};
  double gross = 0;

  double net() const {
    return inward[0] + inward[1] + inward[2] + inward[3] + inward[4] + inward[5];
  }
};

template <class B>
CarriedFlows volume_flows(const Mesh<B>& mesh, const VelocityView& u);

/// Reports them, and the balance of the fluid. Solids pass none.
template <class B>
void report_volume_flows(const Mesh<B>& mesh, const CarriedFlows& sides, const Budget& budget,
                         Readings& readings) {
  Named<double>& inward = readings.boundary_flux.emplace_back("flow", Named<double>{}).second;
  for (const int boundary : mesh.boundaries())
    inward.emplace_back(mesh.boundary_name(boundary), boundary < 6 ? sides.inward[boundary] : 0);
  readings.balance.emplace_back("flow", budget.imbalance());
}

/// The kernels of a stage; see runge_kutta.hpp for the scheme.
template <class B>
struct TransportKernels {
  const Mesh<B>& mesh;
  TransportView view;
  FaceLaws laws;

  void invert_storage(double step, double* inverse) const;
  /// The flow passes through some masked cells beside a solid. They store nothing: each takes the
  /// mean of what flows into it. Other cells are copied.
  void mix_cut_cells(const VelocityView& u, double step, const double* values, double* mixed) const;
  /// Puts what crosses each side beyond it, and the ambient value beyond that.
  void set_crossing_values(const VelocityView& u, double* values) const;
  /// `supply` is any further inflow of each cell, or null. Fills the other halos as it works.
  void explicit_part(const TransportStage& data, const VelocityView& u, bool limited,
                     const double* supply) const;
  void add_carried_conduction(const TransportStage& data, int axis) const;
  /// Adds what the change of the ambient values since the start of the step conducts in.
  void add_ambient_change(const TransportStage& data, int axis) const;
  void solve_axis(const TransportStage& data, int axis, bool last) const;

  /// The rate at which the sides normal to an axis respond to the change from the start of the
  /// step to `changed`, less `base` unless that is null.
  double side_response(const double* start, const double* changed, const double* base,
                       int axis) const;
  CarriedFlows carried_flows(const VelocityView& u, const double* values) const;
  /// The volume that enters through faces whose condition gives no value.
  CarriedFlows inflow_without_value(const VelocityView& u) const;

  FieldChange measure(const double* before, const double* after) const;
  /// The largest difference across a face over its distance, ambient values included.
  double steepest_gradient(const double* values) const;
  /// The largest eigenvalue of conduction along each axis, then the largest 1 / capacity.
  std::array<double, 4> fastest_rates() const;
};

}  // namespace septa
