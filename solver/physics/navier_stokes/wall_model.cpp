#include "solver/physics/navier_stokes/wall_model.hpp"

#include "kernels/later_total.hpp"
#include "solver/finite_volume/staggered/side_faces.hpp"
#include "solver/finite_volume/staggered/solid_loads.hpp"

namespace septa {
namespace {

/// The work that friction does, and its largest rate.
using FrictionTotals = Totals<1, 1>;

/// The first layer of nodes along one side. A node takes the mean of two entries' conditions.
struct SideFriction {
  WallView walls;
  SideView side;
  int number;
  bool takes_stresses;
  AnyVelocity u;
  WallViscosity viscosity;
  double factor;
  AnyVelocityFields next;  ///< optional

  SEPTA_HD FrictionTotals operator()(Cell entry) const {
    using Kind = VelocityCondition::Kind;
    const Geometry& geometry = walls.geometry();
    const Subdomain& domain = geometry.domain;
    const int axis = axis_of(number);
    const Cell node = domain.shifted(entry, axis, is_high(number) ? domain.cells(axis) - 1 : 0);
    const double depth = geometry.width(node, axis);
    FrictionTotals totals{{0, 0}};
    for (int a = 0; a < domain.dimensions; ++a) {
      if (a == axis || !domain.is_cell(a, node.along(a) - 1) || walls.node(node, a).open == 0)
        continue;
      const double own = u[a][node];
      const double other =
          domain.dimensions == 3 ? velocity_at_node(geometry, u, node, a, 3 - a - axis) : 0;
      const double molecular = viscosity.molecular(viscosity.at_node(node, domain.step(a)), node,
                                                   geometry.face_centre(node, a),
                                                   along_axis(axis, -outward(number)), depth / 2);
      WallLaw law{std::sqrt(own * own + other * other), depth / 2, molecular, -1};
      double drag = 0;
      double stress = 0;
      double of_law = 0;
      for (int back = 0; back < 2; ++back) {
        const Index at = side.entries.shifted(side.entries.cell(entry.ijk()), a, -back);
        if (side.kind[at] == Kind::stress && takes_stresses) stress += side.traction[a][at] / 2;
        if (side.kind[at] != Kind::wall_law) continue;
        if (law.roughness != side.traction[axis][at]) {
          law.roughness = side.traction[axis][at];
          of_law = law.drag();
        }
        drag += of_law / 2;
      }
      const double response = walls.response(node, a);
      if (next[a] != nullptr) next[a].add(node, factor * response * (stress - drag * own) / depth);
      totals.include(
          {{walls.node(node, a).open * node_volume(geometry, node, a) * drag * own * own / depth,
            2 * drag / depth}});
    }
    return totals;
  }
};

/// A wall that follows the grid takes the nodes beside it. Any other is the mean of the planes of
/// the partly open nodes around.
SEPTA_HD LayerNode place_in_layer(const WallView& walls, Cell node, int a) {
  const Geometry& geometry = walls.geometry();
  const Subdomain& domain = geometry.domain;
  const WallNode own = walls.node(node, a);
  if (own.open == 0 || !domain.is_cell(a, node.along(a) - 1)) return {};
  const Point place = moved(geometry.face_centre(node, a), walls.cut.aperture(node, a).shift);
  LayerNode found;
  double weights = 0;
  double heaviest = 0;
  const int depth = domain.dimensions - 2;
  for (int n = 0; n < (depth == 1 ? 27 : 9); ++n) {
    const Cell other =
        domain.cell(node.i + n % 3 - 1, node.j + n / 3 % 3 - 1, node.k + depth * (n / 9 - 1));
    if (!domain.is_cell(other.ijk()) || (own.open < 1 && other.at != node.at)) continue;
    const Aperture face = walls.cut.aperture(other, a);
    const double height =
        face.distance +
        dot(face.normal, difference(place, moved(geometry.face_centre(other, a), face.shift)));
    if (!face.is_partial() || !(height > 0)) continue;
    const double weight = face.open * (1 - face.open);
    weights += weight;
    found.distance += weight * height;
    found.normal = moved(found.normal, face.normal, weight);
    if (weight > heaviest) found.solid = face.solid;
    heaviest = std::fmax(heaviest, weight);
  }
  if (const double length = norm(found.normal); length > 0) {
    found.normal = moved({}, found.normal, 1 / length);
    double square = 0;
    for (int b = 0; b < domain.dimensions; ++b)
      square += std::pow(found.normal[b] * geometry.width(node, b), 2);
    const double thickness = std::sqrt(square);
    const double distance = found.distance / weights;
    found.weight = std::fmin(std::fmax(1.5 - distance / thickness, 0.0), 1.0) / thickness;
    found.distance = std::fmax(distance, thickness / 8);
    return found;
  }
  found = {own.solid};
  for (int side = 0; own.open == 1 && side < 2 * domain.dimensions; ++side) {
    const int axis = axis_of(side);
    if (axis == a || (own.broken >> side & 1U) == 0) continue;
    found.normal = found.weight == 0 ? along_axis(axis, -outward(side)) : Point{};
    found.weight += 1 / geometry.width(node, axis);
    found.distance = std::fmax(found.distance, geometry.width(node, axis) / 2);
  }
  return found;
}

struct LayerFriction {
  WallView walls;
  const LayerNode* layer;
  const double* roughness;
  AnyVelocity u;
  WallViscosity viscosity;

