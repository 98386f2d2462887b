#pragma once

#include <optional>

#include "grid/sampler.hpp"
#include "kernels/stencil_matrix.hpp"
#include "solver/finite_volume/diffusion/connectivity.hpp"
#include "solver/finite_volume/ground/columns.hpp"
#include "solver/finite_volume/wells/bores.hpp"
#include "solver/linear/operator.hpp"
#include "solver/problem/budget.hpp"
#include "solver/problem/diagnostics.hpp"

namespace septa {

/// Wells and exchanges. Each connection of an exchange brings rate + conductance × (level − p) into
/// its cell. It is cut off, and brings a fixed flow, where p is below its bottom or above its top.
///
/// A fixed head *holds* its cell, which is then no unknown: it stores nothing, other exchanges
/// leave it alone, and its connection brings whatever would otherwise be lacking there.
template <class B>
class Connections final : public Border<B> {
 public:
  /// Keeps all references, and points `view` at the held cells.
  Connections(const Mesh<B>& mesh, const Flow& flow, const Variables* variables,
              DiffusionView& view);

  const ConnectionList& list() const { return layout_.list(); }
  const Bores<B>& bores() const { return bores_; }
  /// False if the matrix is as it would be without them.
  bool alter_matrix() const;
  bool conductance_varies() const;
  bool can_be_cut_off() const;
  /// True if Newton's method could cycle on their laws, or on the ground's.
  bool have_kinks() const { return have_kinks_; }
  /// Samples the data, and the wells' indices if the time or the medium is new.
  void sample(double time, bool has_new_medium);

  /// Gives the held cells their pressures. Needs the force at that time.
  void hold(double time, CellView<double> p);
  /// Clears the entries between held cells and all others.
  void decouple(const StencilView& matrix) const;

  /// Adds each cell's conductance to levels that are given.
  void add_conductances(CellView<double> field) const;
  /// Adds the diagonal that belongs with the border.
  void add_bores(double* centre) const;
  bool is_empty() const override { return !bores_.have_border(); }
  void add_product(const double* x, double* y) const override {
    bores_.add_product(x, view_.held, y);
  }
  void set_transposed(bool is_transposed) { bores_.set_transposed(is_transposed); }
  bool is_replayable() const override { return true; }
  /// The cells that bores join.
  std::vector<Bridge> bridges() const;
  /// The mean of the given levels, weighted by conductance.
  std::optional<double> mean_level() const;

  /// The flow into the ground through each connection, until the next call. Those of fixed heads
  /// are as of the last add_inflow().
  const double* measure(CellView<const double> p);
  /// `inflow` must have all else that enters the cells.
  void add_inflow(CellView<const double> p, CellView<double> inflow);
  /// Adds the flows whose sum over a well or an exchange does not depend on p.
  void add_fixed_inflow(CellView<double> inflow) const;
  Budget budget(CellView<const double> p);
  void report(CellView<const double> p, Diagnostics& diagnostics);

  /// Cuts off or connects the exchanges to suit p, or connects all if that is null. True if any
  /// conductance has changed.
  bool reconnect(CellView<const double> p);

  /// Throws NumericalError if an exchange that should descend is held up in dry cells.
  void require_descent(CellView<const double> p);

  void sample_exchange(int number, double time);
  void mark_held_cells();
  Budget sum_flows(const Range& connections) const;

  enum class Link : std::uint8_t { connected, below, above, away, holding, idle };

  struct Laws {
    ConnectionList list;
    BoreView bores;
    CellView<const double> held;
    /// The share of its conductance that stays in the matrix when a connection is cut off.
    double trace;
    double* conductance;
    double* level;
    double* bottom;
    double* top;
    double* rate;
    double* is_listed;
    Link* link;

    SEPTA_HD bool is_well(Index n) const { return list.owner[n] < list.well_count; }
    SEPTA_HD bool holds(Index n) const { return link[n] == Link::holding; }
    SEPTA_HD bool exchanges(Index n) const {
      return link[n] < Link::away && (held == nullptr || held[list.cell[n]] == 0);
    }
    /// To a level that is given.
    SEPTA_HD double given_conductance(Index n) const {
      if (is_well(n)) return bores.states[list.owner[n]].at_rate ? 0 : bores.conductance[n];
      if (link[n] == Link::holding) return conductance[n];
      return exchanges(n) ? conductance[n] * (link[n] == Link::connected ? 1 : trace) : 0;
    }
    /// What an exchange brings whatever p is, as long as its link stays.
    SEPTA_HD double fixed_flow(Index n) const {
      if (!exchanges(n)) return 0;
      if (link[n] == Link::connected) return rate[n];
      return rate[n] + conductance[n] * (level[n] - (link[n] == Link::below ? bottom : top)[n]);
    }
  };
  const Laws& laws() const { return laws_; }

 private:
  Range exchanges() const;
  void sample_exchanges(double time);

  const Mesh<B>& mesh_;
  const Flow& flow_;
  const DiffusionView& view_;
  ConnectionLayout<B> layout_;
  Bores<B> bores_;
  bool have_kinks_;
  std::vector<std::array<std::optional<Sampler<B>>, 5>> samplers_;  ///< as Exchange::quantities()
  std::vector<double> periods_;  ///< as last sampled; −1 at first
  double exchange_time_ = NAN;
  double bore_time_ = NAN;
  Buffer<B> arrays_;
  Buffer<B, Link> links_;
  Buffer<B> flows_;
  Buffer<B> held_;
  std::optional<Columns<B>> columns_;
  Laws laws_;
};

}  // namespace septa
