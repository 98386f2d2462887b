#pragma once
// Chooses among launch shapes from the times of a kernel's own launches. It needs no CUDA.

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kernels/cuda/tuned_launch.hpp"

namespace septa {

/// The default comes first. Their number is a prime, so that a kernel whose work repeats with a
/// short period, as over the stages of a time step, shows each shape the same mixture.
inline constexpr std::array<BlockShape, 7> block_shapes{
    {{}, {256, 32, 1}, {256, 128, 1}, {256, 32, 2}, {256, 64, 2}, {256, 256, 1}, {128, 64, 1}}};

class ShapeTuner {
 public:
  /// A kernel that runs only a few times could never repay the trials.
  static constexpr int untimed_launches = 16;
  static constexpr int trials_of_each = 6;

  struct Choice {
    int shape = 0;
    bool is_trial = false;  ///< then report() its time, sooner or later
  };

  /// Starts from the decisions in `cache` and adds to them. An empty path, or a file that cannot be
  /// read or written, costs only the trials.
  explicit ShapeTuner(std::filesystem::path cache);

  /// `work` names a kernel and the size of its range, in one word.
  Choice choose(const std::string& work);
  void report(const std::string& work, int shape, double seconds);

 private:
  struct Contest {
    int launches = 0;
    int reports = 0;
    std::array<std::vector<double>, block_shapes.size()> seconds;
    std::optional<int> winner;
  };

  void decide(const std::string& work, Contest& contest) const;

  std::filesystem::path cache_;
  std::map<std::string, Contest> contests_;
};

/// The file for a device in the user's cache folder, or nothing if the user has none.
std::filesystem::path shape_cache_for(std::string device);

}  // namespace septa
