#pragma once

#include <optional>

#include "app/timer.hpp"
#include "kernels/communicator.hpp"

namespace septa {

/// Decides after each step what the wall clock and the signals call for, alike on all ranks.
class Pacer {
 public:
  struct Due {
    int signal = 0;
    bool out_of_time = false;
    bool checkpoint = false;
    bool flush = false;
  };

  /// `clock` started with the command; the other two are seconds.
  Pacer(const Communicator& ranks, Timer clock, std::optional<double> wall_time,
        double checkpoint_interval);

  /// Collective. Time is out when another step and a checkpoint might not fit.
  Due after_step();
  void note_checkpoint(double seconds_taken);

 private:
  const Communicator& ranks_;
  Timer clock_;
  double wall_time_;
  double checkpoint_interval_;
  double last_look_;
  double last_checkpoint_;
  double checkpoint_seconds_ = 0;
  double next_flush_ = 0;
};

}  // namespace septa
