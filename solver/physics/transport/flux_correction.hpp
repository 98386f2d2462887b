#pragma once
// Flux-corrected transport: takes a bounded solution as far towards an accurate one as the bounds
// allow, by moving amounts between cells, so that nothing is lost.
//
// Zalesak's (1979) limiter lets into a cell only what it could hold if nothing left. At large steps
// far more passes through a cell than it holds, and that would cut nearly everything. This one
// starts from the accurate solution instead, and cuts only what overfills a cell, sweep after
// sweep.

#include "grid/mesh.hpp"
#include "solver/physics/diffusion/field_history.hpp"
#include "solver/physics/transport/face_fields.hpp"

namespace septa {

template <class B>
class FluxCorrection {
 public:
  explicit FluxCorrection(const Mesh<B>& mesh);

  /// What the accurate solution moves through each face beyond the bounded one; for the caller to
  /// fill. Faces on boundaries stay zero.
  FaceFields<B>& moved() { return moved_; }
  /// What each cell holds for a unit of its value; for the caller to fill.
  double* storage() { return storage_.data(); }

  /// True if `accurate` lies within `limits` and within the values of `before` around each cell.
  bool is_bounded(const double* before, const double* accurate, FieldRange limits,
                  double slack) const;
  /// Bounds each cell by `limits`, and by `before` and `bounded` around it. Whatever the faces do
  /// not explain of the difference counts as the cell's own: boundaries, wells, sources, reactions.
  void start(const double* before, const double* bounded, const double* accurate, FieldRange limits,
             double slack);

  /// Finds how much to cut, and raises `own_cuts` to the share of each cell's own amount. False if
  /// every cell is within bounds.
  bool find_cuts(int sweep, double* own_cuts);
  void cut(const double* own_cuts);
  /// Writes the corrected values, and returns the sum of the own amounts that were cut.
  double finish(double* values) const;

 private:
  const Mesh<B>& mesh_;
  FaceFields<B> moved_;
  Buffer<B> storage_;
  Buffer<B> own_;
  Buffer<B> lowest_;
  Buffer<B> highest_;
  Buffer<B> cuts_;
  const double* bounded_ = nullptr;
  double negligible_ = 0;
  double own_at_start_ = 0;
};

}  // namespace septa
