#include "solver/physics/stokes/null_spaces.hpp"

#include "kernels/global_sum.hpp"
#include "solver/problem/refusals.hpp"

namespace septa {
namespace {

enum NodeSum { plain, magnitude, by_volume, volume };

template <class B>
Totals<4> sum_over_nodes(B backend, const StressView& view, int a, const double* field) {
  return global_total(backend, "node_sums", view.geometry.domain, [=] SEPTA_HD(Cell node) {
    const double size = view.volume(node, a);
    return Totals<4>{{field[node], std::fabs(field[node]), size * field[node], size}};
  });
}

template <class B>
void subtract(B backend, const StressView& view, int a, double uniform, double per_volume,
              double* field) {
  for_each_cell(backend, "remove_drift", view.geometry.domain, [=] SEPTA_HD(Cell node) {
    field[node] -= uniform + per_volume * view.volume(node, a);
  });
}

}  // namespace

template <class B>
NullSpaces<B>::NullSpaces(const StokesOperator<B>& stokes, const Problem& problem)
    : stokes_(stokes),
      problem_(problem),
      connections_{stokes.mesh().geometry()},
      regions_(stokes.mesh(), connections_) {}

template <class B>
void NullSpaces<B>::update(double* scratch) {
  const Obstacles<B>& obstacles = stokes_.obstacles();
  if (std::exchange(revision_, obstacles.revision()) == obstacles.revision()) return;
  bool is_held = stokes_.mesh().ranks().any(!obstacles.window().box.empty());
  for (int side = 0; side < 6; ++side) is_held = is_held || stokes_.boundaries().holds_fluid(side);
  for (int axis = 0; axis < 3; ++axis)
    drifts_[axis] = stokes_.mesh().domain().periodic[axis] && !is_held;
  const BlockVectorLayout& layout = stokes_.layout();
  for (int axis = 0; axis < layout.dimensions; ++axis) {
    stokes_.boundaries().store_conductances(axis, layout.field(scratch, axis));
    connections_.conductance[axis] = layout.field(scratch, axis);
  }
  regions_.update();
}

template <class B>
std::string NullSpaces<B>::require_balance(const double* residual, double time) {
  const BlockVectorLayout& layout = stokes_.layout();
  // The boundaries have already balanced the whole.
  if (regions_.count() > (stokes_.boundaries().has_outlet() ? 0 : 1) &&
      !stokes_.obstacles().move()) {
    const std::vector<Budget> outflows = regions_.budgets(layout.pressure(residual));
    Budget whole;
    for (const Budget& outflow : outflows) whole.add(outflow);
    // A normal velocity of pure rounding, such as sin(pi), is judged against the sliding.
    double sliding = stokes_.boundaries().advection_rate() * problem_.thickness.at({}, 0);
    for (const GridAxis& axis : problem_.grid.axes) sliding *= axis.length();
    for (std::size_t region = 0; region < outflows.size(); ++region)
      if (std::abs(outflows[region].net) > 1e-9 * whole.gross + 1e-14 * sliding)
        refuse(problem_.flow.origin, "cannot be balanced: a net " + to_text(-outflows[region].net) +
                                         " enters the region around " + regions_.place(region) +
                                         ", which masked cells cut off. Let as much leave it.");
  }
  std::string remark;
  for (int a = 0; a < layout.dimensions; ++a) {
    if (!drifts_[a]) continue;
    const Totals<4> sums = sum_over_nodes(B{}, stokes_.view(), a, layout.field(residual, a));
    const Budget force{sums.sum(plain), sums.sum(magnitude)};
    if (force.imbalance() > 1e-9) remark = judge_net_force(a, force, time);
  }
  return remark;
}

template <class B>
std::string NullSpaces<B>::judge_net_force(int axis, const Budget& force, double time) const {
  constexpr double sampling_error = 5e-3;
  const FieldValue whole = force_with_buoyancy(problem_, axis);
  const std::string along = std::string(" along ") + axis_names[axis];
  if (!whole.uses(Op::cell_data) && !whole.uses(Op::select) && force.imbalance() <= sampling_error)
    return "the sampled force" + along + " misses zero by under 0.5%; its mean was removed";
  refuse(problem_.flow.origin,
         "cannot be balanced: force and buoyancy sum to " + to_text(force.net) + along + " (of " +
             to_text(force.gross) + " in all)" + (time > 0 ? " at time " + to_text(time) : "") +
             ", and no wall holds the fluid along that periodic axis. Subtract the mean force, or "
             "make a side a wall.");
}

template <class B>
void NullSpaces<B>::balance(double* residual) {
  const BlockVectorLayout& layout = stokes_.layout();
  regions_.balance(layout.pressure(residual));
  for (int a = 0; a < layout.dimensions; ++a) {
    if (!drifts_[a]) continue;
    double* force = layout.field(residual, a);
    const Totals<4> sums = sum_over_nodes(B{}, stokes_.view(), a, force);
    subtract(B{}, stokes_.view(), a, 0, sums.sum(plain) / sums.sum(volume), force);
  }
}

template <class B>
void NullSpaces<B>::remove_from(double* state) {
  const BlockVectorLayout& layout = stokes_.layout();
  regions_.remove_mean(layout.pressure(state));
  for (int a = 0; a < layout.dimensions; ++a) {
    if (!drifts_[a]) continue;
    double* velocity = layout.field(state, a);
    const Totals<4> sums = sum_over_nodes(B{}, stokes_.view(), a, velocity);
    subtract(B{}, stokes_.view(), a, sums.sum(by_volume) / sums.sum(volume), 0, velocity);
  }
}

template class NullSpaces<CompiledBackend>;

}  // namespace septa
