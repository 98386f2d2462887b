#pragma once

#include "solver/finite_volume/diffusion/medium.hpp"

namespace septa {

/// Puts each barrier in series with the faces that it lies on. Refuses one that lies on none.
template <class B>
class Barriers {
 public:
  /// Keeps a reference to the mesh.
  Barriers(const Mesh<B>& mesh, const std::vector<Barrier>& barriers);

  /// `conductance` has that of the ground alone.
  void apply(const std::array<FaceView<double>, 3>& conductance) const;
  /// Of the walls on each face, in full ground.
  std::array<FaceView<const double>, 3> resistances() const { return resistances_.view(); }

  void add(const Barrier& barrier);

 private:
  const Mesh<B>& mesh_;
  FaceFields<B> resistances_;
  FaceFields<B> losses_;  ///< 1 less the factor
};

}  // namespace septa
