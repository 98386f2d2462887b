#include "app/pacer.hpp"

#include <array>
#include <cmath>

#include "app/stop_signal.hpp"

namespace septa {
namespace {

/// How far history.csv and the solvers' notes may lag behind the run.
constexpr double flush_seconds = 1;

}  // namespace

Pacer::Pacer(const Communicator& ranks, Timer clock, std::optional<double> wall_time,
             double checkpoint_interval)
    : ranks_(ranks),
      clock_(clock),
      wall_time_(wall_time.value_or(HUGE_VAL)),
      checkpoint_interval_(checkpoint_interval),
      last_look_(clock.seconds()),
      last_checkpoint_(last_look_) {}

Pacer::Due Pacer::after_step() {
  const double now = clock_.seconds();
  const double step_seconds = now - last_look_;
  const auto flag = [](bool holds) { return holds ? 1.0 : 0.0; };
  std::array due{static_cast<double>(pending_stop_signal()),
                 flag(now + step_seconds + 2 * checkpoint_seconds_ >= wall_time_),
                 flag(now >= last_checkpoint_ + checkpoint_interval_), flag(now >= next_flush_)};
  ranks_.combine(due, 0);
  last_look_ = now;
  if (due[3] > 0) next_flush_ = now + flush_seconds;
  return {static_cast<int>(due[0]), due[1] > 0, due[2] > 0, due[3] > 0};
}

void Pacer::note_checkpoint(double seconds_taken) {
  checkpoint_seconds_ = seconds_taken;
  last_look_ += seconds_taken;
  last_checkpoint_ = clock_.seconds();
}

}  // namespace septa
