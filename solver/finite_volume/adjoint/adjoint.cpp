#include "solver/finite_volume/adjoint/adjoint.hpp"

#include <fmt/format.h>

#include "grid/layers.hpp"
#include "grid/resident_data.hpp"
#include "grid/vectors.hpp"
#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "kernels/interruption.hpp"
#include "solver/finite_volume/adjoint/lagrangian.hpp"
#include "solver/finite_volume/field_output.hpp"
#include "solver/linear/vectors.hpp"
#include "solver/nonlinear/differences.hpp"

namespace septa {
namespace {

Problem without_point_sources(Problem problem) {
  problem.flow.pressure.point_sources.clear();
  for (Scalar& scalar : problem.scalars) scalar.equation.point_sources.clear();
  return problem;
}

/// The sliver of a layer that has pinched out has its lender's data.
void credit_lenders(const Grid& grid, std::vector<double>& gradient) {
  for_each_position(grid.box(), [&](Int3 cell) {
    Int3 lender = cell;
    lender[grid.up()] += grid.layers->lender(cell);
    const double own = std::exchange(gradient[grid.box().packed_index(cell)], 0);
    gradient[grid.box().packed_index(lender)] += own;
  });
}

/// The equations of a steady system again, for other data or values. It has no solver.
template <class B>
class TrialSystem {
 public:
  TrialSystem(const SteadySystem<B>& steady, const Problem& problem, bool has_own_thickness)
      : steady_(steady), variables_(steady.variables) {
    const Mesh<B>* fluid = &steady.system.mesh().of_fluid();
    if (has_own_thickness) {
      MeshShape shape = fluid->shape();
      shape.thickness = problem.thickness;
      fluid = &mesh_.emplace(shape);
    }
    std::vector<int> numbers;
    for (int n = 0; n < steady.system.size(); ++n)
      variables_.set(numbers.emplace_back(steady.system[n].number()),
                     {steady.values[n], steady.values[n]});
    for (const int number : numbers)
      if (equation_of(problem, number).removes_singularities !=
          equation_of(steady.problem, number).removes_singularities)
        throw InputError("the medium is anisotropic, and point sources are treated otherwise.");
    system_.emplace(mesh_of(*fluid, equation_of(problem, numbers[0])), problem, numbers,
                    variables_);
  }

  /// Exchanges stay cut off, or connected, as they are at the steady state.
  const ScalarFields& stand_at(const typename EquationSystem<B>::Fields& values) {
    system_->set_stage({0, 0, 0, values, values}, steady_.flows);
    for (int n = 0; n < system_->size(); ++n) {
      (*system_)[n].diffusion().require_valid();
      (*system_)[n].diffusion().reconnect(steady_.values[n]);
    }
    return system_->refresh();
  }
  /// The same at a copy of the steady values, for which a new trial has sampled its medium already.
  const ScalarFields& stand_at_steady(const typename EquationSystem<B>::Fields& values) {
    for (int n = 0; n < system_->size(); ++n)
      if (DiffusionOperator<B>& diffusion = (*system_)[n].diffusion();
          diffusion.view().held == nullptr && !(*system_)[n].is_carried())
        diffusion.keep_medium();
    return stand_at(values);
  }
  EquationSystem<B>& system() { return *system_; }

 private:
  const SteadySystem<B>& steady_;
  Variables variables_;
  std::optional<Mesh<B>> mesh_;
  std::optional<EquationSystem<B>> system_;
};

template <class B>
class Adjoint {
 public:
  using Fields = typename EquationSystem<B>::Fields;

  Adjoint(const SteadySystem<B>& steady, std::vector<Readings<B>> readings, std::string subject)
      : steady_(steady),
        system_(steady.system),
        mesh_(system_.mesh()),
        domain_(mesh_.domain()),
        subject_(std::move(subject)),
        terms_(mesh_.new_field()),
        sizes_(mesh_.new_field()),
        values_(new_fields()) {
    for (int n = 0; n < system_.size(); ++n) {
      parts_.emplace_back(system_[n], steady.values[n], std::move(readings[n]));
      has_cross_terms_ = has_cross_terms_ || system_[n].diffusion().view().has_cross_terms();
      is_carried_ = is_carried_ || system_[n].is_carried();
      restore_values(n);
    }
  }
  ~Adjoint() { system_.set_transposed(false); }
  Adjoint(const Adjoint&) = delete;
  Adjoint& operator=(const Adjoint&) = delete;

