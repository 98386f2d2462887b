#include "solver/linear/multigrid/drift.hpp"

#include "kernels/global_sum.hpp"
#include "kernels/product.hpp"
#include "solver/linear/multigrid/multigrid.hpp"

namespace septa::multigrid {
namespace {

/// Each link takes the harmonic mean of its two entries, and each column keeps its sum, the
/// storage. What a drift carries off counts as lost, by the square of its Péclet number, so that
/// the cycle spreads a correction no further than diffusion would.
template <class B>
void load_diffusion(B backend, const Subdomain& domain, StencilView matrix, StencilView part) {
  for_each_cell(backend, "diffusive_part", domain, [=] SEPTA_HD(Cell cell) {
    double storage = matrix.centre[cell];
    double links = 0;
    const auto link = [&](double in_row, double in_column) {
      const double both = in_row + in_column;
      const double inverse = both < 0 ? 1 / both : 0;
      const double mean = 2 * in_row * (in_column * inverse);
      const double drift = in_column < in_row ? in_column - in_row : 0;
      storage += in_column;
      links -= mean + drift * (drift * inverse);
      return mean;
    };
    for (int a = 0; a < matrix.bands; ++a) {
      part.lower[a][cell] = link(matrix.lower[a][cell], matrix.upper[a][cell + matrix.offset[a]]);
      link(matrix.upper[a][cell], matrix.lower[a][cell - matrix.offset[a]]);
    }
    // A sum that rounding has swallowed must still leave the matrix definite.
    const double least = 1e-14 * matrix.centre[cell];
    part.centre[cell] = (storage > least ? storage : least) + links;
  });
}

/// A cell that has run dry, or wetted, changes its row by many orders of magnitude. A cycle for the
/// old rows would then give such cells any value, unseen in the norm of the residual.
template <class B>
bool has_other_scales(B backend, const Subdomain& domain, const double* now, const double* before) {
  constexpr double factor = 1e3;
  const auto differs = [=] SEPTA_HD(Cell cell) {
    return Sum{
        {now[cell] > factor * before[cell] || before[cell] > factor * now[cell] ? 1.0 : 0.0}};
  };
  return global_total(backend, "changed_scales", domain, differs).sum() > 0;
}

struct Corrected {
  const double* z;
  const double* correction;
  SEPTA_HD double operator()(Cell cell) const { return z[cell] + correction[cell]; }
};

}  // namespace

template <class B>
DriftMultigrid<B>::DriftMultigrid(const StencilMatrix<B>& matrix)
    : matrix_(matrix),
      symmetric_(matrix.domain(), matrix.bands(), Symmetry::symmetric),
      cycle_(make_multigrid(symmetric_)),
      factors_(make_triangular(matrix, Preconditioning::ilu0)),
      spare_(matrix.view().bands > 1 ? 0 : matrix.domain().size) {}

template <class B>
std::string DriftMultigrid<B>::refresh() {
  factors_->refresh();
  const StencilView& matrix = matrix_.view();
  if (keeps_hierarchy_ &&
      !has_other_scales(B{}, matrix_.domain(), matrix.centre, symmetric_.view().centre))
    return {};
  for (int a = 0; a < matrix.bands; ++a)
    fill_halos(B{}, matrix_.domain(), {matrix.lower[a], matrix.upper[a]});
  load_diffusion(B{}, matrix_.domain(), matrix, symmetric_.view());
  symmetric_.share_rows();
  return cycle_->refresh();
}

template <class B>
void DriftMultigrid<B>::apply(double* r, double* z, double* dot) {
  // Once it is set up, the cycle reads only the diagonal of its matrix.
  double* left = symmetric_.view().lower[0];
  double* correction = spare_.empty() ? symmetric_.view().lower[1] : spare_.data();
  cycle_->apply(r, z, nullptr);
  matrix_.multiply(z, left);
  for_each_cell(B{}, "left_by_cycle", matrix_.domain(),
                [=] SEPTA_HD(Cell cell) { left[cell] = r[cell] - left[cell]; });
  factors_->apply(left, correction, nullptr);
  store_product(B{}, matrix_.domain(), Corrected{z, correction}, z, r, dot);
}

template class DriftMultigrid<CompiledBackend>;

}  // namespace septa::multigrid
