#pragma once

#include "solver/finite_volume/diffusion/diffusion_view.hpp"
#include "solver/finite_volume/face_fields.hpp"
#include "solver/finite_volume/field_range.hpp"

namespace septa {

/// The cross terms of a tensor can push a scalar out of its limits, even in a steady state. This
/// stores their flows between cells, scaled down by Zalesak's (1979) rule until no cell gains or
/// loses more than its two-point conduction could make good within the limits. It acts only where a
/// field falls steeply to one. `work` is two fields, and `restored` an optional one: what else
/// makes good a cell's loss.
template <class B>
void store_limited_cross_flows(const DiffusionView& view, CellView<const double> values,
                               FieldRange limits, std::array<CellView<double>, 2> work,
                               const FaceFields<B>& flows,
                               CellView<const double> restored = nullptr);

}  // namespace septa