  /// A Jacobian that serves Newton's method may leave small terms out, so unless it is known to be
  /// exact, the multipliers are corrected until L is stationary.
  void solve() {
    const Problem plain = without_point_sources(steady_.problem);
    std::optional<TrialSystem<B>> trial;
    if (!system_.is_elliptic() || system_[0].diffusion().is_nonlinear())
      trial.emplace(steady_, plain, false);
    const Fields slopes = new_fields();
    const Fields changes = new_fields();
    const double goal = tolerance();
    const double enough = std::max(goal, 1e-9);  // differences see no less
    system_.set_transposed(true);
    double first = 0;
    for (double last = HUGE_VAL;;) {
      double norm = 0;
      for (int n = 0; n < system_.size(); ++n)
        norm = std::hypot(norm, store_slopes(trial, n, slopes[n]));
      if (last == HUGE_VAL) {
        first = norm;
        require_level(slopes[0]);
      } else if (norm <= enough * first || (norm > last / 2 && norm < 1e-6 * first)) {
        return;
      } else if (!(norm <= 0.9 * last)) {
        throw NumericalError(fmt::format("its residual stalls at {:.2g}", norm / first));
      }
      // Where the laws are smooth, each correction gains about as much as the one before.
      const double gain = system_[0].diffusion().has_kinks() ? 0.005 : norm / last;
      const bool is_last = !trial || (last < HUGE_VAL && gain * norm <= enough * first);
      last = norm;
      system_.solve_steady_matrix(slopes, changes,
                                  norm > 0 ? std::min(goal * first / norm, 1e-2) : goal);
      for (int n = 0; n < system_.size(); ++n) parts_[n].correct(changes[n]);
      if (is_last) return;
    }
  }

  std::vector<double> by_parameter(const GradientRequest& request) {
    const double value = request.value.at({}, 0);
    return central_differences({value}, [&](const std::vector<double>& steps) {
      Budget sum;
      for (const double sign : {1, -1}) {
        const Problem problem = request.changed(value + sign * steps[0]);
        TrialSystem<B> trial(steady_, problem, request.enters_thickness);
        const ScalarFields& values = trial.stand_at_steady(values_);
        for (int n = 0; n < system_.size(); ++n) {
          const Budget part = parts_[n].value({trial.system()[n], values});
          sum.add({sign * part.net, part.gross});
        }
      }
      return Differences{{sum.net}, {sum.gross}};
    });
  }

  std::vector<double> by_field(const GradientRequest& request) {
    const Range packed = Range::packed(domain_.box);
    Buffer<B> base(packed.box.size());
    Buffer<B> perturbed(base.size());
    Buffer<B> changes(base.size());
    Buffer<B> sizes(base.size());
    Sampler<B>(mesh_.geometry(), request.value, Rule::unchecked).at_cells(0, terms_.data());
    write_component(B{}, {terms_.data()}, 0, {domain_, mesh_.geometry().mask, 1, base.data()});

    FieldValue field = program_of(Op::cell_data);
    field.data = {std::make_shared<ResidentData>(packed.box.end, perturbed.data(), B::download)};
    // Samples can stand for a field that is constant within each cell. Any other is added to.
    const bool is_sampled = !mesh_.has_shapes() && !request.value.uses_coordinate(0) &&
                            !request.value.uses_coordinate(1) && !request.value.uses_coordinate(2);
    Problem problem = without_point_sources(
        request.changed(is_sampled ? field : combine(Op::add, {request.value, field})));
    // A map is perturbed cell by cell too, and each cell of a column must then read its own.
    for (std::size_t n = 0; n < problem.flow.exchanges.size(); ++n)
      problem.flow.exchanges[n].varies_down = steady_.problem.flow.exchanges[n].varies_down;
    // A hidden cell takes its data from a neighbour.
    const int reach = (has_cross_terms_ ? 1 : 0) + (mesh_.has_shapes() ? 1 : 0);
    return central_differences(base.to_host(), [&](const std::vector<double>& host_steps) {
      const Buffer<B> steps(host_steps);
      const auto add = [&](const Colouring& colouring, double sign) {
        Lagrangian<B>::perturb(packed, colouring, is_sampled ? base.data() : nullptr, sign,
                               steps.data(), perturbed.data());
        TrialSystem<B> trial(steady_, problem, request.enters_thickness);
        add_terms(trial.system(), trial.stand_at_steady(values_), colouring, sign);
      };
      if (!difference(reach, add, packed, changes.data(), sizes.data()))
        throw NumericalError(
            fmt::format("{} cannot be differentiated by {}, which acts beyond its cell", subject_,
                        request.name));
      return Differences{changes.to_host(), sizes.to_host()};
    });
  }

