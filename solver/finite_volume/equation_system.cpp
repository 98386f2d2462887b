#include "solver/finite_volume/equation_system.hpp"

#include "kernels/error.hpp"
#include "kernels/global_sum.hpp"
#include "solver/finite_volume/adjoint/transposition.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

/// M(values) − M(start) of a cell.
struct Accumulation {
  DiffusionView view;
  CellView<const double> start;
  CellView<const double> values;
  CellView<const double> latent;

  SEPTA_HD double operator()(Cell cell) const {
    return view.storage(cell) * (values[cell] - start[cell]) +
           (latent == nullptr ? 0 : latent[cell]);
  }
};

JacobianBlock block_of(const BlockView& matrix, int row, int column) {
  JacobianBlock block{&matrix.in_centre(row, column), {}, {}, matrix.block};
  for (int band = 0; band < matrix.bands && (row == column || matrix.has_dense_neighbours);
       ++band) {
    block.lower[band] = &matrix.in_lower(band, row, column);
    block.upper[band] = &matrix.in_upper(band, row, column);
  }
  return block;
}

}  // namespace

template <class B>
EquationSystem<B>::EquationSystem(const Mesh<B>& mesh, const Problem& problem,
                                  const std::vector<int>& numbers, Variables& variables)
    : mesh_(mesh),
      problem_(problem),
      face_values_(mesh, problem, numbers, variables),
      rows_(mesh.domain().widened(static_cast<int>(numbers.size()))),
      by_number_(variables.list().size()),
      arguments_(numbers.size()),
      scratch_(2 * numbers.size()),
      scales_(numbers.size(), 1),
      largest_(numbers.size()) {
  for (const int number : numbers)
    equations_.emplace_back(mesh, problem, Unknowns{&variables, number, numbers});
  DataList data;
  for (const int number : numbers)
    for (const FieldValue* value : data_of(equation_of(problem, number)).all())
      data.in_cells.push_back(value);
  for (const int number : numbers) poles_.emplace_back(mesh, variables, data, number);
}

template <class B>
bool EquationSystem<B>::is_elliptic() const {
  return size() == 1 && !equations_[0].is_carried() && equations_[0].reactions().empty();
}

template <class B>
void EquationSystem<B>::prepare_solver() {
  if (elliptic_ || block_) return;
  correction_.ensure(rows_.size);
  if (is_elliptic()) {
    DiffusionOperator<B>& diffusion = equations_[0].diffusion();
    if (diffusion.has_kinks()) damping_.emplace(mesh_);
    const bool is_held = !diffusion.equation().stores() && !diffusion.data_varies();
    typename DiffusionSolver<B>::Jacobian jacobian{.is_seldom_solved = !problem_.time || is_held};
    if (diffusion.is_nonlinear())
      jacobian.store = [this](double rate, const JacobianBlock& block) {
        equations_[0].store_jacobian(stage_.values[0], equations_[0].number(), argument(0), rate,
                                     block, scratch());
        if (is_transposed_) exchange_transposed(B{}, mesh_.domain(), block, block);
      };
    if (diffusion.view().conductivity_follows_itself || diffusion.storage().melts()) {
      jacobian.symmetry = Symmetry::general;
      if (equations_[0].has_border(Order::accurate)) jacobian.border = this;
    }
    try {
      elliptic_.emplace(diffusion, problem_.solver, problem_.time.has_value(), jacobian);
    } catch (const UnsuitableSolver& error) {
      refuse(problem_.solver_origin, error.what());
    }
    return;
  }
  bool conducts_by_others = false;
  for (const ScalarEquation<B>& equation : equations_) {
    row_weights_.push_back(mesh_.new_field());
    for (const Property<B>* conductivity : equation.diffusion().medium().properties())
      for (const ScalarEquation<B>& other : equations_)
        conducts_by_others = conducts_by_others ||
                             (&other != &equation && conductivity->value().names(other.number()));
  }
  block_.emplace(mesh_.domain(), size(),
                 conducts_by_others ? Neighbours::dense : Neighbours::diagonal);
  block_solver_.emplace(*block_, problem_.solver, static_cast<const Border<B>*>(this));
  rhs_.ensure(rows_.size);
}

template <class B>
void EquationSystem<B>::release_solver() {
  elliptic_->release();
  correction_ = {};
}

template <class B>
std::string EquationSystem<B>::plan() const {
  return elliptic_ ? elliptic_->plan() : block_solver_->plan();
}

