#pragma once

#include <functional>

#include "kernels/later.hpp"
#include "kernels/stencil_matrix.hpp"
#include "solver/finite_volume/diffusion/medium.hpp"
#include "solver/finite_volume/diffusion/point_sources.hpp"
#include "solver/finite_volume/diffusion/scalar_boundaries.hpp"
#include "solver/finite_volume/diffusion/uniform_medium.hpp"
#include "solver/finite_volume/ground/barriers.hpp"
#include "solver/finite_volume/ground/wetting.hpp"
#include "solver/finite_volume/storage.hpp"
#include "solver/finite_volume/wells/connections.hpp"
#include "solver/problem/budget.hpp"
#include "solver/problem/diagnostics.hpp"

namespace septa {

/// The discrete right-hand side of a diffusion equation, at one time. Fields passed to it need
/// apply_boundaries() first.
template <class B>
class DiffusionOperator {
 public:
  /// Keeps references to `mesh` and `equation`. Starts at time 0.
  DiffusionOperator(const Mesh<B>& mesh, const DiffusionEquation& equation, const Fluid& fluid = {},
                    Unknowns unknowns = {});
  DiffusionOperator(const DiffusionOperator&) = delete;
  DiffusionOperator& operator=(const DiffusionOperator&) = delete;

  const Mesh<B>& mesh() const { return mesh_; }
  const DiffusionEquation& equation() const { return equation_; }
  const DiffusionView& view() const { return view_; }
  const Medium<B>& medium() const { return medium_; }
  /// For a ConductanceLoan.
  std::array<FaceView<double>, 3> conductances() { return medium_.conductances(); }
  Storage<B>& storage() { return storage_; }
  const Storage<B>& storage() const { return storage_; }
  const ScalarBoundaries<B>& boundaries() const { return boundaries_; }
  const PointSources<B>& point_sources() const { return points_; }
  const std::optional<UniformMedium>& uniform() const { return uniform_; }

  /// Null without wells and exchanges.
  Connections<B>* connections() { return connections_ ? &*connections_ : nullptr; }
  const Connections<B>* connections() const { return connections_ ? &*connections_ : nullptr; }

  /// Null if the ground is always full.
  Wetting<B>* wetting() { return wetting_ ? &*wetting_ : nullptr; }
  const Wetting<B>* wetting() const { return wetting_ ? &*wetting_ : nullptr; }
  /// True if it is nonlinear by a water table, a soil, or limits on its connections.
  bool has_kinks() const { return wetting_ || (connections_ && connections_->have_kinks()); }

  /// Gives the cells of fixed heads their values. It comes before set_time().
  void hold(double time, CellView<double> values);
  /// Resamples whatever varies in time, or names a variable that has been set since the last call.
  void set_time(double time);
  /// Says that the variables will not have changed by the next set_time(), but for their start.
  /// See Medium; it takes effect at the next set_time().
  void freeze(CellView<const double> liquid) {
    medium_.freeze(liquid);
    named_revision_ = -1;
  }
  void keep_medium() { keeps_medium_ = true; }
  double time() const { return time_; }
  bool matrix_varies() const {
    return wetting_ || medium_.varies() || boundaries_.conductance_varies() ||
           (connections_ && connections_->conductance_varies());
  }
  bool data_varies() const { return data_varies_; }
  /// True if some coefficient depends on the unknowns that are solved for together.
  bool is_nonlinear() const { return is_nonlinear_; }
  /// The key of a coefficient that is not finite at the present values, or else nothing.
  std::string undefined_coefficient() const;
  /// Throws if a coefficient is not finite there, or negative.
  void require_valid() const;
  /// True if a source or a boundary brings more where there is more.
  bool may_grow() const { return source_may_grow_ || boundaries_.may_grow(); }
  /// Grows whenever the coefficients of the matrix change.
  Index revision() const { return revision_; }

  /// Call when the flows that disperse have changed.
  void resample();
  /// Cuts off or connects the exchanges to suit a pressure. Without one it connects them all, so
  /// that no region seems closed for being cut off just now.
  void reconnect(CellView<const double> pressure);
  /// Lets turbulent films stand for the half cells at boundary faces; see WallMedium. Keeps the
  /// pointer. Returns true if that has changed the faces' laws.
  bool set_films(const double* films);
  /// See DiffusionView::remainder.
  void set_remainder(CellView<const double> remainder) { view_.remainder = remainder; }
  /// Calls write(axis, conductances), for a caller that knows them better. The coefficients must be
  /// constant.
  void set_conductances(const std::function<void(int, FaceView<double>)>& write);

