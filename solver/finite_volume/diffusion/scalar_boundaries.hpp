#pragma once

#include "grid/any_view.hpp"
#include "kernels/totals.hpp"
#include "solver/finite_volume/diffusion/diffusion_view.hpp"
#include "solver/finite_volume/diffusion/medium.hpp"
#include "solver/finite_volume/field_range.hpp"
#include "solver/finite_volume/patches.hpp"
#include "solver/problem/budget.hpp"

namespace septa {

/// The law of each boundary face: inflow = conductance × (ambient − T) + rate. A nonlinear law is
/// linearised about the present values.
struct FaceLaws {
  const BoundaryFace* faces = nullptr;
  const WallShape* walls = nullptr;
  const ScalarCondition::Kind* kind = nullptr;
  const double* ambient = nullptr;
  const double* carried = nullptr;  ///< by fluid that enters, if the kind gives a value
  const double* conductance = nullptr;
  const double* rate = nullptr;

  /// Heat [W] that enters through face n when its cell has this temperature.
  SEPTA_HD double inflow(Index n, double temperature) const {
    return conductance[n] * (ambient[n] - temperature) + rate[n];
  }
  /// The rise from the wall to the centre that the force alone would hold.
  SEPTA_HD double drive(Index n, const DiffusionView& view) const {
    double along_normal = 0;
    for (int a = 0; view.force[0] != nullptr && a < view.geometry.domain.dimensions; ++a)
      along_normal += walls[n].normal[a] * view.force[a][faces[n].cell];
    return along_normal *
           (kind[n] == ScalarCondition::Kind::value ? walls[n].value_depth : walls[n].depth);
  }
  /// What that adds to the inflow.
  SEPTA_HD double driven_inflow(Index n, const DiffusionView& view) const {
    return view.force[0] == nullptr ? 0 : conductance[n] * drive(n, view);
  }
};

/// The boundary conditions of a diffusion equation, sampled on a mesh's boundary faces.
template <class B>
class ScalarBoundaries {
 public:
  /// Keeps all references.
  ScalarBoundaries(const Mesh<B>& mesh, const Boundaries<ScalarCondition>& conditions,
                   const Unknowns& unknowns, const DiffusionView& view, bool is_wetted,
                   bool has_films);

  const FaceLaws& laws() const { return laws_; }
  /// In time, or with the solution.
  bool varies() const { return values_vary_ || conductance_varies_; }
  bool conductance_varies() const { return conductance_varies_; }
  bool is_nonlinear() const { return !slopes_.empty(); }
  /// True if it has a seepage face or free drainage.
  bool has_outlets() const {
    return std::ranges::any_of(parts_, [](const Part& part) {
      return part.patch.condition->kind >= ScalarCondition::Kind::seepage;
    });
  }
  /// True if some face has a prescribed flux or lies on a solid.
  bool needs_supply() const { return needs_supply_; }

  void sample(double time, const WallMedium& medium);
  /// Adds ∂inflow/∂variable of each cell, beyond what the conductances give.
  void add_slopes(int variable, CellView<double> in_cell) const;
  /// The same through the conductivity along one axis, which names that variable, and through the
  /// medium's factors, whose logarithms have these slopes unless that is null.
  void add_slopes(int variable, int axis, const PropertyView& conductivity,
                  const WallMedium& medium, const double* of_factors,
                  CellView<double> in_cell) const;
  /// True if the inflow through some face rises with the value.
  bool may_grow() const;
  /// Writes each face's value less its cell's. Returns the largest change of that, and its size.
  std::array<double, 2> store_offsets(CellView<const double> values, double* offsets) const;
  /// True if some face's value depends on the half cell behind it.
  bool has_free_faces() const {
    return std::ranges::any_of(
        parts_, [](const Part& part) { return !gives_a_value(part.patch.condition->kind); });
  }
  /// See WallMedium. Keeps the pointer, and copies them into the halo beyond the sides.
  void set_films(const double* films, CellView<double> field);
  const double* films() const { return films_; }
  /// Writes the sides' conductances among those of the faces, and the solids' into `leak`.
  void store_conductances(std::array<FaceView<double>, 3> conductance, CellView<double> leak) const;
  void add_supply(CellView<double> supply) const;
  /// Writes what enters through each face.
  void store_inflows(CellView<const double> temperature, double* inflows) const;
  /// Writes the flow along +axis where an uncut cell has a face on a solid.
  void write_solid_flows(CellView<const double> temperature, int axis,
                         FaceView<double> flows) const;
  /// Puts the ambient value in the halo beyond each boundary.
  void set_ambient(AnyField temperature) const;
  /// The same, and fills the rest of the halo with neighbours.
  void apply(AnyField temperature) const;
  /// The mean ambient value, weighted by conductance; none if no face conducts.
  std::optional<double> mean_ambient() const;
  /// The uniform value at which the nonlinear laws let out what the others and this supply bring.
  /// None if there is no such value, or if some face has an ambient one to go by.
  std::optional<double> balanced_level(double time, double supply) const;

  /// The weights of entering fluid are by face, or null.
  DataRange data(const double* weights) const;

  struct Part {
    Patch<B, ScalarCondition> patch;
    Sampler<B> value;  ///< of a nonlinear part, the whole inflow per area
    Sampler<B> transfer;
    bool is_nonlinear;
    Buffer<B> carried_weights{};  ///< of its value, in what the fluid brings through each face
  };
  void add_linear(const Part& part, double time, const WallMedium& medium);
  void add_nonlinear(const Part& part, double time, const WallMedium& medium);
  Dual<1> inflow_at_level(const Part& part, double time, double level) const;

 private:
  void choose_kinds(const std::array<FieldValue, 6>& openings);

  const Mesh<B>& mesh_;
  const Unknowns& unknowns_;
  const DiffusionView& view_;
  std::vector<Part> parts_;
  Buffer<B, ScalarCondition::Kind> kind_;
  Buffer<B> arrays_;  ///< those of the laws, then two for samples
  Buffer<B> slopes_;  ///< by coupled variable and face
  FaceLaws laws_;
  const double* films_ = nullptr;
  bool values_vary_ = false;
  bool conductance_varies_ = false;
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
