#pragma once
// How a grid is shared among ranks.

#include <optional>

#include "kernels/subdomain.hpp"

namespace septa {

/// The fewest cells that a rank may hold along an axis that is split: the deepest halo.
inline constexpr int thinnest_part = 2;

/// A grid cut into boxes. Ranks are numbered with x fastest.
struct Split {
  Int3 cells{};
  Int3 parts{1, 1, 1};
  /// By this share the largest part may exceed an even one, if that puts the cuts at multiples of a
  /// higher power of two. Multigrid then keeps the split for more of its levels.
  double slack = 0.03;

  int ranks() const { return parts[0] * parts[1] * parts[2]; }
  /// Where each part begins along an axis, and where the last one ends.
  std::vector<int> cuts(int axis) const;
  Box box_of(int rank) const;
  /// The subdomain of the communicator's rank; if the ranks outnumber the parts, the last.
  Subdomain subdomain(const Communicator& communicator, int dimensions,
                      std::array<bool, 3> periodic = {}, int halo_width = 1) const;
};

/// The split with the least traffic, or none if no split leaves every part `thinnest` cells. It
/// keeps rows along x whole where it can, and those along `whole_axis` always.
std::optional<Split> choose_split(Int3 cells, int ranks, int thinnest = thinnest_part,
                                  int whole_axis = -1);

/// The same, but throws InputError if there is none.
Split require_split(Int3 cells, int ranks, int whole_axis = -1);

}  // namespace septa