template <class B>
SolveRecord EquationSystem<B>::record() const {
  return elliptic_ ? elliptic_->record() : block_solver_->record();
}

template <class B>
void EquationSystem<B>::archive(const std::vector<ArchiveGroup>& groups) {
  if (elliptic_) elliptic_->archive(groups[0]["solver"]);
  if (block_solver_) keep_hand_over(groups[0]["solver"], *block_solver_);
  for (int member = 0; member < size(); ++member) {
    bool limits = equations_[member].limits_cross_terms();
    groups[member].keep("defers_cross_terms", limits);
    if (limits && equations_[member].diffusion().view().has_cross_terms())
      limit_cross_terms(member);
  }
}

template <class B>
void EquationSystem<B>::set_stage(Stage stage, const FluidFlows& flows) {
  stage_ = std::move(stage);
  flows_ = flows;
  is_fresh_ = false;
  is_first_evaluation_ = true;
  knows_undershoot_ = false;
  if (stage_.earlier.empty()) solves_in_step_ = 0;
  if (damping_) damping_->restart();
  refresh();
}

template <class B>
const ScalarFields& EquationSystem<B>::refresh() {
  if (std::exchange(is_fresh_, true)) return by_number_;
  const bool is_nonlinear = linearity() == Linearity::nonlinear;
  for (int member = 0; member < size(); ++member) {
    by_number_[equations_[member].number()] = stage_.values[member];
    equations_[member].diffusion().hold(stage_.time, stage_.values[member]);
    if (is_nonlinear) fill_halo(B{}, mesh_.domain(), stage_.values[member]);
    face_values_.show(member,
                      {stage_.start[member], stage_.values[member], stage_.from, stage_.time});
  }
  face_values_.settle([&](int member) -> auto& {
    equations_[member].update(flows_, stage_.time);
    return equations_[member].diffusion();
  });
  for (int member = 0; member < size(); ++member)
    equations_[member].apply_boundaries(stage_.values[member]);
  return by_number_;
}

/// Powers of two, so that the matrix is kept while the range creeps.
template <class B>
void EquationSystem<B>::set_scale(int member, double scale) {
  scale = std::ldexp(1.0, std::ilogb(scale));
  if (std::exchange(scales_[member], scale) != scale) assembled_revision_ = -1;
}

template <class B>
void EquationSystem<B>::limit_cross_terms(int member) {
  if (equations_[member].limits_cross_terms()) return;
  equations_[member].limit_cross_terms();
  knows_undershoot_ = false;
  if (elliptic_) elliptic_->drop_cross_terms();
}

/// Once in a stage, since Picard's iteration would not settle if they followed it. Nor would the
/// long steps towards a steady state, so there they are under-relaxed.
template <class B>
void EquationSystem<B>::update_undershoot(const std::vector<FieldRange>& limits) {
  if (std::exchange(knows_undershoot_, true) || size() == 1) return;
  std::vector<typename Undershoot<B>::State> states(size());
  for (int n = 0; n < size(); ++n)
    states[n] = {stage_.values[n], limits[n], scales_[n], equations_[n].limits_cross_terms()};
  undershoot_.update(states, problem_.time ? 1 : 0.1, scratch());
}

template <class B>
bool EquationSystem<B>::lag(const std::vector<FieldRange>& limits) {
  refresh();
  update_undershoot(limits);
  bool any = false;
  for (int n = 0; n < size(); ++n) {
    std::array<CellView<double>, 2> work{};
    if (equations_[n].limits_cross_terms()) work = {scratch(0), scratch(1)};
    any =
        equations_[n].lag(stage_.values[n], limits[n], work, undershoot_.restored_flows(n)) || any;
  }
  return any;
}

template <class B>
auto EquationSystem<B>::linearity() const -> Linearity {
  for (const ScalarEquation<B>& equation : equations_)
    if (equation.diffusion().is_nonlinear()) return Linearity::nonlinear;
  const Connections<B>* connections = equations_[0].diffusion().connections();
  return connections != nullptr && connections->can_be_cut_off() ? Linearity::piecewise_linear
                                                                 : Linearity::linear;
}

/// Latent heat that is neither stored nor carried has no part in the equation.
template <class B>
bool EquationSystem<B>::works_on_enthalpy(int member) const {
  const ScalarEquation<B>& equation = equations_[member];
  return equation.diffusion().storage().melts() &&
         (stage_.rate > 0 || equation.carries_latent_heat());
}

