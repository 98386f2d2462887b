#include "solver/finite_volume/ground/evaporation.hpp"

#include "solver/finite_volume/face_fields.hpp"

namespace septa {

template <class B>
EvaporatingSides<B>::EvaporatingSides(const Mesh<B>& mesh, const Problem& problem) {
  std::vector<std::uint8_t> marks(mesh.face_count());
  for (const auto& patch : assign_patches(mesh, problem.flow.pressure.boundaries)) {
    if (!may_evaporate(problem, patch.boundary, *patch.condition)) continue;
    const std::vector<double> shares = patch.shares.to_host();
    for (int n = 0; n < patch.count; ++n)
      if (shares[n] > 0) marks[patch.first + n] = 1;
  }
  may_evaporate_ = Buffer<B, std::uint8_t>(marks);
}

/// A face that seeps has a conductance and no rate, and its water takes the solutes along.
template <class B>
void EvaporatingSides<B>::store(const FaceLaws& laws, double* evaporated) const {
  const std::uint8_t* marks = may_evaporate_.data();
  const double* rates = laws.rate;
  const auto take = [=] SEPTA_HD(Cell n) { evaporated[n] = marks[n] * larger(-rates[n], 0); };
  for_each_cell(B{}, "evaporated", Range::flat(static_cast<int>(may_evaporate_.size())),
                seldom(take));
}

template class EvaporatingSides<CompiledBackend>;

}  // namespace septa
