#pragma once

#include "app/force_record.hpp"
#include "app/stocktaking.hpp"
#include "solver/problem/memory_archive.hpp"

namespace septa {

/// A case that runs in memory, on one rank, and may be changed on the way. It takes the steps that
/// `septa run` takes. If a Watch stops it, it throws Interrupted and can go on later.
class Session {
 public:
  Session(CaseDraft draft, Device device, Alterations alterations = {});

  const CaseDraft& draft() const { return draft_; }
  const Case& input() const { return input_; }
  /// A change of the case replaces it, so a holder keeps only its memory alive.
  const std::shared_ptr<Simulation>& simulation();

  /// To the steady state, or the end of the case.
  void finish(const Watch& watch);
  /// Stops early for `time.steady` or `time.max_steps`.
  void advance(double target, const Watch& watch);

  /// These two change nothing if they throw. `values` are as for Simulation::store(). A velocity is
  /// given whole, as "velocity".
  void store(const std::string& field, std::span<const double> values);
  /// A run in time keeps its state. A steady case is to be solved anew.
  void change(CaseDraft draft, bool is_a_jump);

  /// Of columns of the history, by a parameter or a field. It solves first, if need be. A field
  /// that is a map has one number for each column of cells.
  std::vector<double> gradient(const std::map<std::string, double>& weights,
                               const std::string& name, const Watch& watch);

  Summary summary();
  /// The rows of history.csv. A new part starts when the columns change.
  struct HistoryPart {
    std::vector<std::string> columns;
    std::vector<double> values;
  };
  const std::vector<HistoryPart>& history();

 private:
  void solve(const Watch& watch);
  void step(double target, double end, const Watch& watch);
  Diagnostics add_history_row();

  CaseDraft draft_;
  Alterations alterations_;
  Case input_;
  Device device_ = Device::cpu;
  std::shared_ptr<Simulation> simulation_;  ///< null after it has been left half way
  std::optional<MemoryArchive> fallback_;   ///< the state to make it again from, if not the first
  std::map<std::string, std::vector<double>> guesses_;  ///< stored for a steady solve
  bool is_fresh_ = true;                                ///< as it was made
  bool is_solved_ = false;
  std::vector<HistoryPart> history_;
  ForceRecord forces_;
  bool knows_columns_ = false;
  RunSeconds seconds_;
  double step_seconds_ = 0;
};

}  // namespace septa
