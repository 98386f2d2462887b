#pragma once

#include "bench/harness.hpp"

namespace septa::bench {

/// Prints the errors of tridiagonal solves against the dominance factor, beside LAPACK's.
template <class B>
void line_errors(const Options& options, const Table& table);

}  // namespace septa::bench
