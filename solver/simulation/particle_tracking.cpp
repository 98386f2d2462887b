#include "solver/simulation/particle_tracking.hpp"

#include "grid/sampler.hpp"
#include "grid/vectors.hpp"
#include "kernels/instantiate.hpp"

namespace septa {

template <class B>
ParticleTracking<B>::ParticleTracking(const Mesh<B>& mesh, const Problem& problem, State<B>& state,
                                      Model& model)
    : mesh_(mesh), problem_(problem), state_(state), model_(model) {
  for (const Swarm& swarm : problem.swarms) swarms_.emplace_back(problem, swarm);
}

template <class B>
std::vector<double> ParticleTracking<B>::gathered(const HostField& own, const Box& whole) const {
  std::vector<double> all(whole.size());
  for_each_position(own.box, [&](Int3 at) {
    const double value = own.values[own.box.packed_index(at)];
    all[whole.packed_index(at)] = std::isnan(value) ? 0 : value;
  });
  mesh_.ranks().sum(all);
  return all;
}

template <class B>
std::vector<double> ParticleTracking<B>::sampled(const FieldValue& value, Rule rule, double time) {
  Variables variables(pressure_variable(problem_) + 1);
  if (value.follows_scalars()) {
    const double* p = state_["p"].stored();
    variables.set(pressure_variable(problem_), {p, p});
  }
  Buffer<B> field = mesh_.new_field();
  // Particles pass through the cells that a moving solid has just left.
  Geometry geometry = mesh_.geometry();
  if (mesh_.moves()) geometry.mask = nullptr;
  Sampler<B>(geometry, value, rule, &variables).at_cells(time, field.data());
  const std::vector<double> own = field.to_host();
  const Subdomain& domain = mesh_.domain();
  std::vector<double> all(problem_.grid.cell_count());
  for_each_position(domain.box, [&](Int3 cell) {
    all[problem_.grid.box().packed_index(domain.global(cell))] = own[domain.cell(cell)];
  });
  mesh_.ranks().sum(all);
  return all;
}

/// It enters through the top of each column's highest cell, and not from within that.
template <class B>
std::vector<double> ParticleTracking<B>::recharge(const std::vector<double>& porosity,
                                                  double time) {
  const auto found = std::ranges::find_if(problem_.flow.exchanges, [](const Exchange& exchange) {
    return exchange.extent == Exchange::Extent::per_area_of_top && !exchange.rate.is_zero();
  });
  if (found == problem_.flow.exchanges.end()) return {};
  std::vector<double> rates = sampled(found->rate, Rule::unchecked, time);
  const Grid& grid = problem_.grid;
  const Index layer = grid.cell_count() / grid.cells()[grid.up()];
  std::vector<bool> is_covered(layer);
  for (Index cell = grid.cell_count() - 1; cell >= 0; --cell) {
    if (is_covered[cell % layer]) rates[cell] = 0;
    if (porosity[cell] > 0) is_covered[cell % layer] = true;
  }
  return rates;
}

template <class B>
std::array<std::vector<double>, 3> ParticleTracking<B>::velocity() {
  std::array<std::vector<double>, 3> faces;
  const Grid& grid = problem_.grid;
  for (int axis = 0; axis < grid.dimensions; ++axis)
    faces[axis] =
        gathered(state_.fetch_faces(axis), grid.box().with(axis, 0, grid.cells()[axis] + 1));
  return faces;
}

template <class B>
std::vector<double> ParticleTracking<B>::wet() {
  const std::optional<Saturation>& saturation = problem_.flow.pressure.saturation;
  if (!saturation || saturation->soil) return {};
  return sampled(wet_share(problem_, saturation->unconfined), Rule::any, 0);
}

/// On the faces between active cells.
template <class B>
void ParticleTracking<B>::take_mean_rise(FlowSnapshot& flow) {
  const double* values = model_.mean_rise();
  if (values == nullptr) return;
  const Box cells = problem_.grid.box();
  const int up = problem_.grid.up();
  const Box faces = cells.with(up, 0, cells.end[up] + 1);
  const std::vector<double> mean = gathered(state_.fetch_faces(up, values), faces);
  for_each_position(cells.with(up, 1, cells.end[up]), [&](Int3 face) {
    Int3 below = face;
    --below[up];
    if (flow.porosity[cells.packed_index(face)] > 0 && flow.porosity[cells.packed_index(below)] > 0)
      flow.velocity[up][faces.packed_index(face)] = mean[faces.packed_index(face)];
  });
}

/// Recharge that descends has passed the dry cells by. For particles it falls through them.
template <class B>
void ParticleTracking<B>::add_percolation(FlowSnapshot& flow) const {
  if (flow.recharge.empty() || flow.wet.empty() ||
      std::ranges::count(problem_.flow.pressure.saturation->descending, "recharge") == 0)
    return;
  const Grid& grid = problem_.grid;
  const Index layer = grid.cell_count() / grid.cells()[grid.up()];
  for (Index top = 0; top < grid.cell_count(); ++top)
    for (Index cell = top; flow.recharge[top] != 0 && flow.wet[cell] <= 1e-7 && cell >= layer &&
                           flow.porosity[cell - layer] > 0;
         cell -= layer)
      flow.velocity[grid.up()][cell] -= flow.recharge[top];
}

template <class B>
void ParticleTracking<B>::prepare() {
  if (swarms_.empty() || !earlier_[0].empty()) return;
  earlier_ = velocity();
  earlier_wet_ = wet();
}

/// A step moves them in the mean of the flows at its ends, unless the first is from before a jump.
template <class B>
void ParticleTracking<B>::follow(const Step& step) {
  if (swarms_.empty()) return;
  FlowSnapshot flow{velocity(), {}, wet(), {}, {}, problem_.flow.model != FlowModel::darcy};
  const auto start = std::exchange(earlier_, flow.velocity);
  const bool may_jump = step.after_switch && problem_.flow.model != FlowModel::navier_stokes;
  const bool takes_mean = !step.is_steady() && !step.is_euler && !may_jump;
  for (int axis = 0; axis < 3 && takes_mean; ++axis)
    for (std::size_t face = 0; face < start[axis].size(); ++face)
      flow.velocity[axis][face] = (flow.velocity[axis][face] + start[axis][face]) / 2;
  std::vector<double> wet_before = std::exchange(earlier_wet_, flow.wet);
  if (!step.is_steady() && step.stores && wet_before != flow.wet) {
    flow.wet_before = std::move(wet_before);
    flow.weight_of_end = takes_mean ? 0.5 : 1;
  }
  Diagnostics diagnostics;
  for (std::size_t n = 0; n < swarms_.size(); ++n) {
    const Swarm& swarm = problem_.swarms[n];
    flow.porosity = sampled(swarm.porosity, Rule::positive, 0);
    flow.recharge = recharge(flow.porosity, step.at(0.5));
    if (n == 0 && !flow.wet_before.empty()) take_mean_rise(flow);
    if (n == 0) add_percolation(flow);
    if (swarm.well >= 0 && diagnostics.wells.empty()) model_.report(diagnostics);
    swarms_[n].follow(flow, step.length,
                      swarm.well < 0 ? 0 : diagnostics.wells[swarm.well].second.front().second);
  }
}

template <class B>
Named<Table> ParticleTracking<B>::tables() {
  Named<Table> all;
  for (std::size_t n = 0; n < swarms_.size(); ++n)
    all.emplace_back(problem_.swarms[n].name, swarms_[n].table());
  return all;
}

template <class B>
void ParticleTracking<B>::archive(const ArchiveGroup& state) {
  for (std::size_t n = 0; n < swarms_.size(); ++n)
    swarms_[n].archive(state[problem_.swarms[n].name]);
}

SEPTA_INSTANTIATE_CLASS(ParticleTracking)

}  // namespace septa
