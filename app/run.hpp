#pragma once

#include "app/command_line.hpp"
#include "app/launch.hpp"

namespace septa {

/// `septa run`. Returns the exit status, or throws if the run cannot start. Collective.
int run_case(const CaseOptions& case_options, const RunOptions& options, const Launch& launch);

}  // namespace septa
