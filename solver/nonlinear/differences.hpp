#pragma once
// Central differences of many functions, each in a variable of its own, with steps that suit the
// variables' scales.

#include <functional>
#include <vector>

namespace septa {

struct Differences {
  std::vector<double> change;  ///< f(x + h) − f(x − h)
  std::vector<double> size;    ///< of the terms in f, which sets its rounding error
};

/// The derivatives at `x`, or 0 where that is NaN. Usually it calls `differences` once, with the
/// steps h. That may throw InputError for steps that are too long.
std::vector<double> central_differences(
    const std::vector<double>& x,
    const std::function<Differences(const std::vector<double>& steps)>& differences);

}  // namespace septa
