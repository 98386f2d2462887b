#include "solver/finite_volume/wells/connections.hpp"

#include <algorithm>

#include "grid/cell_numbers.hpp"
#include "kernels/global_sum.hpp"
#include "solver/finite_volume/diffusion/scalar_boundaries.hpp"
#include "solver/problem/refusals.hpp"

namespace septa {
namespace {

bool any_quantity(const Exchange& exchange, bool (FieldValue::*test)() const) {
  return std::ranges::any_of(exchange.quantities(), [=](const FieldValue* value) {
    return value != nullptr && (value->*test)();
  });
}

template <class B>
void leave_unbounded(B backend, int count, double* bottom, double* top, double* is_listed) {
  for_each_cell(backend, "unbounded_laws", Range::flat(count), [=] SEPTA_HD(Cell n) {
    bottom[n] = -HUGE_VAL;
    top[n] = HUGE_VAL;
    is_listed[n] = 1;
  });
}

}  // namespace

template <class B>
Connections<B>::Connections(const Mesh<B>& mesh, const Flow& flow, const Variables* variables,
                            DiffusionView& view)
    : mesh_(mesh),
      flow_(flow),
      view_(view),
      layout_(mesh, flow),
      bores_(mesh, flow, layout_),
      have_kinks_(flow.pressure.saturation || bores_.is_nonlinear() ||
                  std::ranges::any_of(flow.exchanges,
                                      [](const Exchange& one) { return one.top.has_value(); })),
      periods_(flow.exchanges.size(), -1),
      links_(list().count),
      flows_(list().count) {
  const Index count = list().count;
  arrays_.ensure(6 * count);
  if (std::ranges::any_of(flow.exchanges, &Exchange::is_fixed))
    view.held = held_.ensure(mesh.domain().size);
  double* arrays = arrays_.data();
  laws_ = {list(),
           bores_.view(),
           view.held,
           have_kinks_ ? 1e-7 : 0,
           arrays,
           arrays + count,
           arrays + 2 * count,
           arrays + 3 * count,
           arrays + 4 * count,
           arrays + 5 * count,
           links_.data()};
  leave_unbounded(B{}, list().count, laws_.bottom, laws_.top, laws_.is_listed);
  for (const Exchange& exchange : flow.exchanges) {
    auto& samplers = samplers_.emplace_back();
    const auto quantities = exchange.quantities();
    for (int n = 0; n < std::ssize(quantities); ++n) {
      const bool is_amount = n == 0 || n == 4;
      if (quantities[n] != nullptr && (!exchange.list || exchange.list->quantities[n].empty()))
        samplers[n].emplace(mesh.geometry(), *quantities[n],
                            n == 0 ? Rule::not_negative : Rule::any, variables,
                            is_amount && !exchange.list ? Taken::as_mean : Taken::at_centre);
    }
  }
  if (!reaches_down(flow)) return;
  columns_.emplace(mesh, flow, list(), view,
                   ColumnLaws{laws_.conductance, laws_.level, laws_.bottom, laws_.top, laws_.rate});
  reconnect(nullptr);
}

template <class B>
Range Connections<B>::exchanges() const {
  return list().of_owners(list().well_count,
                          list().well_count + static_cast<int>(samplers_.size()));
}

template <class B>
bool Connections<B>::alter_matrix() const {
  return bores_.alter_matrix() || std::ranges::any_of(flow_.exchanges, &Exchange::conducts);
}

template <class B>
bool Connections<B>::conductance_varies() const {
  return std::ranges::any_of(flow_.exchanges, [](const Exchange& exchange) {
    return exchange.conductance.varies_in_time() || exchange.conductance.follows_scalars() ||
           (exchange.conducts() && exchange.list && exchange.list->period.varies_in_time());
  });
}

template <class B>
bool Connections<B>::can_be_cut_off() const {
  return have_kinks_ || std::ranges::any_of(flow_.exchanges, [](const Exchange& exchange) {
           return exchange.bottom.has_value();
         });
}

template <class B>
void Connections<B>::sample(double time, bool has_new_medium) {
  if (std::exchange(bore_time_, time) != time || has_new_medium) bores_.sample(time, view_);
  sample_exchanges(time);
}

template <class B>
void Connections<B>::sample_exchanges(double time) {
  const bool is_later = std::exchange(exchange_time_, time) != time;
  if (is_later && columns_) columns_->forget_moves();
  bool holds_anew = false;
  for (int number = 0; number < std::ssize(samplers_); ++number) {
    const Exchange& exchange = flow_.exchanges[number];
    const double period = exchange.list ? exchange.list->period.at({}, time) : 0;
    if (std::exchange(periods_[number], period) == period &&
        !(is_later && any_quantity(exchange, &FieldValue::varies_in_time)) &&
        !any_quantity(exchange, &FieldValue::follows_scalars))
      continue;
    sample_exchange(number, time);
    if (columns_) columns_->hand_down(number);
    holds_anew = holds_anew || exchange.is_fixed;
  }
  if (holds_anew) mark_held_cells();
}

template <class B>
void Connections<B>::sample_exchange(int number, double time) {
  const Laws laws = laws_;
  const Exchange& exchange = flow_.exchanges[number];
  const int owner = list().well_count + number;
  const Range range = list().of_owners(owner, owner + 1);
  const int first = range.box.begin[0];
  const std::array arrays{laws.conductance, laws.level, laws.bottom, laws.top, laws.rate};
  for (int n = 0; n < std::ssize(arrays); ++n) {
    if (const auto& sampler = samplers_[number][n])
      sampler->at_locations(laws.list.location + first, range.box.extent(0), time,
                            arrays[n] + first);
    else if (exchange.list && !exchange.list->quantities[n].empty())
      upload_column(B{}, *exchange.list, exchange.list->quantities[n], list(), owner, time,
                    arrays[n]);
  }
  if (exchange.list)
    upload_column(B{}, *exchange.list, exchange.list->is_listed, list(), owner, time,
                  laws.is_listed);
  const DiffusionView view = view_;
  const Exchange::Extent extent = exchange.extent;
  const bool is_fixed = exchange.is_fixed;
  const auto scale = [=] SEPTA_HD(Cell n) {
    const Geometry& geometry = view.geometry;
    const Cell cell = geometry.domain.cell(laws.list.location[n].cell);
    const int up = geometry.domain.dimensions - 1;
    double size = laws.is_listed[n];
    if (extent == Exchange::Extent::per_volume) size = geometry.volume(cell);
    if (extent == Exchange::Extent::per_area_of_top)
      size = geometry.is_cut(cell) ? geometry.flat_area(cell, up) : geometry.area(cell, up);
    laws.conductance[n] *= size;
    laws.rate[n] *= size;
    if (!is_fixed) return;
    // Any conductance would mark the cell as tied down. This one keeps the matrix well scaled.
    const double own = view.half_conductance(cell, 0) + view.half_conductance(cell, 2 * up);
    laws.conductance[n] = own > 0 ? own : 1;
    laws.link[n] = Link::idle;
  };
  for_each_cell(B{}, "exchange_sizes", range, seldom(scale));
  if (!exchange.bottom) return;
  // Such a river would take water out of ground that lies below it, without end.
  const auto find = [=] SEPTA_HD(Cell n) {
    const Subdomain& domain = view.geometry.domain;
    const bool is_inverted =
        laws.conductance[n] > 0 && laws.bottom[n] - laws.level[n] > 1e-9 * std::fabs(laws.level[n]);
    return Maximum{
        {is_inverted ? cell_number(domain, domain.cell(laws.list.location[n].cell)) : -1}};
  };
  const double found = global_total(B{}, "inverted_bed", mesh_.domain(), range, seldom(find)).max();
  if (!(found >= 0)) return;
  refuse(exchange.origin,
         "has its bottom above its stage at " +
             format_point(mesh_.grid().centre(cell_with_number(mesh_.domain(), found)),
                          mesh_.dimensions()) +
             (time > 0 ? ", at time " + to_text(time) : "") +
             ". Lower the bottom, or for a dry bed give both the same value.");
}

/// Of several fixed heads in one cell, the first holds it.
template <class B>
void Connections<B>::mark_held_cells() {
  const Laws laws = laws_;
  CellView<double> held = held_.data();
  for_each_cell(B{}, "held_cells", Range::flat(list().cell_count), [=] SEPTA_HD(Cell cell) {
    held[laws.list.cell[laws.list.by_cell[laws.list.cell_start[cell]]]] = 0;
    bool is_free = true;
    laws.list.add_to_cell(cell, held, [&](int n) {
      if (laws.link[n] < Link::holding) return 0.0;
      const bool holds = is_free && laws.is_listed[n] != 0;
      is_free = is_free && !holds;
      laws.link[n] = holds ? Link::holding : Link::idle;
      return holds ? 1.0 : 0.0;
    });
  });
  fill_halo(B{}, mesh_.domain(), held);
}

template <class B>
void Connections<B>::hold(double time, CellView<double> p) {
  if (time != exchange_time_) sample_exchanges(time);
  const Laws laws = laws_;
  const Geometry geometry = mesh_.geometry();
  const int up = mesh_.grid().up();
  CellView<const double> force = flow_.has_pointwise_heads ? view_.force[up] : nullptr;
  for_each_cell(B{}, "hold", exchanges(), [=] SEPTA_HD(Cell n) {
    if (laws.link[n] != Link::holding) return;
    const Cell cell = geometry.domain.cell(laws.list.location[n].cell);
    p[cell] = laws.level[n];
    if (force != nullptr) p[cell] += force[cell] * (geometry.position(cell, up) - laws.level[n]);
  });
}

template <class B>
void Connections<B>::decouple(const StencilView& matrix) const {
  CellView<const double> held = view_.held;
  if (held == nullptr) return;
  for (int band = 0; band < matrix.bands; ++band) {
    double* lower = matrix.lower[band];
    // A symmetric matrix reads its upper entries from the lower ones.
    const bool has_upper = matrix.upper[band] != lower - matrix.offset[band];
    double* upper = has_upper ? matrix.upper[band] : nullptr;
    const Index offset = matrix.offset[band];
    for_each_cell(B{}, "decouple", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
      lower[cell] *= (1 - held[cell]) * (1 - held[cell + offset]);
      if (upper != nullptr) upper[cell] *= (1 - held[cell]) * (1 - held[cell - offset]);
    });
  }
}

