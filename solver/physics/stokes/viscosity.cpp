#include "solver/physics/stokes/viscosity.hpp"

#include "kernels/global_sum.hpp"
#include "solver/finite_volume/diffusion/thin_zones.hpp"
#include "solver/finite_volume/staggered/strain_rate.hpp"

namespace septa {
namespace {

/// Weighted by volume, so that layers which meet at a face shear in series. Skips dry cells.
struct HarmonicMean {
  double volume = 0;
  double fluidity = 0;

  SEPTA_HD void add(const Geometry& geometry, CellView<const double> viscosity, Cell cell) {
    const double own = viscosity[cell];
    const double weight = own > 0 ? geometry.volume(cell) : 0;
    volume += weight;
    fluidity += weight / (own > 0 ? own : 1);
  }
  SEPTA_HD double value() const { return volume > 0 ? volume / fluidity : 0; }
};

/// Copies the samples, and says whether any differs from what it replaces.
template <class B>
bool take_samples(B backend, const Geometry& geometry, CellView<const double> samples,
                  CellView<double> centres) {
  const Sum changes =
      global_total(backend, "take_viscosity", geometry.domain, [=] SEPTA_HD(Cell cell) {
        const bool changed = centres[cell] != samples[cell];
        centres[cell] = changed ? samples[cell] : centres[cell];
        return Sum{{changed ? 1.0 : 0.0}};
      });
  return changes.sum() > 0;
}

template <class B>
ViscositySpread find_spread(B backend, const Subdomain& domain, CellView<const double> centres) {
  const auto found = global_total(backend, "viscosity_spread", domain, [=] SEPTA_HD(Cell cell) {
    const double own = centres[cell];
    double stiffest = own;
    SEPTA_UNROLL
    for (int side = 0; side < 6; ++side) {
      const double next = centres[cell + outward(side) * domain.step(axis_of(side))];
      stiffest = next > stiffest ? next : stiffest;
    }
    const double inverse = own > 0 ? 1 / own : 0;
    return Totals<0, 3>{{inverse, own, stiffest * inverse}};
  });
  return {1 / found.max(0), found.max(1), found.max(2)};
}

template <class B>
void fill_edges(B backend, const Subdomain& domain, double viscosity, double* edges) {
  for_each_cell(backend, "uniform_edges", domain.over(domain.with_halo()),
                [=] SEPTA_HD(Cell edge) { edges[edge] = viscosity; });
}

template <class B>
void average_to_edges(B backend, const Geometry& geometry, int along,
                      CellView<const double> centres, double* edges) {
  const int a = (along + 1) % 3;
  const int b = (along + 2) % 3;
  const Subdomain& domain = geometry.domain;
  const Range places = domain.over(domain.faces(a).box.with(b, 0, domain.cells(b) + 1));
  for_each_cell(backend, "edge_viscosity", places, [=] SEPTA_HD(Cell edge) {
    HarmonicMean mean;
    SEPTA_UNROLL
    for (int n = 0; n < 4; ++n)
      mean.add(geometry, centres,
               geometry.domain.shifted(geometry.domain.shifted(edge, a, -(n % 2)), b, -(n / 2)));
    edges[edge] = mean.value();
  });
}

}  // namespace

template <class B>
Viscosity<B>::Viscosity(const Mesh<B>& mesh, const Problem& problem, const Variables& scalars)
    : mesh_(mesh),
      scalars_(scalars),
      variables_(strain_rate_variable(problem) + 1),
      sampler_(mesh.geometry(), problem.flow.viscosity, Rule::positive, &variables_),
      centres_(mesh.new_field()) {
  for (int along = mesh.dimensions() == 2 || is_uniform() ? 2 : 0; along < 3; ++along)
    edges_[along] = mesh.new_field();
  const FieldValue& value = sampler_.value();
  if (value.names(pressure_variable(problem)) || value.names(strain_rate_variable(problem))) {
    pressure_ = mesh.new_field();
    strain_rate_ = mesh.new_field();
    StrainRate<B>::fill(mesh.domain(), 1, strain_rate());
    variables_.set(pressure_variable(problem), {pressure(), pressure()});
    variables_.set(strain_rate_variable(problem), {strain_rate(), strain_rate()});
  }
  follow_scalars();
  // So that checking a case finds a bad value. Scalars have no values yet.
  if (!value.follows_scalars()) sampler_.at_cells(0, centres_.data());
  centres_.zero();
  ThinZones<B>::require_none(mesh.geometry(), sampler_);
}

template <class B>
void Viscosity<B>::follow_scalars() {
  for (int n = 0; n + 2 < std::ssize(variables_.list()); ++n) variables_.set(n, scalars_[n]);
}

template <class B>
bool Viscosity<B>::update(double time, CellView<double> scratch) {
  if (std::exchange(is_sampled_, true) && !varies()) return false;
  const Geometry geometry = mesh_.geometry().uncut();
  follow_scalars();
  sampler_.at_cells(time, scratch);
  if (!take_samples(B{}, geometry, scratch, centres_.data())) return false;
  fill_halo(B{}, geometry.domain, centres_.data());
  spread_ = find_spread(B{}, geometry.domain, centres_.data());
  if (is_uniform()) fill_edges(B{}, geometry.domain, spread_.highest, edges_[2].data());
  for (int along = 0; !is_uniform() && along < 3; ++along)
    if (!edges_[along].empty())
      average_to_edges(B{}, geometry, along, centres_.data(), edges_[along].data());
  return true;
}

template class Viscosity<CompiledBackend>;

}  // namespace septa
