#pragma once

#include <initializer_list>
#include <random>
#include <string>

#include "grid/grid.hpp"

namespace septa::testing {

/// The unit cube.
inline Grid unit_grid(Int3 cells) {
  return {3,
          {GridAxis::uniform(cells[0], 0, 1), GridAxis::uniform(cells[1], 0, 1),
           GridAxis::uniform(cells[2], 0, 1)}};
}

/// Seeded choices. The standard's distributions differ between libraries, and its engine does not.
class Draw {
 public:
  explicit Draw(unsigned seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  int below(std::size_t count) { return static_cast<int>(bits() % count); }
  bool one_in(int count) { return below(count) == 0; }
  /// In [0, 1).
  double fraction() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }
  std::string one_of(std::initializer_list<const char*> choices) {
    return choices.begin()[below(choices.size())];
  }

  Int3 shape(int most) { return {1 + below(most), 1 + below(most), 1 + below(most)}; }

  Box box_within(Int3 cells) {
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
      box.begin[axis] = below(cells[axis]);
      box.end[axis] = box.begin[axis] + 1 + below(cells[axis] - box.begin[axis]);
    }
    return box;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace septa::testing