 private:
  Fields new_fields() {
    Fields fields;
    for (int n = 0; n < system_.size(); ++n)
      fields.emplace_back(buffers_.emplace_back(mesh_.new_field()).data());
    return fields;
  }

  void restore_values(int member) {
    B::copy(values_[member], steady_.values[member], domain_.size * sizeof(double));
  }

  /// At a high contrast, a small residual can hide a large error.
  double tolerance() const {
    double contrast = 1;
    for (int n = 0; n < system_.size(); ++n)
      contrast = std::max(contrast, system_[n].diffusion().contrast(0));
    return std::max(steady_.problem.solver.tolerance * std::min(1e3 / contrast, 1.0), 1e-14);
  }

  void require_level(CellView<const double> slopes) {
    if (!system_.is_elliptic() || system_.elliptic_solver()->regions().count() == 0) return;
    FloatingRegions<B>& regions = system_.elliptic_solver()->regions();
    const std::vector<Budget> sums = regions.budgets(slopes);
    for (std::size_t n = 0; n < sums.size(); ++n)
      if (std::abs(sums[n].net) > 1e-6 * sums[n].gross)
        refuse_gradient(subject_, "nothing fixes the level around " + regions.place(n) +
                                      ". Give it a boundary value, or weights that sum to 0.");
  }

  void add_terms(EquationSystem<B>& trial, const ScalarFields& values, const Colouring& colouring,
                 double sign) {
    for (int n = 0; n < system_.size(); ++n)
      parts_[n].add_terms({trial[n], values}, colouring, sign, terms_.data(), sizes_.data());
  }

  /// add(colouring, sign) perturbs those cells, and adds the terms. Returns as gather() does.
  template <class Add>
  bool difference(int reach, Add add, const Range& cells, double* changes, double* sizes) {
    Colouring colouring(domain_, reach);
    bool is_local = true;
    for (int colour = 0; is_local && colour < colouring.count(); ++colour) {
      InterruptionScope::ask();
      colouring.choose(colour);
      terms_.zero();
      sizes_.zero();
      add(colouring, 1);
      add(colouring, -1);
      is_local = Lagrangian<B>::gather(domain_, colouring, terms_.data(), sizes_.data(), cells,
                                       changes, sizes);
    }
    return is_local;
  }

  /// ∂L/∂u for one member, and its norm. Without a trial the equation is linear, and its own.
  double store_slopes(std::optional<TrialSystem<B>>& trial, int member, CellView<double> slopes) {
    const FieldChange found = measure_change(B{}, system_[member].diffusion().view(),
                                             steady_.values[member], steady_.values[member]);
    const double size = std::max(-found.lowest, found.highest);
    const double range = std::max(found.highest - found.lowest, size > 0 ? 1e-4 * size : 1);
    const bool is_linear = system_.linearity() != NonlinearSystem::Linearity::nonlinear;
    // A step must seldom cross a kink, such as a change of the upstream side. Rounding then blurs
    // the slopes by a few parts in 10⁸.
    const double share = system_[member].diffusion().has_kinks() ? 0x1p-28 : 0x1p-16;
    // A power of two is added without rounding.
    const double step = std::ldexp(is_linear ? 1 : share, std::ilogb(range));
    ScalarFields own(steady_.variables.list().size());
    own[system_[member].number()] = values_[member];
    const auto add = [&](const Colouring& colouring, double sign) {
      Lagrangian<B>::perturb(domain_, colouring, steady_.values[member], sign * step, nullptr,
                             values_[member]);
      if (!trial) {
        system_[member].diffusion().hold(0, values_[member]);
        system_[member].apply_boundaries(values_[member]);
      }
      add_terms(trial ? trial->system() : system_, trial ? trial->stand_at(values_) : own,
                colouring, sign);
    };
    if (!difference(has_cross_terms_ || is_carried_ ? 1 : 0, add, domain_, slopes, nullptr))
      refuse_gradient(subject_, "its equation ties distant cells together.");
    restore_values(member);
    return Vectors<B>::combine(domain_, 0.5 / step, slopes, 0, slopes);
  }

