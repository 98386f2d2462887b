#pragma once
// The keys of two-phase flow.

#include "inputs/values/value_reader.hpp"
#include "solver/problem/reservoir.hpp"

namespace septa::inputs {

const Words& two_phase_keys();
void read_two_phase(const Section& section, ValueReader& values, Problem& problem);
/// The default of time.tolerance, which depends on the model that `flow` names.
double usual_time_tolerance(const std::optional<Entry>& flow);

/// A list of rows of `least` to `most` numbers, whose first rises. `form` shows a row.
std::vector<std::vector<double>> read_rising_rows(const Entry& entry, int least, int most,
                                                  const char* form, ValueReader& values);
/// One set of curves for each region.
std::vector<PropertyTable> read_saturation_curves(const Entry& entry, ValueReader& values,
                                                  const Problem& problem);
void read_reservoir_wells(const Entry& entry, ValueReader& values, Problem& problem,
                          Reservoir& reservoir);

}  // namespace septa::inputs
