#pragma once

#include <optional>

#include "grid/sampler.hpp"
#include "solver/linear/operator.hpp"
#include "solver/physics/budget.hpp"
#include "solver/physics/diffusion/connection_layout.hpp"
#include "solver/physics/diffusion/connectivity.hpp"
#include "solver/physics/diffusion/diffusion_view.hpp"
#include "solver/physics/readings.hpp"

namespace septa {

/// Wells and exchanges: each connection brings conductance × (level − p) into its cell.
///
/// A well at a set rate has its pressure eliminated, which leaves a term of rank one in the matrix.
/// An exchange is cut off, and brings a fixed flow, where p is below its bottom.
template <class B>
class Connections final : public Border<B> {
 public:
  /// Keeps references to both.
  Connections(const Mesh<B>& mesh, const Flow& flow);

  const ConnectionList& list() const { return layout_.list(); }
  /// False if the matrix is as it would be without them.
  bool alter_matrix() const;
  bool conductance_varies_in_time() const;
  bool can_be_cut_off() const;
  /// Samples the data, and computes the wells' indices from the medium.
  void sample(double time, const DiffusionView& view);

  /// Adds each cell's conductance to levels that are given.
  void add_ties(double* ties) const;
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
  const double* measure(const double* p);
  void add_inflow(const double* p, double* inflow);
  /// Adds the flows whose sum over a well or an exchange does not depend on p.
  void add_fixed_inflow(double* inflow) const;
  Budget budget(const double* p);
  void report(const double* p, Readings& readings);

  void connect_all();
  /// Cuts off or connects the exchanges to suit p + increment. If any changes, `difference`
  /// becomes what that adds to each cell's inflow.
  bool reconnect(const double* p, const double* increment, double* difference);
  /// Which exchanges are cut off where, as a field for each.
  void archive(const ArchiveGroup& state);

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
    SEPTA_HD bool is_tied(Index n) const {
      return is_well(n) ? !wells[list.owner[n]].at_rate : !cut_off[n];
    }
    SEPTA_HD double well_conductance(Index well) const {
      double sum = 0;
      for (int n = list.first[well]; n < list.first[well + 1]; ++n) sum += conductance[n];
      return sum;
    }
  };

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
  mutable Buffer<B> along_wells_;
  mutable Buffer<B> by_well_;  ///< the pressures, then the rates
  Laws laws_;
};

}  // namespace septa
