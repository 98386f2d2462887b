#pragma once

#include <vector>

namespace septa::report {

struct Sample {
  double x = 0;
  double y = 0;
};

/// A curve of bounded size, whose x only rises or only falls. When it grows long, it keeps its ends
/// and, for each narrow span of x, the lowest sample, the highest, and one that is not finite.
class Trace {
 public:
  static constexpr std::size_t most_samples = 2048;

  Trace() = default;
  Trace(const std::vector<double>& x, const std::vector<double>& y);

  void add(double x, double y);
  const std::vector<Sample>& samples() const { return samples_; }

 private:
  void thin();

  std::vector<Sample> samples_;
};

}  // namespace septa::report
