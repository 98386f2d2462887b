#pragma once
// What the kernels that read one level and write another have in common.

#include "kernels/launch.hpp"
#include "solver/physics/stokes/block_vector.hpp"
#include "solver/physics/stokes/viscous_levels.hpp"

namespace septa {

/// The fine places that a coarse one gathers from.
struct Support {
  Range fine;
  std::array<const Taps<4>*, 3> taps;

  /// Taps of the kind `along` for the axes in the set of bits, and from centres for the others.
  template <class B>
  Support(const ViscousLevel<B>& from, const ViscousLevel<B>& to,
          const Taps<4>* AxisTransfer::*along, unsigned axes)
      : fine(from.domain()), taps() {
    for (int axis = 0; axis < 3; ++axis)
      taps[axis] =
          to.transfer[axis].*((axes >> axis & 1U) != 0 ? along : &AxisTransfer::from_centres);
  }

  /// Calls visit(fine cell, weight).
  template <class Visit>
  SEPTA_HD void for_each(Cell coarse, Visit visit) const {
    const Taps<4>& x = taps[0][coarse.i];
    const Taps<4>& y = taps[1][coarse.j];
    const Taps<4>& z = taps[2][coarse.k];
    for (int k = 0; k < 4; ++k)
      for (int j = 0; z.weight[k] > 0 && j < 4; ++j)
        for (int i = 0; y.weight[j] > 0 && i < 4; ++i)
          if (x.weight[i] > 0)
            visit(fine.cell(x.first + i, y.first + j, z.first + k),
                  x.weight[i] * y.weight[j] * z.weight[k]);
  }
};

template <class B>
BlockVectorLayout layout_of(const ViscousLevel<B>& level) {
  return {level.domain().size, level.domain().dimensions};
}

template <class B>
void fill_velocity_halos(const ViscousLevel<B>& level, double* velocity) {
  const VelocityFields u = layout_of(level).velocity(velocity);
  fill_halos(B{}, level.domain(), {u[0], u[1], u[2]});
}

/// Calls write() to fill this rank's part of some fields of `coarse.rhs`. On the level where every
/// rank takes the whole grid, it gets the other parts too.
template <class B, class Write>
void hand_down(const ViscousLevel<B>& fine, ViscousLevel<B>& coarse, int fields, Write write) {
  const bool gathers = fine.domain().is_split() && !coarse.domain().is_split();
  if (gathers) coarse.rhs.zero();
  write();
  if (gathers) sum_over_ranks(B{}, fine.domain(), coarse.rhs.data(), fields * coarse.domain().size);
}

template <class T, class Value>
struct StoreValue {
  T* field;
  Value value;
  SEPTA_HD void operator()(Cell place) const { field[place] = static_cast<T>(value(place)); }
};

struct LoadValue {
  const double* field;
  SEPTA_HD double operator()(Cell place) const { return field[place]; }
};

/// field = value(place) on the coarse level, with its halo.
template <class B, class T, class Value>
void coarsen(const char* name, const ViscousLevel<B>& fine, ViscousLevel<B>& coarse, T* field,
             Value value) {
  const auto store = [=]<class To, class From>(const Range& places, To* to, From from) {
    for_each_cell(B{}, name, places, seldom(StoreValue<To, From>{to, from}));
  };
  if (fine.domain().is_split() && !coarse.domain().is_split()) {
    hand_down(fine, coarse, 1, [&] { store(coarse.own_places, coarse.rhs.data(), value); });
    store(coarse.places, field, LoadValue{coarse.rhs.data()});
  } else {
    store(coarse.places, field, value);
  }
  fill_halo(B{}, coarse.domain(), field);
}

}  // namespace septa
