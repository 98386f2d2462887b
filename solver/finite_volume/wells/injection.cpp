#include "solver/finite_volume/wells/injection.hpp"

#include "kernels/global_sum.hpp"
#include "solver/finite_volume/face_fields.hpp"
#include "solver/finite_volume/ground/evaporation.hpp"
#include "solver/finite_volume/wells/along_wells.hpp"
#include "solver/finite_volume/wells/connection_layout.hpp"

namespace septa {
namespace {

/// Volumes a second.
struct BoreFlows {
  double injected = 0;  ///< at the head
  double drawn = 0;     ///< from the ground
  double given = 0;     ///< to the ground

  SEPTA_HD BoreFlows(const InnerFlows& flows, Index well) {
    for (int n = flows.connections.first[well]; n < flows.connections.first[well + 1]; ++n)
      (flows.connected[n] > 0 ? given : drawn) += std::fabs(flows.connected[n]);
    injected = std::fmax(given - drawn, 0.0);
  }
};

}  // namespace

template <class B>
Injection<B>::Injection(const Mesh<B>& mesh, const Problem& problem, int scalar)
    : mesh_(mesh),
      flow_(problem.flow),
      scalar_(problem.scalars[scalar]),
      number_(scalar),
      has_value_(static_cast<Index>(flow_.wells.size() + flow_.exchanges.size())),
      injected_(static_cast<Index>(flow_.wells.size())),
      bore_values_(injected_.size()) {
  int owner = 0;
  for (const Well& well : flow_.wells) has_value_.write(owner++, well.inflow[scalar].has_value());
  for (const Exchange& exchange : flow_.exchanges) {
    const std::optional<FieldValue>& value = exchange.inflow[scalar];
    has_value_.write(owner++, value.has_value());
    exchange_samplers_.emplace_back();
    if (value) exchange_samplers_.back().emplace(mesh.geometry(), *value);
  }
  if (!flow_.inflow.empty() && flow_.inflow[scalar]) {
    recharge_sampler_.emplace(mesh.geometry(), *flow_.inflow[scalar]);
    recharge_value_ = mesh.new_field();
  }
}

template <class B>
void Injection<B>::follow(const FluidFlows& flows, bool wells_too) {
  if (flows.inner == nullptr || !scalar_.is_carried()) return;
  through_ = flows.through;
  terms_ = {*flows.inner,           scalar_.fluid_capacity.at({}, 0),
            recharge_value_.data(), has_value_.data(),
            injected_.data(),       carried_.ensure(flows.inner->connections.count)};
  if (!scalar_.evaporates) terms_.evaporating = evaporating_owner(flow_);
  const Terms terms = terms_;
  const ConnectionList& list = terms.flows.connections;
  if (terms.flows.recharge != nullptr && !recharge_sampler_) {
    const auto sums = global_total(B{}, "recharge", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
      return Totals<2>{
          {terms.recharge(cell), terms.fluid_capacity * std::fabs(terms.flows.recharge[cell])}};
    });
    if (sums.sum(0) > 1e-12 * sums.sum(1))
      refuse(flow_.origin, "has a source that brings fluid in, but no value of " + scalar_.name +
                               " for it. Under flow, write inflow: {" + scalar_.name + ": VALUE}.");
  }
  if (!wells_too || (flow_.wells.empty() && flow_.exchanges.empty())) return;

  const double negligible = 1e-6 * terms.flows.throughput;
  const auto found =
      total(B{}, "bore_flows", Range::flat(list.well_count), [=] SEPTA_HD(Cell well) {
        const BoreFlows bore(terms.flows, well);
        const bool lacks = !terms.has_value[well] && bore.injected > negligible;
        const bool crosses = bore.given > 0 && (bore.drawn > 0 || !terms.has_value[well]);
        return Totals<1, 1>{
            {crosses ? 1.0 : 0.0, lacks ? -static_cast<double>(well.i) : -HUGE_VAL}};
      });
  if (std::isfinite(found.max()))
    refuse_injector(flow_.wells[static_cast<int>(-found.max())], scalar_);
  has_cross_flow_ = found.sum() > 0;
  const Sum lacking = global_total(
      B{}, "exchange_inflow", mesh_.domain(), Range::flat(list.count), [=] SEPTA_HD(Cell n) {
        return Sum{{terms.weight(n) == 0 && terms.flows.connections.is_here(n)
                        ? std::fmax(terms.flows.connected[n], 0.0)
                        : 0}};
      });
  lacks_a_value_ = lacks_a_value_ || lacking.sum() > negligible;
}

