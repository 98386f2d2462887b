#pragma once
// A block vector is u, v, perhaps w, and then p, as fields one after another in memory.

#include "solver/finite_volume/staggered/staggered.hpp"

namespace septa {

/// Where the fields of a block vector lie.
struct BlockVectorLayout {
  Index field_size = 0;
  int dimensions = 0;

  Index size() const { return (dimensions + 1) * field_size; }
  template <class T>
  T* field(T* unknowns, int number) const {
    return unknowns + number * field_size;
  }
  template <class T>
  CellView<T> pressure(T* unknowns) const {
    return field(unknowns, dimensions);
  }
  template <class T>
  std::array<FaceView<T>, 3> velocity(T* unknowns) const {
    return {unknowns, field(unknowns, 1), dimensions == 3 ? field(unknowns, 2) : nullptr};
  }
  VelocityView view(const double* unknowns) const { return velocity(unknowns); }
};

/// The first `fields` of a block vector as one vector. Halos count as entries.
inline Subdomain as_one_vector(const Subdomain& domain, int fields) {
  Subdomain rows;
  rows.box = {{0, 0, 0}, {static_cast<int>(domain.size), fields, 1}};
  rows.global_cells = rows.box.end;
  rows.dimensions = 2;
  rows.stride[1] = domain.size;
  rows.size = fields * domain.size;
  rows.communicator = domain.communicator;
  return rows;
}

}  // namespace septa
