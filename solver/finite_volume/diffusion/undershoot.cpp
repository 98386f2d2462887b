#include "solver/finite_volume/diffusion/undershoot.hpp"

#include "kernels/launch.hpp"

namespace septa {

template <class B>
void store_restored_flows(const std::vector<Reactant<B>>& all, int own, double largest,
                          CellView<double> restored) {
  const int variable = all[own].variable;
  const Subdomain& domain = all[own].diffusion->mesh().domain();
  CellView<const double> own_slopes = all[own].diffusion->source_slopes(variable);
  for_each_cell(B{}, "restored_flows", domain, [=] SEPTA_HD(Cell cell) {
    restored[cell] = larger(-own_slopes[cell], 0) * largest;
  });
  for (const Reactant<B>& other : all) {
    CellView<const double> slopes = other.diffusion->source_slopes(variable);
    if (other.variable == variable || slopes == nullptr) continue;
    const DiffusionView view = other.diffusion->view();
    CellView<const double> values = other.values;
    const FieldRange limits = other.limits;
    const auto limit = [=] SEPTA_HD(Cell cell) {
      if (slopes[cell] == 0 || restored[cell] == 0) return;
      // Its own cross terms may take half of its room. And a steeper rise from where it runs out
      // would keep iterations from settling.
      const double left = values[cell] - limits.lowest;
      const double room =
          slopes[cell] < 0 ? smaller(0.25 * (limits.highest - values[cell]), left) : 0.25 * left;
      const double most = view.total_conductance(cell) * larger(room, 0);
      restored[cell] = smaller(most * std::fabs(own_slopes[cell] / slopes[cell]), restored[cell]);
    };
    for_each_cell(B{}, "limit_restored_flows", domain, seldom(limit));
  }
}

template void store_restored_flows(const std::vector<Reactant<CompiledBackend>>&, int, double,
                                   CellView<double>);

}  // namespace septa
