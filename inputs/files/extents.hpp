#pragma once
// The shape of an array as NumPy and HDF5 give it, against the grid's.

#include <string>
#include <vector>

#include "inputs/files/field_format.hpp"

namespace septa::inputs {

/// Slowest axis first: [nz, ny, nx].
using Extents = std::vector<Index>;

/// "[7, 5, 3]".
std::string in_brackets(const Extents& extents);
/// The first `dimensions` counts of `shape`, slowest first.
Extents extents_of(Int3 shape, int dimensions);

/// Extents of 1 do not change the order of the values, so they may be there or not.
bool fits(Extents extents, Int3 shape);

/// One entry of `by_axis` for each of `extents`, which fit `shape`; `filler` for an extent of 1.
Extents in_file_order(Int3 by_axis, Index filler, const Extents& extents, Int3 shape);

/// The one of the request's shapes that `extents` fit. If there is none, the message starts with
/// `subject`, such as "is k.h5, whose dataset 'k'".
Int3 fitting_shape(const Extents& extents, const ArrayRequest& request, const std::string& subject);

}  // namespace septa::inputs
