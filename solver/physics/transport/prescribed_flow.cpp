#include "solver/physics/transport/prescribed_flow.hpp"

#include "kernels/global_sum.hpp"
#include "solver/physics/standard_fields.hpp"
#include "solver/problem/refusals.hpp"

namespace septa {

template <class B>
PrescribedFlow<B>::PrescribedFlow(const Mesh<B>& mesh, const Problem& problem)
    : mesh_(mesh), problem_(problem), velocity_(mesh.domain()), flows_(mesh.domain()) {
  for (int axis = 0; axis < mesh.dimensions(); ++axis) {
    const FieldValue& component = problem.flow.velocity[axis];
    samplers_.emplace_back(mesh.geometry(), component, Rule::any, nullptr,
                           component.has_switch() ? Taken::as_mean : Taken::at_centre);
    varies_ = varies_ || component.varies_in_time();
  }
  sample(0);
  measure();
  plan_ = {"flow: as prescribed"};
  add_slipping_velocity(
      mesh, [this](int axis) { return velocity_.view()[axis]; }, fields_);
  add_rotation(
      B{}, [this] { return velocity_.fields(); }, [&mesh] { return WallView{{mesh.geometry()}}; },
      fields_);
}

template <class B>
std::array<double, 3> PrescribedFlow<B>::store_net_inflow(CellView<double> inflow) const {
  const Geometry geometry = mesh_.geometry().uncut();
  const VelocityView through = flows_.view();
  const auto store = [=] SEPTA_HD(Cell cell) {
    const Subdomain& domain = geometry.domain;
    double net = 0;
    double gross = 0;
    for (int axis = 0; axis < domain.dimensions; ++axis) {
      net += through[axis][cell] - through[axis][cell + domain.step(axis)];
      gross += std::fabs(through[axis][cell]) + std::fabs(through[axis][cell + domain.step(axis)]);
    }
    if (inflow != nullptr) inflow[cell] = net;
    return Totals<2, 1>{{std::fabs(net), gross / 2, std::fabs(net) / geometry.volume(cell)}};
  };
  return global_total(B{}, "prescribed_divergence", geometry.domain, seldom(store)).values;
}

/// The flows through the sides are scaled to balance, and the gradient of a potential mends the
/// rest.
template <class B>
void PrescribedFlow<B>::project(double gross) {
  const Subdomain domain = mesh_.domain();
  const VelocityFields through = flows_.fields();
  const Budget sides = volume_flows(mesh_, velocity_.view()).budget();
  const double excess = sides.gross > 0 ? sides.net / sides.gross : 0;
  const BoundaryFace* faces = mesh_.faces();
  for_each_cell(B{}, "balance_sides", mesh_.face_runs().front().range(), [=] SEPTA_HD(Cell n) {
    const bool high = is_high(faces[n].side);
    double& flow = through[axis_of(faces[n].side)][high ? beyond(domain, faces[n]) : faces[n].cell];
    flow += (high ? excess : -excess) * std::fabs(flow);
  });
  if (!solver_) {
    potential_equation_.conductivity = TensorValue(1);
    potential_equation_.capacity = 0;
    solver_.emplace(laplacian_.emplace(mesh_, potential_equation_), SolverSettings{}, false);
  }
  CellView<double> potential = potential_.ensure(domain.size);
  store_net_inflow(solver_->rhs());
  solver_->solve(0, potential, 1e-10);
  laplacian_->apply_boundaries(potential);
  double changed = std::abs(sides.net);
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    FaceView<const double> conductance = laplacian_->view().conductance[axis];
    const auto correct = [=] SEPTA_HD(Cell face) {
      const double correction =
          conductance[face] * (potential[face - domain.step(axis)] - potential[face]);
      through[axis][face] += correction;
      return Sum{{std::fabs(correction)}};
    };
    changed += global_total(B{}, "project_prescribed", domain, seldom(correct)).sum();
    fill_halo(B{}, domain, through[axis]);
    velocity_.components[axis].copy_from(through[axis]);
    DiffusionOutput<B>::divide_by_area(mesh_.geometry(), axis, velocity_.fields()[axis]);
  }
  // Sampling explains little. Measured data, and a flow that must part around masked cells, more.
  const bool is_rough = mesh_.geometry().mask != nullptr ||
                        std::ranges::any_of(samplers_, [](const Sampler<B>& sampler) {
                          return sampler.value().uses(Op::cell_data);
                        });
  const bool is_trapped = store_net_inflow(nullptr)[0] > 1e-6 * gross;
  if (is_trapped || changed > (is_rough ? 0.25 : 0.02) * gross)
    refuse(problem_.flow.origin,
           "has a velocity that is not free of divergence" +
               (time_ > 0 ? " at time " + to_text(time_) : "") +
               (is_trapped ? ": it fills or drains a region that masked cells close"
                           : ": mending it would change it by " +
                                 to_text(std::round(1e3 * changed / gross) / 10) + "%") +
               ", so scalars would appear or vanish. Give one that conserves volume, or use the "
               "darcy model, which takes sources.");
  largest_correction_ = std::max(largest_correction_, changed / gross);
}

