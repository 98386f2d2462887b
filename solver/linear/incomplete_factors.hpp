#pragma once

#include <string>

#include "kernels/csr_matrix.hpp"
#include "solver/linear/settings.hpp"

namespace septa {

/// IC(0), ILU(0) or SSOR of a CSR matrix, whose arrays must outlive this.
template <class B>
class IncompleteFactors {
 public:
  IncompleteFactors(const Subdomain& domain, const CsrView& matrix, Index entries,
                    Preconditioning kind);

  /// As in Preconditioner.
  std::string refresh();
  void solve(const double* b, double* x);

 private:
  Subdomain domain_;
  CsrView matrix_;
  Preconditioning kind_;
  Buffer<B> factors_;
  Buffer<B> half_;
};

}  // namespace septa
