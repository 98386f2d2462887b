#pragma once
// FSAI on any pattern, with the two ways of dealing out threads of Wang, Zhang and Gao (2026).

#include "kernels/fsai_choice.hpp"
#include "kernels/fsai_pattern.hpp"

namespace septa {

/// Which rows each launch takes. A team of 4 to 32 lanes gathers and solves a row's system.
template <class B>
class FsaiPlan {
 public:
  FsaiPlan(SparseRows<B>& factor, FsaiKernel kernel);

  /// Writes the values of G from the lower triangle of `matrix`. Allocates nothing.
  void compute(const CsrView& matrix, SparseRows<B>& factor) const;

 private:
  std::array<int, fsai_bins> rows_in_bin_{};
  Buffer<B, int> binned_rows_;  ///< empty if all rows are in one bin
};

/// Looks at a few hundred rows of a pattern.
template <class B>
PatternGraph sample_graph(SparseRows<B>& factor);

/// Writes the entries of G A Gᵀ that lie on the pattern of `product`.
template <class B>
void compute_congruence(B backend, const CsrView& factor, const CsrView& matrix,
                        const CsrView& product);

}  // namespace septa