  struct Force {
    int solid = no_solid;
    double on_fluid = 0;  ///< per mass
    double of_law = 0;    ///< its part that is no mere refund of the eddies' friction
    double slip = 0;      ///< the node's velocity, less the wall's
    double rate = 0;
  };

  /// The mean of component b's open nodes around a node of component a.
  SEPTA_HD double open_mean(Cell node, int a, int b) const {
    const Subdomain& domain = walls.geometry().domain;
    double sum = 0;
    double weights = 1e-300;
    for (int corner = 0; corner < 4; ++corner) {
      const Cell face = domain.shifted(domain.shifted(node, a, -(corner / 2)), b, corner % 2);
      sum += walls.cut.open(face, b) * u[b][face];
      weights += walls.cut.open(face, b);
    }
    return sum / weights;
  }

  SEPTA_OUT_OF_LINE SEPTA_HD Force at(Cell node, int a) const {
    if (walls.band[node] <= 0) return {};
    const LayerNode own = layer[Index{3} * (walls.band[node] - 1) + a];
    if (own.weight == 0 || own.solid < 0 || roughness[own.solid] < 0) return {};
    const Geometry& geometry = walls.geometry();
    Point slip{};
    for (int b = 0; b < geometry.domain.dimensions; ++b)
      slip[b] = (b == a ? u[a][node] : open_mean(node, a, b)) -
                walls.rigid_velocity(own.solid, geometry.face_centre(node, a), b);
    const Point along = moved(slip, own.normal, -dot(own.normal, slip));
    const WallNode near = walls.node(node, a);
    const Point place = moved(geometry.face_centre(node, a), walls.cut.aperture(node, a).shift);
    const double whole = viscosity.at_node(node, geometry.domain.step(a));
    const WallLaw law{norm(along), own.distance,
                      viscosity.molecular(whole, node, place, own.normal, own.distance),
                      roughness[own.solid]};
    const double rate = own.weight * std::fmax(law.drag() - law.viscosity / law.distance, 0.0);
    // WallMomentum has rubbed the node with the whole viscosity.
    const double refund = (whole - law.viscosity) * walls.friction(node, a, u[a][node]) / near.open;
    const double response = walls.response(node, a);
    return {own.solid, (refund - rate * along[a]) * response, -rate * along[a] * response, slip[a],
            2 * rate};
  }
};

/// Adds the forces to `next`, unless that is null.
template <class B>
Later<FrictionTotals> rub_solids(B backend, const Range& window, const LayerFriction& friction,
                                 double factor, AnyVelocityFields next) {
  const auto rub = [=] SEPTA_HD(Cell node) {
    const WallView& walls = friction.walls;
    FrictionTotals totals{{0, 0}};
    for (int a = 0; walls.band[node] > 0 && a < walls.geometry().domain.dimensions; ++a) {
      const LayerFriction::Force force = friction.at(node, a);
      if (next[a] != nullptr) next[a].add(node, factor * force.on_fluid);
      const double volume = walls.node(node, a).open * node_volume(walls.geometry(), node, a);
      totals.include({{-volume * force.of_law * force.slip, force.rate}});
    }
    return totals;
  };
  return total_later(backend, "solid_wall_law", window, seldom(rub));
}

}  // namespace

template <class B>
WallModel<B>::WallModel(const Mesh<B>& mesh, const Flow& flow,
                        const VelocityBoundaries<B>& boundaries, const Obstacles<B>& obstacles,
                        bool takes_stresses)
    : mesh_(mesh), boundaries_(boundaries), obstacles_(obstacles), takes_stresses_(takes_stresses) {
  using Kind = VelocityCondition::Kind;
  const auto takes_part = [=](const VelocityCondition& condition) {
    return condition.kind == Kind::wall_law || (condition.kind == Kind::stress && takes_stresses);
  };
  for (int side = 0; side < 6; ++side)
    if (mesh.domain().is_boundary(side) &&
        std::ranges::any_of(flow.boundaries.sides[side], takes_part))
      sides_.push_back(side);
  std::vector<double> of_solids;
  for (const std::vector<VelocityCondition>& conditions : flow.boundaries.solids)
    of_solids.push_back(
        conditions.front().kind == Kind::wall_law ? conditions.front().roughness.at({}, 0) : -1);
  if (std::ranges::any_of(of_solids, [](double roughness) { return roughness >= 0; }))
    of_solids_ = Buffer<B>(of_solids);
  if (mesh.shape().has_wall_faces) list_faces();
}

template <class B>
void WallModel<B>::list_faces() {
  const SideFaces faces(mesh_, obstacles_.view(), boundaries_.views());
  const double* of_solids = of_solids_.data();
  double* roughness = of_faces_.ensure(mesh_.face_count());
  const auto store = [=] SEPTA_HD(Cell n) {
    if (const BoundaryFace face = faces.faces[n]; face.is_on_solid()) {
      roughness[n] = of_solids == nullptr ? -1 : of_solids[face.boundary - 6];
    } else {
      const FaceOnSide at = faces[n];
      roughness[n] = at.kind == VelocityCondition::Kind::wall_law
                         ? faces.side(n).traction[at.axis][at.entry]
                         : -1;
    }
  };
  for_each_cell(B{}, "face_roughness", Range::flat(mesh_.face_count()), seldom(store));
}

template <class B>
void WallModel<B>::follow_obstacles() {
  if (std::exchange(revision_, obstacles_.revision()) == obstacles_.revision()) return;
  const WallView walls = obstacles_.view();
  LayerNode* layer = layer_.ensure(3 * obstacles_.records());
  const auto place = [=] SEPTA_HD(Cell node) {
    for (int a = 0; walls.band[node] > 0 && a < walls.geometry().domain.dimensions; ++a)
      layer[Index{3} * (walls.band[node] - 1) + a] = place_in_layer(walls, node, a);
  };
  for_each_cell(B{}, "wall_layer", obstacles_.window(), seldom(place));
}

namespace {

template <class B>
Later<FrictionTotals> rub_side(B backend, const SideFriction& friction) {
  return total_later(backend, "side_wall_law",
                     friction.walls.geometry().domain.over(friction.side.entries.box),
                     seldom(friction));
}

}  // namespace

template <class B>
void WallModel<B>::add_forces(const MomentumStage& stage, const WallView& walls,
                              const WallViscosity& viscosity) {
  const double factor = stage.stage.weight * stage.step;
  for (const int side : sides_)
    rub_side(B{}, {walls, boundaries_.views()[side], side, takes_stresses_, stage.current,
                   viscosity, factor, stage.next});
  if (of_solids_.empty()) return;
  follow_obstacles();
  rub_solids(B{}, obstacles_.window(),
             {walls, layer_.data(), of_solids_.data(), stage.current, viscosity}, factor,
             stage.next);
}

template <class B>
Later<StressMeasures> WallModel<B>::measure_later(const AnyVelocity& u,
                                                  const WallViscosity& viscosity) {
  const WallView walls = obstacles_.view();
  std::vector<std::pair<int, Later<FrictionTotals>>> parts;
  for (const int side : sides_)
    parts.emplace_back(
        axis_of(side),
        rub_side(B{},
                 {walls, boundaries_.views()[side], side, takes_stresses_, u, viscosity, 0, {}}));
  if (!of_solids_.empty()) {
    follow_obstacles();
    parts.emplace_back(3,
                       rub_solids(B{}, obstacles_.window(),
                                  {walls, layer_.data(), of_solids_.data(), u, viscosity}, 0, {}));
  }
  return [parts = std::move(parts), &ranks = mesh_.ranks()] {
    // In a corner, the rates of the walls add up.
    Totals<1, 4> all{{0, 0, 0, 0, 0}};
    for (const auto& [group, part] : parts) {
      const FrictionTotals found = part();
      all.sum() += found.sum();
      all.max(group) = std::max(all.max(group), found.max());
    }
    ranks.combine(all.values, decltype(all)::sums);
    return StressMeasures{all.sum(), all.max(0) + all.max(1) + all.max(2) + all.max(3)};
  };
}

template <class B>
void WallModel<B>::add_loads(const AnyVelocity& u, const WallViscosity& viscosity,
                             std::vector<SolidLoad>& loads) {
  if (of_solids_.empty()) return;
  follow_obstacles();
  const LayerFriction friction{obstacles_.view(1), layer_.data(), of_solids_.data(), u, viscosity};
  for (int solid = 0; solid < std::ssize(loads); ++solid) {
    const auto gather = [=] SEPTA_HD(Cell node) {
      const WallView& walls = friction.walls;
      const Geometry& geometry = walls.geometry();
      Load load;
      for (int a = 0; walls.band[node] > 0 && a < geometry.domain.dimensions; ++a) {
        const LayerFriction::Force force = friction.at(node, a);
        if (force.solid != solid) continue;
        const double volume = walls.node(node, a).open * node_volume(geometry, node, a) *
                              reach_to_sides(walls, friction.u[a], node, a);
        load.include(load_of(along_axis(a, -volume * force.on_fluid),
                             walls.arm(solid, geometry.face_centre(node, a))));
      }
      return load;
    };
    const Load found =
        global_total(B{}, "wall_law_load", mesh_.domain(), obstacles_.window(), seldom(gather));
    for (std::size_t n = 0; n < found.values.size(); ++n) loads[solid][n] += found.values[n];
  }
}

template class WallModel<CompiledBackend>;

}  // namespace septa