template <class B>
void Connections<B>::add_conductances(CellView<double> field) const {
  const Laws laws = laws_;
  for_each_cell(B{}, "connected", Range::flat(list().cell_count), [=] SEPTA_HD(Cell cell) {
    laws.list.add_to_cell(cell, field, [&](int n) { return laws.given_conductance(n); });
  });
}

template <class B>
void Connections<B>::add_bores(double* centre) const {
  if (flow_.wells.empty()) return;
  const Laws laws = laws_;
  for_each_cell(B{}, "bores", Range::flat(list().cell_count), [=] SEPTA_HD(Cell cell) {
    laws.list.add_to_cell(cell, centre, [&](int n) {
      const int well = laws.list.owner[n];
      return laws.is_well(n) && laws.bores.states[well].at_rate && laws.bores.is_in_matrix(well)
                 ? laws.bores.conductance[n]
                 : 0;
    });
  });
}

template <class B>
std::vector<Bridge> Connections<B>::bridges() const {
  std::vector<double> indices(list().host_first[list().well_count]);
  if (!indices.empty())
    B::download(indices.data(), laws_.bores.index, indices.size() * sizeof(double));
  std::vector<Bridge> found;
  for (int well = 0; well < list().well_count; ++well)
    for (int n = list().host_first[well]; n < list().host_first[well + 1]; ++n)
      if (indices[n] != 0 && layout_.host_cells()[n] >= 0)
        found.push_back({layout_.host_cells()[n], well});
  return found;
}

