#pragma once

#include "solver/finite_volume/patches.hpp"
#include "solver/finite_volume/staggered/ambient_fluid.hpp"
#include "solver/finite_volume/staggered/obstacles.hpp"

namespace septa {

/// The conditions on one side of the grid, with an entry for each cell there.
struct SideView {
  using Kind = VelocityCondition::Kind;
  Range entries;  ///< see side_layout()
  const Kind* kind = nullptr;
  std::array<const double*, 3> velocity{};
  /// Along the side, the stress; across it, the pressure of an open face or the roughness of a
  /// wall. Null without any of these.
  std::array<const double*, 3> traction{};
};

/// What a side's conditions need to know of the fluid.
struct SideFluid {
  double viscosity = 0;
  std::array<const double*, 3> edges{};  ///< or the viscosity on the edges along each axis
  bool is_creeping = false;  ///< open faces then fix the pressure, and hold the fluid along them
  /// A side with a stress then slips, and the caller applies that. The mirror image that would
  /// carry it by the viscosity alone lies far from a turbulent flow.
  bool takes_stress_as_force = false;
};

/// What is left out of a stored pressure: a level, and a uniform gradient.
struct PressureDatum {
  double level = 0;  ///< at the origin
  Point slope{};

  SEPTA_HD double at(const Point& place) const { return level + dot(slope, place); }
};

/// Walls, inlets and outlets. Normal components sit on the boundary and are set there. Tangential
/// ones get a mirror image in the halo, so that the interior formulas hold up to the wall.
template <class B>
class VelocityBoundaries {
 public:
  /// Keeps all references. Throws InputError for inflow that nothing balances.
  VelocityBoundaries(const Mesh<B>& mesh, const Flow& flow, Obstacles<B>& obstacles,
                     const SideFluid& fluid);

  bool varies_in_time() const { return varies_in_time_; }
  bool flow_varies() const { return varies_in_time_ || (has_outlet() && obstacles_.move()); }
  bool has_outlet() const { return outlet_area_ > 0; }
  /// One outlet takes whatever comes. Several must share it, and stand at the pressure outside.
  bool outlets_fix_pressure() const { return outlets_fix_pressure_; }
  void set_time(double time);
  /// The sides' pressures alone: they are forces, which a stage takes at its start.
  void set_pressure_time(double time);
  double time() const { return time_; }
  /// Call when the obstacles have changed their shape or their velocity, at this level.
  void follow_obstacles(int level);
  /// The fluid outside the outlets is at rest, under a uniform force and under the mean of this
  /// one, per volume, along the outlets at each level. That one may be null, and holds
  /// `beside` too.
  void set_ambient_weight(const AnyVelocity& force, const Point& beside = {});
  void set_ambient_force(const Point& uniform);
  const std::array<SideView, 6>& views() const { return views_; }
  /// The largest Σ |velocity| / cell width that the conditions prescribe.
  double advection_rate() const { return advection_rate_; }
  /// True unless the whole side lets the fluid slide or, `across` it, pass as it will.
  bool holds_fluid(int side, bool across = false) const {
    return across ? !outlets_fix_pressure_ || is_closed_somewhere_[side] : holds_fluid_[side];
  }
  /// True if the side is closed or prescribed, stays as it is, and holds the fluid all over or
  /// nowhere.
  bool is_plain(int side) const {
    return !varies_in_time_ && !is_open_somewhere_[side] &&
           !(holds_fluid_[side] && slides_somewhere_[side]);
  }
  const std::string& remark() const { return remark_; }

  /// Sets the normal components of `next`, `elapsed` after `start`. Outlets carry the flow inside
  /// them out, and are then adjusted so that as much leaves as enters.
  void set_normal(const AnyVelocity& start, const AnyVelocityFields& next, double elapsed);
  /// For outlets that fix the pressure, instead of the adjustment: they copy the velocity inside
  /// them, with the pressure's push over `duration` exchanged for their own.
  void open_outlets(AnyValues pressure, const PressureDatum& datum, double duration,
                    const AnyVelocityFields& next) const;
  /// Writes that potential's conductances on all the faces normal to an axis.
  void store_conductances(int axis, FaceView<double> conductance) const;
  /// Removes from those outlets the gradient of a potential that is zero on them.
  void correct_outlets(CellView<const double> potential, const AnyVelocityFields& u) const;
  /// The same for the prescribed faces alone. Outlets are closed, unless they are kept.
  void set_prescribed(const AnyVelocityFields& u, bool keep_outlets = false) const;
  /// Puts mirror images beyond the sides. For a change of the velocity, the walls are at rest.
  void mirror(const AnyVelocityFields& u, bool is_change = false) const;
  /// The same, and fills the other halos with neighbours.
  void fill_halos(const AnyVelocityFields& u, bool is_change = false) const;
  /// Says that the conditions now stand as the next step's `start` has them.
  void mark_start() { starting_speed_ = outlet_speed(); }
  /// Adds to the rows beside a side what the change in its velocity since `start` drives by
  /// viscosity; `factor` multiplies the second derivative.
  void add_change(int side, int component, AnyValues start, double factor, AnyValues mobility,
                  AnyField rows) const;
  /// The mean over the outlets of a field at the cell centres.
  double mean_at_outlets(AnyValues field) const;

  void measure_prescribed();

 private:
  using Kind = VelocityCondition::Kind;
  struct Side {
    Buffer<B, Kind> kind;
    std::array<Buffer<B>, 3> velocity;
    std::array<Buffer<B>, 3> traction;
  };

  std::vector<Kind> kinds_of_faces() const;
  double outlet_speed() const { return has_outlet() ? net_inflow_ / outlet_area_ : 0; }
  void sample();
  void store_ambient();
  void balance(double net, double gross);

  const Mesh<B>& mesh_;
  const Flow& flow_;
  Obstacles<B>& obstacles_;
  SideFluid fluid_;
  Boundaries<VelocityCondition> on_sides_;
  std::vector<int> sides_in_use_;
  std::array<Side, 6> sides_;
  std::array<SideView, 6> views_;
  double pressure_time_ = 0;
  bool pressure_varies_ = false;
  std::array<bool, 6> holds_fluid_{};
  std::array<bool, 6> slides_somewhere_{};
  std::array<bool, 6> is_closed_somewhere_{};
  std::array<bool, 6> is_open_somewhere_{};
  std::vector<Patch<B, VelocityCondition>> patches_;
  std::vector<Sampler<B>> samplers_;  ///< for each patch, three of its velocity or its traction
  bool has_traction_ = false;
  AmbientFluid<B> ambient_;
  int level_ = 0;
  Buffer<B> samples_;
  Buffer<B> outflow_;  ///< the outlets' flow before it is adjusted
  bool outlets_fix_pressure_ = false;
  bool varies_in_time_ = false;
  double time_ = 0;
  double outlet_area_ = 0;
  double net_inflow_ = 0;
  double starting_speed_ = 0;
  double correction_ = 0;  ///< the share by which inlets shrink and outlets grow
  double advection_rate_ = 0;
  std::string remark_;
};

}  // namespace septa
