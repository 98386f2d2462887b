#include "solver/finite_volume/staggered/velocity_boundaries.hpp"

#include "kernels/batch.hpp"
#include "kernels/global_sum.hpp"
#include "solver/finite_volume/diffusion/scalar_boundaries.hpp"
#include "solver/finite_volume/staggered/outlets.hpp"
#include "solver/finite_volume/staggered/side_faces.hpp"
#include "solver/problem/refusals.hpp"

namespace septa {
namespace {

using Kind = VelocityCondition::Kind;

SEPTA_HD bool holds(Kind kind, const SideFluid& fluid) {
  return kind == Kind::wall || kind == Kind::velocity || (is_open(kind) && fluid.is_creeping);
}

/// A tangential node lies between two of a side's entries, and takes the mean of their conditions.
struct WallAtNode {
  double grip = 0;      ///< 1 without slip, 0 with
  double velocity = 0;  ///< times the grip; with a stress, half of the rise that it brings

  SEPTA_HD WallAtNode(const Geometry& geometry, const SideFluid& fluid, const SideView& side,
                      int number, Cell entry, int a) {
    const Subdomain& domain = geometry.domain;
    const int axis = axis_of(number);
    double rise = 0;
    for (int position = entry.along(a) - 1; position <= entry.along(a); ++position) {
      const int inside = domain.is_cell(a, position) ? position : (position < 0 ? 0 : position - 1);
      const Index at =
          side.entries.shifted(side.entries.cell(entry.ijk()), a, inside - entry.along(a));
      if (side.kind[at] == Kind::stress && !fluid.takes_stress_as_force) {
        const double* edges = fluid.edges[3 - a - axis];
        const Cell edge = domain.shifted(entry, axis, is_high(number) ? domain.cells(axis) : 0);
        const double viscosity = edges == nullptr ? fluid.viscosity : edges[edge];
        if (viscosity > 0)
          velocity += side.traction[a][at] * geometry.axis(axis).spacing[edge.along(axis)] /
                      (4 * viscosity);
      }
      if (!holds(side.kind[at], fluid)) continue;
      grip += 0.5;
      velocity += 0.5 * side.velocity[a][at];
      rise = side.velocity[a][at] - rise;
    }
    // Between unequal cells the node lies off the middle.
    const AxisGeometry& line = geometry.axis(a);
    const int above = entry.along(a);
    if (grip == 1)
      velocity +=
          rise * (line.width[above - 1] - line.width[above]) * line.inverse_spacing[above] / 4;
  }
  SEPTA_HD double mirror(double inside, bool at_rest = false) const {
    return inside + 2 * ((at_rest ? 0 : velocity) - grip * inside);
  }
};

/// With `shares`, a face takes the value of the patch that has most of it, and not a sum.
template <class B>
void scatter_samples(B backend, const SideFaces& faces, const Range& range, const double* samples,
                     const double* shares, std::array<double*, 6> destination) {
  const int first = range.box.begin[0];
  for_each_cell(backend, "side_velocity", range, [=] SEPTA_HD(Cell n) {
    double& value = destination[faces.faces[n].side][faces[n].entry];
    value =
        shares == nullptr ? value + samples[n] : (shares[n - first] >= 0.5 ? samples[n] : value);
  });
}

template <class B>
void scatter_kinds(B backend, const SideFaces& faces, const Kind* kinds,
                   std::array<Kind*, 6> destination) {
  for_each_cell(backend, "side_kinds", faces.range, [=] SEPTA_HD(Cell n) {
    destination[faces.faces[n].side][faces[n].entry] = kinds[n];
  });
}

/// Whether a face takes the value of one patch, where others are amounts that add up.
bool is_state(Kind kind) { return kind == Kind::pressure || kind == Kind::wall_law; }

/// The data that a condition gives along an axis.
const FieldValue& datum_of(const VelocityCondition& condition, int a, int side) {
  if (condition.kind == Kind::pressure && a == axis_of(side)) return condition.pressure;
  if (condition.kind == Kind::wall_law && a == axis_of(side)) return condition.roughness;
  return condition.kind == Kind::stress && a != axis_of(side) ? condition.stress[a]
                                                              : condition.velocity[a];
}

}  // namespace

template <class B>
VelocityBoundaries<B>::VelocityBoundaries(const Mesh<B>& mesh, const Flow& flow,
                                          Obstacles<B>& obstacles, const SideFluid& fluid)
    : mesh_(mesh),
      flow_(flow),
      obstacles_(obstacles),
      fluid_(fluid),
      on_sides_{flow.boundaries.sides, {}},
      patches_(assign_patches(mesh, on_sides_)),
      ambient_{mesh},
      samples_(mesh.face_count()),
      outflow_(1) {
  bool has_pressure = false;
  for (const Patch<B, VelocityCondition>& patch : patches_) {
    const Kind kind = patch.condition->kind;
    if (kind == Kind::stress && fluid.viscosity == 0 && !fluid.takes_stress_as_force)
      refuse(patch.condition->origin,
             "is a stress, which a fluid without viscosity cannot take up. Give it one, or use a "
             "force.");
    has_pressure = has_pressure || kind == Kind::pressure;
    has_traction_ =
        has_traction_ || kind == Kind::stress || kind == Kind::wall_law || is_open(kind);
    for (int a = 0; a < 3; ++a) {
      const FieldValue& datum = datum_of(*patch.condition, a, patch.boundary);
      const bool is_amount = a == axis_of(patch.boundary) || !patch.claims.is_constant();
      if (is_state(kind))
        samplers_.emplace_back(mesh.geometry(), datum,
                               kind == Kind::wall_law ? Rule::not_negative : Rule::any);
      else
        samplers_.emplace_back(mesh.geometry(), patch.within(datum), Rule::any, nullptr,
                               is_amount ? Taken::as_mean : Taken::at_centre);
      varies_in_time_ = varies_in_time_ || datum.varies_in_time();
      pressure_varies_ = pressure_varies_ || (kind == Kind::pressure && datum.varies_in_time());
    }
  }
  std::array<Kind*, 6> destination{};
  for (const int number : mesh.boundaries()) {
    if (number >= 6 || !mesh.domain().is_boundary(number)) continue;
    sides_in_use_.push_back(number);
    SideView& view = views_[number];
    const Subdomain layout = side_layout(mesh.domain(), axis_of(number));
    view.entries = layout;
    view.kind = destination[number] = sides_[number].kind.ensure(layout.size);
    for (int a = 0; a < mesh.dimensions(); ++a) {
      view.velocity[a] = sides_[number].velocity[a].ensure(layout.size);
      if (has_traction_) view.traction[a] = sides_[number].traction[a].ensure(layout.size);
    }
  }
  const std::vector<Kind> kinds = kinds_of_faces();
  for (const FaceGroup& group : mesh.face_groups())
    for (int n = 0; group.boundary < 6 && n < group.count; ++n) {
      const Kind kind = kinds[group.first + n];
      holds_fluid_[group.side] |= holds(kind, fluid);
      slides_somewhere_[group.side] |= !holds(kind, fluid);
      is_closed_somewhere_[group.side] |= !is_open(kind);
      is_open_somewhere_[group.side] |= is_open(kind);
      for (int a = 0; a < 3; ++a)
        ambient_.spans[a] |= kind == Kind::outflow && a != axis_of(group.side);
    }
  for (auto* sides :
       {&holds_fluid_, &slides_somewhere_, &is_closed_somewhere_, &is_open_somewhere_})
    for (bool& does : *sides) does = mesh.ranks().any(does);
  for (bool& does : ambient_.spans) does = mesh.ranks().any(does);
  outlets_fix_pressure_ = count_outlets(mesh, kinds) > (has_pressure || fluid.is_creeping ? 0 : 1);
  scatter_kinds(B{}, SideFaces(mesh, obstacles.view(), views_), Buffer<B, Kind>(kinds).data(),
                destination);
  for (const int number : sides_in_use_)
    fill_halo(B{}, side_layout(mesh.domain(), axis_of(number)), destination[number]);
  sample();
}

/// A face that patches share takes the kind of the largest, but an inlet or a moving wall of any
/// size counts beside a closed one: its mean velocity is what it delivers.
template <class B>
auto VelocityBoundaries<B>::kinds_of_faces() const -> std::vector<Kind> {
  std::vector<Kind> kinds(mesh_.face_count(), Kind::wall);
  std::vector<double> strongest(kinds.size());
  for (const Patch<B, VelocityCondition>& patch : patches_) {
    const Kind kind = patch.condition->kind;
    const std::vector<double> shares = patch.shares.to_host();
    for (int n = 0; n < patch.count; ++n) {
      const bool passes =
          kind == Kind::velocity ? shares[n] > 0 : is_open(kind) && shares[n] >= 0.5;
      const double strength = shares[n] + (passes ? 1 : 0);
      if (strength <= strongest[patch.first + n]) continue;
      strongest[patch.first + n] = strength;
      kinds[patch.first + n] = kind;
    }
  }
  return kinds;
}

template <class B>
void VelocityBoundaries<B>::set_time(double time) {
  const bool is_new = time_ != time || (pressure_varies_ && pressure_time_ != time);
  time_ = pressure_time_ = time;
  if (is_new && varies_in_time_) sample();
}

template <class B>
void VelocityBoundaries<B>::set_pressure_time(double time) {
  if (std::exchange(pressure_time_, time) != time && pressure_varies_) sample();
}

template <class B>
void VelocityBoundaries<B>::follow_obstacles(int level) {
  level_ = level;
  measure_prescribed();
}

template <class B>
void VelocityBoundaries<B>::sample() {
  const SideFaces faces(mesh_, obstacles_.view(), views_);
  for (int a = 0; a < mesh_.dimensions(); ++a) {
    std::array<double*, 6> velocities{};
    std::array<double*, 6> tractions{};
    for (const int number : sides_in_use_) {
      sides_[number].velocity[a].zero();
      sides_[number].traction[a].zero();
      velocities[number] = sides_[number].velocity[a].data();
      tractions[number] = sides_[number].traction[a].data();
    }
    for (std::size_t n = 0; n < patches_.size(); ++n) {
      const Patch<B, VelocityCondition>& patch = patches_[n];
      const Kind kind = patch.condition->kind;
      if (datum_of(*patch.condition, a, patch.boundary).is_zero() || patch.count == 0) continue;
      samplers_[3 * n + a].at_locations(mesh_.face_locations() + patch.first, patch.count,
                                        kind == Kind::pressure ? pressure_time_ : time_,
                                        samples_.data() + patch.first);
      scatter_samples(B{}, faces, patch.range(), samples_.data(),
                      is_state(kind) ? patch.shares.data() : nullptr,
                      kind == Kind::velocity ? velocities : tractions);
    }
  }
  for (const int number : sides_in_use_)
    for (std::array<Buffer<B>, 3>* data : {&sides_[number].velocity, &sides_[number].traction})
      if (!(*data)[0].empty())
        septa::fill_halos(B{}, side_layout(mesh_.domain(), axis_of(number)),
                          {(*data)[0].data(), (*data)[1].data(), (*data)[2].data()});
  measure_prescribed();
  if (outlets_fix_pressure_) store_ambient();
}

template <class B>
void VelocityBoundaries<B>::measure_prescribed() {
  const SideFaces faces(mesh_, obstacles_.view(), views_);
  const auto measure = [=] SEPTA_HD(Cell n) {
    const FaceOnSide at = faces[n];
    const SideView& side = faces.side(n);
    if (at.kind != Kind::velocity) {
      const double area = is_open(at.kind) ? at.area : 0;
      const Point place = faces.geometry().face_centre(at.face, at.axis);
      return Totals<6, 1>{{0, 0, area, area * place[0], area * place[1], area * place[2], 0}};
    }
    double rate = 0;
    for (int a = 0; a < faces.geometry().domain.dimensions; ++a)
      rate += std::fabs(side.velocity[a][at.entry]) / faces.geometry().width(at.cell, a);
    const double inflow = at.inward * at.area * side.velocity[at.axis][at.entry];
    return Totals<6, 1>{{inflow, std::fabs(inflow), 0, 0, 0, 0, rate}};
  };
  const auto found =
      global_total(B{}, "prescribed_flow", mesh_.domain(), faces.range, seldom(measure));
  outlet_area_ = found.sum(2);
  for (int a = 0; a < 3 && has_outlet(); ++a) ambient_.centre[a] = found.sum(3 + a) / outlet_area_;
  advection_rate_ = std::max(found.max(), 0.0);
  balance(found.sum(0), found.sum(1));
}

template <class B>
void VelocityBoundaries<B>::balance(double net, double gross) {
  const Budget pushed = obstacles_.displacement(level_);
  net_inflow_ = net + pushed.net;
  correction_ = has_outlet() || gross == 0 ? 0 : net_inflow_ / gross;
  if (!has_outlet() && gross == 0) {
    if (pushed.imbalance() > 0.05)
      refuse(flow_.origin, "cannot be balanced: at time " + to_text(time_) +
                               ", moving solids push a net " + to_text(pushed.net) +
                               " into a fluid that cannot leave. Give it an outlet.");
    obstacles_.balance(level_);
  }
  // sin(pi) and the like leave a normal velocity of pure rounding, which no sum can balance.
  double scale = advection_rate_;
  for (int axis = 0; axis < 3; ++axis) scale *= mesh_.grid().axes[axis].length();
  if (std::abs(correction_) > 1e-10 &&
      std::abs(net_inflow_) > 1e-14 * scale * mesh_.uniform_thickness())
    remark_ = judge_inflow(flow_, {net_inflow_, gross}, time_);
}

template <class B>
void VelocityBoundaries<B>::set_ambient_force(const Point& uniform) {
  if (std::exchange(ambient_.uniform_force, uniform) != uniform && outlets_fix_pressure_)
    store_ambient();
}

template <class B>
void VelocityBoundaries<B>::set_ambient_weight(const AnyVelocity& force, const Point& beside) {
  if (!outlets_fix_pressure_) return;
  ambient_.weigh(SideFaces(mesh_, obstacles_.view(), views_), force, beside, fluid_.is_creeping);
  store_ambient();
}

template <class B>
void VelocityBoundaries<B>::store_ambient() {
  std::array<double*, 6> pressures{};
  for (const int number : sides_in_use_)
    pressures[number] = sides_[number].traction[axis_of(number)].data();
  ambient_.store_pressures(SideFaces(mesh_, obstacles_.view(), views_), pressures);
}

template <class B>
void VelocityBoundaries<B>::set_prescribed(const AnyVelocityFields& u, bool keep_outlets) const {
  const SideFaces faces(mesh_, obstacles_.view(), views_);
  const double correction = correction_;
  for_each_cell(B{}, "normal_velocity", faces.range, [=] SEPTA_HD(Cell n) {
    const FaceOnSide at = faces[n];
    const SideView& side = faces.side(n);
    if (at.area == 0 || (keep_outlets && is_open(at.kind))) return;
    const double given = at.kind == Kind::velocity ? side.velocity[at.axis][at.entry] : 0;
    u[at.axis].set(at.face, given - correction * at.inward * std::fabs(given));
  });
}

template <class B>
void VelocityBoundaries<B>::set_normal(const AnyVelocity& start, const AnyVelocityFields& next,
                                       double elapsed) {
  set_prescribed(next);
  if (!has_outlet()) return;
  if (outlets_fix_pressure_) return open_outlets({}, {}, 0, next);
  const SideFaces faces(mesh_, obstacles_.view(), views_);
  const double mean_speed = outlet_speed();
  const auto set_face = [=] SEPTA_HD(Cell n) {
    const FaceOnSide at = faces[n];
    if (!is_open(at.kind)) return Sum{};
    const AnyField& normal = next[at.axis];
    // ∂u/∂t + speed ∂u/∂n = 0, upwind and implicit.
    const Index stride = faces.geometry().domain.step(at.axis);
    const double inside = normal[at.inward > 0 ? at.face + stride : at.face - stride];
    const double courant = elapsed * std::fmax(mean_speed, std::fabs(inside)) /
                           faces.geometry().width(at.cell, at.axis);
    normal.set(at.face, (start[at.axis][at.face] + courant * inside) / (1 + courant));
    return Sum{{-at.inward * at.area * normal[at.face]}};
  };
  double* outflow = outflow_.data();
  reduce_cells(B{}, "outflow", faces.range, set_face, StoreSum{outflow});
  sum_over_ranks(B{}, mesh_.domain(), outflow, 1);
  const double area = outlet_area_;
  for_each_cell(B{}, "balance_outlets", faces.range, [=] SEPTA_HD(Cell n) {
    const FaceOnSide at = faces[n];
    if (is_open(at.kind)) next[at.axis].add(at.face, -at.inward * (mean_speed - *outflow / area));
  });
}

template <class B>
void VelocityBoundaries<B>::open_outlets(AnyValues pressure, const PressureDatum& datum,
                                         double duration, const AnyVelocityFields& next) const {
  const SideFaces faces(mesh_, obstacles_.view(), views_);
  for_each_cell(B{}, "open_outlets", faces.range, [=] SEPTA_HD(Cell n) {
    const FaceOnSide at = faces[n];
    if (!is_open(at.kind)) return;
    const Geometry& geometry = faces.geometry();
    const int side = at.side;
    const Cell inner = geometry.face(at.cell, side ^ 1);
    const bool has_inner = geometry.domain.cells(at.axis) > 1;
    double velocity = has_inner ? next[at.axis][inner] : 0;
    if (pressure != nullptr) {
      const bool pushed = has_inner && faces.walls.open(inner, at.axis) > 0;
      const double outside = faces.side(n).traction[at.axis][at.entry] -
                             datum.at(geometry.face_centre(at.face, at.axis));
      const double own =
          at.inward * 2 * (pressure[at.cell] - outside) / geometry.width(at.cell, at.axis);
      velocity +=
          duration * ((pushed ? face_gradient(geometry, pressure, inner, at.axis) : 0) - own);
    }
    next[at.axis].set(at.face, velocity);
  });
}

template <class B>
void VelocityBoundaries<B>::store_conductances(int axis, FaceView<double> conductance) const {
  const WallView walls = obstacles_.view();
  const auto store = [=] SEPTA_HD(Cell face) {
    const Geometry& geometry = walls.geometry();
    const int place = face.along(axis);
    const bool is_inner =
        geometry.domain.is_cell(axis, place) && geometry.domain.is_cell(axis, place - 1);
    conductance[face] = is_inner ? walls.node(face, axis).open * walls.response(face, axis) *
                                       geometry.flat_area(face, axis) *
                                       geometry.axis(axis).inverse_spacing[place]
                                 : 0;
  };
  for_each_cell(B{}, "open_conductances", mesh_.domain().faces(axis), seldom(store));
  if (!outlets_fix_pressure_) return;
  const SideFaces faces(mesh_, walls, views_);
  for_each_cell(B{}, "outlet_conductances", faces.range, [=] SEPTA_HD(Cell n) {
    const FaceOnSide at = faces[n];
    if (at.axis == axis && is_open(at.kind))
      conductance[at.face] = 2 * at.area / faces.geometry().width(at.cell, axis);
  });
}

template <class B>
void VelocityBoundaries<B>::correct_outlets(CellView<const double> potential,
                                            const AnyVelocityFields& u) const {
  const SideFaces faces(mesh_, obstacles_.view(), views_);
  for_each_cell(B{}, "correct_outlets", faces.range, [=] SEPTA_HD(Cell n) {
    const FaceOnSide at = faces[n];
    if (is_open(at.kind))
      u[at.axis].add(
          at.face, -at.inward * 2 * potential[at.cell] / faces.geometry().width(at.cell, at.axis));
  });
}

template <class B>
void VelocityBoundaries<B>::mirror(const AnyVelocityFields& u, bool is_change) const {
  const Geometry& geometry = mesh_.geometry();
  const Subdomain& domain = mesh_.domain();
  const SideFluid fluid = fluid_;
  side_by_side(B{}, domain.dimensions, [&](int axis) {
    const bool has_low = domain.is_boundary(side_of(axis, false));
    const bool has_high = domain.is_boundary(side_of(axis, true));
    if (!has_low && !has_high) return;
    const std::array<SideView, 2> sides{views_[side_of(axis, false)], views_[side_of(axis, true)]};
    Box nodes = domain.box.layer(axis, 0);
    for (int a = 0; a < domain.dimensions; ++a) nodes.end[a] += a == axis ? 0 : 1;
    const Index stride = domain.stride[axis];
    const Index across = (domain.cells(axis) - 1) * stride;
    for_each_cell(B{}, "mirror_velocity", domain.over(nodes), [=] SEPTA_HD(Cell node) {
      SEPTA_UNROLL
      for (int a = 0; a < 3; ++a) {
        const int other = 3 - a - axis;
        if (a == axis || a >= domain.dimensions || node.along(other) == domain.cells(other))
          continue;
        if (has_low)
          u[a].set(node - stride,
                   WallAtNode(geometry, fluid, sides[0], side_of(axis, false), node, a)
                       .mirror(u[a][node], is_change));
        if (has_high)
          u[a].set(node + across + stride,
                   WallAtNode(geometry, fluid, sides[1], side_of(axis, true), node, a)
                       .mirror(u[a][node + across], is_change));
      }
    });
  });
}

template <class B>
void VelocityBoundaries<B>::fill_halos(const AnyVelocityFields& u, bool is_change) const {
  mirror(u, is_change);
  Halos<B>::fill(mesh_.domain(), field_set({u[0], u[1], u[2]}));
}

template <class B>
void VelocityBoundaries<B>::add_change(int side, int component, AnyValues start, double factor,
                                       AnyValues mobility, AnyField rows) const {
  const Geometry geometry = mesh_.geometry();
  const SideView view = views_[side];
  const int axis = axis_of(side);
  const bool high = is_high(side);
  const int position = high ? geometry.domain.cells(axis) - 1 : (component == axis ? 1 : 0);
  const SideFluid fluid = fluid_;
  const Range entries = geometry.domain.over(view.entries.box);
  const double speeding_up = outlets_fix_pressure_ ? 0 : outlet_speed() - starting_speed_;
  for_each_cell(B{}, "wall_change", entries, [=] SEPTA_HD(Cell entry) {
    const Cell node = geometry.domain.shifted(entry, axis, position);
    const Cell outside = geometry.neighbour(node, side);
    double change = 0;
    if (component != axis) {
      change = WallAtNode(geometry, fluid, view, side, entry, component).mirror(start[node]) -
               start[outside];
    } else if (const Index at = view.entries.cell(entry.ijk()); view.kind[at] == Kind::velocity) {
      change = view.velocity[axis][at] - start[outside];
    } else if (is_open(view.kind[at])) {
      change = outward(side) * speeding_up;
    }
    rows.add(node, factor * change * (mobility == nullptr ? 1 : mobility[node]) *
                       inverse_gap(geometry, node, component, axis, high) *
                       inverse_extent(geometry, node, component, axis));
  });
}

template <class B>
double VelocityBoundaries<B>::mean_at_outlets(AnyValues field) const {
  const SideFaces faces(mesh_, obstacles_.view(), views_);
  const Sum sum =
      global_total(B{}, "outlet_mean", mesh_.domain(), faces.range, [=] SEPTA_HD(Cell n) {
        const FaceOnSide at = faces[n];
        if (!is_open(at.kind)) return Sum{};
        // Extrapolated from the last two cells to the face.
        const Geometry& geometry = faces.geometry();
        const Cell inner = geometry.neighbour(at.cell, at.side ^ 1);
        const double own = geometry.width(at.cell, at.axis);
        const double reach =
            geometry.is_active(inner) ? own / (own + geometry.width(inner, at.axis)) : 0;
        return Sum{{at.area * (field[at.cell] + reach * (field[at.cell] - field[inner]))}};
      });
  return sum.sum() / outlet_area_;
}

template class VelocityBoundaries<CompiledBackend>;

}  // namespace septa
