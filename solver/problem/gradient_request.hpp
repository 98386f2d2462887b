#pragma once

#include <functional>
#include <map>

#include "solver/problem/problem.hpp"

namespace septa {

/// The derivative of a weighted sum of readings at the steady state, by a parameter or a field.
struct GradientRequest {
  /// By the columns of the history. Each model takes out those that it differentiates.
  std::map<std::string, double> weights;

  std::string name;
  FieldValue value;
  bool is_field = false;
  /// The problem with another value, which for a parameter is a constant.
  std::function<Problem(const FieldValue& value)> changed;
  bool enters_flow = false;
  bool enters_force = false;
  bool enters_thickness = false;
};

/// Throws InputError("<what> cannot be differentiated: <why>").
[[noreturn]] inline void refuse_gradient(const std::string& what, const std::string& why) {
  refuse({}, what + " cannot be differentiated: " + why);
}

}  // namespace septa
