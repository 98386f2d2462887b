#include "solver/physics/transport/wall_transfer.hpp"

#include "kernels/global_sum.hpp"
#include "kernels/later_total.hpp"

namespace septa {
namespace {

/// A wall with a fixed value has no ambient one unless the fluid conducts.
SEPTA_HD double wall_value(const FaceLaws& laws, Index n) {
  return laws.conductance[n] == 0 ? laws.carried[n] : laws.ambient[n];
}

}  // namespace

template <class B>
void WallTransfer<B>::follow(const AnyVelocity& u, const Mixing& mixing, double time) {
  const Mesh<B>& mesh = kernels_.mesh;
  const StagedView view = kernels_.view;
  const FaceLaws laws = kernels_.laws;
  const Location* locations = mesh.face_locations();
  const int* of_fluid = mesh.faces_of_fluid();
  double* conductance = conductance_.ensure(mesh.face_count());
  double* films = films_.ensure(mesh.face_count());
  const bool has_free_faces = view.diffusion.film != nullptr;
  std::array<MolecularPart, 3> molecular{};
  for (int axis = 0; axis < mesh.dimensions(); ++axis)
    molecular[axis] = MolecularPart::of(medium_.sampler(axis), time);
  const auto store = [=] SEPTA_HD(Cell n) {
    const Geometry& geometry = view.diffusion.geometry;
    const BoundaryFace face = laws.faces[n];
    const Index own = of_fluid == nullptr ? n.at : of_fluid[n];
    const bool is_fixed = laws.kind[n] == ScalarCondition::Kind::value;
    conductance[n] = films[n] = 0;
    if (own < 0 || mixing.roughness[own] < 0 || !(is_fixed || has_free_faces)) return Maximum{{0}};
    const Cell cell = cell_of(face, locations[n]);
    const int axis = axis_of(face.side);
    const WallShape wall = laws.walls[n];
    Point velocity{};
    for (int a = 0; a < geometry.domain.dimensions; ++a) {
      const Index next = cell + geometry.domain.step(a);
      const double low = view.open[a] == nullptr ? 1 : view.open[a][cell];
      const double high = view.open[a] == nullptr ? 1 : view.open[a][next];
      if (low + high > 0) velocity[a] = (low * u[a][cell] + high * u[a][next]) / (low + high);
    }
    const Point centre = geometry.centre(cell);
    const WallLaw law{norm(moved(velocity, wall.normal, -dot(wall.normal, velocity))),
                      std::fmax(wall.distance, geometry.width(cell, axis) / 8),
                      mixing.viscosity.molecular(mixing.viscosity.at(cell), cell, centre,
                                                 wall.normal, wall.depth),
                      mixing.roughness[own]};
    const double area = face.is_on_solid() ? wall.area : geometry.face_area(cell, face.side);
    const double conductivity = view.diffusion.conductivity[axis][cell];
    const double on_wall = molecular[axis](conductivity, cell, centre, wall.normal, wall.depth);
    const double laminar = on_wall / (on_wall < conductivity ? law.distance : wall.distance);
    const double turbulent = view.fluid_capacity * law.transfer(on_wall / view.fluid_capacity);
    if (on_wall == conductivity && !(turbulent > laminar)) return Maximum{{0}};
    const double film = area * std::fmax(turbulent, laminar);
    if (!is_fixed) {
      films[n] = film;
      return Maximum{{0}};
    }
    conductance[n] = film - laws.conductance[n];
    if (on_wall == conductivity) conductance[n] = std::fmax(conductance[n], 0.0);
    return Maximum{{std::fabs(conductance[n]) * view.inverse_storage[cell]}};
  };
  const Maximum fastest = global_total(B{}, "wall_transfer", mesh.domain(),
                                       Range::flat(mesh.face_count()), seldom(store));
  rate_ = 2 * mesh.dimensions() * std::max(fastest.max(), 0.0);  // a cell may have several walls
}

template <class B>
void WallTransfer<B>::add(const ScalarStage& stage) const {
  const StagedView view = kernels_.view;
  const FaceLaws laws = kernels_.laws;
  const double* conductance = conductance_.data();
  const double factor = stage.stage.weight * stage.step;
  const auto bring = [=] SEPTA_HD(Cell n) {
    const Index cell = laws.faces[n].cell;
    stage.next.add(cell, factor * conductance[n] * (wall_value(laws, n) - stage.current[cell]) *
                             view.response(cell));
  };
  for (const FaceGroup& group : kernels_.mesh.face_groups())
    for_each_cell(B{}, "add_wall_transfer", group.range(), seldom(bring));
}

template <class B>
Later<Inflows> WallTransfer<B>::inflows_later(AnyValues values) const {
  const Mesh<B>& mesh = kernels_.mesh;
  const FaceLaws laws = kernels_.laws;
  const double* conductance = conductance_.data();
  const auto gather = [=] SEPTA_HD(Cell n) {
    const double inflow = conductance[n] * (wall_value(laws, n) - values[laws.faces[n].cell]);
    return on_side(laws.faces[n].side, inflow, std::fabs(inflow));
  };
  std::vector<std::pair<int, Later<SideTotals>>> runs;
  for (const FaceGroup& run : mesh.face_runs())
    runs.emplace_back(run.boundary, global_total_later(B{}, "wall_transfer_flows", mesh.domain(),
                                                       run.range(), seldom(gather)));
  return [runs = std::move(runs), count = 6 + mesh.solids().size()] {
    Inflows all{std::vector<double>(count), {}};
    for (const auto& [boundary, totals] : runs) add_totals(all, boundary, totals());
    return all;
  };
}

template class WallTransfer<CompiledBackend>;

}  // namespace septa
