#include "solver/physics/transport/transport_system.hpp"

#include "kernels/global_sum.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {

template <class B>
TransportSystem<B>::TransportSystem(const Mesh<B>& mesh, const Problem& problem,
                                    const std::vector<int>& scalars)
    : mesh_(mesh),
      matrix_(mesh.domain(), static_cast<int>(scalars.size())),
      solver_(make_solver(problem.solver)),
      hand_over_(problem.solver, solver_->record()),
      rhs_(rows().size),
      correction_(rows().size),
      last_correction_(rows().size),
      scratch_(mesh.new_field()),
      member_values_(mesh.new_field()),
      by_number_(problem.scalars.size()),
      scales_(scalars.size(), 1),
      assembled_scales_(scales_),
      largest_(scalars.size()) {
  for (const int scalar : scalars) {
    if (operators_.emplace_back(mesh, problem, scalar).diffusion().view().has_cross_terms() &&
        !cross_limiter_)
      cross_limiter_.emplace(mesh.domain());
    row_weights_.push_back(mesh.new_field());
  }
}

template <class B>
const ScalarFields& TransportSystem<B>::prepare(const Fields& values) {
  for (int member = 0; member < size(); ++member) {
    operators_[member].diffusion().apply_boundaries(values[member]);
    by_number_[operators_[member].number()] = values[member];
  }
  return by_number_;
}

template <class B>
void TransportSystem<B>::update(const FluidFlows& flows, double time) {
  for (TransportOperator<B>& scalar : operators_) scalar.update(flows, time);
}

template <class B>
Index TransportSystem<B>::revision() const {
  Index sum = 0;
  for (const TransportOperator<B>& scalar : operators_) sum += scalar.revision();
  return sum;
}

/// A matrix outlives small changes of the scales, so the next step may use the one that is there.
template <class B>
void TransportSystem<B>::archive(const ArchiveGroup& scalars) {
  const auto group = [&](int member) {
    return scalars[operators_[member].scalar().name]["solver"];
  };
  if (const auto settings = hand_over_.archive(group(0), solver_->record()))
    solver_ = make_solver(*settings);

  double rate = assembled_revision_ == revision() ? assembled_rate_ : -1;
  group(0).keep("matrix_rate", rate);
  for (int member = 0; member < size(); ++member)
    group(member).keep("row_scale", assembled_scales_[member]);
  if (!scalars.is_loading() || rate < 0) return;
  scales_ = assembled_scales_;
  assemble(rate);
}

template <class B>
void TransportSystem<B>::assemble(double rate) {
  bool is_current = rate == assembled_rate_ && revision() == assembled_revision_;
  for (int member = 0; member < size(); ++member)
    is_current = is_current && std::abs(std::log(scales_[member] / assembled_scales_[member])) < 1;
  if (is_current) return;
  assembled_rate_ = rate;
  assembled_revision_ = revision();
  assembled_scales_ = scales_;
  for (int member = 0; member < size(); ++member) assemble_rows(member, rate);
  solver_->invalidate();
}

template <class B>
void TransportSystem<B>::assemble_rows(int member, double rate) {
  const TransportOperator<B>& scalar = operators_[member];
  const DiffusionView view = scalar.diffusion().view();
  const BlockView matrix = matrix_.view();
  const std::array<double*, 3> from_below = scalar.advection().from_below().fields();
  const std::array<double*, 3> from_above = scalar.advection().from_above().fields();
  std::array<const double*, max_block_size> reactions{};
  for (int column = 0; column < size(); ++column)
    reactions[column] = scalar.reactions().rate_of(operators_[column].number());
  const double* ties = scratch_.data();
  scalar.store_ties(scratch_.data());
  double* weights = row_weights_[member].data();
  const double scale = scales_[member];
  for_each_cell(B{}, "assemble_transport", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    const Subdomain& domain = view.geometry.domain;
    const Index row = cell * matrix.block + member;
    const double volume = view.geometry.volume(cell);
    double diagonal = rate * view.storage(cell) + view.total_conductance(cell) + ties[cell];
    double size = diagonal;
    Point lower{};
    Point upper{};
    for (int a = 0; a < matrix.arms; ++a) {
      const Cell above = domain.shifted(cell, a, 1);
      diagonal += from_below[a][cell] + from_above[a][above];
      size += std::fabs(from_below[a][cell]) + std::fabs(from_above[a][above]);
      if (lies_between_cells(view.geometry, cell, a))
        lower[a] = view.conductance[a][cell] + from_below[a][cell];
      if (lies_between_cells(view.geometry, above, a))
        upper[a] = view.conductance[a][above] + from_above[a][above];
    }
    const double own_reaction = reactions[member] == nullptr ? 0 : volume * reactions[member][cell];
    size += std::fabs(own_reaction);
    const bool is_reached = size > 0 && view.geometry.is_unmasked(cell);
    const double weight = weights[cell] = is_reached ? 1 / (size * scale) : 0;
    for (int a = 0; a < matrix.arms; ++a) {
      matrix.lower[a][row] = -weight * lower[a];
      matrix.upper[a][row] = -weight * upper[a];
    }
    for (int column = 0; column < matrix.block; ++column)
      matrix.in_centre(row, column) =
          reactions[column] == nullptr ? 0 : -weight * volume * reactions[column][cell];
    // The trace of extra storage keeps a region solvable that nothing else ties down.
    matrix.in_centre(row, member) =
        is_reached ? weight * (diagonal - own_reaction +
                               (rate * view.storage(cell) > 0 ? 0 : 1e-13 * size))
                   : 1 / scale;
  });
}

