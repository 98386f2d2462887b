#pragma once

#include "grid/interpolation.hpp"
#include "solver/finite_volume/diffusion/diffusion_view.hpp"
#include "solver/finite_volume/diffusion/singularity.hpp"
#include "solver/problem/budget.hpp"
#include "solver/problem/problem.hpp"

namespace septa {

/// How point sources are shared among the cells around them, which Neighbourhood numbers.
struct PointShares {
  static constexpr int corners = Neighbourhood::corners;
  int count = 0;
  const PointInCell* points = nullptr;
  const double* rates = nullptr;  ///< what the corners share
  /// For each point, the weight of each corner, then 1 for each corner that can take heat.
  double* table = nullptr;

  SEPTA_HD double& weight(Index n, int corner) const { return table[n * 2 * corners + corner]; }
  SEPTA_HD double& takes(Index n, int corner) const { return weight(n, corners + corner); }
  /// Wrapped round periodic axes.
  SEPTA_HD Cell cell(const Subdomain& domain, Index n, int corner) const {
    Int3 position = domain.global(points[n].cell.ijk());
    for (int axis = 0; axis < 3; ++axis) {
      if ((corner >> axis & 1) != 0) position[axis] += points[n].offset[axis] > 0 ? 1 : -1;
      const int cells = domain.global_cells[axis];
      if (domain.periodic[axis]) position[axis] = (position[axis] + cells) % cells;
    }
    return domain.cell(domain.local(position));
  }
  /// The mean of a field over a point's corners, as a profile would share it. For one rank.
  template <class Profile>
  SEPTA_HD double mean(const Geometry& geometry, Index n, const Profile& profile,
                       CellView<const double> field) const {
    const Neighbourhood around(geometry, points[n], profile);
    double sum = 0;
    double weights = 0;
    for (int corner = 0; corner < corners; ++corner) {
      if (takes(n, corner) == 0) continue;
      sum += around.weight(corner) * field[cell(geometry.domain, n, corner)];
      weights += around.weight(corner);
    }
    return sum / weights;
  }
};

/// Points in device memory, and what each counts for.
struct WeightedPoints {
  const PointInCell* points = nullptr;
  const double* weights = nullptr;
  int count = 0;
};

/// The point sources of a diffusion equation. Each is shared with the weights of interpolation,
/// which places it to second order; then its Singularity is removed, if the equation asks for that.
template <class B>
class PointSources {
 public:
  /// Keeps both references.
  PointSources(const Mesh<B>& mesh, const DiffusionEquation& equation);

  bool empty() const { return points_.empty(); }
  bool vary() const;
  /// Returns their sum.
  Budget add_to(const DiffusionView& view, double time, CellView<double> supply);
  /// As of the last add_to(), like all that follows.
  const PointShares& shares() const { return shares_; }

  /// Adds what interpolation misses of the singularities.
  void correct(const DiffusionView& view, const PointInCell* points, int count,
               double* values) const;
  /// Adds the derivative, by each cell's conductivity, of what the removal adds to `multipliers` ·
  /// supply and to the probes. The shares are held fixed. For one rank.
  void add_slopes(const DiffusionView& view, CellView<const double> multipliers,
                  const WeightedPoints& probes, CellView<double> slopes) const;

  struct Entry {
    Index cell;
    double correction;
    double share;
  };
  /// Returns the share of its rate that this has handed out.
  double add_corrections(const DiffusionView& view, int number, CellView<double> supply);

 private:
  struct Pole {
    Singularity singularity;
    Buffer<B, Entry> entries{};  ///< those on this rank
    double conductivity = 0;     ///< the mean at the source
  };

  /// By probe.
  Buffer<B> interpolation_errors(const Pole& pole, const std::vector<PointInCell>& probes) const;

  const Mesh<B>& mesh_;
  const std::vector<PointSource>& sources_;
  Buffer<B, PointInCell> points_;
  std::vector<double> rates_;
  std::vector<double> shared_rates_;
  Buffer<B> device_rates_;
  Buffer<B> table_;
  PointShares shares_;
  std::vector<Pole> poles_;
};

}  // namespace septa
