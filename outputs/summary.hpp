#pragma once

#include <string>

#include "solver/problem/archive.hpp"
#include "solver/problem/diagnostics.hpp"

namespace septa {

/// Wall time. Set-up, stepping and output do not overlap, and add up to the total.
struct RunSeconds {
  double total = 0;
  double setup = 0;        ///< reading the case and making the simulation
  double stepping = 0;     ///< the whole time loop, or the steady solve
  double frames = 0;       ///< the part of `stepping` spent copying frames and waiting for the disk
  double checkpoints = 0;  ///< the part of it spent on checkpoints
  double output = 0;       ///< the initial frame and the final files

  RunSeconds operator+(const RunSeconds& other) const;
  void archive(const ArchiveGroup& state);
};

/// A signal from the end of its start-up on; if it has a frequency, over whole periods.
struct Oscillation {
  double mean = 0;
  double rms = 0;        ///< about the mean
  double frequency = 0;  ///< NaN if it has none
  double start = 0;
  bool is_settled = false;  ///< if not, these are of a short stretch at the end
};

/// What summary.json holds; docs/results.md gives the meaning of each key.
struct Summary {
  enum class Status { finished, steady, max_steps, wall_time, interrupted, failed, unfinished };
  Status status = Status::failed;
  std::string message;  ///< why the run failed or was stopped
  std::string name;
  std::string version;
  std::string device;
  int ranks = 1;
  int threads = 1;
  Index cells = 0;
  Index steps = 0;
  double time = 0;
  int restarts = 0;
  std::vector<std::string> plan;
  Diagnostics diagnostics;
  Named<FieldStatistics> fields;
  Named<Named<Oscillation>> force_statistics;  ///< solid, then axis
  Named<SolveRecord> solves;
  double peak_bytes = 0;
  RunSeconds seconds;
};

/// NaN, which JSON lacks, becomes null.
std::string to_json(const Summary& summary);

/// The numbers that describe the solution rather than the run, by names such as "probes.a.T".
Named<double> results_in(const Summary& summary);

/// What a study of grid convergence says of one such number. NaN stands for what it cannot say.
struct Estimate {
  double value = 0;
  double extrapolated = 0;
  double error = 0;  ///< the size of that of `value`
  double order = 0;
  std::string status;
  double spread = 0;  ///< the furthest that a coarser grid's value lies from `value`
};

/// convergence.json
std::string to_json(const Named<Estimate>& estimates);

}  // namespace septa
