#pragma once

#include <optional>

#include "solver/finite_volume/field_range.hpp"
#include "solver/finite_volume/fluid_flows.hpp"

namespace septa {

/// What fluid brings into cells through Darcy's sources, wells and exchanges: its flow × (the value
/// it carries − the cell's). Fluid that leaves changes nothing, unless it evaporates: it then
/// carries none of a solute.
///
/// A bore is well mixed: what it gives out is the mean of what is injected at its head and of what
/// other layers lose to it.
template <class B>
class Injection {
 public:
  /// For one scalar of the problem. Keeps references to both.
  Injection(const Mesh<B>& mesh, const Problem& problem, int scalar);

  /// Refuses sources, and with `wells_too` wells, that inject without a value.
  void follow(const FluidFlows& flows, bool wells_too);
  void sample(double time);
  /// True if an exchange lets fluid in that has no value, and so takes the cell's.
  bool lacks_a_value() const { return lacks_a_value_; }
  /// Of the values that enter.
  FieldRange range() const;

  void add_inflow(CellView<const double> values, CellView<double> inflow);
  void add_slopes(CellView<double> in_cell) const;
  /// True if some bore passes fluid from one cell to another.
  bool has_cross_flow() const { return has_cross_flow_; }
  /// Subtracts the part of add_inflow() that depends on other cells.
  void subtract_cross_flow(CellView<const double> values, CellView<double> outflow);

  /// What is injected and withdrawn, and what goes into storage with the fluid.
  Budget budget(CellView<const double> values);
  /// The value in each bore, under these flows.
  std::vector<double> bore_values(const InnerFlows& flows, CellView<const double> values);

  void mix_bores(const InnerFlows& flows, CellView<const double> values, bool with_injected);

  struct Terms {
    InnerFlows flows;
    double fluid_capacity;
    CellView<const double> recharge_value;
    const bool* has_value;   ///< by owner
    const double* injected;  ///< by well
    double* carried;         ///< by connection
    int evaporating = -1;    ///< the owner whose water leaves the scalar behind

    SEPTA_HD double recharge(Index cell) const {
      return flows.recharge[cell] > 0 ? fluid_capacity * flows.recharge[cell] : 0;
    }
    /// The weight of a connection's value in its cell.
    SEPTA_HD double weight(Index n) const {
      const int owner = flows.connections.owner[n];
      if (owner == evaporating) return fluid_capacity * std::fmin(flows.connected[n], 0.0);
      const bool brings_a_value = owner < flows.connections.well_count || has_value[owner];
      return brings_a_value && flows.connected[n] > 0 ? fluid_capacity * flows.connected[n] : 0;
    }
  };

 private:
  const Mesh<B>& mesh_;
  const Flow& flow_;
  const Scalar& scalar_;
  int number_;
  std::array<FaceView<const double>, 3> through_{};
  Terms terms_{};
  std::optional<Sampler<B>> recharge_sampler_;
  std::vector<std::optional<Sampler<B>>> exchange_samplers_;
  std::vector<double> host_injected_;
  Buffer<B> recharge_value_;
  Buffer<B, bool> has_value_;
  Buffer<B> injected_;
  Buffer<B> carried_;
  Buffer<B> bore_values_;
  Buffer<B> along_wells_;
  bool has_cross_flow_ = false;
  bool lacks_a_value_ = false;
  bool is_sampled_ = false;
};

}  // namespace septa
