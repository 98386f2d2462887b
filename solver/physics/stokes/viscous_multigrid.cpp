#include "solver/physics/stokes/viscous_multigrid.hpp"

#include <numbers>

#include "kernels/global_sum.hpp"
#include "solver/physics/stokes/level_transfers.hpp"
#include "solver/physics/stokes/viscous_coefficients.hpp"

namespace septa {
namespace {

/// One over a root of the Chebyshev polynomial that is least on the eigenvalues of rough errors.
double chebyshev_step(int degree, int n) {
  constexpr double lowest = 0.1;
  const double cosine = std::cos(std::numbers::pi * (2 * n + 1) / (2 * degree));
  return 2 / (1 + lowest + (1 - lowest) * cosine);
}

/// x = step × relaxation × rhs. Wherever a node is not free, `other` becomes zero too.
template <int Dimensions, class B>
void start_smoothing(const ViscousLevel<B>& level, double step, const double* rhs, double* x,
                     double* other) {
  const std::array<const float*, 3> relaxation = level.view().relaxation;
  const Index size = level.domain().size;
  for_each_cell(B{}, "viscous_first_step", Range::flat(static_cast<int>(size)),
                [=] SEPTA_HD(Cell node) {
                  SEPTA_UNROLL
                  for (int a = 0; a < Dimensions; ++a) {
                    const double share = relaxation[a][node];
                    x[a * size + node] = step * share * rhs[a * size + node];
                    if (share == 0) other[a * size + node] = 0;
                  }
                });
}

/// result = kept × x + (step × relaxation + plain) × residual, at the free nodes. It moves 100
/// bytes a cell on the finest level in 3-D.
struct Sweep {
  double kept = 0;
  double step = 0;
  double plain = 0;
};

template <int Dimensions, class B>
void sweep(const ViscousLevel<B>& level, Sweep by, const double* rhs, double* x, double* result) {
  fill_velocity_halos(level, x);
  const ViscousView view = level.view();
  const VelocityView u = layout_of(level).view(x);
  const Index size = level.domain().size;
  for_each_cell(B{}, "viscous_sweep", level.nodes, [=] SEPTA_HD(Cell node) {
    std::array<double, Dimensions> found;  // NOLINT(*-member-init)
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a) {
      const double share = view.relaxation[a][node];
      const double residual = rhs[a * size + node] + view.force<Dimensions>(u, node, a);
      found[a] =
          (share == 0 ? 0 : 1) * (by.kept * u[a][node] + (by.step * share + by.plain) * residual);
    }
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a) result[a * size + node] = found[a];
  });
}

/// Σ of the values under the first Nx × Ny × Nz taps.
template <int Nx, int Ny, int Nz, int Count>
SEPTA_HD double weighted_sum(const Range& layout, const double* values, const Taps<Count>& x,
                             const Taps<Count>& y, const Taps<Count>& z) {
  const double* corner = values + layout.cell(x.first, y.first, z.first);
  double sum = 0;
  SEPTA_UNROLL
  for (int k = 0; k < Nz; ++k) {
    double plane = 0;
    SEPTA_UNROLL
    for (int j = 0; j < Ny; ++j) {
      const double* row = corner + j * layout.stride[1] + k * layout.stride[2];
      double line = 0;
      SEPTA_UNROLL
      for (int i = 0; i < Nx; ++i) line += x.weight[i] * row[i];
      plane += y.weight[j] * line;
    }
    sum += Nz == 1 ? plane : z.weight[k] * plane;
  }
  return sum;
}

