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
/// On the pattern of a power of the matrix, without entries below `threshold`; see FilteredPower.
/// The first refresh() fixes that pattern, and is the only one to allocate.
template <class B>
PreconditionerPointer<B> make_fsai(const CsrMatrix<B>& matrix, int power, double threshold);
/// With a power and a threshold that suit the matrix.
template <class B>
PreconditionerPointer<B> make_fsai(const CsrMatrix<B>& matrix);
/// fsai+ic0. Its patterns are fixed in the same way.
template <class B>
PreconditionerPointer<B> make_two_stage(const CsrMatrix<B>& matrix);

/// `kind` is ic0, ilu0 or ssor.
template <class B>
PreconditionerPointer<B> make_triangular(const CsrMatrix<B>& matrix, Preconditioning kind);
/// The same for 3, 5 or 7 points, as a wavefront. Couplings into the halo are left out.
template <class B>
PreconditionerPointer<B> make_triangular(const StencilMatrix<B>& star, Preconditioning kind);

}  // namespace septa
