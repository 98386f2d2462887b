#pragma once

#include "kernels/totals.hpp"
#include "solver/physics/budget.hpp"
#include "solver/physics/diffusion/diffusion_view.hpp"
#include "solver/physics/patches.hpp"

namespace septa {

/// The law of each boundary face: inflow = conductance × (ambient − T) + rate.
struct FaceLaws {
  const BoundaryFace* faces = nullptr;
  const ScalarCondition::Kind* kind = nullptr;
  const double* ambient = nullptr;  ///< the condition's value, whatever its kind
  const double* conductance = nullptr;
  const double* rate = nullptr;

  /// Heat [W] that enters through face n when its cell has this temperature.
  SEPTA_HD double inflow(Index n, double temperature) const {
    return conductance[n] * (ambient[n] - temperature) + rate[n];
  }
  /// What the force adds to that.
  SEPTA_HD double driven_inflow(Index n, const DiffusionView& view, const WallShape& wall) const {
    const BoundaryFace face = faces[n];
    if (view.force[0] == nullptr) return 0;
    return (is_high(face.side) ? -1 : 1) * conductance[n] * wall.distance *
           view.force[axis_of(face.side)][face.cell];
  }
};

/// The boundary conditions of a diffusion equation, sampled on a mesh's boundary faces.
template <class B>
class ScalarBoundaries {
 public:
  ScalarBoundaries(const Mesh<B>& mesh, const Boundaries<ScalarCondition>& conditions);

  const FaceLaws& laws() const { return laws_; }
  const std::vector<Patch<ScalarCondition>>& patches() const { return patches_; }
  bool varies_in_time() const { return values_vary_ || transfer_varies_; }
  bool transfer_varies_in_time() const { return transfer_varies_; }
  /// True if some face has a prescribed flux or lies on a solid.
  bool needs_supply() const { return needs_supply_; }

  void sample(double time, const DiffusionView& view);
  /// Writes the sides' conductances among those of the faces, and the solids' into `leak`.
  void store_conductances(const DiffusionView& view, std::array<double*, 3> conductance,
                          double* leak) const;
  void add_supply(const DiffusionView& view, double* supply) const;
  /// Writes the flow along +axis through the faces on solids that are normal to it.
  void write_solid_flows(const DiffusionView& view, const double* temperature, int axis,
                         double* flows) const;
  /// Puts the ambient value in the halo beyond each boundary.
  void set_ambient(double* temperature) const;
  /// The same, and fills the rest of the halo with neighbours.
  void apply(double* temperature) const;
  /// The mean ambient value, weighted by conductance; none if no face conducts.
  std::optional<double> mean_ambient() const;

 private:
  const Mesh<B>& mesh_;
  std::vector<Patch<ScalarCondition>> patches_;
  std::vector<Sampler<B>> values_;
  std::vector<Sampler<B>> transfers_;
  Buffer<B, int> chosen_;
  Buffer<B, ScalarCondition::Kind> kind_;
  Buffer<B> ambient_;
  Buffer<B> transfer_;
  Buffer<B> conductance_;
  Buffer<B> rate_;
  FaceLaws laws_;
  bool values_vary_ = false;
  bool transfer_varies_ = false;
  bool needs_supply_ = false;
};

/// Sums by the side of the cell, then the sum of sizes.
using SideTotals = Totals<7>;

SEPTA_HD inline SideTotals on_side(int side, double inflow, double size) {
  SideTotals totals;
  SEPTA_UNROLL
  for (int n = 0; n < 6; ++n) totals.sum(n) = n == side ? inflow : 0;
  totals.sum(6) = size;
  return totals;
}

/// Adds the totals of one of a mesh's face runs.
inline void add_totals(Inflows& inflows, int boundary, const SideTotals& totals) {
  for (int side = 0; side < 6; ++side) {
    inflows.through[boundary < 6 ? side : boundary] += totals.sum(side);
    inflows.total.net += totals.sum(side);
  }
  inflows.total.gross += totals.sum(6);
}

SEPTA_HD inline bool gives_a_value(ScalarCondition::Kind kind) {
  return kind == ScalarCondition::Kind::value || kind == ScalarCondition::Kind::inflow;
}

/// One term of a weighted mean, and the mean of their total; none without any weight.
SEPTA_HD inline Totals<2, 2> towards_mean(double weight, double value) {
  return weight > 0 ? Totals<2, 2>{{weight * value, weight, value, -value}} : Totals<2, 2>{};
}
inline std::optional<double> weighted_mean(const Totals<2, 2>& total) {
  if (!(total.sum(1) > 0)) return std::nullopt;
  // The clamp makes the mean of equal values exact.
  return std::clamp(total.sum(0) / total.sum(1), -total.max(1), total.max(0));
}

/// The cell of a boundary face, with its position.
SEPTA_HD inline Cell cell_of(const BoundaryFace& face, const Location& location) {
  return {location.cell[0], location.cell[1], location.cell[2], face.cell};
}

/// The place in the halo just beyond a face on a side of the grid.
SEPTA_HD inline Index beyond(const Range& layout, const BoundaryFace& face) {
  return face.cell + (is_high(face.side) ? 1 : -1) * layout.step(axis_of(face.side));
}

}  // namespace septa
