#pragma once
// Working on the core of a subdomain while its halos are on their way.

#include <numeric>

#include "kernels/subdomain.hpp"

namespace septa {

/// The interior in pieces: first the cells that read nothing from another rank, then the rest.
std::vector<Box> core_and_shell(const Subdomain& domain);

/// Fills the halo across one axis alone.
template <class B>
void fill_halo_along(B backend, const Subdomain& domain, int axis, double* field) {
  fill_halo(backend, domain.unlinked((axis + 1) % 3).unlinked((axis + 2) % 3), field);
}

/// Room on the device for one sum from each such piece.
template <class B>
double* sums_of_pieces() {
  static auto* const sums = new Buffer<B>(7);  // never destroyed: CUDA may unload first
  return sums->data();
}

/// Fills the halos of `set`, and calls visit(cells, sum) to cover the interior once. Unless `dot`
/// is null, each call must leave its share at `sum`, and `dot` gets the total over all ranks.
template <class B, class Visit>
void overlap_halos(const Subdomain& domain, const FieldSet& set, double* dot, Visit visit) {
  Halos<B>::start(domain, set);
  if (domain.communicator->size() == 1) return visit(domain, dot);

  const std::vector<Box> pieces = set.is_empty() ? std::vector{domain.box} : core_and_shell(domain);
  double* sums = dot == nullptr ? nullptr : sums_of_pieces<B>();
  for (std::size_t n = 0; n < pieces.size(); ++n) {
    visit(domain.over(pieces[n]), dot == nullptr ? nullptr : sums + n);
    if (n == 0) Halos<B>::finish(domain, set);
  }
  if (dot == nullptr) return;
  std::vector<double> shares(pieces.size());
  B::download(shares.data(), sums, shares.size() * sizeof(double));
  double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  domain.communicator->sum({&total, 1});
  B::upload(dot, &total, sizeof total);
}

}  // namespace septa
