#pragma once

#include <functional>

#include "grid/mesh.hpp"
#include "kernels/stencil_matrix.hpp"
#include "solver/finite_volume/diffusion/connectivity.hpp"
#include "solver/finite_volume/diffusion/diffusion_view.hpp"
#include "solver/problem/budget.hpp"

namespace septa {

/// Connected regions with nothing to fix their level: no ambient value and, in a transient
/// problem, no storage. The matrix is singular on each, with the constants as its null space.
template <class B>
class ClosedRegions {
 public:
  /// Keeps both references. Only update() reads the conductances.
  ClosedRegions(const Mesh<B>& mesh, const DiffusionView& view);

  /// Looks again at which cells are connected. It asks for the bridges only if that has changed.
  void update(bool with_storage = false, const std::function<std::vector<Bridge>()>& bridges = {});
  int count() const { return static_cast<int>(places_.size()); }
  /// A point in a region, for messages.
  std::string place(std::size_t region) const;
  /// The sum of a field over each region.
  std::vector<Budget> budgets(CellView<const double> field);

  /// Ties one cell of each region to zero. For a balanced right-hand side this changes only the
  /// constant, and it lets any preconditioner work.
  void pin(const StencilView& matrix) const;
  /// Gives masked and isolated cells a row of the identity.
  void fill_empty_rows(const StencilView& matrix) const;
  /// Removes from each region what a right-hand side fails to balance.
  void balance(CellView<double> rhs);
  /// Subtracts each region's mean, weighted by storage or, without any, by volume.
  void remove_mean(CellView<double> field);
  /// Takes from each region that has storage its sum of `inflow`, in proportion to that storage.
  void shed(CellView<double> inflow);
  /// Raises each region that has storage evenly, so that it stores its sum of `amounts`.
  void store(CellView<const double> amounts, CellView<double> values);
  /// Sets each region to its mean, and every other active cell to `elsewhere`.
  void flatten(CellView<double> field, double elsewhere);

  enum class Term { volume, storage, plain, size, weighted };
  /// One sum for each region, in device memory that the next call reuses.
  const double* sum(Term term, CellView<const double> field);
  void choose_pins();

 private:
  const Mesh<B>& mesh_;
  const DiffusionView& view_;
  Buffer<B, std::uint8_t> links_;
  Regions<B> regions_;
  std::vector<double> places_;  ///< the number of each region's pinned cell
  Buffer<B, Index> pins_;       ///< those on this rank
  Buffer<B> volumes_;
  Buffer<B> storages_;
};

}  // namespace septa
