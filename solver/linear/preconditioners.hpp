#pragma once
// Each keeps a reference to its matrix.

#include <memory>

#include "kernels/csr_matrix.hpp"
#include "solver/linear/operator.hpp"
#include "solver/linear/settings.hpp"

namespace septa {

template <class B>
using PreconditionerPointer = std::shared_ptr<Preconditioner<B>>;

/// With a null `diagonal`, the identity.
template <class B>
PreconditionerPointer<B> make_jacobi(const Subdomain& domain, const double* diagonal);
template <class B>
PreconditionerPointer<B> make_jacobi(const StencilMatrix<B>& matrix) {
  return make_jacobi<B>(matrix.domain(), matrix.view().centre);
}
/// Solves exactly along the most strongly coupled axis, and ignores the others.
template <class B>
PreconditionerPointer<B> make_line_solver(const StencilMatrix<B>& matrix);

template <class B>
PreconditionerPointer<B> make_fsai(const StencilMatrix<B>& matrix);
template <class B>
PreconditionerPointer<B> make_fsai(const CsrMatrix<B>& matrix);
/// `kind` is ic0, ilu0 or ssor.
template <class B>
PreconditionerPointer<B> make_triangular(const CsrMatrix<B>& matrix, Preconditioning kind);

}  // namespace septa
