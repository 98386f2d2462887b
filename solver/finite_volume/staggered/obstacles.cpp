#include "solver/finite_volume/staggered/obstacles.hpp"

#include "grid/cut_metric.hpp"
#include "grid/program.hpp"
#include "kernels/counter.hpp"
#include "kernels/global_sum.hpp"
#include "solver/problem/refusals.hpp"
#include "solver/time/rate_of_change.hpp"

namespace septa {
namespace {

/// 1 if some stencil of the cell's nodes can reach a wall; or else what WallView::band holds.
SEPTA_HD int classify(const CutView& cut, Cell cell) {
  const Subdomain& domain = cut.geometry.domain;
  const int depth = domain.dimensions - 2;
  bool is_near = false;
  bool is_deep = true;
  for (int k = -2 * depth; k <= depth; ++k)
    for (int j = -2; j <= 1; ++j)
      for (int i = -2; i <= 1; ++i) {
        const int slot = cut.slot(domain.cell(cell.i + i, cell.j + j, cell.k + k));
        const int far = (i < -1 ? 1 : 0) + (j < -1 ? 1 : 0) + (k < -1 ? 1 : 0);
        is_near = is_near ||
                  (slot != 0 && (far == 0 || (slot < 0 && i * j == 0 && j * k == 0 && i * k == 0)));
        is_deep = is_deep && (slot < 0 || far > 0);
      }
  return is_deep ? cut.slot(cell) : (is_near ? 1 : 0);
}

/// True if a sheet lies between two open nodes.
SEPTA_HD bool is_severed(const CutView& cut, Cell node, int a, int side) {
  const Cell face = cut.geometry.face(node, side);
  return axis_of(side) != a && cut.open(face, axis_of(side)) == 0 &&
         cut.open(cut.geometry.domain.shifted(face, a, -1), axis_of(side)) == 0;
}

/// From a whole face's centre towards a broken link: the share of the way to the wall.
SEPTA_HD WallPoint wall_along(const CutView& cut, Cell node, int a, int side, double gap) {
  const Geometry& geometry = cut.geometry;
  const int axis = axis_of(side);
  const Cell next = geometry.neighbour(node, side);
  // Whole cells end at their faces.
  WallPoint met{a == axis ? 1 : geometry.width(node, axis) / (2 * gap),
                cut.aperture(next, a).open == 0 ? cut.aperture(next, a).solid
                                                : cut.aperture_on(node, side).solid};
  const bool is_whole = cut.slot(next) < 0 || cut.slot(geometry.domain.shifted(next, a, -1)) < 0;
  if (cut.shapes.count == 0) return met;
  const WallPoint found =
      cut.shapes.first_wall(geometry.face_centre(node, a), along_axis(axis, outward(side) * gap));
  if (found && (!is_whole || found.share < met.share)) met = found;
  met.share = std::fmax(met.share, 1e-6);
  return met;
}

SEPTA_HD WallNode build_node(const CutView& cut, Cell node, int a) {
  const Geometry& geometry = cut.geometry;
  const Aperture own = cut.aperture(node, a);
  WallNode built{.open = own.open, .solid = own.solid};
  if (own.open == 0) return built;
  double plain = 0;
  double strongest = 0;
  for (int side = 0; side < 2 * geometry.domain.dimensions; ++side) {
    const int axis = axis_of(side);
    if (axis == a && !geometry.domain.is_cell(a, node.along(a) - (is_high(side) ? 0 : 1))) continue;
    const double rate = link_rate(geometry, node, a, side);
    const double gap = 1 / inverse_gap(geometry, node, a, axis, is_high(side));
    const Aperture next = cut.aperture(geometry.neighbour(node, side), a);
    const Point link =
        moved(difference(next.shift, own.shift), along_axis(axis, gap), outward(side));
    WallPoint source{0, next.solid};
    double drag = 0;
    if (next.open == 0 || is_severed(cut, node, a, side)) {
      built.broken |= 1U << side;
      plain += rate;
      if (own.open == 1) {
        source = wall_along(cut, node, a, side, gap);
        drag = rate / source.share;
      } else if (is_high(side) && (built.broken >> (side - 1) & 1U) != 0) {
        drag = 2 * rate * gap / own.distance;  // a slit
      }
    } else if (own.open < 1) {
      drag = norm(own.normal) > 0 ? rate * dot(own.normal, link) / own.distance
                                  : rate * gap / own.distance;
    } else if (next.open < 1) {
      const double lift = dot(next.normal, next.shift);
      const double height = cut.shapes.clearance(geometry.face_centre(node, a), next.normal,
                                                 next.distance - dot(next.normal, link));
      drag = rate * std::fmax(lift, 0.0) / std::fmax(height, 0.1 * gap);
    }
    built.drag += drag;
    if (own.open < 1 || drag <= strongest) continue;
    strongest = drag;
    built.solid = source.solid;
  }
  built.drag = std::fmax(built.drag, plain);
  built.extra = built.drag - plain > 1e-9 * plain ? built.drag - plain : 0;
  return built;
}

SEPTA_HD NodeMotion find_motion(const WallView& walls, Cell node, int a, const WallNode& own) {
  const Geometry& geometry = walls.geometry();
  const auto velocity_at = [&](Cell place) {
    const Point centroid =
        moved(geometry.face_centre(place, a), walls.cut.aperture(place, a).shift);
    return walls.wall_velocity(own.solid, centroid, node, a);
  };
  if (own.solid < 0) return {};
  NodeMotion motion{velocity_at(node)};
  for (int side = 0; own.open > 0 && side < 2 * geometry.domain.dimensions; ++side)
    if ((own.broken >> side & 1U) == 0)
      motion.curvature += link_rate(geometry, node, a, side) *
                          (velocity_at(geometry.neighbour(node, side)) - motion.velocity);
  return motion;
}

/// A sheet is a staircase, which would move by jumps. Sharp edges are too short to matter.
template <class B>
void require_thickness(Mesh<B>& mesh, double end) {
  for (const double share : {0.83, 0.47, 0.11, 0.0}) {
    mesh.move_to(share * end);
    for (int number = 0; number < std::ssize(mesh.solids()); ++number)
      if (const Solid& solid = mesh.solids()[number];
          solid.motion &&
          CutMetric<B>::sheet_share(mesh.cuts()->view(), mesh.cuts()->window(), number) > 0.12)
        refuse(solid.inside.origin, "moves, but much of it is thinner than the cells at time " +
                                        to_text(share * end) +
                                        ". Make it at least a cell thick, or use finer cells.");
  }
}

}  // namespace

template <class B>
Obstacles<B>::Obstacles(Mesh<B>& mesh, const Problem& problem, double viscosity)
    : mesh_(mesh),
      freezes_(freezes(problem)),
      has_motion_(mesh.moves()),
      velocity_varies_(mesh.moves()) {
  view_.viscosity = viscosity;
  view_.cut.geometry = {mesh.domain(), mesh.geometry().axes};
  if (mesh.cuts() == nullptr) return;
  for (const std::vector<VelocityCondition>& conditions : problem.flow.boundaries.solids) {
    std::vector<Sampler<B>>& samplers = sliding_.emplace_back();
    const auto slides =
        std::ranges::find(conditions, VelocityCondition::Kind::velocity, &VelocityCondition::kind);
    origins_.push_back(slides == conditions.end() ? Origin{} : slides->origin);
    for (int a = 0; slides != conditions.end() && a < mesh.dimensions(); ++a) {
      FieldValue component = 0;
      for (std::size_t n = conditions.size(); n-- > 0;)
        component = select(conditions[n].where, conditions[n].velocity[a], component);
      has_motion_ = true;
      velocity_varies_ = velocity_varies_ || component.varies_in_time();
      samplers.emplace_back(view_.cut.geometry, component);
    }
  }
  if (move() && problem.time) require_thickness(mesh, problem.time->end);
  view_.band = band_.ensure(mesh.domain().size);
  build();
  constexpr int trials = 7;
  for (int n = velocity_varies_ && !move() && problem.time ? trials : 0; n >= 0; --n)
    require_tangential(n == 0 ? 0 : 0.97 * problem.time->end * n / trials);
}

template <class B>
WallView Obstacles<B>::view(int level) const {
  WallView walls = view_;
  walls.solids = solids_[level].data();
  walls.motion = motion_[level].data();
  walls.suction = suctions_[level];
  return walls;
}

template <class B>
void Obstacles<B>::build() {
  const Subdomain& domain = mesh_.domain();
  view_.cut = mesh_.cuts()->view();
  view_.cut.liquid = liquid_.data();
  Box nodes = domain.box;
  for (int a = 0; a < domain.dimensions; ++a) ++nodes.end[a];
  const Box searched =
      liquid_.empty() ? hull(window_, widened(mesh_.cuts()->window(), 2, nodes)) : nodes;
  const CutView cut = view_.cut;
  int* band = band_.data();
  int* counter = counter_.data();
  counter_.zero();
  const auto sort = [=] SEPTA_HD(Cell cell) {
    const int kind = classify(cut, cell);
    band[cell] = kind > 0 ? take_next(counter) + 1 : kind;
    return kind == 0 ? Extent{} : extent_of(cell.ijk(), kind > 0 ? 1 : 0);
  };
  const Extent found = total(B{}, "find_band", domain.over(searched), seldom(sort));
  window_ = box_of(found);
  count_ = static_cast<int>(found.sum());
  if (count_ > cells_.size()) cells_.ensure(change_shape() ? count_ + count_ / 4 : count_);
  WallCell* cells = cells_.data();
  view_.cells = cells;
  for_each_cell(B{}, "place_band", window_with_faces(), [=] SEPTA_HD(Cell cell) {
    if (band[cell] > 0) cells[band[cell] - 1].cell = cell;
  });
  const auto make = [=] SEPTA_HD(Cell task) {
    cells[task.i].nodes[task.j] = build_node(cut, cells[task.i].cell, task.j);
  };
  for_each_cell(B{}, "wall_nodes", Range::packed({{}, {count_, domain.dimensions, 1}}),
                seldom(make));
  ++revision_;
  const double time = times_[latest_].value_or(0);
  times_ = {};
  for (const int level : {0, 2, 1})
    if (!move() || revision_ == 1) set_time(level, time);
}

template <class B>
void Obstacles<B>::move_to(double time) {
  if (std::exchange(shape_time_, time) == time) return;
  mesh_.move_to(time);
  build();
}

template <class B>
void Obstacles<B>::freeze(CellView<const double> liquid) {
  const bool is_first = liquid_.empty();
  CellView<double> known = liquid_.ensure(mesh_.domain().size);
  const Sum changes = global_total(B{}, "freeze", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    const double before = known[cell];
    known[cell] = liquid[cell] < 0.5 ? 0 : 1;
    return Sum{{std::fabs(known[cell] - before)}};
  });
  if (!is_first && changes.sum() == 0) return;
  fill_halo(B{}, mesh_.domain(), known);
  build();
}

