#pragma once

#include "grid/mesh.hpp"
#include "grid/sampler.hpp"

namespace septa {

/// A viscosity at the cell centres, and its harmonic means on the edges.
template <class B>
class Viscosity {
 public:
  /// Keeps all references but `value`.
  Viscosity(const Mesh<B>& mesh, const FieldValue& value, const Variables& scalars);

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
  const Mesh<B>& mesh_;
  Sampler<B> sampler_;
  Buffer<B> samples_;
  Buffer<B> centres_;
  std::array<Buffer<B>, 3> edges_;
  bool is_sampled_ = false;
};

}  // namespace septa
