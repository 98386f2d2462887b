#pragma once

#include "solver/finite_volume/staggered/velocity_boundaries.hpp"
#include "solver/physics/staged_flow.hpp"

namespace septa {

/// A flow's pressure. In single precision it is stored less a datum: the level of the open sides,
/// and the weight of the fluid at the scalars' own datums. The forces then lack what balances that.
template <class B>
class StoredPressure {
 public:
  /// Keeps all references. Between steps it makes its copies in `spare`.
  StoredPressure(const Mesh<B>& mesh, const Problem& problem,
                 const VelocityBoundaries<B>& boundaries, AnyVelocityBuffer<B>& spare);

  /// Less the datum.
  AnyField values() { return values_.view(); }
  /// For a step among solids that move: those that hold() kept. Otherwise the present ones.
  AnyValues held() { return (earlier_.words.empty() ? values_ : earlier_).view(); }
  void hold() { earlier_.words.copy_from(values_.words.data()); }

  /// For the forces at time 0.
  void choose_datum(const Point& uniform_force, Buoyancy buoyancy);
  const PressureDatum& datum() const { return datum_; }
  /// The uniform force that goes with values(); and the buoyancy, until the next call.
  Point reduced(const Point& uniform_force) const { return moved(uniform_force, offset_); }
  Buoyancy reduced(Buoyancy buoyancy);

  /// With zero mean on the outlets or, without any, in the volume. It is a copy, so that looking at
  /// the pressure never changes the run.
  CellView<const double> levelled();
  /// A field, and what to take off it to get the same.
  std::pair<AnyValues, double> with_level();
  /// Room for any field of doubles, in place of that copy.
  double* room();
  /// Call when the values have changed, and before `spare` holds a velocity again.
  void drop_copies();

  /// As in Field.
  double* stored();
  void take_back();
  void archive(const ArchiveGroup& state);

 private:
  bool has_datum() const { return datum_.level != 0 || datum_.slope != Point{}; }
  double level_of(AnyValues whole) const;

  const Mesh<B>& mesh_;
  const Problem& problem_;
  const VelocityBoundaries<B>& boundaries_;
  AnyVelocityBuffer<B>& spare_;
  AnyBuffer<B> values_;
  AnyBuffer<B> earlier_;
  PressureDatum datum_;
  Point offset_{};
  std::vector<double> references_;
  std::vector<BuoyantScalar> scalars_;
  bool is_levelled_ = false;  ///< in the room
  bool has_used_room_ = false;
};

}  // namespace septa
