#pragma once

#include "grid/mesh.hpp"
#include "solver/finite_volume/diffusion/diffusion_view.hpp"
#include "solver/finite_volume/wells/connection_list.hpp"
#include "solver/problem/problem.hpp"

namespace septa {

/// By connection, as in Connections.
struct ColumnLaws {
  double* conductance;
  double* level;
  double* bottom;
  double* top;
  double* rate;
};

/// Exchanges that follow a water table down a column, in which they have a connection to each cell.
///
/// In a *root zone* each cell takes the part of the law that lies between its own bottom and top,
/// so the loss is continuous in all the heads. One that *descends* acts in one cell alone.
template <class B>
class Columns {
 public:
  /// Keeps all references, and the arrays of the laws.
  Columns(const Mesh<B>& mesh, const Flow& flow, const ConnectionList& list,
          const DiffusionView& view, ColumnLaws laws);

  /// Call when an exchange has been sampled. Gives each cell its part of the column's law.
  void hand_down(int exchange);
  /// Finds the connections that do not act at these heads.
  void place(CellView<const double> heads);
  const bool* is_away() const { return is_away_.data(); }
  /// Call before the iterations for a new time.
  void forget_moves() { ascents_.zero(); }
  /// Throws NumericalError if descending exchanges that still act in dry cells would bring more
  /// than a thousandth of `throughput` more or less in the wet ones below.
  void require_descent(CellView<const double> heads, double throughput) const;

  void leave_at_top();

 private:
  Range range_of(int exchange) const;

  const Mesh<B>& mesh_;
  const Flow& flow_;
  const ConnectionList& list_;
  const DiffusionView& view_;
  ColumnLaws laws_;
  Buffer<B, bool> is_away_;
  Buffer<B, int> ascents_;  ///< for the first connection of each column
};

}  // namespace septa
