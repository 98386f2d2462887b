#pragma once

#include <string>
#include <vector>

#include "outputs/report/plot.hpp"
#include "outputs/report/timeline.hpp"
#include "outputs/summary.hpp"
#include "solver/problem/problem.hpp"

namespace septa::report {

/// What report.html shows beside the summary. A run that fails leaves some of it empty.
struct RunRecord {
  Timeline timeline;
  std::vector<std::vector<Figure>> fields;  ///< in rows
  std::vector<Figure> paths;
  Named<Table> lines;  ///< as in their files
  Named<Table> profiles;
};

/// The text of report.html.
std::string run_report(const Problem& problem, const Summary& summary, const RunRecord& record);

}  // namespace septa::report
