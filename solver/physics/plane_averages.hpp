#pragma once

#include "solver/physics/model.hpp"
#include "solver/physics/problem.hpp"

namespace septa {

/// Means and second moments over the planes normal to an axis and over time, summed on the device.
template <class B>
class PlaneAverages {
 public:
  /// `names` are the solution fields.
  PlaneAverages(const Mesh<B>& mesh, Profile profile, std::vector<std::string> names);

  const Profile& profile() const { return profile_; }
  bool is_empty() const { return is_empty_; }
  /// Adds the present state, in the order of the names, with a weight in time.
  void add(const std::vector<CentredField>& fields, double weight);
  /// Returns the weight that the present state is still owed, and notes that of the next.
  double take_owed(double next) { return std::exchange(owed_, next); }
  /// Forgets what was added.
  void clear();
  /// The coordinate and each mean, then covariances such as `uv`, `TT` and `uT`.
  Table table() const;
  void archive(const ArchiveGroup& state);

 private:
  /// Three fields whose nine moments one pass gathers; -1 for none.
  using Triple = std::array<int, 3>;

  const Mesh<B>& mesh_;
  Profile profile_;
  std::vector<std::string> names_;
  std::vector<Triple> passes_;
  Buffer<B> line_sums_;
  Buffer<B> plane_sums_;         ///< this rank's share of one pass
  std::vector<double> present_;  ///< the same over all ranks
  /// By pass, moment and plane, and the same on all ranks: so a checkpoint suits any split.
  std::vector<std::vector<double>> sums_;
  double owed_ = 0;
  bool is_empty_ = true;
};

}  // namespace septa