template <class B>
void Obstacles<B>::set_relaxation(double time) {
  if (std::exchange(view_.relaxation, time) != time && view_.viscosity > 0) ++revision_;
}

template <class B>
void Obstacles<B>::set_time(int level, double time) {
  latest_ = level;
  if (!exist() || (times_[level] && !velocity_varies_)) return;
  times_[level] = time;
  std::vector<SolidMotion> solids;
  for (const Solid& solid : mesh_.solids()) {
    const std::size_t number = solids.size();
    SolidMotion& own =
        solids.emplace_back(SolidMotion{solid.centre, solid.placement(shape_time_).offset, {}});
    own.time = time;
    own.slides = number < sliding_.size() && !sliding_[number].empty();
    for (int a = 0; a < mesh_.dimensions() && own.slides; ++a)
      own.sliding[a] = sliding_[number][a].view(time);
    if (!solid.motion) continue;
    own.rigid.spin = moved({}, solid.motion->axis, rate_of_change(solid.motion->angle, time));
    for (int a = 0; a < 3; ++a)
      own.rigid.of_centre[a] = rate_of_change(solid.motion->offset[a], time);
  }
  if (solids.empty()) return;
  B::upload(solids_[level].ensure(std::ssize(solids)), solids.data(),
            solids.size() * sizeof(SolidMotion));
  if (!has_motion_) return;
  NodeMotion* motion = motion_[level].ensure(3 * cells_.size() + 1);
  suctions_[level] = 0;
  const WallView walls = view(level);
  const auto follow = [=] SEPTA_HD(Cell task) {
    const WallCell& record = walls.cells[task.i];
    motion[Index{3} * task.i + task.j] =
        find_motion(walls, record.cell, task.j, record.nodes[task.j]);
  };
  for_each_cell(B{}, "wall_motion", Range::packed({{}, {count_, mesh_.dimensions(), 1}}),
                seldom(follow));
  if (!move()) return;
  const auto push = [=] SEPTA_HD(Cell cell) {
    if (walls.band[cell] <= 0) return Totals<2>{};
    const double volume =
        walls.geometry().volume(cell) * (walls.cut.fluid(cell) > 0 ? walls.displaced(cell) : 0);
    return Totals<2>{{volume, std::fabs(volume)}};
  };
  const auto sums = global_total(B{}, "displacement", mesh_.domain(), window(), seldom(push));
  displacements_[level] = {sums.sum(0), sums.sum(1)};
}

