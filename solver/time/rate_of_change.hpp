#pragma once

#include "grid/field_value.hpp"
#include "solver/nonlinear/dual.hpp"

namespace septa {

/// The derivative of a value that depends on time alone.
inline double rate_of_change(const FieldValue& value, double time) {
  std::vector<SeriesView> tables;
  for (const Series& table : value.series) tables.push_back(table.view());
  return finite_slope(run_formula<Dual<1>>(value.code.data(), static_cast<int>(value.code.size()),
                                           tables.data(), 0,
                                           [&](Instruction /*t*/) { return Dual<1>(time, 0); })
                          .derivative[0]);
}

}  // namespace septa