template <class B>
bool TransportSystem<B>::limit_cross_terms() {
  bool any = false;
  for (TransportOperator<B>& scalar : operators_) {
    if (!scalar.has_cross_terms() || scalar.has_deferred_cross_terms() ||
        scalar.scalar().advection == Advection::central)
      continue;
    scalar.defer_cross_terms();
    any = true;
  }

  return any;
}

template <class B>
bool TransportSystem<B>::freeze(const Fields& values, const std::vector<FieldRange>& limits) {
  bool any = false;
  for (int member = 0; member < size(); ++member) {
    TransportOperator<B>& scalar = operators_[member];
    scalar.freeze(values[member]);
    if (scalar.has_deferred_cross_terms())
      cross_limiter_->add_flows(scalar.diffusion().view(), values[member], limits[member],
                                scalar.frozen_flows());
    any = any || scalar.has_deferred_cross_terms() || scalar.advection().needs_steepening();
  }
  return any;
}

/// With no positive entry off its diagonal, that holds if one positive right-hand side has a
/// positive solution.
template <class B>
bool TransportSystem<B>::is_monotone(double rate) {
  assemble(rate);
  order_ = Order::monotone;
  double* rhs = rhs_.data();
  const double* solution = correction_.data();
  for_each_cell(B{}, "unit_rhs", rows(), [=] SEPTA_HD(Cell row) { rhs[row] = 1; });
  solve(1e-6);
  const Maximum lowest = global_total(B{}, "least_response", rows(),
                                      [=] SEPTA_HD(Cell row) { return Maximum{{-solution[row]}}; });
  return lowest.max() < 0;
}

template <class B>
double TransportSystem<B>::pose(double rate, const Fields& start, const Fields& values,
                                Order order) {
  assemble(rate);
  order_ = order;
  const ScalarFields& all = prepare(values);
  const int block = size();
  const double* inflow = scratch_.data();
  double* rhs = rhs_.data();
  double squares = 0;
  for (int member = 0; member < block; ++member) {
    operators_[member].net_inflow(all, order, scratch_.data());
    const DiffusionView view = operators_[member].diffusion().view();
    const double* weights = row_weights(member);
    const double* before = start[member];
    const double* now = values[member];
    const auto sums = global_total(B{}, "transport_rhs", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
      const double lacking = inflow[cell] - rate * view.storage(cell) * (now[cell] - before[cell]);
      const double scaled = rhs[cell * block + member] = weights[cell] * lacking;
      const bool is_trapped = weights[cell] == 0 && lacking != 0 && view.geometry.is_unmasked(cell);
      return Totals<2>{{scaled * scaled, is_trapped ? 1.0 : 0.0}};
    });
    if (!std::isfinite(sums.sum(0))) throw NumericalError("its equations hold NaN or infinity");
    if (sums.sum(1) > 0)
      refuse(operators_[member].scalar().equation.origin,
             "has a source in a cell that neither stores nor passes on anything. Give that cell a "
             "capacity and a time, or a conductivity.");
    squares += sums.sum(0);
  }
  return std::sqrt(squares);
}

template <class B>
double TransportSystem<B>::solve(double tolerance) {
  return solver_->solve(rhs_.data(), correction_.data(), tolerance);
}

template <class B>
const std::vector<double>& TransportSystem<B>::correct(const Fields& values, double share) {
  const int block = size();
  const double* correction = correction_.data();
  for (int member = 0; member < block; ++member) {
    double* field = values[member];
    largest_[member] =
        global_total(B{}, "transport_update", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
          const double change = correction[cell * block + member];
          field[cell] += share * change;
          return Maximum{{std::fabs(change)}};
        }).max();
  }
  return largest_;
}

/// Aitken's estimate of the share that would cancel the error along the last correction.
template <class B>
double TransportSystem<B>::damping(bool is_first) {
  double* last = last_correction_.data();
  const double turn = is_first ? 0 : Vectors<B>::combine(rows(), 1, correction_.data(), -1, last);
  const double norm = Vectors<B>::combine(rows(), 1, correction_.data(), 0, last);
  const double shrinkage = (last_norm_ * last_norm_ + turn * turn - norm * norm) / 2;
  damping_ =
      turn > 0 && shrinkage > 0 ? std::clamp(damping_ * shrinkage / (turn * turn), 0.1, 1.0) : 1;
  last_norm_ = norm;
  return damping_;
}

template <class B>
bool TransportSystem<B>::is_empty() const {
  return std::ranges::none_of(
      operators_, [&](const TransportOperator<B>& scalar) { return scalar.has_border(order_); });
}

template <class B>
void TransportSystem<B>::add_product(const double* x, double* y) const {
  const int block = size();
  double* values = member_values_.data();
  double* outflow = scratch_.data();
  for (int member = 0; member < block; ++member) {
    if (!operators_[member].has_border(order_)) continue;
    const double* weights = row_weights(member);
    for_each_cell(B{}, "take_member", mesh_.domain(),
                  [=] SEPTA_HD(Cell cell) { values[cell] = x[cell * block + member]; });
    operators_[member].multiply_border(values, order_, outflow);
    for_each_cell(B{}, "add_border", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
      y[cell * block + member] += weights[cell] * outflow[cell];
    });
  }
}

template class TransportSystem<CompiledBackend>;

}  // namespace septa