template <class B>
std::optional<double> Connections<B>::mean_level() const {
  const Laws laws = laws_;
  return weighted_mean(global_total(
      B{}, "mean_level", mesh_.domain(), Range::flat(list().count), [=] SEPTA_HD(Cell n) {
        const double level =
            laws.is_well(n) ? laws.bores.rise[n] + laws.bores.targets[2 * Index{laws.list.owner[n]}]
                            : laws.level[n];
        return towards_mean(laws.list.is_here(n) ? laws.given_conductance(n) : 0, level);
      }));
}

template <class B>
const double* Connections<B>::measure(CellView<const double> p) {
  const Laws laws = laws_;
  double* flows = flows_.data();
  CellView<const double> remainder = view_.remainder;
  bores_.measure(p, remainder, flows);
  for_each_cell(B{}, "exchange_flows", exchanges(), [=] SEPTA_HD(Cell n) {
    if (laws.link[n] == Link::holding) return;
    const Index cell = laws.list.cell[n];
    const double drop = laws.level[n] - p[cell] - (remainder == nullptr ? 0 : remainder[cell]);
    const bool conducts = laws.link[n] == Link::connected && laws.exchanges(n);
    flows[n] = laws.fixed_flow(n) + (conducts ? laws.conductance[n] * drop : 0);
  });
  return flows;
}

