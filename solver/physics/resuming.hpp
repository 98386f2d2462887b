// The state that belongs to no one model.
#pragma once

#include <optional>

#include "solver/physics/archive.hpp"
#include "solver/physics/problem.hpp"
#include "solver/physics/readings.hpp"

namespace septa {

/// Saves what a resumed case may not change: the grid, the kind of flow and the scalars' names.
/// When loading, throws InputError if one has changed.
void keep_outline(const ArchiveGroup& state, const Problem& problem);

void keep_records(const ArchiveGroup& state, Named<SolveRecord>& records);
/// Makes a record cover the solves before a restart as well.
void include_earlier(SolveRecord& record, const SolveRecord& earlier);

/// A solver that has stalled never returns to its first strategy, and a restart must not either.
class HandOver {
 public:
  /// `first` is the solver's record before it has solved anything.
  HandOver(const SolverSettings& settings, const SolveRecord& first);

  /// When loading, returns the settings for a new solver if the saved one had gone on from the
  /// same start to another strategy than `record` shows.
  std::optional<SolverSettings> archive(const ArchiveGroup& state, const SolveRecord& record) const;

 private:
  SolverSettings settings_;
  std::string start_;
};

}  // namespace septa
