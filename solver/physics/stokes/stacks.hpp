#pragma once
// A stack is u, v, perhaps w, and then p, as fields one after another in memory.

#include "solver/physics/flow/staggered.hpp"

namespace septa {

/// Where the fields of a stack lie.
struct StackLayout {
  Index field_size = 0;
  int dimensions = 0;

  Index size() const { return (dimensions + 1) * field_size; }
  template <class T>
  T* field(T* stack, int number) const {
    return stack + number * field_size;
  }
  template <class T>
  T* pressure(T* stack) const {
    return field(stack, dimensions);
  }
  template <class T>
  std::array<T*, 3> velocity(T* stack) const {
    return {stack, field(stack, 1), dimensions == 3 ? field(stack, 2) : nullptr};
  }
  VelocityView view(const double* stack) const { return velocity(stack); }
};

/// The first `fields` of a stack as one vector for a Krylov method. Halos count as entries, so one
/// factor of every dot product must hold zeros there.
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

/// Entry by entry, without waiting for the device. Results may overwrite arguments.
template <class B>
struct Stacks {
  /// y = factor × weights × x, where null weights stand for ones.
  static void multiply(const Range& entries, double factor, const double* weights, const double* x,
                       double* y);
  /// y = x / weights, and 0 where the weight is.
  static void divide(const Range& entries, const double* weights, const double* x, double* y);
  /// y += x where the weight is not 0.
  static void add_where(const Range& entries, const double* weights, const double* x, double* y);
};

}  // namespace septa
