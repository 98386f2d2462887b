#pragma once

#include "app/oscillation.hpp"

namespace septa {

/// The forces on the solids over a whole run, in bounded memory: their means and variances over
/// equal spans of time, which merge in pairs when there are too many.
class ForceRecord {
 public:
  using Forces = Named<std::vector<double>>;

  /// It starts anew if the time goes back, or the solids change.
  void add(double time, const Forces& forces);
  /// By solid, then axis. Empty before the first step.
  Named<Named<Oscillation>> statistics() const;
  /// Loading follows add(), and does nothing unless all its solids were saved.
  void archive(const ArchiveGroup& state);

 private:
  struct Component {
    double last = 0;
    std::vector<SignalSpan> spans;  ///< the last is not yet whole
  };

  void start(double time, const Forces& forces);
  void merge_pairs();
  /// Adds the part of a step from `from` to `to`, which lies within the last span.
  void add_part(double from, double to, double end, const Forces& forces);
  std::size_t span_count() const { return solids_[0].second[0].spans.size(); }

  Named<std::vector<Component>> solids_;
  double origin_ = 0;
  double elapsed_ = 0;
  double span_length_ = 0;
};

}  // namespace septa