  void apply_boundaries(AnyField temperature) const { boundaries_.apply(temperature); }
  /// The net heat [W] entering each cell. Formed from differences, so no datum disturbs it.
  /// Fills the halos of `stale` as it works.
  void net_inflow(CellView<const double> temperature, CellView<double> inflow,
                  const FieldSet& stale = {});
  /// Adds the part of net_inflow() that comes from the force and from cross terms.
  void add_extra_inflow(CellView<const double> temperature, CellView<double> inflow,
                        bool with_cross_terms = true);
  /// The whole flow [W] along +axis through each face.
  void face_flows(CellView<const double> temperature, int axis, FaceView<double> flows,
                  bool with_cross_terms = true) const;
  /// What enters through each boundary and from the sources.
  Inflows inflows(CellView<const double> temperature, bool with_cross_terms = true) {
    return inflows_later(temperature, with_cross_terms)();
  }
  /// Cross terms need double precision.
  Later<Inflows> inflows_later(AnyValues temperature, bool with_cross_terms);
  /// The root sum of squares of the flows through the faces.
  double flow_norm(CellView<const double> temperature) const;
  Budget sources() const { return sources_; }
  /// Volume × ∂source/∂variable, by one of the coupled ones; null if the source does not name it.
  CellView<const double> source_slopes(int variable) const {
    return source_slopes_[unknowns_.place_of(variable)].data();
  }
  /// The sources at points.
  Budget sources_at_points() const { return at_points_; }
  /// Σ |∂source/∂u| over the cells: what the sources are like as a conductance.
  double source_conductance() const { return source_conductance_; }
  /// What the sources bring into each cell, for a fluid that carries scalars; otherwise null.
  CellView<const double> recharge() const { return recharge_.data(); }

  /// What the sampled coefficients add to the Jacobian by a variable. Adds the terms within cells
  /// to `in_cell`.
  Linearisation linearised(int variable, double rate, CellView<double> in_cell);
  /// Adds the cross terms and the bores to a matrix that holds the Jacobian of a ScalarLaw.
  void complete(const StencilView& matrix, bool with_cross_terms) const;

  struct Rates {
    /// The largest conductance / storage; the operator's eigenvalues are below twice that.
    double fastest = 0;
    double of_source = 0;  ///< the largest Σ |slope| / storage
    bool all_cells_store = true;
  };
  Rates rates() const;
  /// The most that the source, over the capacity, varies between the variables' start and end, in
  /// the cells where it does not do so smoothly.
  double abrupt_source_change() const;
  /// The ratio of the best conductor to the worst, counting the storage in a step at this rate.
  double contrast(double rate) const;

  void sample_nonlinear_source();
  void clear_held_capacity();

 private:
  void sample_matrix_data(bool with_medium = true);
  WallMedium at_walls() const;
  void store_connected();
  Index revision_of_variables() const;
  void sample_supply();

  const Mesh<B>& mesh_;
  const DiffusionEquation& equation_;
  Unknowns unknowns_;
  DiffusionView view_;
  Medium<B> medium_;
  Storage<B> storage_;
  ScalarBoundaries<B> boundaries_;
  std::optional<UniformMedium> uniform_;
  std::optional<Connections<B>> connections_;
  std::optional<Barriers<B>> barriers_;
  std::optional<Wetting<B>> wetting_;
  CellView<const double> whole_capacity_;  ///< that of held cells too
  Buffer<B> unheld_capacity_;
  bool holds_pointwise_heads_ = false;
  Sampler<B> source_;
  PointSources<B> points_;
  Buffer<B> supply_;
  Buffer<B> recharge_;
  Buffer<B> leak_;
  Buffer<B> films_beyond_;
  Buffer<B> connected_;
  std::vector<Buffer<B>> source_slopes_;  ///< by coupled variable; empty where it is not named
  Buffer<B> cross_flows_;
  Budget sources_;
  Budget at_points_;
  double source_conductance_ = 0;
  std::vector<int> named_;
  Index named_revision_ = 0;
  bool keeps_medium_ = false;
  bool sources_vary_ = false;
  bool source_may_grow_ = false;
  bool data_varies_ = false;
  bool is_nonlinear_ = false;
  double time_ = 0;
  Index revision_ = 0;
  mutable Index contrast_revision_ = -1;
  mutable double steady_contrast_ = 1;
};

/// Reports a scalar's fluxes. `carried` is by boundary number, and may leave the solids out.
template <class B>
void add_boundary_fluxes(const Mesh<B>& mesh, const std::string& name, const Inflows& conducted,
                         std::span<const double> carried, Diagnostics& diagnostics) {
  Named<double>& whole = diagnostics.boundary_flux.emplace_back(name, Named<double>{}).second;
  Named<double>& diffusive = diagnostics.diffusive_flux.emplace_back(name, Named<double>{}).second;
  for (const int boundary : mesh.boundaries()) {
    whole.push_back(
        diffusive.emplace_back(mesh.boundary_name(boundary), conducted.through[boundary]));
    if (boundary < std::ssize(carried)) whole.back().second += carried[boundary];
  }
}

}  // namespace septa
