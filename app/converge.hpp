#pragma once

#include "app/command_line.hpp"
#include "inputs/case.hpp"
#include "outputs/summary.hpp"

namespace septa {

/// Runs a case on its own grid and on coarser ones, and estimates the error of each result.
/// `announce` hears the cells of each grid, such as "32 x 32", before it runs.
Named<Estimate> study_convergence(const CaseDraft& draft, Device device, const Watch& watch,
                                  const std::function<void(const std::string&)>& announce = {});

/// Of the probes, fluxes, forces and wells; or, if the case has none, of the fields' means.
std::string convergence_table(const Named<Estimate>& estimates);

/// Writes convergence.json, and returns its path.
std::filesystem::path write_convergence(const std::filesystem::path& folder,
                                        const Named<Estimate>& estimates);

/// `septa converge`
void converge_case(const CaseOptions& case_options, const RunOptions& options);

}  // namespace septa
