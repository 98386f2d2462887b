#pragma once
// Checks what a user asks a gradient of, and by.

#include "inputs/case.hpp"
#include "solver/problem/gradient_request.hpp"

namespace septa {

/// Without the weights. `input` is what `draft` reads as, and the request refers to that draft.
/// Throws InputError unless the case is steady, and depends smoothly on a parameter or field of
/// that name.
GradientRequest gradient_request(const CaseDraft& draft, const Case& input,
                                 const std::string& name);

/// Throws InputError unless they are finite, and of these columns.
std::map<std::string, double> checked_weights(const std::map<std::string, double>& weights,
                                              const std::vector<std::string>& columns);

}  // namespace septa
