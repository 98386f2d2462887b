#pragma once

#include "outputs/report/canvas.hpp"

namespace septa::report {

/// For these values of a field, or of one of its components.
Colouring colouring_of(const FieldInfo& field, std::vector<double> values);

/// Such as "T at z = 0.5".
std::string title_in(const Grid& grid, Cut cut, const std::string& quantity);

}  // namespace septa::report