template <class B>
void Obstacles<B>::balance(int level) {
  const Budget pushed = displacements_[level];
  suctions_[level] = pushed.gross > 0 ? pushed.net / pushed.gross : 0;
}

template <class B>
double Obstacles<B>::advection_rate() const {
  if (!has_motion_) return 0;
  const WallView walls = view();
  const auto rate = [=] SEPTA_HD(Cell cell) {
    double sum = 0;
    for (int a = 0; walls.band[cell] > 0 && a < walls.geometry().domain.dimensions; ++a)
      sum += std::fabs(walls.motion_of(cell, a).velocity) / walls.geometry().width(cell, a);
    return Maximum{{sum}};
  };
  return std::fmax(global_total(B{}, "wall_rate", mesh_.domain(), window(), seldom(rate)).max(),
                   0.0);
}

template <class B>
void Obstacles<B>::require_tangential(double time) {
  set_time(0, time);
  const WallView walls = view();
  for (int solid = 0; solid < std::ssize(sliding_); ++solid) {
    if (sliding_[solid].empty() || !mesh_.solids()[solid].has_shape()) continue;
    const auto compare = [=] SEPTA_HD(Cell cell) {
      const Geometry& geometry = walls.geometry();
      Totals<2> sums;
      for (int side = 0; walls.band[cell] > 0 && side < 2 * geometry.domain.dimensions; ++side) {
        const Facet facet = walls.cut.facet(cell, side);
        if (facet.area == 0 || facet.solid != solid) continue;
        const WallPlane plane = plane_of(walls.cut, cell, side, facet);
        const Point wall = moved(geometry.centre(cell), plane.normal, -plane.distance);
        Point sliding{};
        for (int a = 0; a < geometry.domain.dimensions; ++a)
          sliding[a] = walls.solids[solid].sliding[a](Site<double>(wall, time, cell));
        const double area = facet.area * geometry.flat_area(cell, axis_of(side));
        sums.include({{area * std::fabs(dot(sliding, plane.normal)), area * norm(sliding)}});
      }
      return sums;
    };
    const auto sums = global_total(B{}, "sliding", mesh_.domain(), window(), seldom(compare));
    if (!(sums.sum(0) <= 0.05 * sums.sum(1)))
      refuse(origins_[solid],
             "must slide along the wall of " + mesh_.solids()[solid].name + ", but " +
                 to_text(std::round(100 * sums.sum(0) / sums.sum(1))) +
                 "% of it crosses that wall. To move the solid, give it an offset in grid.solids; "
                 "for a part of its wall, use where.");
  }
}

