#pragma once

#include "grid/mesh.hpp"
#include "grid/sampler.hpp"
#include "solver/problem/problem.hpp"

namespace septa {

/// A viscosity at the cell centres, and its harmonic means on the edges.
template <class B>
class Viscosity {
 public:
  /// Keeps references to `mesh` and `scalars`.
  Viscosity(const Mesh<B>& mesh, const Problem& problem, const Variables& scalars);

  /// True if it names p or the strain rate. It then reads these two fields, which the caller fills.
  bool follows_flow() const { return !pressure_.empty(); }
  CellView<double> pressure() { return pressure_.data(); }
  CellView<double> strain_rate() { return strain_rate_.data(); }

  bool varies() const {
    return mesh_.moves() || sampler_.varies_in_time() || sampler_.value().follows_scalars();
  }
  /// Samples it if it may have changed, and says whether it has.
  bool update(double time);

  CellView<const double> centres() const { return centres_.data(); }
  std::array<const double*, 3> edges() const {
    return {edges_[0].data(), edges_[1].data(), edges_[2].data()};
  }

 private:
  void follow_scalars();

  const Mesh<B>& mesh_;
  const Variables& scalars_;
  Variables variables_;  ///< the scalars, and then the two below
  Buffer<B> pressure_;
  Buffer<B> strain_rate_;
  Sampler<B> sampler_;
  Buffer<B> samples_;
  Buffer<B> centres_;
  std::array<Buffer<B>, 3> edges_;
  bool is_sampled_ = false;
};

}  // namespace septa