template <class B>
void Connections<B>::add_inflow(CellView<const double> p, CellView<double> inflow) {
  measure(p);
  const Laws laws = laws_;
  double* flows = flows_.data();
  for_each_cell(B{}, "connected_inflow", Range::flat(list().cell_count), [=] SEPTA_HD(Cell cell) {
    int holder = -1;
    laws.list.add_to_cell(cell, inflow, [&](int n) {
      if (laws.link[n] == Link::holding) holder = n;
      return n == holder ? 0 : flows[n];
    });
    if (holder < 0) return;
    flows[holder] = -inflow[laws.list.cell[holder]];
    inflow[laws.list.cell[holder]] = 0;
  });
}

template <class B>
void Connections<B>::add_fixed_inflow(CellView<double> inflow) const {
  const Laws laws = laws_;
  for_each_cell(B{}, "fixed_inflow", Range::flat(list().cell_count), [=] SEPTA_HD(Cell cell) {
    laws.list.add_to_cell(cell, inflow, [&](int n) {
      if (!laws.is_well(n)) return laws.fixed_flow(n);
      const BoreView& bores = laws.bores;
      const Index well = laws.list.owner[n];
      return bores.wells[well].at_rate
                 ? bores.index[n] * bores.targets[2 * well] / bores.total_of(bores.index, well)
                 : 0;
    });
  });
}

/// Counting the bores' hydrostatic drive keeps the balance meaningful for a fluid at rest. So does
/// a trace of the fixed heads, whose flows come from differences that rounding blurs.
template <class B>
Budget Connections<B>::sum_flows(const Range& connections) const {
  const Laws laws = laws_;
  const double* flows = flows_.data();
  const auto sums =
      global_total(B{}, "connected_flows", mesh_.domain(), connections, [=] SEPTA_HD(Cell n) {
        if (!laws.list.is_here(n)) return Totals<2>{};
        double driven = laws.is_well(n) ? laws.bores.index[n] * laws.bores.rise[n] : 0;
        if (laws.link[n] == Link::holding) driven = 1e-4 * laws.conductance[n] * laws.level[n];
        return Totals<2>{{flows[n], std::fabs(flows[n]) + 1e-6 * std::fabs(driven)}};
      });
  return {sums.sum(0), sums.sum(1)};
}

template <class B>
Budget Connections<B>::budget(CellView<const double> p) {
  measure(p);
  return sum_flows(Range::flat(list().count));
}

template <class B>
void Connections<B>::report(CellView<const double> p, Diagnostics& diagnostics) {
  measure(p);
  int owner = 0;
  for (const BoreState& bore : bores_.states())
    diagnostics.wells.push_back(
        {flow_.wells[owner++].name, {{"rate", bore.rate}, {"pressure", bore.pressure}}});
  for (const Exchange& exchange : flow_.exchanges) {
    diagnostics.exchanges.push_back(
        {exchange.name, {{"rate", sum_flows(list().of_owners(owner, owner + 1)).net}}});
    ++owner;
  }
}

template <class B>
bool Connections<B>::reconnect(CellView<const double> p) {
  const Laws laws = laws_;
  const bool relinearises = p != nullptr && bores_.is_nonlinear();
  if (relinearises) bores_.measure(p, nullptr, flows_.data());
  if (columns_ && p != nullptr) columns_->place(p);
  const bool* is_away = columns_ ? columns_->is_away() : nullptr;
  // MODFLOW cuts a connection off at its limits too. Heads often start there, and its first
  // iteration decides which cells it drops.
  const std::optional<Saturation>& saturation = flow_.pressure.saturation;
  const bool excludes_limits = saturation && !saturation->rewetting.same_as(1);
  const auto relink = [=] SEPTA_HD(Cell n) {
    if (laws.link[n] >= Link::holding) return Sum{};
    Link link = Link::connected;
    if (p != nullptr) {
      const double head = p[laws.list.cell[n]];
      if (head < laws.bottom[n] || (excludes_limits && head == laws.bottom[n])) link = Link::below;
      if (head > laws.top[n] || (excludes_limits && head == laws.top[n])) link = Link::above;
    }
    if (is_away != nullptr && is_away[n]) link = Link::away;
    const bool changes = link != laws.link[n];
    laws.link[n] = link;
    return Sum{{changes ? 1.0 : 0.0}};
  };
  return global_total(B{}, "reconnect", mesh_.domain(), exchanges(), relink).sum() > 0 ||
         relinearises;
}

template <class B>
void Connections<B>::require_descent(CellView<const double> p) {
  if (columns_ && !flow_.pressure.saturation->descending.empty())
    columns_->require_descent(p, budget(p).gross / 2);
}

template class Connections<CompiledBackend>;

}  // namespace septa
