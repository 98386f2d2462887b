#include "solver/physics/stokes/viscous_solver.hpp"

#include "kernels/launch.hpp"
#include "solver/linear/multigrid/multigrid.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

constexpr int most_digits = 5;
/// As many as the sweep needs for a digit where no slow mode is at work.
constexpr int usual_iterations = 4;
/// The outer iteration can use any answer, and checks its own.
constexpr int most_iterations = 500;

template <class B>
void mark_unknowns(B backend, const Range& entries, const double* weights, double* marks) {
  for_each_cell(backend, "mark_unknowns", entries,
                [=] SEPTA_HD(Cell n) { marks[n] = weights[n] == 0 ? 0 : 1; });
}

/// `marks` is 1 at the free nodes, with its mirror image beyond the sides. `pinned` ties one node
/// down, which changes only the constant in the answer to a balanced force.
template <class B>
void assemble_component(B backend, const WallStress& near, int a, const double* marks, bool pinned,
                        double screening, const StencilView& matrix) {
  for_each_cell(backend, "viscous_block", near.plain.geometry.domain, [=] SEPTA_HD(Cell node) {
    const StressView& view = near.plain;
    const unsigned broken = near.walls.node(node, a).broken;
    const Subdomain& domain = view.geometry.domain;
    const bool is_free = marks[node] != 0;
    // The last node of a line takes along the half volume of an open side's; see OpenSides.
    const auto takes_side = [&](Cell at) {
      return !domain.is_cell(a, at.along(a) + 1) && marks[at + domain.step(a)] != 0;
    };
    double centre = near.friction(node, a);
    for (int side = 0; side < 2 * domain.dimensions; ++side) {
      const int axis = axis_of(side);
      const Cell next = view.geometry.neighbour(node, side);
      const bool is_inside = domain.is_cell(next.ijk());
      const double coupling = is_free ? view.coupling(node, a, axis, is_high(side)) : 0;
      const double extra = axis != a && takes_side(node) ? coupling / 2 : 0;
      centre += (coupling + extra) * (is_inside ? 1 : 1 - marks[next]);
      if (is_high(side)) continue;
      const double link = coupling + (extra > 0 && takes_side(next) ? extra : 0);
      matrix.lower[axis][node] = is_inside && (broken >> side & 1U) == 0 ? -link * marks[next] : 0;
    }
    if (is_free) centre += screening * view.wall_viscosity(node, a) * view.volume(node, a);
    const Int3 place = domain.global(node.ijk());
    if (pinned && place[0] + place[1] + place[2] == 0) centre *= 2;
    matrix.centre[node] = centre > 0 ? centre : 1;
  });
}

template <class B>
void store_unit_force(B backend, const WallStress& view, int a, const double* weights,
                      double* force) {
  for_each_cell(backend, "unit_force", view.plain.geometry.domain, [=] SEPTA_HD(Cell node) {
    force[node] =
        weights[node] == 0 ? 0 : view.walls.node(node, a).open * view.plain.volume(node, a);
  });
}

template <class B>
void add_multiple(B backend, const Range& entries, const double* factor, const double* x,
                  double* y) {
  for_each_cell(backend, "add_multiple", entries, [=] SEPTA_HD(Cell n) { y[n] += *factor * x[n]; });
}

}  // namespace

template <class B>
MultigridBlock<B>::MultigridBlock(const Subdomain& domain)
    : matrix(domain, star_stencil(domain.dimensions), Symmetry::symmetric) {}

template <class B>
void MultigridBlock<B>::refresh() {
  matrix.share_rows();
  if (!cycle) cycle = make_multigrid(matrix);
  cycle->refresh();
}

template <class B>
ViscousSolver<B>::ViscousSolver(const StokesOperator<B>& stokes, const NullSpaces<B>& null_spaces)
    : stokes_(stokes),
      null_spaces_(null_spaces),
      layout_(stokes.layout()),
      entries_(as_one_vector(stokes.mesh().domain(), layout_.dimensions)),
      cg_(make_cg<B>(entries_)),
      rhs_(layout_.field_size),
      change_(layout_.field_size),
      slow_modes_(most_slow_modes * entries_.size),
      dot_(1) {
  for (int a = 0; a < layout_.dimensions; ++a) components_.emplace_back(stokes.mesh().domain());
}

template <class B>
void ViscousSolver<B>::set_up(double screening) {
  modes_known_ = 0;
  double* marks = slow_mode(0);
  mark_unknowns(B{}, entries_, stokes_.weights(), marks);
  stokes_.fill_halos_of_change(marks);
  for (int a = 0; a < layout_.dimensions; ++a) {
    assemble_component(B{}, stokes_.wall_stress(), a, layout_.field(marks, a),
                       null_spaces_.drifts(a), screening, components_[a].matrix.view());
    components_[a].refresh();
  }
}

