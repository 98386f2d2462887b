#pragma once

#include "solver/finite_volume/advection/advection_terms.hpp"
#include "solver/finite_volume/diffusion/cross_limiter.hpp"
#include "solver/finite_volume/ground/table_storage.hpp"
#include "solver/finite_volume/reactions.hpp"
#include "solver/finite_volume/wells/injection.hpp"

namespace septa {

/// The monotone operator obeys a maximum principle. The accurate one adds the antidiffusive flux
/// of advection and the cross terms of a full tensor.
enum class Order { monotone, accurate };

/// The discrete right-hand side of the equation of one variable, a scalar or Darcy's pressure,
/// under given flows and at one time.
template <class B>
class ScalarEquation {
 public:
  /// Keeps references to the mesh, the problem and the variables.
  ScalarEquation(const Mesh<B>& mesh, const Problem& problem, const Unknowns& unknowns);
  ScalarEquation(const ScalarEquation&) = delete;
  ScalarEquation& operator=(const ScalarEquation&) = delete;

  /// Null for the pressure.
  const Scalar* scalar() const { return scalar_; }
  std::string name() const { return scalar_ == nullptr ? "p" : scalar_->name; }
  int number() const { return number_; }
  bool is_carried() const { return advection_.has_value(); }
  /// Whether it must stay within the range of its data.
  bool is_bounded() const {
    return scalar_ == nullptr || !is_carried() || scalar_->advection != Advection::central;
  }
  bool carries_latent_heat() const { return carries_latent_heat_; }
  /// True if water evaporates, and leaves it behind.
  bool concentrates() const { return concentrates_; }
  DiffusionOperator<B>& diffusion() { return diffusion_; }
  const DiffusionOperator<B>& diffusion() const { return diffusion_; }
  const Reactions<B>& reactions() const { return reactions_; }
  /// Null, unless a moving water table adds to its equation.
  TableStorage<B>* table_storage() { return table_storage_.get(); }
  /// Grows whenever the coefficients of the matrix change.
  Index revision() const { return revision_; }
  const std::vector<std::string>& remarks() const { return remarks_; }
  void remark(const std::string& text);

  /// Refuses prescribed inlets without a value. The flows need not have been solved for.
  void check_inlets(const FluidFlows& flows, bool solved);
  void update(const FluidFlows& flows, double time);
  /// Call before each attempt at an implicit step, and once a step has been accepted.
  void start_step(const Step& step, const FluidFlows& flows, CellView<const double> values);
  void end_step();
  /// Fills the halos of the values, and of the latent heat that goes with them.
  void apply_boundaries(CellView<double> values);

  /// True if it has cross terms that nothing limits.
  bool has_free_cross_terms() const { return has_cross_terms_ && !limits_cross_terms_; }
  bool limits_cross_terms() const { return limits_cross_terms_; }
  /// True if lag() has anything to fix.
  bool has_limited_flows() const {
    return (advection_ && advection_->needs_antidiffusion()) ||
           (limits_cross_terms_ && has_cross_terms_);
  }
  /// From now on they are limited, and so lagged.
  void limit_cross_terms();
  /// Fixes the limited fluxes at these values, for Picard's iteration. False if there are none.
  /// The last two arguments are those of store_limited_cross_flows().
  bool lag(CellView<double> values, FieldRange limits, std::array<CellView<double>, 2> work,
           CellView<const double> restored);

  /// The own field among `values` needs its boundaries applied.
  void net_inflow(const ScalarFields& values, Order order, CellView<double> inflow);
  /// The derivatives of rate × accumulation − net inflow by one of the coupled variables, apart
  /// from the border. `scratch` is a field.
  void store_jacobian(CellView<const double> values, int variable, const Argument& argument,
                      double rate, const JacobianBlock& block, CellView<double> scratch);
  /// Whether there are linear terms beyond the star stencil, and minus their inflow.
  bool has_border(Order order) const;
  void multiply_border(CellView<double> values, Order order, bool is_early,
                       CellView<double> outflow);
  /// Adds weight × the flows between cells, counted from `datum`, which cancels if the weights of
  /// all calls sum to zero. `scratch` is a field.
  void add_face_flows(CellView<const double> values, CellView<const double> datum, Order order,
                      double weight, const FaceFields<B>& flows, FaceView<double> scratch) const;
  /// The whole conducted flow along +axis through each face.
  void store_conducted_flows(CellView<const double> values, int axis, FaceView<double> flows) const;

  /// Brings the flows of fixed heads up to date.
  void measure_held(CellView<const double> values);
  /// What enters from all boundaries, sources and reactions.
  Budget budget(const ScalarFields& values);
  /// The scale of Darcy's flows, times the fluid's capacity.
  double carrying_scale() const {
    return flows_.inner == nullptr || !is_carried()
               ? 0
               : flows_.inner->throughput * scalar_->fluid_capacity.at({}, 0);
  }
  const DataRange& data();
  /// The largest rate at which a cell's value responds to its surroundings and its sources.
  struct Rates {
    double conduction = 0;
    double reaction = 0;
    double advection = 0;
  };
  Rates fastest_rates() const;
  void report(CellView<const double> values, Diagnostics& diagnostics);

 private:
  bool crosses(Order order) const { return order == Order::accurate && has_free_cross_terms(); }
  ScalarLaw<true> carried_law() const {
    return {diffusion_.view(), advection_->from_below().view(), advection_->from_above().view()};
  }
  LatentHeatLaw latent_law() const;
  const StencilMatrix<B>& cross_matrix();

  const Mesh<B>& mesh_;
  const Scalar* scalar_;
  int number_;
  const Variables* variables_;
  FluidFlows flows_{{}, nullptr, -1};
  DiffusionOperator<B> diffusion_;
  std::optional<AdvectionTerms<B>> advection_;
  std::optional<Injection<B>> injection_;
  std::unique_ptr<TableStorage<B>> table_storage_;
  Reactions<B> reactions_;
  std::optional<StencilMatrix<B>> cross_matrix_;
  FaceFields<B> lagged_;
  Buffer<B> latent_inflow_;
  Buffer<B> held_inflow_;
  Inflows latent_through_sides_;
  std::optional<DataRange> data_;
  bool data_varies_;
  bool carries_latent_heat_;
  bool has_cross_terms_ = false;
  bool concentrates_ = false;
  bool limits_cross_terms_ = false;
  Index diffusion_revision_ = -1;
  Index cross_revision_ = -1;
  Index revision_ = 0;
  std::vector<std::string> remarks_;
};

}  // namespace septa