template <class B>
void Injection<B>::sample(double time) {
  if (terms_.fluid_capacity == 0) return;
  const auto is_due = [&](const std::optional<Sampler<B>>& sampler) {
    return sampler && (!is_sampled_ || sampler->varies_in_time());
  };
  if (is_due(recharge_sampler_)) recharge_sampler_->at_cells(time, recharge_value_.data());
  const ConnectionList& list = terms_.flows.connections;
  int owner = list.well_count;
  for (const std::optional<Sampler<B>>& sampler : exchange_samplers_) {
    const CellList* cells = flow_.exchanges[owner - list.well_count].list.get();
    const int first = list.host_first[owner++];
    if (cells != nullptr && !cells->inflow[number_].empty())
      upload_column(B{}, *cells, cells->inflow[number_], list, owner - 1, time, carried_.data());
    else if (is_due(sampler))
      sampler->at_locations(list.location + first, list.host_first[owner] - first, time,
                            carried_.data() + first);
  }
  is_sampled_ = true;
  host_injected_.clear();
  for (const Well& well : flow_.wells) {
    const std::optional<FieldValue>& value = well.inflow[number_];
    host_injected_.push_back(value ? value->at({}, time) : 0);
    if (!std::isfinite(host_injected_.back()))
      reject_value(*value, Rule::any, host_injected_.back(), "", {}, time);
  }
  if (!injected_.empty()) B::upload(injected_.data(), host_injected_.data(), injected_.bytes());
}

template <class B>
FieldRange Injection<B>::range() const {
  const Terms terms = terms_;
  FieldRange range = FieldRange::of(global_total(
      B{}, "injected_range", mesh_.domain(), Range::flat(terms.flows.connections.count),
      [=] SEPTA_HD(Cell n) {
        const int owner = terms.flows.connections.owner[n];
        if (terms.weight(n) == 0 || !terms.has_value[owner]) return Extremes{};
        return extremes_of(owner < terms.flows.connections.well_count ? terms.injected[owner]
                                                                      : terms.carried[n]);
      }));
  if (terms.flows.recharge != nullptr && recharge_sampler_)
    range.include(
        FieldRange::of(global_total(B{}, "recharge_range", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
          return terms.recharge(cell) > 0 ? extremes_of(terms.recharge_value[cell]) : Extremes{};
        })));
  return range;
}

/// An idle bore holds the mean of its cells.
template <class B>
void Injection<B>::mix_bores(const InnerFlows& flows, CellView<const double> values,
                             bool with_injected) {
  const Terms terms = terms_;
  double* bore_values = bore_values_.data();
  const double* along = along_wells(mesh_.domain(), flows.connections, values, along_wells_);
  for_each_cell(
      B{}, "mix_bores", Range::flat(flows.connections.well_count), [=] SEPTA_HD(Cell well) {
        const ConnectionList& list = flows.connections;
        const BoreFlows bore(flows, well);
        const double own = along[list.first[well]];
        double weights = terms.has_value[well] ? bore.injected : 0;
        double sum = weights * ((with_injected ? terms.injected[well] : 0) - own);
        const bool is_idle = weights == 0 && bore.drawn == 0;
        for (int n = list.first[well]; n < list.first[well + 1]; ++n) {
          const double weight = is_idle ? 1 : std::fmax(-flows.connected[n], 0.0);
          sum += weight * (along[n] - own);
          weights += weight;
        }
        const double mean = bore.drawn == 0 && !is_idle ? (with_injected ? terms.injected[well] : 0)
                                                        : own + sum / weights;
        bore_values[well] = mean;
        for (int n = list.first[well]; n < list.first[well + 1]; ++n) terms.carried[n] = mean;
      });
}

template <class B>
void Injection<B>::add_inflow(CellView<const double> values, CellView<double> inflow) {
  const Terms terms = terms_;
  if (terms.flows.recharge != nullptr && recharge_sampler_)
    for_each_cell(B{}, "recharged_inflow", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
      inflow[cell] += terms.recharge(cell) * (terms.recharge_value[cell] - values[cell]);
    });
  mix_bores(terms.flows, values, true);
  const ConnectionList list = terms.flows.connections;
  for_each_cell(B{}, "injected_inflow", Range::flat(list.cell_count), [=] SEPTA_HD(Cell cell) {
    list.add_to_cell(cell, inflow, [&](int n) {
      return terms.weight(n) * (terms.carried[n] - values[list.cell[n]]);
    });
  });
}