template <class B>
const double* ViscousSolver<B>::mobility(int a) {
  store_unit_force(B{}, stokes_.wall_stress(), a, layout_.field(stokes_.weights(), a), rhs_.data());
  components_[a].cycle->apply(rhs_.data(), change_.data(), nullptr);
  return change_.data();
}

template <class B>
void ViscousSolver<B>::apply(double* x, double* y, const double* w, double* dot) const {
  // y may hold an earlier vector's halos, which would count in the dot products.
  B::fill_bytes(y, 0, entries_.size * sizeof(double));
  stokes_.fill_halos_of_change(x);
  for (int a = 0; a < layout_.dimensions; ++a)
    stokes_.net_force(a, layout_.view(x), nullptr, nullptr, layout_.field(y, a));
  BlockVectors<B>::multiply(entries_, -1, nullptr, y, y);
  Vectors<B>::dot(entries_, w, y, dot);
}

template <class B>
void ViscousSolver<B>::apply(double* r, double* z, double* dot) {
  const int last = layout_.dimensions - 1;
  B::fill_bytes(z, 0, entries_.size * sizeof(double));
  for (int n = -last; n <= last; ++n) {
    const int a = last - std::abs(n);
    if (n == -last) {
      rhs_.copy_from(r);
    } else {
      stokes_.fill_halos_of_change(z);
      stokes_.net_force(a, layout_.view(z), nullptr, layout_.field(r, a), rhs_.data());
    }
    const double* weights = layout_.field(stokes_.weights(), a);
    stokes_.open_sides().hand_down(a, weights, rhs_.data(), layout_.field(z, a));
    components_[a].cycle->apply(rhs_.data(), change_.data(), nullptr);
    stokes_.open_sides().hand_up(a, weights, change_.data(), layout_.field(z, a));
    BlockVectors<B>::add_where(stokes_.mesh().domain(), weights, change_.data(),
                               layout_.field(z, a));
  }
  add_slow_modes(r, z);
  Vectors<B>::dot(entries_, r, z, dot);
}

template <class B>
void ViscousSolver<B>::solve(double* force, double* velocity) {
  const auto residual = [&] { return Vectors<B>::combine(entries_, 1, force, 0, force); };
  const double target = std::pow(0.1, digits_) * residual();
  if (target == 0) return;
  const auto improve = [&](double* sum, int limit) {
    const int spent = cg_->improve(*this, *this, force, sum, target, limit);
    iterations_ += spent;
    return spent;
  };
  const int usual = usual_iterations * digits_;
  const int limit = modes_known_ < most_slow_modes ? usual : most_iterations;
  if (improve(velocity, limit) != limit || limit == most_iterations || residual() <= target) return;
  // What is still missing is mostly slow modes.
  double* mode = slow_mode(modes_known_);
  B::fill_bytes(mode, 0, entries_.size * sizeof(double));
  const bool is_slow = improve(mode, most_iterations) > usual + usual_iterations;
  BlockVectors<B>::add_where(entries_, stokes_.weights(), mode, velocity);
  if (is_slow) keep_slow_mode(force);
}

template <class B>
bool ViscousSolver<B>::tighten() {
  if (digits_ == most_digits) return false;
  ++digits_;
  return true;
}

template <class B>
void ViscousSolver<B>::add_slow_modes(const double* force, double* velocity) {
  for (int n = 0; n < modes_known_; ++n) {
    Vectors<B>::dot(entries_, slow_mode(n), force, dot_.data());
    add_multiple(B{}, entries_, dot_.data(), slow_mode(n), velocity);
  }
}

template <class B>
void ViscousSolver<B>::keep_slow_mode(double* scratch) {
  double* mode = slow_mode(modes_known_);
  apply(mode, scratch, nullptr, nullptr);
  BlockVectors<B>::multiply(entries_, -1, nullptr, scratch, scratch);
  add_slow_modes(scratch, mode);
  apply(mode, scratch, mode, dot_.data());
  const double energy = dot_.read(0);
  if (!(energy > 0)) return;
  BlockVectors<B>::multiply(entries_, 1 / std::sqrt(energy), nullptr, mode, mode);
  ++modes_known_;
}

template <class B>
void ViscousSolver<B>::archive(const ArchiveGroup& state) {
  state.keep("digits", digits_);
  int count = modes_known_;
  state.keep("slow_modes", count);
  modes_known_ = count < most_slow_modes ? count : most_slow_modes;
  for (int n = 0; n < modes_known_; ++n) {
    keep_velocity(B{}, state["slow_mode"][std::to_string(n)], stokes_.mesh().domain(),
                  layout_.velocity(slow_mode(n)));
    if (state.is_loading()) stokes_.fill_halos_of_change(slow_mode(n));
  }
}

template struct MultigridBlock<CompiledBackend>;
template class ViscousSolver<CompiledBackend>;

}  // namespace septa
