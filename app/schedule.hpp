#pragma once

#include <optional>
#include <vector>

namespace septa {

/// The times of the frames after t = 0: the multiples of `every`, the listed `times`, and `end`.
/// Times that nearly coincide give one frame, so that no sliver of a step lies between two.
class Schedule {
 public:
  /// `times` increase.
  Schedule(std::optional<double> every, const std::vector<double>& times, double end);

  /// The first frame later than `time`, and `end` at the latest.
  double next_after(double time) const;

 private:
  bool yields_to_a_fixed_time(double multiple) const;

  std::optional<double> every_;
  std::vector<double> fixed_;  ///< the listed times that are kept, then the end
};

}  // namespace septa
