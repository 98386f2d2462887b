#pragma once

#include "grid/mesh.hpp"
#include "grid/sampler.hpp"
#include "solver/problem/problem.hpp"

namespace septa {

struct ViscositySpread {
  double lowest = 1;
  double highest = 1;
  double largest_jump = 1;  ///< the ratio between two neighbours

  /// True if it has no stiff bodies and no weak pockets to speak of.
  bool is_mild() const { return highest <= (largest_jump <= 30 ? 3e3 : 200) * lowest; }
};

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
  /// Samples it if it may have changed, and says whether it has. `scratch` is a field.
  bool update(double time, CellView<double> scratch);
  const ViscositySpread& spread() const { return spread_; }

  CellView<const double> centres() const { return centres_.data(); }
  std::array<const double*, 3> edges() const {
    if (is_uniform()) return {edges_[2].data(), edges_[2].data(), edges_[2].data()};
    return {edges_[0].data(), edges_[1].data(), edges_[2].data()};
  }

 private:
  /// One field then serves for all edges. Within a solid, whose wall may slide, they must be zero.
  bool is_uniform() const { return sampler_.value().is_constant() && mesh_.solids().empty(); }
  void follow_scalars();

  const Mesh<B>& mesh_;
  const Variables& scalars_;
  Variables variables_;  ///< the scalars, and then the two below
  Buffer<B> pressure_;
  Buffer<B> strain_rate_;
  Sampler<B> sampler_;
  Buffer<B> centres_;
  std::array<Buffer<B>, 3> edges_;
  ViscositySpread spread_;
  bool is_sampled_ = false;
};

}  // namespace septa
