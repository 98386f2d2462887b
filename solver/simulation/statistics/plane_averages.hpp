#pragma once

#include "solver/physics/model.hpp"
#include "solver/problem/problem.hpp"
#include "solver/simulation/statistics/time_average.hpp"

namespace septa {

/// Gives the present fields of the solution, in their order.
using SolutionSource = std::function<std::vector<CentredField>()>;

/// Means and second moments over the planes normal to an axis and over time, summed on the device.
template <class B>
class PlaneAverages final : public SummedAverage {
 public:
  /// `names` are the solution fields.
  PlaneAverages(const Mesh<B>& mesh, Profile profile, std::vector<std::string> names,
                SolutionSource solution);

  const std::string& name() const { return profile_.name; }
  /// The coordinate and each mean, then covariances such as `uv`, `TT` and `uT`. Before the start,
  /// those of the present state.
  Table table();
  void archive(const ArchiveGroup& state) override;

 private:
  /// Three fields whose nine moments one pass gathers; -1 for none.
  using Triple = std::array<int, 3>;

  /// By pass, moment and plane.
  std::vector<double> measure() override;

  const Mesh<B>& mesh_;
  Profile profile_;
  std::vector<std::string> names_;
  SolutionSource solution_;
  std::vector<Triple> passes_;
  Buffer<B> line_sums_;
  Buffer<B> plane_sums_;  ///< this rank's share of one pass
};

}  // namespace septa
