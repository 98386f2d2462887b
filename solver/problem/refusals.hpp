#pragma once
// Messages that need formatting, kept apart so that files with kernels do without fmt.

#include <string>

#include "solver/problem/budget.hpp"
#include "solver/problem/problem.hpp"

namespace septa {

/// Six significant digits.
std::string to_text(double value);

/// Refuses the sources of a closed region around `place`, which do not sum to zero, unless
/// sampling explains the miss; then returns a remark.
std::string judge_imbalance(const DiffusionEquation& equation, const Budget& sources,
                            const std::string& place, bool transient, double time);

[[noreturn]] void refuse_inlet(const Scalar& without_value, const std::string& boundary,
                               double flow);

/// Refuses a steady state whose level is arbitrary.
[[noreturn]] void refuse_free_level(const DiffusionEquation& equation);

/// For a well whose cells have this least equivalent radius; infinite if none is permeable.
/// For a well whose bore has run empty. Throws NumericalError.
[[noreturn]] void fail_to_yield(const Well& well, double wanted, double most);
[[noreturn]] void refuse_open_level(const DiffusionEquation& equation, const std::string& place);

[[noreturn]] void refuse_well(const Well& well, double equivalent_radius);

/// As judge_imbalance(), for the velocities prescribed on the sides of a grid that has no outlet.
std::string judge_inflow(const Flow& flow, const Budget& inflow, double time);

}  // namespace septa
