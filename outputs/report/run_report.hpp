#pragma once

#include <string>
#include <vector>

#include "outputs/report/field_views.hpp"
#include "outputs/report/plot.hpp"
#include "outputs/report/timeline.hpp"
#include "outputs/summary.hpp"
#include "solver/problem/problem.hpp"

namespace septa::report {

/// What report.html shows beside the summary. A run that fails leaves some of it empty.
struct RunRecord {
  Timeline timeline;
  std::vector<Figure> films;
  FieldViews fields;
  Named<Table> lines;  ///< as in their files
  Named<Table> profiles;
  Named<Table> spectra;
};

/// The text of report.html.
std::string run_report(const Problem& problem, const Summary& summary, const RunRecord& record);

}  // namespace septa::report