template <class B>
Argument EquationSystem<B>::argument(int member) {
  CellView<const double> values = stage_.values[member];
  return arguments_[member] = works_on_enthalpy(member)
                                  ? equations_[member].diffusion().storage().arguments(values)[0]
                                  : Argument{values};
}

template <class B>
void EquationSystem<B>::assemble_blocks(double rate) {
  Index revision = 0;
  for (const ScalarEquation<B>& equation : equations_) revision += equation.revision();
  if (rate == assembled_rate_ && revision == assembled_revision_) return;
  assembled_rate_ = rate;
  assembled_revision_ = revision;
  const BlockView& matrix = block_->view();
  for (int column = 0; column < size(); ++column) {
    const Argument by = argument(column);
    for (int row = 0; row < size(); ++row)
      equations_[row].store_jacobian(stage_.values[row], equations_[column].number(), by, rate,
                                     block_of(matrix, row, column), scratch());
  }
  for (int row = 0; is_transposed_ && row < size(); ++row)
    for (int column = row; column < size(); ++column)
      exchange_transposed(B{}, mesh_.domain(), block_of(matrix, row, column),
                          block_of(matrix, column, row));
  for (int member = 0; member < size(); ++member) weigh_rows(member, rate);
  block_solver_->invalidate();
}

template <class B>
void EquationSystem<B>::weigh_rows(int member, double rate) {
  const DiffusionView view = equations_[member].diffusion().view();
  const BlockView matrix = block_->view();
  CellView<double> weights = row_weights_[member].data();
  const double scale = scales_[member];
  const auto weigh = [=] SEPTA_HD(Cell cell) {
    const Index row = cell * matrix.block + member;
    const double stored = rate * view.storage(cell);
    const double diagonal = matrix.in_centre(row, member);
    double around = stored;  // central advection, or growth, may cancel the diagonal
    for (int a = 0; a < matrix.bands; ++a)
      around +=
          std::fabs(matrix.in_lower(a, row, member)) + std::fabs(matrix.in_upper(a, row, member));
    const double size = larger(std::fabs(diagonal), around);
    const bool is_reached = size > 0 && view.geometry.is_unmasked(cell);
    const double weight = weights[cell] = is_reached ? 1 / (size * scale) : 0;
    for (int column = 0; column < matrix.block; ++column) {
      matrix.in_centre(row, column) *= weight;
      for (int a = 0; a < matrix.bands && (column == member || matrix.has_dense_neighbours); ++a) {
        matrix.in_lower(a, row, column) *= weight;
        matrix.in_upper(a, row, column) *= weight;
      }
    }
    // The trace of extra storage keeps a region solvable that nothing else ties down.
    matrix.in_centre(row, member) =
        is_reached ? weight * (diagonal + (stored > 0 ? 0 : 2e-15 * size)) : 1 / scale;
  };
  for_each_cell(B{}, "weigh_rows", mesh_.domain(), seldom(weigh));
}

template <class B>
Residual EquationSystem<B>::evaluate() {
  const ScalarFields& all = refresh();
  const double rate = stage_.rate;
  const bool is_first = std::exchange(is_first_evaluation_, false);
  for (int member = 0; member < size(); ++member) {
    DiffusionOperator<B>& diffusion = equations_[member].diffusion();
    if (!diffusion.undefined_coefficient().empty()) return {NAN};
    const bool may_float = is_first && !damping_ && (rate == 0 || !diffusion.equation().stores());
    diffusion.reconnect(may_float ? nullptr : stage_.values[member]);
    diffusion.set_remainder(nullptr);
  }
  if (block_) assemble_blocks(rate);
  const int block = size();
  double* rhs = this->rhs();
  CellView<double> inflow = block == 1 ? rhs : scratch().data();
  Totals<5> squares;
  for (int member = 0; member < block; ++member) {
    ScalarEquation<B>& equation = equations_[member];
    equation.net_inflow(all, stage_.order, inflow);
    const Accumulation accumulation{equation.diffusion().view(), stage_.start[member],
                                    stage_.values[member],
                                    equation.diffusion().storage().latent_gain()};
    CellView<const double> earlier = stage_.earlier.empty() ? nullptr : stage_.earlier[member];
    CellView<const double> weights = row_weights(member);
    const auto sums = global_total(B{}, "residual", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
      const double stored = rate * accumulation(cell);
      const double lacking =
          inflow[cell] - stored + (earlier == nullptr ? 0 : rate * earlier[cell]);
      const double weight = weights == nullptr ? 1 : weights[cell];
      const double scaled = rhs[cell * block + member] = weight * lacking;
      return Totals<5>{{scaled * scaled, weight * stored * weight * stored,
                        weight == 0 ? std::fabs(lacking) : 0, lacking, std::fabs(stored)}};
    });
    if (sums.sum(2) > 0 && equation.diffusion().is_nonlinear()) return {NAN};
    if (sums.sum(2) > 0)
      refuse(equation.diffusion().equation().origin,
             "has a source in a cell that neither stores nor passes on anything. Give that cell a "
             "capacity and a time, or a conductivity.");
    squares.include(sums);
  }
  last_norm_ = std::sqrt(squares.sum(0));
  return {last_norm_, std::sqrt(squares.sum(1)),
          damping_ ? equations_[0].diffusion().flow_norm(stage_.values[0]) : 0, squares.sum(3),
          squares.sum(4)};
}