template <class B>
void Obstacles<B>::impose(const AnyVelocityFields& u, int level) const {
  if (!exist()) return;
  const WallView walls = view(level);
  const auto set = [=] SEPTA_HD(Cell cell) {
    for (int a = 0; walls.band[cell] != 0 && a < walls.geometry().domain.dimensions; ++a)
      if (walls.node(cell, a).open == 0) u[a].set(cell, walls.motion_of(cell, a).velocity);
  };
  for_each_cell(B{}, "impose_walls", window_with_faces(), seldom(set));
}

template <class B>
void Obstacles<B>::extend(AnyField field, int axis) const {
  const WallView walls = view();
  // A sliver's pressure is wild, and would push a whole cell once the wall has moved on.
  const double trusted = axis < 0 ? 0.5 : 0;
  const auto spread = [=] SEPTA_HD(Cell cell) {
    const auto share = [&](Cell at) {
      return axis < 0 ? walls.cut.fluid(at) : walls.cut.open(at, axis);
    };
    const Subdomain& domain = walls.geometry().domain;
    if (walls.band[cell] <= 0 || share(cell) > trusted) return;
    double sum = 0;
    double weights = 0;
    for (int reach = 1; reach <= 2 && weights == 0; ++reach)
      for_each_neighbour(domain, cell, [&](Cell /*next*/, Int3 by) {
        const Cell next =
            domain.cell(cell.i + reach * by[0], cell.j + reach * by[1], cell.k + reach * by[2]);
        if (!domain.is_cell(next.ijk()) || share(next) <= trusted) return;
        sum += share(next) * field[next];
        weights += share(next);
      });
    if (weights > 0) field.set(cell, sum / weights);
  };
  for_each_cell(B{}, "extend_into_walls", window(), seldom(spread));
}

template class Obstacles<CompiledBackend>;

}  // namespace septa
