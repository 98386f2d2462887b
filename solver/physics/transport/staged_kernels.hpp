#pragma once

#include "solver/finite_volume/diffusion/scalar_boundaries.hpp"
#include "solver/finite_volume/field_range.hpp"
#include "solver/finite_volume/staggered/side_flows.hpp"
#include "solver/physics/transport/staged_view.hpp"
#include "solver/time/runge_kutta.hpp"

namespace septa {

/// What a stage of a carried scalar reads and writes.
struct ScalarStage {
  Stage stage{};
  double step = 0;
  ImplicitAxes implicit{};
  AnyValues start{};
  AnyField current{};
  AnyField next{};  ///< an increment until the last implicit axis has been solved
  bool as_increment = any(implicit);
  AnyValues at_walls = start;  ///< what conduction to solids starts from
};

/// The laws of the boundary faces as a stage starts. Without `ambient`, those values do not change.
struct WallLaws {
  const double* conductance = nullptr;
  const double* ambient = nullptr;
};

/// The kernels of a stage; see runge_kutta.hpp for the scheme.
template <class B>
struct StagedKernels {
  const Mesh<B>& mesh;
  StagedView view;
  FaceLaws laws;
  GeometryTables<B> metric;
  /// For each axis, the columns of its FaceWeights in their order, with a row for each face.
  std::array<RealTable<B>, 3> tables{};
  AnyValues eddy_viscosity{};  ///< optional
  double eddy_prandtl = 1;

  template <class Real>
  StagedStencil<Real> stencil() const;

  /// Σ capacity × volume
  double total_storage() const;
  void invert_storage(CellView<double> inverse) const;
  void mark_smooth(CellView<double> smooth) const;
  void store_openings(const VelocityFields& open) const;
  /// The advection rate of the cells whose volume is not whole.
  double flushing_rate(const AnyVelocity& u) const;
  /// Adds what the change of the solids' ambient values conducts in.
  void add_wall_change(const WallLaws& before, double duration, AnyField next) const;
  /// By solid: what its implicit conduction brings beyond the rate with which the stage starts.
  std::vector<Later<Sum>> wall_responses(const WallLaws& before, AnyValues current,
                                         AnyValues next) const;
  /// Puts what crosses each side beyond it, and the ambient value beyond that.
  void set_crossing_values(const VelocityBlend& u, AnyField values) const;
  /// `supply` is any further inflow of each cell, or null. Fills the other halos as it works.
  void explicit_part(const ScalarStage& data, const VelocityBlend& u, bool limited,
                     CellView<const double> supply) const;
  /// gained = weight × (keep × gained + the amount that the increment stands for)
  void accumulate(double weight, double keep, CellView<const double> increment,
                  CellView<double> gained) const;
  /// values = start + factor × (values − start), halo included
  void extrapolate(AnyValues start, double factor, AnyField values) const;
  void add_carried_conduction(const ScalarStage& data, int axis) const;
  /// Adds what the change of the ambient values since the start of the step conducts in.
  void add_ambient_change(const ScalarStage& data, int axis) const;
  void solve_axis(const ScalarStage& data, int axis, bool last) const;

  /// The rate at which the sides normal to some axes respond to the change from the start of the
  /// step to `changed`, less `base` unless that is null.
  Later<Sum> side_response(AnyValues start, AnyValues changed, AnyValues base,
                           ImplicitAxes axes) const;
  Later<SideFlows> carried_flows(const VelocityBlend& u, AnyValues values) const;
  /// The volume that enters through faces whose condition gives no value.
  SideFlows inflow_without_value(const AnyVelocity& u) const;

  Later<FieldChange> measure(AnyValues before, AnyValues after) const;
  /// The largest difference across a face over its distance, ambient values included.
  Later<double> steepest_gradient(AnyValues values) const;
  /// The cell whose source changes it fastest, in positions of the whole grid.
  Int3 fastest_source() const;
  /// The largest eigenvalue of conduction along each axis, then the largest 1 / capacity.
  std::array<double, 4> fastest_rates() const;
};

}  // namespace septa