template <class B>
void Injection<B>::add_slopes(CellView<double> in_cell) const {
  const Terms terms = terms_;
  if (terms.flows.recharge != nullptr && recharge_sampler_)
    for_each_cell(B{}, "recharged_slopes", mesh_.domain(),
                  [=] SEPTA_HD(Cell cell) { in_cell[cell] -= terms.recharge(cell); });
  const ConnectionList list = terms.flows.connections;
  for_each_cell(B{}, "injected_slopes", Range::flat(list.cell_count), [=] SEPTA_HD(Cell cell) {
    list.add_to_cell(cell, in_cell, [&](int n) { return -terms.weight(n); });
  });
}

template <class B>
void Injection<B>::subtract_cross_flow(CellView<const double> values, CellView<double> outflow) {
  const Terms terms = terms_;
  mix_bores(terms.flows, values, false);
  const ConnectionList list = terms.flows.connections;
  for_each_cell(B{}, "cross_flow", Range::flat(list.cell_count), [=] SEPTA_HD(Cell cell) {
    list.add_to_cell(cell, outflow, [&](int n) {
      return list.owner[n] < list.well_count ? -terms.weight(n) * terms.carried[n] : 0;
    });
  });
}

/// With storage, whatever fluid a cell gains stays there. Without, none should be gained, and the
/// budget is left to show it.
template <class B>
Budget Injection<B>::budget(CellView<const double> values) {
  const Terms terms = terms_;
  const double leaves = terms.flows.has_storage ? 0 : terms.fluid_capacity;
  const ConnectionList list = terms.flows.connections;
  mix_bores(terms.flows, values, true);
  auto sums = global_total(
      B{}, "injected_budget", mesh_.domain(), Range::flat(list.count), [=] SEPTA_HD(Cell n) {
        if (!list.is_here(n)) return Totals<2>{};
        const double own = values[list.cell[n]];
        const double gained = terms.weight(n) * (terms.carried[n] - own);
        const double flow = terms.flows.connected[n] * own;
        return Totals<2>{{gained + leaves * flow, std::fabs(gained + terms.fluid_capacity * flow)}};
      });
  if (terms.flows.recharge == nullptr && !terms.flows.has_storage)
    return {sums.sum(0), sums.sum(1)};

  const Subdomain domain = mesh_.domain();
  std::array<FaceView<const double>, 3> through = through_;
  for (int axis = domain.dimensions; axis < 3; ++axis) through[axis] = through[0];
  sums.include(global_total(B{}, "recharged_budget", domain, [=] SEPTA_HD(Cell cell) {
    const double own = values[cell];
    const double recharge = terms.flows.recharge == nullptr ? 0 : terms.flows.recharge[cell];
    const double gained = recharge > 0 && terms.recharge_value != nullptr
                              ? terms.recharge(cell) * (terms.recharge_value[cell] - own)
                              : 0;
    const double through_faces =
        (terms.fluid_capacity - leaves) * brought_in(domain, through, cell);
    return Totals<2>{{gained + (leaves * recharge - through_faces) * own,
                      std::fabs(gained + terms.fluid_capacity * recharge * own)}};
  }));
  if (terms.flows.at_walls == nullptr) return {sums.sum(0), sums.sum(1)};
  const BoundaryFace* faces = mesh_.of_fluid().faces();
  const auto at_wall = [=] SEPTA_HD(Cell n) {
    const double flow = faces[n].is_on_solid() ? terms.flows.at_walls[n] : 0;
    return Totals<2>{{(leaves - terms.fluid_capacity) * flow * values[faces[n].cell], 0}};
  };
  sums.include(global_total(B{}, "wall_budget", domain, Range::flat(mesh_.of_fluid().face_count()),
                            at_wall));
  return {sums.sum(0), sums.sum(1)};
}

template <class B>
std::vector<double> Injection<B>::bore_values(const InnerFlows& flows,
                                              CellView<const double> values) {
  mix_bores(flows, values, true);
  return bore_values_.to_host();
}

template class Injection<CompiledBackend>;

}  // namespace septa
