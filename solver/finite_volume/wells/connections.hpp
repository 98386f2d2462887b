#pragma once

#include <optional>

#include "grid/sampler.hpp"
#include "solver/finite_volume/diffusion/connectivity.hpp"
#include "solver/finite_volume/diffusion/diffusion_view.hpp"
#include "solver/finite_volume/wells/connection_layout.hpp"
#include "solver/linear/operator.hpp"
#include "solver/problem/budget.hpp"
#include "solver/problem/diagnostics.hpp"

namespace septa {

/// Wells and exchanges: each connection brings conductance × (level − p) into its cell.
///
/// A well at a set rate has its pressure eliminated, which leaves a term of rank one in the matrix.
/// An exchange is cut off, and brings a fixed flow, where p is below its bottom.
template <class B>
class Connections final : public Border<B> {
 public:
  /// Keeps all references.
  Connections(const Mesh<B>& mesh, const Flow& flow, const Variables* variables);

  const ConnectionList& list() const { return layout_.list(); }
  /// False if the matrix is as it would be without them.
  bool alter_matrix() const;
  bool conductance_varies() const;
  bool can_be_cut_off() const;
  /// Samples the data, and computes the wells' indices from the medium.
  void sample(double time, const DiffusionView& view);

  /// Adds each cell's conductance to levels that are given.
  void add_conductances(CellView<double> field) const;
  /// Adds the diagonal that belongs with the border.
  void add_bores(double* centre) const;
  bool is_empty() const override;
  void add_product(const double* x, double* y) const override;
  bool is_replayable() const override { return true; }
  /// The cells that bores join.
  std::vector<Bridge> bridges() const;
  /// The mean of the given levels, weighted by conductance.
  std::optional<double> mean_level() const;

  /// The flow into the ground through each connection, until the next call.
  const double* measure(CellView<const double> p);
  /// By well, as of the last measure().
  const double* well_pressures() const { return by_well_.data(); }
  void add_inflow(CellView<const double> p, CellView<double> inflow);
  /// Adds the flows whose sum over a well or an exchange does not depend on p.
  void add_fixed_inflow(CellView<double> inflow) const;
  Budget budget(CellView<const double> p);
  void report(CellView<const double> p, Diagnostics& diagnostics);

  /// Cuts off or connects the exchanges to suit p, or connects all if that is null. True if any
  /// has changed.
  bool reconnect(CellView<const double> p);

  void sample_wells(double time, const DiffusionView& view);
  Budget sum_flows(const Range& connections) const;

  struct Laws {
    ConnectionList list;
    const WellShape* wells;
    const double* targets;  ///< by well: its rate or pressure
    double* conductance;
    double* level;  ///< an exchange's stage; for a well, the rise in pressure from its start
    double* bottom;
    bool* cut_off;

    SEPTA_HD bool is_well(Index n) const { return list.owner[n] < list.well_count; }
    SEPTA_HD bool has_given_level(Index n) const {
      return is_well(n) ? !wells[list.owner[n]].at_rate : !cut_off[n];
    }
    SEPTA_HD double well_conductance(Index well) const {
      double sum = 0;
      for (int n = list.first[well]; n < list.first[well + 1]; ++n) sum += conductance[n];
      return sum;
    }
  };
  const Laws& laws() const { return laws_; }

 private:
  Range exchanges() const;

  const Mesh<B>& mesh_;
  const Flow& flow_;
  ConnectionLayout<B> layout_;
  std::vector<std::array<Sampler<B>, 3>> samplers_;  ///< conductance, stage and bottom
  std::vector<double> host_targets_;
  Buffer<B> targets_;
  Buffer<B> conductance_;
  Buffer<B> level_;
  Buffer<B> bottom_;
  Buffer<B, bool> cut_off_;
  Buffer<B> flows_;
  Buffer<B> bore_data_;
  Buffer<B> remainders_;
  const DiffusionView* view_ = nullptr;
  mutable Buffer<B> along_wells_;
  mutable Buffer<B> by_well_;  ///< the pressures, then the rates
  Laws laws_;
};

}  // namespace septa
