#pragma once
// The library keeps state for the whole process, such as FFTW's planner and the GPU's stream, so
// Python's threads take turns in it.

#include <pybind11/pybind11.h>

#include <memory>
#include <optional>

#include "app/progress.hpp"
#include "app/timer.hpp"

namespace septa::python {

/// While this lives, its thread has the library to itself, and does not hold the GIL.
class Turn {
 public:
  Turn();
  ~Turn();
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  std::optional<pybind11::gil_scoped_release> released_;
  int host_threads_ = 1;
};

template <class Work>
auto in_turn(Work work) {
  const Turn turn;
  return work();
}

/// Destroys something of the library's, at once or when the present turn ends. It never waits, and
/// needs no GIL.
void retire(std::shared_ptr<void> object);

/// Runs Python's signal handlers now and then, and tells it of the progress.
class Attendant {
 public:
  /// `report` is None, or takes the fraction that is done, the step and the time.
  explicit Attendant(pybind11::object report) : report_(std::move(report)) {}

  /// Calls work(watch) in a turn. What Python has raised meanwhile comes first.
  template <class Work>
  void attend(Work work) {
    try {
      in_turn([&] { work(Watch([this](const RunState& state) { return goes_on(state); })); });
    } catch (const std::exception&) {
      if (!raised_) throw;
    }
    if (raised_) std::rethrow_exception(raised_);
  }

 private:
  bool goes_on(const RunState& state);

  pybind11::object report_;
  Timer since_last_;
  std::exception_ptr raised_;
};

}  // namespace septa::python