template <class B>
double EquationSystem<B>::noise() const {
  const Wetting<B>* wetting = equations_[0].diffusion().wetting();
  return wetting != nullptr && stage_.rate > 0 ? wetting->noise(stage_.rate) : 0;
}

template <class B>
double EquationSystem<B>::solve(double tolerance, bool checked) {
  if (elliptic_) {
    const bool is_linear = linearity() != Linearity::nonlinear;
    losing_storage_ = is_linear ? elliptic_->regions_that_lose_storage(stage_.rate) : nullptr;
    if (losing_storage_ != nullptr) losing_storage_->shed(elliptic_->rhs());
    Wetting<B>* wetting = equations_[0].diffusion().wetting();
    const bool is_watched = solves_in_step_ == 0 && wetting != nullptr && wetting->watch();
    if (is_watched) tolerance = std::min(tolerance, 1e-6);
    constexpr int solves_a_hierarchy = 4;
    elliptic_->keep_hierarchy(solves_in_step_++ % solves_a_hierarchy != 0 && stage_.rate > 0);
    tolerance = elliptic_->solve(stage_.rate, correction(), tolerance, checked);
    if (is_watched) wetting->note_overshoot(stage_.values[0], correction_.data());
  } else if (checked) {
    tolerance = block_solver_->solve(rhs_.data(), correction_.data(), tolerance);
  } else {
    tolerance = block_solver_->solve_unchecked(rhs_.data(), correction_.data(), tolerance);
  }
  if (!checked && !std::isfinite(Vectors<B>::largest_magnitude(rows_, correction_.data())))
    throw SolverBreakdown("its Jacobian is singular");
  if (damping_)
    damping_->shorten(equations_[0].diffusion(), stage_.rate > 0, last_norm_, stage_.values[0],
                      correction_.data());
  for (int member = 0; stage_.rate > 0 && member < size(); ++member)
    equations_[member].diffusion().storage().shorten(stage_.values[member],
                                                     {correction_.data() + member, size()});
  for (int member = 0; member < size(); ++member)
    poles_[member].shorten(stage_.time, stage_.values[member],
                           {correction_.data() + member, size()});
  return tolerance;
}

template <class B>
double EquationSystem<B>::advance(double share) {
  is_fresh_ = false;
  double change = 0;
  for (int member = 0; member < size(); ++member) {
    CellView<double> values = stage_.values[member];
    const Corrections corrections{correction_.data() + member, size()};
    Storage<B>& storage = equations_[member].diffusion().storage();
    const double own_share = works_on_enthalpy(member) ? 0 : share;
    if (works_on_enthalpy(member)) storage.advance(corrections, share, values);
    CellView<const double> mask = mesh_.geometry().mask;
    const auto found = global_total(B{}, "advance", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
      const double value = values[cell] += own_share * corrections[cell];
      const double ignored = mask == nullptr || mask[cell] != 0 ? 0 : HUGE_VAL;
      return Totals<0, 3>{{-value - ignored, value - ignored, std::fabs(corrections[cell])}};
    });
    if (!works_on_enthalpy(member)) storage.reset_content(values);
    largest_[member] = found.max(2);
    const FieldRange range{-found.max(0), found.max(1)};
    if (largest_[member] > range.noise())
      change =
          std::max(change, largest_[member] / std::max(range.extent(), 1e-4 * scales_[member]));
  }
  if (losing_storage_ != nullptr)
    losing_storage_->restore_heat(stage_.rate, stage_.start[0],
                                  stage_.earlier.empty() ? nullptr : stage_.earlier[0],
                                  stage_.values[0], elliptic_->rhs());
  return change;
}