template <int Dimensions, class B>
void restrict_forces(const ViscousLevel<B>& fine, ViscousLevel<B>& coarse, const double* forces) {
  const Range from = fine.domain();
  const VelocityView u = layout_of(fine).view(forces);
  const VelocityFields rhs = layout_of(coarse).velocity(coarse.rhs.data());
  const std::array<AxisTransfer, 3> axes = coarse.transfer;
  const auto gather = [=] SEPTA_HD(Cell node) {
    constexpr int layers = Dimensions == 3 ? 4 : 1;
    const Taps<4> x = axes[0].from_centres[node.i];
    const Taps<4> y = axes[1].from_centres[node.j];
    const Taps<4> z = axes[2].from_centres[node.k];
    const Point sums{
        weighted_sum<3, 4, layers>(from, u[0], axes[0].from_faces[node.i], y, z),
        weighted_sum<4, 3, layers>(from, u[1], x, axes[1].from_faces[node.j], z),
        Dimensions == 3 ? weighted_sum<4, 4, 3>(from, u[2], x, y, axes[2].from_faces[node.k]) : 0};
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a) rhs[a][node] = sums[a];
  };
  for_each_cell(B{}, "restrict_forces", coarse.own_nodes, seldom(gather));
}

template <int Dimensions, class B>
void add_interpolated(const ViscousLevel<B>& fine, const ViscousLevel<B>& coarse,
                      double* velocity) {
  const Range from = coarse.domain();
  const VelocityView u = layout_of(coarse).view(coarse.x.data());
  const VelocityFields sum = layout_of(fine).velocity(velocity);
  const std::array<const float*, 3> relaxation = fine.view().relaxation;
  const std::array<AxisTransfer, 3> axes = coarse.transfer;
  for_each_cell(B{}, "interpolate_velocity", fine.nodes, [=] SEPTA_HD(Cell node) {
    std::array<double, Dimensions> found;  // NOLINT(*-member-init)
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a) {
      const auto taps = [&](int axis) -> const Taps<2>& {
        return (axis == a ? axes[axis].up_to_faces : axes[axis].up_to_centres)[node.along(axis)];
      };
      found[a] = sum[a][node] +
                 (relaxation[a][node] == 0 ? 0 : 1) *
                     weighted_sum<2, 2, Dimensions - 1>(from, u[a], taps(0), taps(1), taps(2));
    }
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a) sum[a][node] = found[a];
  });
}

}  // namespace

template <class B>
ViscousMultigrid<B>::ViscousMultigrid(const StokesOperator<B>& stokes, double* scratch)
    : stokes_(stokes), scratch_(scratch) {
  for (int a = 0; a < stokes.layout().dimensions; ++a)
    length_ = std::max(length_, stokes.mesh().grid().axes[a].length());
  const SideKinds sides = ViscousCoefficients<B>::survey_sides(stokes);
  levels_ =
      lay_out_levels(stokes.mesh(), length_, sides,
                     stokes.obstacles().exist() || std::ranges::count(sides.is_open, true) > 0);
}

template <class B>
void ViscousMultigrid<B>::set_up() {
  const double unit = stokes_.viscosity().spread().highest;
  stiffness_ =
      unit * (stokes_.layout().dimensions == 3 ? length_ : stokes_.mesh().uniform_thickness());
  ViscousCoefficients<B>::load_finest(stokes_, unit, stiffness_, scratch_, levels_[0]);
  for (std::size_t n = 1; n < levels_.size(); ++n)
    ViscousCoefficients<B>::coarsen_from(levels_[n - 1], levels_[n]);
  strata_in_use_ = 0;
  is_rough_ = !stokes_.viscosity().spread().is_mild() && share_of_jumps() > 0.1;
  if (is_rough_ && !components_) components_.emplace(levels_[0], scratch_);
  if (is_rough_) components_->set_up();
  find_stiff_bodies();
}

template <class B>
double ViscousMultigrid<B>::volume_above(double viscosity) const {
  const Geometry geometry = levels_[0].geometry;
  const float* centres = levels_[0].normal[0];
  return global_total(B{}, "stiff_volume", geometry.domain,
                      [=] SEPTA_HD(Cell cell) {
                        return Sum{{centres[cell] > viscosity ? geometry.volume(cell) : 0}};
                      })
      .sum();
}

