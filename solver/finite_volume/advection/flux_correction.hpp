#pragma once
// Flux-corrected transport: takes a bounded solution as far towards an accurate one as the bounds
// allow, by moving amounts between cells, so that nothing is lost.
//
// Zalesak's (1979) limiter lets into a cell only what it could hold if nothing left. At large steps
// far more passes through a cell than it holds, and that would cut nearly everything. This one
// starts from the accurate solution instead. A cell that is overfilled hands its excess back to
// those that supplied it, in proportion, and they do the same in the next sweep.
//
// A cut is exactly the excess. Deeper cuts would settle sooner, but each would magnify whatever
// error it was given, sweep after sweep, until rounding decided the result.

#include "grid/mesh.hpp"
#include "solver/finite_volume/advection/reaction_amounts.hpp"
#include "solver/finite_volume/diffusion/diffusion_view.hpp"
#include "solver/finite_volume/face_fields.hpp"
#include "solver/finite_volume/field_range.hpp"

namespace septa {

/// What the correction brings each cell, and the room that the cell has for it.
struct CorrectionView {
  Layout layout;
  std::array<FaceView<double>, 3> moved;
  SharedAmounts reactions;
  DiffusionView medium;
  CellView<double> own;
  CellView<double> least;  ///< change from the bounded value
  CellView<double> most;
  bool* stirred;  ///< whether the last sweep may have changed what its faces bring

  SEPTA_HD double through_faces(Index cell) const { return brought_in(layout, moved, cell); }
  SEPTA_HD double within(Index cell) const { return own[cell] + reactions.sum(cell); }
};

template <class B>
class FluxCorrection {
 public:
  /// The storage of `medium` must stay as it is. The `work` fields are borrowed from start() to
  /// finish().
  FluxCorrection(const Mesh<B>& mesh, const DiffusionView& medium, const SharedAmounts& reactions,
                 std::array<CellView<double>, 4> work);

  /// What the accurate solution moves through each face beyond the bounded one; for the caller to
  /// fill. Faces on boundaries stay zero.
  FaceFields<B>& moved() { return moved_; }

  /// True if `accurate` lies within `limits` and within the values of `before` around each cell.
  bool is_bounded(CellView<const double> before, CellView<const double> accurate, FieldRange limits,
                  double slack) const;
  /// Raises the share of these amounts that each cell withholds, until `bounded` can take the rest
  /// within the limits.
  void limit_grant(CellView<const double> amounts, CellView<const double> bounded,
                   FieldRange limits, CellView<double> shares) const;
  /// Adds that rest to the bounded solution, so that it is never cut. Nonlinear reactions could not
  /// otherwise be cut by one share in all the scalars that they join. Takes what is withheld from
  /// the accurate solution, and returns its sum.
  double grant(CellView<const double> amounts, CellView<const double> shares,
               CellView<double> bounded, CellView<double> accurate) const;
  /// Bounds each cell by `limits`, and by `before` and `bounded` around it. Whatever faces and
  /// shared reactions do not explain of the difference counts as the cell's own: boundaries, wells,
  /// sources and decay.
  void start(CellView<const double> before, CellView<const double> bounded,
             CellView<const double> accurate, FieldRange limits, double slack);
  /// Cuts what takes cells out of their bounds, and asks for the same of the shared reactions.
  /// Returns the excess that there was, as a share of what the step moves.
  double sweep();
  /// Writes the bounded values plus this share of the correction, less any excess that is left.
  /// Returns by how much less enters the grid than in the accurate solution.
  double finish(double share, CellView<double> values) const;

  void cut_faces();

 private:
  const Mesh<B>& mesh_;
  FaceFields<B> moved_;
  Buffer<B, bool> stirred_;
  CellView<double> cuts_;  ///< the share to take off all that enters or, if negative, that leaves
  CorrectionView view_;
  CellView<const double> bounded_{};
  FieldRange limits_;
  double negligible_ = 0;
  double entered_at_start_ = 0;
  double size_of_step_ = 0;
};

}  // namespace septa