template <class B>
void EquationSystem<B>::store_accumulation(int member, double factor, CellView<double> earlier) {
  const DiffusionOperator<B>& diffusion = equations_[member].diffusion();
  const Accumulation accumulation{diffusion.view(), stage_.start[member], stage_.values[member],
                                  diffusion.storage().latent_gain()};
  for_each_cell(B{}, "accumulation", mesh_.domain(),
                [=] SEPTA_HD(Cell cell) { earlier[cell] = factor * accumulation(cell); });
}

template <class B>
void EquationSystem<B>::set_residual(int member, CellView<const double> slope) {
  const DiffusionView view = equations_[member].diffusion().view();
  double* rhs = this->rhs();
  CellView<const double> weights = row_weights(member);
  const int block = size();
  const auto store = [=] SEPTA_HD(Cell cell) {
    rhs[cell * block + member] =
        (weights == nullptr ? 1 : weights[cell]) * view.storage(cell) * slope[cell];
  };
  for_each_cell(B{}, "set_residual", mesh_.domain(), seldom(store));
}

/// With no positive entry off its diagonal, that holds if one positive right-hand side has a
/// positive solution.
template <class B>
bool EquationSystem<B>::is_monotone(double rate) {
  assemble_blocks(rate);
  stage_.order = Order::monotone;
  double* rhs = rhs_.data();
  const double* solution = correction_.data();
  for_each_cell(B{}, "unit_rhs", rows_, [=] SEPTA_HD(Cell row) { rhs[row] = 1; });
  block_solver_->solve(rhs, correction_.data(), 1e-6);
  return global_total(B{}, "least_response", rows_, [=] SEPTA_HD(Cell row) {
           return Maximum{{-solution[row]}};
         }).max() < 0;
}

template <class B>
void EquationSystem<B>::set_transposed(bool is_transposed) {
  is_transposed_ = is_transposed;
  if (Connections<B>* connections = equations_[0].diffusion().connections())
    connections->set_transposed(is_transposed);
  assembled_revision_ = -1;
  if (elliptic_ && linearity() == Linearity::nonlinear) elliptic_->forget_matrix();
}

template <class B>
void EquationSystem<B>::solve_steady_matrix(const Fields& rhs, const Fields& solution,
                                            double tolerance) {
  if (elliptic_) {
    Vectors<B>::combine(mesh_.domain(), 1, rhs[0], 0, elliptic_->rhs());
    elliptic_->solve(0, solution[0], tolerance);
    return;
  }
  assemble_blocks(0);
  const int block = size();
  double* rows = rhs_.data();
  const double* found = correction_.data();
  for (int member = 0; member < block; ++member) {
    CellView<const double> weights = row_weights(member);
    CellView<const double> given = rhs[member];
    const auto put = [=] SEPTA_HD(Cell cell) {
      rows[cell * block + member] = weights[cell] * given[cell];
    };
    for_each_cell(B{}, "interleave", mesh_.domain(), seldom(put));
  }
  block_solver_->solve(rows, correction_.data(), tolerance);
  for (int member = 0; member < block; ++member) {
    CellView<double> own = solution[member];
    const auto take = [=] SEPTA_HD(Cell cell) { own[cell] = found[cell * block + member]; };
    for_each_cell(B{}, "take_solution", mesh_.domain(), seldom(take));
  }
}

template <class B>
bool EquationSystem<B>::is_empty() const {
  return std::ranges::none_of(equations_, [&](const ScalarEquation<B>& equation) {
    return equation.has_border(stage_.order);
  });
}

template <class B>
void EquationSystem<B>::add_product(const double* x, double* y) const {
  const int block = size();
  CellView<double> values = scratch(1);
  CellView<double> outflow = scratch(0);
  constexpr double early_stages = 16;  // of the present length, since the start
  const bool is_early = stage_.rate > 0 && stage_.from * stage_.rate < early_stages;
  for (int member = 0; member < block; ++member) {
    if (!equations_[member].has_border(stage_.order)) continue;
    CellView<const double> weights = row_weights(member);
    CellView<const double> slopes = arguments_[member].slopes;
    for_each_cell(B{}, "take_member", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
      values[cell] = (slopes == nullptr ? 1 : slopes[cell]) * x[cell * block + member];
    });
    equations_[member].multiply_border(values, stage_.order, is_early, outflow);
    for_each_cell(B{}, "add_border", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
      y[cell * block + member] += (weights == nullptr ? 1 : weights[cell]) * outflow[cell];
    });
  }
}

template class EquationSystem<CompiledBackend>;

}  // namespace septa