template <class B>
double ViscousMultigrid<B>::share_of_jumps() const {
  const Subdomain domain = levels_[0].domain();
  const float* centres = levels_[0].normal[0];
  const auto count = [=] SEPTA_HD(Cell cell) {
    float stiffest = 0;
    for (int side = 0; side < 2 * domain.dimensions; ++side)
      stiffest = std::fmax(stiffest, centres[cell + outward(side) * domain.step(axis_of(side))]);
    return Totals<2>{{centres[cell] > 0 && stiffest > 10 * centres[cell] ? 1.0 : 0.0, 1}};
  };
  const Totals<2> cells = global_total(B{}, "viscosity_jumps", domain, seldom(count));
  return cells.sum(0) / cells.sum(1);
}

/// Bodies may lie within softer ones, so each factor of `ratio` in viscosity has its own.
template <class B>
void ViscousMultigrid<B>::find_stiff_bodies() {
  constexpr double ratio = 30;
  const ViscositySpread spread = stokes_.viscosity().spread();
  if (spread.is_mild()) return;
  double taken = volume_above(0);
  for (double least = ratio * spread.lowest / spread.highest; least < 0.999; least *= ratio) {
    const double volume = volume_above(least);
    if (volume == std::exchange(taken, volume)) continue;
    if (strata_in_use_ == std::ssize(strata_)) strata_.emplace_back(levels_);
    strata_[strata_in_use_++].update(least, scratch_);
  }
}

template <class B>
void ViscousMultigrid<B>::apply(double* force, double* velocity, double freedom) {
  cycle(0, force, velocity, scratch_, freedom);
  if (is_rough_) components_->add(0.5 / stiffness_, force, velocity);
}

/// The iterate goes back and forth between the two vectors, and ends in x.
template <class B>
void ViscousMultigrid<B>::cycle(int level, const double* rhs, double* x, double* work,
                                double freedom) {
  const int degree = level > 0 && strata_in_use_ > 0 ? 3 : 2;
  const ViscousLevel<B>& fine = levels_[level];
  const bool is_plane = fine.domain().dimensions == 2;
  const auto sweep_by = [&](Sweep by) {
    (is_plane ? sweep<2, B> : sweep<3, B>)(fine, by, rhs, work, x);
  };
  (is_plane ? start_smoothing<2, B> : start_smoothing<3, B>)(fine, chebyshev_step(degree, 0), rhs,
                                                             work, x);
  for (int n = 1; n < degree; ++n, std::swap(x, work)) sweep_by({1, chebyshev_step(degree, n)});

  if (level + 1 < std::ssize(levels_)) {
    ViscousLevel<B>& coarse = levels_[level + 1];
    sweep_by({.plain = 1});
    fill_velocity_halos(fine, x);
    for (int n = 0; n < strata_in_use_; ++n) strata_[n].measure(level, x);
    hand_down(fine, coarse, fine.domain().dimensions,
              [&] { (is_plane ? restrict_forces<2, B> : restrict_forces<3, B>)(fine, coarse, x); });
    cycle(level + 1, coarse.rhs.data(), coarse.x.data(), coarse.work.data(), freedom);
    fill_velocity_halos(coarse, coarse.x.data());
    (is_plane ? add_interpolated<2, B> : add_interpolated<3, B>)(fine, coarse, work);
    constexpr double damping = 0.8;  // several levels move the same body
    for (int n = 0; n < strata_in_use_; ++n) strata_[n].move(level, damping * freedom, work);
  }
  for (int n = degree - 1; n >= 0; --n, std::swap(x, work)) {
    const double scale = n == 0 && level == 0 ? 1 / stiffness_ : 1;
    sweep_by({scale, scale * chebyshev_step(degree, n)});
  }
}

template class ViscousMultigrid<CompiledBackend>;

}  // namespace septa
