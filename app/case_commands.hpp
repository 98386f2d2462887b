#pragma once
// The commands that look at a case and run nothing.

#include <string>

#include "app/command_line.hpp"
#include "inputs/case.hpp"

namespace septa {

/// The case's name and size, then the method for each field, a line each.
std::string describe_plan(const Case& input, const Simulation& simulation);

/// `septa check`
void check_case(const CaseOptions& options);

/// `septa new`: prints a shipped case, or for an empty name the list of them.
void print_template(const std::string& name);

}  // namespace septa
