#pragma once
// The commands that look at a case and run nothing.

#include <string>

#include "app/command_line.hpp"
#include "inputs/case.hpp"
#include "kernels/communicator.hpp"

namespace septa {

/// The case's name and size, then the method for each field, a line each.
std::string describe_plan(const Case& input, const Simulation& simulation);

/// For a message about resuming: the lines of a resolved case that are new or gone, if any.
std::string describe_changes(const std::string& before, const std::string& now);

/// `septa check`. Collective.
void check_case(const CaseOptions& options, const Communicator& ranks);

/// `septa new`: prints a shipped case, or for an empty name the list of them.
void print_template(const std::string& name);

}  // namespace septa
