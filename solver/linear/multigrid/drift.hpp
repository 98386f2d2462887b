#pragma once

#include "solver/linear/preconditioners.hpp"

namespace septa::multigrid {

/// For a star matrix of diffusion with a drift that dominates in places, as gravity does in thin
/// films and in soils. A V-cycle on its diffusive part removes the smooth error, and ILU(0) of the
/// matrix itself then follows the drift. Keeps a reference to the matrix.
template <class B>
class DriftMultigrid final : public Preconditioner<B> {
 public:
  explicit DriftMultigrid(const StencilMatrix<B>& matrix);

  /// While it keeps that, refresh() renews only the factors, which are cheap.
  void keep_hierarchy(bool keeps) { keeps_hierarchy_ = keeps; }
  std::string refresh() override;
  void apply(double* r, double* z, double* dot) override;
  bool is_replayable() const override { return true; }

 private:
  const StencilMatrix<B>& matrix_;
  StencilMatrix<B> symmetric_;
  PreconditionerPointer<B> cycle_;
  PreconditionerPointer<B> factors_;
  Buffer<B> spare_;  ///< in place of a second band
  bool keeps_hierarchy_ = false;
};

}  // namespace septa::multigrid