  const SteadySystem<B>& steady_;
  EquationSystem<B>& system_;
  const Mesh<B>& mesh_;
  const Subdomain& domain_;
  std::string subject_;  ///< a reading, for messages
  std::deque<Lagrangian<B>> parts_;
  Buffer<B> terms_;
  Buffer<B> sizes_;
  std::vector<Buffer<B>> buffers_;
  Fields values_;  ///< the steady ones, for trials to change
  bool has_cross_terms_ = false;
  bool is_carried_ = false;
};

template <class B>
void require_exact_adjoint(const ScalarEquation<B>& equation, const Problem& problem,
                           const GradientRequest& request, const std::string& subject) {
  if (equation.has_limited_flows())
    refuse_gradient(subject, equation.limits_cross_terms()
                                 ? "the cross terms of its tensor have had to be limited."
                                 : "its advection is limited, as a cell Péclet number is above 2. "
                                   "Refine the grid, or write advection: central.");
  if (equation.carries_latent_heat()) refuse_gradient(subject, "the flow carries latent heat.");
  const bool is_pressure = equation.scalar() == nullptr;
  if (!is_pressure && equation.has_border(Order::monotone))
    refuse_gradient(subject, "a bore carries it from one cell to another.");
  if (is_pressure && request.is_field && request.enters_force && problem.grid.dimensions == 3 &&
      !problem.flow.wells.empty())
    refuse_gradient(subject, request.name + " changes the force, which acts all along a bore.");
  if (!is_pressure && !equation.is_carried() &&
      !data_of(equation.diffusion().equation()).names(pressure_variable(problem)))
    return;
  if (flow_follows_scalars(problem) || freezes(problem))
    refuse_gradient(subject, "the flow depends on a scalar.");
  if (problem.flow.has_pointwise_heads) refuse_gradient(subject, "the heads are pointwise.");
  if (!is_pressure && request.enters_flow)
    refuse_gradient(subject, "it follows the flow, which " + request.name + " changes.");
}

}  // namespace

template <class B>
void SteadySystem<B>::add_gradient(GradientRequest& request, std::vector<double>& gradient) const {
  std::vector<Readings<B>> readings;
  std::string subject;
  for (int n = 0; n < system.size(); ++n)
    if (!readings.emplace_back(system[n], problem, request).first_name.empty())
      subject = readings.back().first_name;
  if (subject.empty()) return;
  for (int n = 0; n < system.size(); ++n)
    require_exact_adjoint(system[n], problem, request, subject);

  Adjoint<B> adjoint(*this, std::move(readings), subject);
  naming("the adjoint of " + subject, [&] { adjoint.solve(); });
  std::vector<double> own;
  try {
    own = request.is_field ? adjoint.by_field(request) : adjoint.by_parameter(request);
  } catch (const InputError& error) {
    refuse_gradient(subject, fmt::format("{} is at the edge of what the case allows. Just beside "
                                         "it, {}",
                                         request.name, error.what()));
  }
  if (request.is_field && problem.grid.layers) credit_lenders(problem.grid, own);
  for (std::size_t n = 0; n < gradient.size(); ++n) own[n] += gradient[n];
  gradient = std::move(own);
}

SEPTA_INSTANTIATE_CLASS(SteadySystem)

}  // namespace septa