template <class B>
void PrescribedFlow<B>::sample(double time) {
  time_ = time;
  const Geometry& geometry = mesh_.geometry();
  for (int axis = 0; axis < mesh_.dimensions(); ++axis) {
    samplers_[axis].at_faces(axis, time, velocity_.fields()[axis]);
    fill_halo(B{}, geometry.domain, velocity_.fields()[axis]);
    DiffusionOutput<B>::multiply_by_area(geometry, axis, velocity_.view()[axis],
                                         flows_.fields()[axis]);
  }
  const auto [net, gross, largest] = store_net_inflow(nullptr);
  if (net > 1e-11 * gross && std::ranges::any_of(problem_.scalars, &Scalar::is_carried))
    project(gross);
  FlowProbes<B>::extrapolate(geometry, velocity_.fields());
  ++revision_;
}

template <class B>
void PrescribedFlow<B>::measure() {
  sides_ = volume_flows(mesh_, velocity_.view());
  if (mesh_.dimensions() > 1)
    measures_ = FlowProbes<B>::measure(mesh_.geometry(), velocity_.view(), 0);
}

template <class B>
AnyVelocity PrescribedFlow<B>::preview(double time) {
  if (varies_ && time != time_) sample(time);
  return velocity_.view();
}

template <class B>
void PrescribedFlow<B>::begin(double time) {
  preview(time);
  measure();
}

template <class B>
StepError PrescribedFlow<B>::attempt(const Step& step) {
  preview(step.at(0.5));
  return {};
}

template <class B>
Stiffness PrescribedFlow<B>::stiffness(const Step& ahead) {
  if (!varies_) return {measures_.advection_rate};
  const double then =
      FlowProbes<B>::measure(mesh_.geometry(), preview(ahead.at(1)), 0).advection_rate;
  return {std::max(measures_.advection_rate, then)};
}

template <class B>
AnyVelocity PrescribedFlow<B>::open_stage(const Step& step, int stage,
                                          const ImplicitAxes& /*implicit*/) {
  return preview(step.at(stages[stage].from));
}

template <class B>
void PrescribedFlow<B>::close_step(const Step& step) {
  if (varies_) begin(step.at(1));
}

template <class B>
double PrescribedFlow<B>::finish_step(const Step& step) {
  Budget passed = sides_.budget();
  passed.gross += Budget::trace * measures_.advection_rate * measures_.volume;
  if (step.is_steady())
    budget_ = passed;
  else
    budget_.add(passed, step.length);
  return 0;
}

template <class B>
void PrescribedFlow<B>::report(Diagnostics& diagnostics) {
  const Geometry& geometry = mesh_.geometry();
  std::array<CentredField, 3> centred{};
  for (int axis = 0; axis < mesh_.dimensions(); ++axis) centred[axis] = fields_[axis].centred();
  const bool is_plain = mesh_.dimensions() > 1 && geometry.thickness == nullptr;
  diagnostics.totals.emplace_back(
      "kinetic_energy",
      is_plain ? measures_.kinetic_energy : DiffusionOutput<B>::kinetic_energy(geometry, centred));
  if (mesh_.dimensions() > 1 && !problem_.thickness.varies_in_space())
    diagnostics.totals.emplace_back(
        "max_divergence", is_plain ? measures_.max_divergence : store_net_inflow(nullptr)[2]);
  report_volume_flows(mesh_, sides_, budget_, diagnostics);
}

template <class B>
Named<SolveRecord> PrescribedFlow<B>::solves() const {
  if (largest_correction_ < 1e-3) return {};
  SolveRecord record = solver_->record();
  record.notes.emplace_back(
      "the sampled velocity was changed by over 0.1% to make it free of divergence");
  return {{"flow", record}};
}

template <class B>
void PrescribedFlow<B>::archive(const ArchiveGroup& state) {
  double time = time_;
  state["flow"].keep("data_time", time);
  state["flow"].keep("largest_correction", largest_correction_);
  budget_.archive(state["flow"]["budget"]);
  if (state.is_loading()) begin(time);
}

template class PrescribedFlow<CompiledBackend>;

}  // namespace septa
