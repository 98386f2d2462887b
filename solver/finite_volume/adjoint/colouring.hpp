#pragma once
// Cells of one colour are so far apart that no term of the equations depends on two of them, so all
// can be perturbed at once (Curtis, Powell and Reid, 1974).

#include "kernels/subdomain.hpp"

namespace septa {

/// The cells of one colour, on one rank. A cell *reaches* those within `reach` of it along every
/// axis, and a term may depend on it only if it belongs to such a cell or to one of its faces.
class Colouring {
 public:
  Colouring(const Subdomain& domain, int reach)
      : cells_(domain.global_cells),
        periodic_(domain.periodic),
        reach_(reach),
        is_chequered_(reach == 0) {
    for (int axis = 0; axis < 3; ++axis)
      for (int i = 0; i < cells_[axis]; ++i)
        counts_[axis] = std::max(counts_[axis], tint(axis, i) + 1);
    for (int axis = 0; axis < 3; ++axis)
      is_chequered_ = is_chequered_ && !(periodic_[axis] && cells_[axis] % 2 == 1);
  }

  /// With no reach, a chequerboard, which needs a third colour round an odd periodic axis.
  SEPTA_HD int count() const {
    if (reach_ > 0) return counts_[0] * counts_[1] * counts_[2];
    return counts_[0] == 3 || counts_[1] == 3 || counts_[2] == 3 ? 3 : 2;
  }
  void choose(int colour) {
    chosen_ = reach_ == 0 ? Int3{colour}
                          : Int3{colour % counts_[0], colour / counts_[0] % counts_[1],
                                 colour / (counts_[0] * counts_[1])};
  }

  /// For a cell or its periodic image.
  SEPTA_HD bool has(Int3 cell) const { return is_chequered_ ? has_square(cell) : has_tints(cell); }
  bool is_chequered() const { return is_chequered_; }
  /// The same on a chequerboard, for loops that are to vectorise.
  SEPTA_HD bool has_square(Int3 cell) const {
    return ((cell[0] + cell[1] + cell[2]) & 1) == chosen_[0];
  }
  /// Whether any cell of the colour reaches this one.
  SEPTA_HD bool reaches(Int3 cell) const { return reach_ == 0 ? has(cell) : is_near_tints(cell); }
  /// Whether one position reaches another, without going round the grid.
  SEPTA_HD bool reaches(Int3 from, Int3 to) const {
    for (int axis = 0; axis < 3; ++axis)
      if (!is_short_ring(axis) &&
          (from[axis] - to[axis] > reach_ || to[axis] - from[axis] > reach_))
        return false;
    return true;
  }
  /// The offsets to all cells that a cell reaches, and `more` beyond.
  Box offsets(int more) const {
    Box box;
    for (int axis = 0; axis < 3; ++axis)
      box = is_short_ring(axis) || cells_[axis] == 1
                ? box.with(axis, 0, cells_[axis])
                : box.with(axis, -reach_ - more, reach_ + more + 1);
    return box;
  }
  SEPTA_HD bool is_cell(Int3 cell) const { return Box{{}, cells_}.contains(wrapped(cell)); }
  SEPTA_HD Int3 wrapped(Int3 cell) const {
    return {wrapped(0, cell[0]), wrapped(1, cell[1]), wrapped(2, cell[2])};
  }

 private:
  SEPTA_OUT_OF_LINE SEPTA_HD bool has_tints(Int3 cell) const {
    const Int3 tints{tint(0, cell[0]), tint(1, cell[1]), tint(2, cell[2])};
    const int sum = tints[0] + tints[1] + tints[2];
    if (reach_ == 0) return (count() == 2 ? sum % 2 : sum % 3) == chosen_[0];
    return tints[0] == chosen_[0] && tints[1] == chosen_[1] && tints[2] == chosen_[2];
  }
  SEPTA_OUT_OF_LINE SEPTA_HD bool is_near_tints(Int3 cell) const {
    for (int axis = 0; axis < 3; ++axis) {
      bool found = false;
      for (int by = -reach_; by <= reach_; ++by)
        found = found || tint(axis, cell[axis] + by) == chosen_[axis];
      if (!found) return false;
    }
    return true;
  }
  SEPTA_HD int period() const { return 2 * reach_ + 2; }
  /// Along such an axis each cell has a colour of its own, and reaches all the others.
  SEPTA_HD bool is_short_ring(int axis) const { return periodic_[axis] && cells_[axis] < period(); }
  SEPTA_HD int wrapped(int axis, int i) const {
    return periodic_[axis] ? (i % cells_[axis] + cells_[axis]) % cells_[axis] : i;
  }
  /// The colour along one axis, or −1 outside. A ring's odd cells take colours of their own.
  SEPTA_HD int tint(int axis, int i) const {
    i = wrapped(axis, i);
    if (i < 0 || i >= cells_[axis]) return -1;
    if (!periodic_[axis]) return reach_ == 0 ? i % 2 : i % period();
    const int whole = cells_[axis] - cells_[axis] % period();
    return i < whole ? i % period() : (whole > 0 ? period() : 0) + i - whole;
  }

  Int3 cells_;
  std::array<bool, 3> periodic_;
  int reach_;
  bool is_chequered_;
  Int3 counts_{};
  Int3 chosen_{};
};

}  // namespace septa
