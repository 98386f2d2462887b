#pragma once
// What a flow carries through faces, in two parts. The monotone part is linear: central where
// conduction is strong enough to keep that bounded (a cell Péclet number up to 2), and as far
// upwind as it must be elsewhere. An antidiffusive flux gives back second order there, with a
// limited slope. Both are counted from each cell's own value, so a uniform field stays uniform.

#include "solver/finite_volume/diffusion/diffusion_operator.hpp"
#include "solver/finite_volume/face_fields.hpp"
#include "solver/finite_volume/field_range.hpp"
#include "solver/finite_volume/fluid_flows.hpp"
#include "solver/problem/budget.hpp"

namespace septa {

/// Volumes a second that enter through one boundary.
struct Entering {
  double net = 0;
  double without_value = 0;
  double prescribed_without_value = 0;
  double gross = 0;
};

template <class B>
class AdvectionTerms {
 public:
  /// Keeps a reference to `diffusion`. Fields passed in need its apply_boundaries() first.
  AdvectionTerms(const DiffusionOperator<B>& diffusion, const Scalar& scalar);

  /// Call when the flows or the conductances have changed.
  void weigh(const FluidFlows& flows);
  bool needs_antidiffusion() const { return needs_antidiffusion_; }
  /// The flow through a face is from_below × the value below − from_above × the value above.
  const FaceFields<B>& from_below() const { return from_below_; }
  const FaceFields<B>& from_above() const { return from_above_; }

  /// What fluid brings through the boundaries, and the slope of that.
  void add_boundary_inflow(CellView<const double> values, CellView<double> inflow) const;
  void add_boundary_slopes(CellView<double> in_cell) const;
  const double* boundary_weights() const { return boundary_weight_.data(); }
  /// The antidiffusive flux at these values, in place of `flows` or added to them.
  void store_antidiffusion(CellView<const double> values, bool adds,
                           const FaceFields<B>& flows) const;
  /// The same for MODFLOW's TVD scheme.
  void store_tvd_flows(CellView<const double> values, bool adds, const FaceFields<B>& flows) const;
  /// What the fluid carries through each boundary, inward.
  Inflows carried_in(const FluidFlows& flows, CellView<const double> values) const;
  Entering entering(const FluidFlows& flows, int boundary) const;

 private:
  const DiffusionOperator<B>& diffusion_;
  const Mesh<B>& mesh_;
  double fluid_capacity_;
  bool bounded_;
  bool is_upwind_;
  FaceFields<B> from_below_;
  FaceFields<B> from_above_;
  bool evaporates_;
  Buffer<B> boundary_weight_;
  Buffer<B> left_behind_;              ///< by face, for each unit of the cell's value; may be empty
  mutable Buffer<B> upstream_slopes_;  ///< empty but for that scheme
  bool needs_antidiffusion_ = false;
};

}  // namespace septa
