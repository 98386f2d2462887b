#pragma once
// Two reactants fall steeply to 0 at their front, where limited cross terms would mix them far too
// fast. A reaction that runs backwards below 0 can make good their loss instead, at the price of a
// small undershoot.

#include "solver/finite_volume/diffusion/diffusion_operator.hpp"

namespace septa {

template <class B>
struct Reactant {
  const DiffusionOperator<B>* diffusion;
  int variable;
  CellView<const double> values;
  FieldRange limits;
};

/// What the source of `all[own]` gives back to each cell at an undershoot of `largest`, or of as
/// much as keeps the others within their limits.
template <class B>
void store_restored_flows(const std::vector<Reactant<B>>& all, int own, double largest,
                          CellView<double> restored);

}  // namespace septa
