#pragma once

#include "solver/physics/diffusion/reactions.hpp"
#include "solver/physics/transport/advection_terms.hpp"
#include "solver/physics/transport/injection.hpp"

namespace septa {

/// The monotone operator obeys a maximum principle. The accurate one adds the steepening of
/// advection and the cross terms of a full tensor.
enum class Order { monotone, accurate };

/// The discrete right-hand side of one scalar's equation, under given flows and at one time.
template <class B>
class TransportOperator {
 public:
  /// For one scalar of the problem. Keeps references to both.
  TransportOperator(const Mesh<B>& mesh, const Problem& problem, int scalar);
  TransportOperator(const TransportOperator&) = delete;
  TransportOperator& operator=(const TransportOperator&) = delete;

  const Scalar& scalar() const { return scalar_; }
  int number() const { return number_; }
  const DiffusionOperator<B>& diffusion() const { return diffusion_; }
  const AdvectionTerms<B>& advection() const { return advection_; }
  const Reactions<B>& reactions() const { return reactions_; }
  /// Grows whenever the coefficients of the matrix change.
  Index revision() const { return revision_; }
  const std::vector<std::string>& remarks() const { return remarks_; }
  void remark(const std::string& text);

  /// Refuses prescribed inlets without a value. The flows need not have been solved for.
  void check_inlets(const FluidFlows& flows, bool solved);
  void update(const FluidFlows& flows, double time);

  bool has_cross_terms() const { return has_cross_terms_; }
  bool has_deferred_cross_terms() const { return has_cross_terms_ && !cross_matrix_; }
  /// Fixes the steepening at that of these values, which makes the accurate operator linear.
  void freeze(double* values);
  /// The fixed part of the flows through the faces; a caller may add to it after freeze().
  const FaceFields<B>& frozen_flows() const { return frozen_; }
  /// From now on the accurate operator has no cross terms, but for what is frozen.
  void defer_cross_terms() { cross_matrix_.reset(); }
  bool defers_cross_terms() const { return diffusion_.view().has_cross_terms() && !cross_matrix_; }

  /// The own field among `values` needs its boundaries applied.
  void net_inflow(const ScalarFields& values, Order order, double* inflow);
  /// The monotone operator's ties to boundaries and entering fluid, beside those of conduction.
  void store_ties(double* diagonal) const;
  /// Whether the operator has linear terms beyond the star stencil, and minus their inflow.
  bool has_border(Order order) const;
  void multiply_border(double* values, Order order, double* outflow);

  /// As in AdvectionTerms. `scratch` is a field.
  void add_face_flows(const double* values, const double* datum, Order order, double weight,
                      const FaceFields<B>& flows, double* scratch) const;
  /// What enters from all boundaries, sources and reactions.
  Budget budget(const ScalarFields& values);
  /// The scale of Darcy's flows, times the fluid's capacity.
  double carrying_scale() const {
    return flows_.inner == nullptr ? 0
                                   : flows_.inner->throughput * scalar_.fluid_capacity.at({}, 0);
  }
  const DataRange& data() const { return data_; }
  void report(const FluidFlows& flows, const double* values, Readings& readings);

 private:
  bool crosses(Order order) const {
    return order == Order::accurate && has_cross_terms_ && cross_matrix_;
  }
  void follow_cross_terms();
  void measure_data();

  const Mesh<B>& mesh_;
  const Scalar& scalar_;
  int number_;
  FluidFlows flows_{{}, nullptr, -1};
  DiffusionOperator<B> diffusion_;
  AdvectionTerms<B> advection_;
  Injection<B> injection_;
  Reactions<B> reactions_;
  FaceFields<B> frozen_;
  DataRange data_;
  std::optional<StencilMatrix<B>> cross_matrix_;
  bool has_cross_terms_ = false;

  Index diffusion_revision_ = -1;
  Index revision_ = 0;
  std::vector<std::string> remarks_;
};

}  // namespace septa
