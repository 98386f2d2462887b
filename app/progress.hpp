#pragma once

#include <functional>
#include <string>

#include "kernels/box.hpp"

namespace septa {

/// After at least one step.
struct RunState {
  Index step = 0;
  double time = 0;
  double step_size = 0;
  double fraction = 0;       ///< of the run that is done
  double last_fraction = 0;  ///< of the run that the last step covered
  double elapsed = 0;        ///< wall seconds
};

/// Hears often how far a run has come, and returns false to stop it.
using Watch = std::function<bool(const RunState&)>;

/// " 25%  step 120  t 0.25  dt 0.002  30 s left"
std::string progress_line(const RunState& state);
/// The same behind a bar, narrower than a terminal of `columns`, since a wrapped line cannot be
/// redrawn.
std::string progress_bar(const RunState& state, int columns);

/// Shows on standard error how far a run has come.
class Progress {
 public:
  enum class Style {
    silent,
    log,  ///< plain lines, ever more rarely
    bar,  ///< redrawn in place
  };
  static Style style_for_standard_error();

  explicit Progress(Style style) : style_(style) {}
  ~Progress() { clear(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// Costs one comparison, unless something is due to be shown.
  void update(const RunState& state) {
    if (state.elapsed >= next_update_) show(state);
  }
  /// Takes the bar off the screen, to make room for a message.
  void clear();

 private:
  void show(const RunState& state);

  Style style_;
  double next_update_ = 0;
  bool bar_visible_ = false;
};

}  // namespace septa
