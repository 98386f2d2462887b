#pragma once

#include "app/command_line.hpp"

namespace septa {

/// `septa run`. Returns 0, or the exit status for the signal that stopped it. A run that fails
/// puts its files in order and then throws.
int run_case(const CaseOptions& case_options, const RunOptions& options);

}  // namespace septa
