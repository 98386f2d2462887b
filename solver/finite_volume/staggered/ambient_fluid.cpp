#include "solver/finite_volume/staggered/ambient_fluid.hpp"

#include "kernels/launch.hpp"
#include "solver/finite_volume/staggered/side_faces.hpp"

namespace septa {

/// Levels that no outlet reaches take the force of the nearest that one does.
template <class B>
void AmbientFluid<B>::weigh(const SideFaces& faces, const AnyVelocity& force, const Point& beside,
                            bool has_side_nodes) {
  double* samples = on_faces.ensure(mesh.face_count());
  for (int a = 0; a < mesh.dimensions(); ++a) {
    const GridAxis& line = mesh.grid().axes[a];
    if (force[a] == nullptr || line.periodic || !spans[a]) continue;
    const auto sample = [=] SEPTA_HD(Cell n) {
      const FaceOnSide at = faces[n];
      const bool counts = at.kind == VelocityCondition::Kind::outflow && at.axis != a &&
                          faces.walls.open(at.cell, a) > 0 &&
                          faces.geometry().domain.is_cell(a, at.cell.along(a) - 1);
      const bool is_node =
          at.kind == VelocityCondition::Kind::outflow && at.axis == a && has_side_nodes;
      samples[n] = counts ? force[a][at.cell] : (is_node ? force[a][at.face] : NAN);
    };
    for_each_cell(B{}, "outlet_forces", faces.range, seldom(sample));
    const std::vector<double> found = on_faces.to_host();
    std::vector<Location> locations(faces.range.box.size());
    if (!locations.empty())
      B::download(locations.data(), mesh.face_locations(), locations.size() * sizeof(Location));
    const int cells = line.cells();
    const int levels = cells + 1;
    std::vector<double> sums(std::size_t{2} * levels);
    for (const FaceGroup& group : mesh.face_groups())
      for (int n = group.first; group.boundary < 6 && n < group.first + group.count; ++n) {
        if (std::isnan(found[n])) continue;
        const int level = mesh.domain().first[a] + locations[n].cell[a] +
                          (group.side == side_of(a, true) ? 1 : 0);
        sums[level] += found[n] - beside[a];
        sums[levels + level] += 1;
      }
    mesh.ranks().sum(sums);
    const auto force_at = [&](int level) {
      for (int away = 0; away <= cells; ++away)
        for (const int near : {level - away, level + away})
          if (near >= 0 && near < levels && sums[levels + near] > 0)
            return sums[near] / sums[levels + near];
      return 0.0;
    };
    std::vector<double> pressures{0};
    for (int level = 0; level <= cells; ++level)
      pressures.push_back(pressures.back() +
                          force_at(level) *
                              ((level < cells ? line.centre(level) : line.faces.back()) -
                               (level > 0 ? line.centre(level - 1) : line.faces.front())));
    const double datum = pressures[1 + line.locate(centre[a])];
    for (double& pressure : pressures) pressure -= datum;
    B::upload(columns[a].ensure(cells + 2), pressures.data(), pressures.size() * sizeof(double));
  }
}

template <class B>
void AmbientFluid<B>::store_pressures(const SideFaces& faces,
                                      const std::array<double*, 6>& pressures) const {
  const std::array<const double*, 3> weights{columns[0].data(), columns[1].data(),
                                             columns[2].data()};
  Point force = uniform_force;
  // A force across all outlets meets no column of fluid outside, and drives the flow.
  for (int a = 0; a < 3; ++a)
    if (mesh.grid().axes[a].periodic || !spans[a]) force[a] = 0;
  const Point datum = centre;
  const auto store = [=] SEPTA_HD(Cell n) {
    const FaceOnSide at = faces[n];
    if (at.kind != VelocityCondition::Kind::outflow) return;
    double pressure = dot(force, difference(faces.geometry().face_centre(at.face, at.axis), datum));
    const Int3 place = faces.geometry().domain.global(at.cell.ijk());
    for (int a = 0; a < 3; ++a)
      if (weights[a] != nullptr)
        pressure += weights[a][1 + place[a] + (a == at.axis ? outward(at.side) : 0)];
    pressures[at.side][at.entry] = pressure;
  };
  for_each_cell(B{}, "ambient_pressure", faces.range, seldom(store));
}

template struct AmbientFluid<CompiledBackend>;

}  // namespace septa
