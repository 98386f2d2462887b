#pragma once

#include "app/command_line.hpp"
#include "app/launch.hpp"
#include "app/timer.hpp"
#include "inputs/case.hpp"

namespace septa {

/// `septa run`. Returns the exit status, or throws if the run cannot start. Collective.
int run_case(const CaseOptions& case_options, const RunOptions& options, const Launch& launch);
/// The same for a case that has been read since `clock` started.
int run_case(const Case& input, const RunOptions& options, const Launch& launch, Timer clock);

}  // namespace septa
