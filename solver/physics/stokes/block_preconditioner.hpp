#pragma once
// An approximate inverse of the block diagonal [A 0; 0 S], where S = Gᵀ A⁻¹ G.
//
// S⁻¹ is the sum of two limits. Short waves of pressure meet only the local viscosity, and give
// 2μ/volume. Long ones push fluid as through a porous medium, whose mobility is the velocity that
// a unit force drives; that gives a V-cycle on a Darcy matrix. It is what finds the pressure in
// weak pockets and along narrow channels. Stiff bodies are all but held while the mobility is
// found, which reveals the gaps between them.

#include "solver/linear/preconditioners.hpp"
#include "solver/physics/stokes/null_spaces.hpp"
#include "solver/physics/stokes/viscous_multigrid.hpp"

namespace septa {

template <class B>
class BlockPreconditioner final : public Preconditioner<B> {
 public:
  /// Keeps both references. `room` holds three block vectors. refresh() overwrites them all, and
  /// apply() the first.
  BlockPreconditioner(const StokesOperator<B>& stokes, const NullSpaces<B>& null_spaces,
                      double* room);

  std::string refresh() override;
  void apply(double* r, double* z, double* dot) override;
  bool is_replayable() const override { return true; }

 private:
  void set_up_darcy();

  const StokesOperator<B>& stokes_;
  const ClosedRegions<B>& regions_;
  double* room_;
  ViscousMultigrid<B> viscous_;
  std::optional<StencilMatrix<B>> darcy_;
  PreconditionerPointer<B> darcy_cycle_;
  bool has_long_waves_ = false;
};

}  // namespace septa
