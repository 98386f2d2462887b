#pragma once
// What a flow carries through faces, in two parts. The monotone part is linear: central where
// conduction is strong enough to keep that bounded (a cell Péclet number up to 2), and as far
// upwind as it must be elsewhere. The steepening gives back second order there, with a limited
// slope. Both are counted from each cell's own value, so a uniform field stays uniform.

#include "solver/physics/budget.hpp"
#include "solver/physics/carrier.hpp"
#include "solver/physics/diffusion/diffusion_operator.hpp"
#include "solver/physics/diffusion/field_history.hpp"
#include "solver/physics/transport/face_fields.hpp"

namespace septa {

/// Volumes a second that enter through one boundary.
struct Entering {
  double net = 0;
  double without_value = 0;
  double prescribed_without_value = 0;
  double gross = 0;
};

/// Where boundaries, entering fluid and sources can take a scalar.
struct DataRange {
  FieldRange given;  ///< the values that reach its cells
  bool pushes_up = false;
  bool pushes_down = false;

  FieldRange reach() const {
    return {pushes_down ? -HUGE_VAL : given.lowest, pushes_up ? HUGE_VAL : given.highest};
  }
};

template <class B>
class AdvectionTerms {
 public:
  /// Keeps a reference to `diffusion`. Fields passed in need its apply_boundaries() first.
  AdvectionTerms(const DiffusionOperator<B>& diffusion, const Scalar& scalar);

  /// Call when the flows or the conductances have changed.
  void weigh(const FluidFlows& flows);
  bool needs_steepening() const { return needs_steepening_; }
  /// The flow through a face is from_below × the value below − from_above × the value above.
  const FaceFields<B>& from_below() const { return from_below_; }
  const FaceFields<B>& from_above() const { return from_above_; }

  void add_inflow(const double* values, double* inflow) const;
  /// Adds the weight of the boundaries' values in each cell.
  void add_boundary_ties(double* diagonal) const;
  void store_steepening(const double* values, const FaceFields<B>& flows) const;
  /// Adds weight × (monotone advection + conduction + `more`) through the faces between cells.
  /// Values are counted from `datum`, which cancels if the weights of all calls sum to zero.
  void add_face_flows(const double* values, const double* datum, const FaceFields<B>* more,
                      double weight, const FaceFields<B>& flows) const;

  /// What the fluid carries through each boundary, inward.
  Inflows carried_in(const FluidFlows& flows, const double* values) const;
  Entering entering(const FluidFlows& flows, int boundary) const;
  DataRange boundary_data() const;

 private:
  const DiffusionOperator<B>& diffusion_;
  const Mesh<B>& mesh_;
  double fluid_capacity_;
  bool bounded_;
  FaceFields<B> from_below_;
  FaceFields<B> from_above_;
  Buffer<B> boundary_weight_;
  bool needs_steepening_ = false;
};

}  // namespace septa
