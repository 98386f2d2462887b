#include "solver/physics/two_phase/production.hpp"

namespace septa {
namespace {

void keep(const ArchiveGroup& state, Throughput& throughput) {
  state.keep("produced", std::span(throughput.produced));
  state.keep("injected", std::span(throughput.injected));
}

}  // namespace

void Production::Account::add_step(double length, const Throughput& found) {
  rates = found;
  totals.add(found, length);
}

void Production::Account::archive(const ArchiveGroup& state) {
  keep(state["rates"], rates);
  keep(state["totals"], totals);
  state.keep("pressure", pressure);
}

void Production::Account::report_production(Named<double>& row) const {
  const double liquid = rates.produced[water] + rates.produced[oil];
  row.insert(row.end(),
             {{"oil_rate", rates.produced[oil]},
              {"water_rate", rates.produced[water]},
              {"water_cut", liquid > 0 ? std::clamp(rates.produced[water] / liquid, 0.0, 1.0) : 0},
              {"oil", totals.produced[oil]},
              {"water", totals.produced[water]}});
}

void Production::start(const std::vector<PhaseBore>& bores) {
  for (std::size_t n = 0; n < bores.size(); ++n)
    wells_[n].pressure = bores[n].connections().front().cell.pressure[oil].value;
}

void Production::add_step(double length, const std::vector<PhaseBore>& bores,
                          const std::array<Throughput, 6>& sides) {
  Throughput all;
  for (std::size_t n = 0; n < bores.size(); ++n) {
    wells_[n].add_step(length, bores[n].rates());
    wells_[n].pressure = bores[n].pressure();
    all.add(wells_[n].rates);
  }
  sides_ = sides;
  for (const Throughput& side : sides) all.add(side);
  field_.add_step(length, all);
}

void Production::report(Diagnostics& diagnostics) const {
  field_.report_production(diagnostics.groups.emplace_back("production", Named<double>{}).second);
  diagnostics.groups.push_back(
      {"injection",
       {{"water_rate", field_.rates.injected[water]}, {"water", field_.totals.injected[water]}}});
  for (std::size_t n = 0; n < wells_.size(); ++n) {
    const Account& well = wells_[n];
    const FieldValue& injects = flow_.reservoir->schedules[n].injects;
    Named<double> row{{"pressure", well.pressure}};
    if (injects.is_zero() || injects.varies_in_time()) well.report_production(row);
    if (!injects.is_zero())
      row.insert(row.end(), {{"injection_rate", well.rates.injected[water]},
                             {"injected", well.totals.injected[water]}});
    diagnostics.wells.emplace_back(flow_.wells[n].name, std::move(row));
  }
}

void Production::archive(const ArchiveGroup& state) {
  field_.archive(state["field"]);
  for (std::size_t n = 0; n < wells_.size(); ++n)
    wells_[n].archive(state["wells"][flow_.wells[n].name]);
  for (int side = 0; side < 6; ++side) keep(state["sides"][side_names[side]], sides_[side]);
}

}  // namespace septa
