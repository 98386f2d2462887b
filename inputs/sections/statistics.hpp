#pragma once
// The keys of `output` that sum over space or time.

#include "inputs/values/value_reader.hpp"

namespace septa::inputs {

inline constexpr const char* steady_has_no_time =
    "a steady case has no time. Remove it, or add time: {end: ...}.";

/// A time from 0 to the end of the run.
double read_moment(const Entry& entry, double end, ValueReader& values);
/// A list of some of the `known` ones, none twice.
Words read_field_names(const Entry& entry, const Words& known);

/// Reads profiles, means, spectra and integrals. Expressions may name any field after this.
void read_statistics(const Section& output, ValueReader& values, Problem& problem);

}  // namespace septa::inputs
