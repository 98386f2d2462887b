#pragma once
// What `septa run` and a Session both read off a simulation.

#include "app/progress.hpp"
#include "inputs/case.hpp"
#include "outputs/summary.hpp"
#include "solver/simulation/simulation.hpp"

namespace septa {

/// None while a run in time has steps to take.
std::optional<Summary::Status> reason_to_end(const Simulation& simulation);

/// Of a run that is to stop at `end`.
RunState progress_of(const Simulation& simulation, double end, double elapsed);

/// Its device, clock, solves and memory. These three are collective.
void note_course(Simulation& simulation, const Communicator& ranks, Summary& summary);
/// Its diagnostics and the statistics of its fields.
void note_results(Simulation& simulation, Summary& summary);
Table sample_line(Simulation& simulation, const Line& line);

void note_case(const Case& input, int ranks, Summary& summary);

/// A budget that does not close is the surest sign of an answer not to be trusted. Throws
/// NumericalError for one, unless it is `excused` or the case has loosened the tolerance. Returns
/// a remark on each of those.
std::vector<std::string> check_budgets(const Problem& problem, const Diagnostics& diagnostics,
                                       bool excused);

}  // namespace septa
