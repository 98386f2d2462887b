#include "solver/finite_volume/ground/barriers.hpp"

#include "kernels/global_sum.hpp"

namespace septa {

template <class B>
Barriers<B>::Barriers(const Mesh<B>& mesh, const std::vector<Barrier>& barriers)
    : mesh_(mesh), resistances_(mesh.domain()), losses_(mesh.domain()) {
  for (const Barrier& barrier : barriers) add(barrier);
}

template <class B>
void Barriers<B>::add(const Barrier& barrier) {
  const Geometry geometry = mesh_.geometry();
  std::array<SampledField<B>, 3> fields{{{mesh_, barrier.where, Rule::any},
                                         {mesh_, barrier.along, Rule::any},
                                         {mesh_, barrier.value, Rule::not_negative}}};
  for (SampledField<B>& field : fields) field.sample(geometry.domain, 0);
  CellView<const double> where = fields[0].values.data();
  CellView<const double> along = fields[1].values.data();
  CellView<const double> values = fields[2].values.data();
  const int side = barrier.side;
  const bool is_factor = barrier.is_factor;
  double faces = 0;
  for (int axis = 0; axis < mesh_.dimensions(); ++axis) {
    if (side >= 0 && axis != axis_of(side)) continue;
    FaceView<double> resistance = resistances_[axis];
    FaceView<double> loss = losses_[axis];
    const auto place = [=] SEPTA_HD(Cell face) {
      if (!lies_between_cells(geometry, face, axis)) return Sum{};
      const Cell below = geometry.domain.shifted(face, axis, -1);
      const Cell inside = (side < 0 ? where[below] != 0 : is_high(side)) ? below : face;
      if (where[inside] == 0 || (side < 0 && where[below] != 0 && where[face] != 0) ||
          (along[below] == 0 && along[face] == 0))
        return Sum{};
      const double area = (geometry.face_area(below, side_of(axis, true)) +
                           geometry.face_area(face, side_of(axis, false))) /
                          2;
      if (is_factor)
        loss[face] = 1 - (1 - loss[face]) * values[inside];
      else
        resistance[face] += 1 / (values[inside] * area);
      return Sum{{1}};
    };
    faces += total(B{}, "place_barrier", geometry.domain.faces(axis), seldom(place)).sum();
  }
  if (!mesh_.ranks().any(faces > 0))
    refuse(barrier.origin, "lies on no face between active cells. Check its place.");
}

template <class B>
void Barriers<B>::apply(const std::array<FaceView<double>, 3>& conductances) const {
  for (int axis = 0; axis < mesh_.dimensions(); ++axis) {
    FaceView<const double> resistance = resistances_[axis];
    FaceView<const double> loss = losses_[axis];
    FaceView<double> conductance = conductances[axis];
    for_each_cell(B{}, "barriers", mesh_.domain().faces(axis), [=] SEPTA_HD(Cell face) {
      const double own = (1 - loss[face]) * conductance[face];
      conductance[face] = own > 0 ? own / (1 + own * resistance[face]) : 0;
    });
  }
}

template class Barriers<CompiledBackend>;

}  // namespace septa
