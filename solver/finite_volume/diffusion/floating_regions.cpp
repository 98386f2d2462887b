#include "solver/finite_volume/diffusion/floating_regions.hpp"

#include "kernels/error.hpp"
#include "solver/problem/refusals.hpp"

namespace septa {

template <class B>
FloatingRegions<B>::FloatingRegions(const DiffusionOperator<B>& diffusion)
    : ClosedRegions<B>(diffusion.mesh(), diffusion.view()), diffusion_(diffusion) {}

template <class B>
void FloatingRegions<B>::update(bool with_storage) {
  transient_ = with_storage;
  const Connections<B>* connections = diffusion_.connections();
  ClosedRegions<B>::update(with_storage, [=] {
    return connections == nullptr ? std::vector<Bridge>{} : connections->bridges();
  });
}

template <class B>
const double* FloatingRegions<B>::fixed_inflow(CellView<double> scratch) const {
  CellView<const double> supply = diffusion_.view().supply;
  const Connections<B>* connections = diffusion_.connections();
  if (connections == nullptr) return supply;
  const std::size_t bytes = diffusion_.mesh().domain().size * sizeof(double);
  supply == nullptr ? B::fill_bytes(scratch, 0, bytes) : B::copy(scratch, supply, bytes);
  connections->add_fixed_inflow(scratch);
  return scratch;
}

template <class B>
std::string FloatingRegions<B>::require_balance(CellView<double> scratch) {
  excess_ = 0;
  if (this->count() == 0) return {};
  CellView<const double> supply = fixed_inflow(scratch);
  if (supply == nullptr) return {};
  const std::vector<Budget> sources = this->budgets(supply);
  std::string remark;
  for (std::size_t region = 0; region < sources.size(); ++region) {
    if (sources[region].imbalance() <= 1e-9) continue;
    // At other values it may well be open.
    if (diffusion_.is_nonlinear() && sources[region].imbalance() > 1e-3)
      throw SolverBreakdown("nothing takes up what enters the region around " +
                            this->place(region));
    excess_ += sources[region].net;
    remark = judge_imbalance(diffusion_.equation(), sources[region], this->place(region),
                             transient_, diffusion_.time());
  }
  return remark;
}

template <class B>
void FloatingRegions<B>::restore_heat(double rate, CellView<const double> start,
                                      CellView<const double> earlier, CellView<double> values,
                                      CellView<double> scratch) {
  const DiffusionView view = diffusion_.view();
  CellView<const double> inflow = fixed_inflow(scratch);
  for_each_cell(B{}, "missing_heat", diffusion_.mesh().domain(), [=] SEPTA_HD(Cell cell) {
    scratch[cell] = (inflow == nullptr ? 0 : inflow[cell] / rate) +
                    (earlier == nullptr ? 0 : earlier[cell]) -
                    view.storage(cell) * (values[cell] - start[cell]);
  });
  this->store(scratch, values);
}

template class FloatingRegions<CompiledBackend>;

}  // namespace septa
