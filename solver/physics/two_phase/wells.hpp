#pragma once

#include "kernels/block_matrix.hpp"
#include "solver/finite_volume/wells/connection_layout.hpp"
#include "solver/linear/operator.hpp"
#include "solver/physics/two_phase/bore.hpp"
#include "solver/physics/two_phase/rock.hpp"

namespace septa {

/// The wells of a reservoir in Newton's system. Their unknowns are eliminated, which leaves a term
/// of rank two or less beside the stencil for each well. Every rank settles all the
/// bores.
template <class B>
class ReservoirWells final : public Border<B> {
 public:
  /// Keeps all references. `fluids` is on the host.
  ReservoirWells(const Mesh<B>& mesh, const Problem& problem, Rock<B>& rock,
                 const FluidsView& fluids);

  const std::vector<PhaseBore>& bores() const { return bores_; }
  Index anchors() const { return std::ranges::count_if(bores_, &PhaseBore::is_anchor); }
  bool are_any_held() const { return std::ranges::any_of(bores_, &PhaseBore::is_held); }
  Throughput total() const;

  /// Shows the bores their cells.
  void look_at(CellView<const double> pressure, CellView<const double> saturation);
  void start_step(const Step& step, double mean_pressure);
  /// See PhaseBore.
  void settle(bool are_free);
  /// For incompressible fluids that nothing holds at a pressure. If the rates do not balance, the
  /// level moves until some well meets its limit: this holds the first to do so.
  void find_anchor(const Throughput& through_sides, double noise);
  /// As much of a shift of all pressures as takes no bore across its limit.
  double free_part_of(double shift) const;
  /// To the rows of a field.
  void add_inflow(double* inflow);
  /// To the centre blocks; it also sets the border.
  void add_jacobian(const BlockView& matrix);

  bool is_empty() const override { return !has_border_; }
  void add_product(const double* x, double* y) const override;
  bool is_replayable() const override { return true; }

  /// For each connection: its index, equivalent radius, elevation and region.
  std::vector<double> survey(Rock<B>& rock) const;

 private:
  const Mesh<B>& mesh_;
  const FluidsView& fluids_;
  ConnectionLayout<B> layout_;
  std::vector<PhaseBore> bores_;
  std::vector<double> host_pairs_;
  mutable Buffer<B> pairs_;  ///< two numbers for each connection, on their way
  std::vector<ConnectionSlopes> host_slopes_;
  Buffer<B, ConnectionSlopes> slopes_;
  bool has_border_ = false;
};

}  // namespace septa
