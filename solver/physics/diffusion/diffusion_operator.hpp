#pragma once

#include "kernels/stencil_matrix.hpp"
#include "solver/physics/budget.hpp"
#include "solver/physics/diffusion/connections.hpp"
#include "solver/physics/diffusion/medium.hpp"
#include "solver/physics/diffusion/scalar_boundaries.hpp"
#include "solver/physics/diffusion/uniform_medium.hpp"

namespace septa {

/// The discrete right-hand side of a diffusion equation, at one time. Fields passed to it need
/// apply_boundaries() first.
template <class B>
class DiffusionOperator {
 public:
  /// Keeps references to `mesh` and `equation`. Starts at time 0.
  DiffusionOperator(const Mesh<B>& mesh, const DiffusionEquation& equation,
                    const Fluid& fluid = {});

  const Mesh<B>& mesh() const { return mesh_; }
  const DiffusionEquation& equation() const { return equation_; }
  const DiffusionView& view() const { return view_; }
  const Medium<B>& medium() const { return medium_; }
  const ScalarBoundaries<B>& boundaries() const { return boundaries_; }
  const std::optional<UniformMedium>& uniform() const { return uniform_; }

  /// Null without wells and exchanges.
  Connections<B>* connections() { return connections_ ? &*connections_ : nullptr; }
  const Connections<B>* connections() const { return connections_ ? &*connections_ : nullptr; }

  /// Resamples whatever varies in time or follows scalars.
  void set_time(double time);
  double time() const { return time_; }
  void archive(const ArchiveGroup& state);
  bool matrix_varies_in_time() const {
    return medium_.varies_in_time() || boundaries_.transfer_varies_in_time() ||
           (connections_ && connections_->conductance_varies_in_time());
  }
  /// Grows whenever the coefficients of the matrix change.
  Index revision() const { return revision_; }

  /// Call when the flows that disperse have changed.
  void resample();
  /// Call when exchanges have been cut off or connected.
  void store_ties();
  /// Connects every exchange, so that no region seems closed for being cut off just now.
  void connect_all();
  /// Cuts the faces normal to an axis where `blocked` is negative. For constant coefficients.
  void close_faces(int axis, const double* blocked);

  void apply_boundaries(double* temperature) const { boundaries_.apply(temperature); }
  /// The net heat [W] entering each cell. Formed from differences, so no datum disturbs it.
  /// Fills the halos of `stale` as it works.
  void net_inflow(const double* temperature, double* inflow, const FieldSet& stale = {});
  /// The same without what add_extra_inflow() adds, nor wells and exchanges.
  void two_point_inflow(const double* temperature, double* inflow,
                        const FieldSet& stale = {}) const;
  /// Adds the part of net_inflow() that comes from the force and from cross terms.
  void add_extra_inflow(const double* temperature, double* inflow);
  /// The whole flow [W] along +axis through each face.
  void face_flows(const double* temperature, int axis, double* flows) const;
  /// What enters through each boundary and from the sources.
  Inflows inflows(const double* temperature, bool with_cross_terms = true);
  Budget sources() const { return sources_; }
  /// What the sources bring into each cell, for a fluid that carries scalars; otherwise null.
  const double* recharge() const { return recharge_.data(); }

  Arms arms() const;
  /// The matrix of rate × storage − ∂(net inflow)/∂T. Isolated cells get a row of zeros.
  void assemble(double rate, const StencilView& matrix) const;
  /// The largest total conductance / storage, which bounds the operator's eigenvalues at twice
  /// that. Infinite if an active cell has no storage.
  double fastest_rate() const;

 private:
  void sample_matrix_data();
  void sample_supply();

  const Mesh<B>& mesh_;
  const DiffusionEquation& equation_;
  DiffusionView view_;
  Medium<B> medium_;
  ScalarBoundaries<B> boundaries_;
  std::optional<UniformMedium> uniform_;
  std::optional<Connections<B>> connections_;
  Sampler<B> source_;
  Buffer<B, PointInCell> points_;
  Buffer<B> point_rates_;
  Buffer<B> point_shares_;
  std::vector<double> host_point_rates_;
  Buffer<B> supply_;
  Buffer<B> recharge_;
  Buffer<B> leak_;
  Buffer<B> ties_;
  Buffer<B> cross_flows_;
  Budget sources_;
  bool sources_vary_ = false;
  double time_ = 0;
  Index revision_ = 0;
};

/// Reports a scalar's fluxes. `carried` is by boundary number, and may leave the solids out.
template <class B>
void add_boundary_fluxes(const Mesh<B>& mesh, const std::string& name, const Inflows& conducted,
                         std::span<const double> carried, Readings& readings) {
  Named<double>& whole = readings.boundary_flux.emplace_back(name, Named<double>{}).second;
  Named<double>& diffusive = readings.diffusive_flux.emplace_back(name, Named<double>{}).second;
  for (const int boundary : mesh.boundaries()) {
    whole.push_back(
        diffusive.emplace_back(mesh.boundary_name(boundary), conducted.through[boundary]));
    if (boundary < std::ssize(carried)) whole.back().second += carried[boundary];
  }
}

}  // namespace septa
