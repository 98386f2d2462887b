#pragma once

#include "solver/physics/diffusion/diffusion_model.hpp"

namespace septa {

/// Darcy flow: a diffusing pressure, and the velocity that follows from it.
template <class B>
class DarcyModel final : public DiffusionModel<B> {
 public:
  DarcyModel(const Mesh<B>& mesh, const Problem& problem);

  void report(Readings& readings) override;
  bool has_field(const std::string& name) const override;
  CentredField centred(const std::string& name) override;
  void interpolate(const std::string& name, const PointInCell* points, int count,
                   double* values) override;

 private:
  CentredField velocity(int axis);

  std::array<Buffer<B>, 3> velocity_;
  std::array<Index, 3> velocity_state_{-1, -1, -1};
};

}  // namespace septa
