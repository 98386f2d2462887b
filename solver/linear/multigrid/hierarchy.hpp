#pragma once
// The levels: their grids, their stencils and their arrays.

#include <optional>
#include <span>

#include "kernels/redistribution.hpp"
#include "solver/linear/multigrid/plan.hpp"

namespace septa::multigrid {

/// The fine cell that is dropped between coarse cells n and n + 1 takes these shares of them. They
/// are stored with n, and are zero if there is no such cell.
struct alignas(8) Weights {
  float low;
  float high;
};

/// What Galerkin's product in a coarse cell finds for the next one along the halved axis.
struct alignas(8) Carry {
  float surplus;
  float entry;
};

/// An off-diagonal point of a stencil. Its entry in a cell's row is entries[place + cell].
struct Neighbour {
  Int3 offset;
  Index place;
};

/// A symmetric matrix in diagonal storage, with the vectors of the cycle. A row of zeros stands for
/// a cell that the cycle leaves out.
struct Level : Stage {
  Subdomain domain;
  Bands bands;
  /// Those below along the halved axis, as many above, then the rest; see sorted_neighbours().
  std::vector<Neighbour> neighbours;
  int on_each_side = 0;
  /// If set, this level only hands over to the next: the same grid, split in another way.
  std::optional<Redistribution> move;
  /// The halvings that one restriction or interpolation takes from here. The levels between have no
  /// vectors, and a span of 0.
  int span = 1;

  /// Lines store the diagonal, and points each row's sum.
  double* centre = nullptr;
  float* surplus = nullptr;
  /// One field for each band. Where they are rounded, each row keeps its sum. Lines cannot round
  /// those of coarse levels, whose weak couplings are differences of strong ones.
  float* rounded_entries = nullptr;
  double* entries = nullptr;

  /// Where the cells lie on the finer level, along its halved axis; also for one beyond each end.
  int* fine_positions = nullptr;
  Weights* weights = nullptr;  ///< from this level to the finer one
  Carry* carries = nullptr;
  float* relaxation = nullptr;  ///< Jacobi's step for each unit of residual
  double* rhs = nullptr;
  double* work = nullptr;

  /// The halved axis. The coarsest level has none, and sorts its neighbours along a long one.
  int split_axis() const { return halved != none ? halved : (domain.global_cells[1] > 1 ? 1 : 2); }
  /// Null if the stencil has no such point.
  const Neighbour* neighbour(Int3 offset) const;
};

/// The finest level first, without arrays. `grid` must suit the plan's first stage. A GPU `joins`
/// the transfers between levels that smooth; on a CPU their loops would not vectorise.
std::vector<Level> lay_out(const Plan& plan, const Subdomain& grid, const Bands& bands, bool joins);

/// The table for the next level's `fine_positions`, from the one before its first cell.
std::vector<int> kept_positions(const Level& fine);

/// An offset as the levels see it: their axes, and nothing along an axis of one cell.
Int3 level_offset(Int3 offset, Int3 axes, const Subdomain& level);

constexpr Int3 opposite(Int3 offset) { return {-offset[0], -offset[1], -offset[2]}; }

}  // namespace septa::multigrid
