#include "solver/simulation/resuming.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "kernels/error.hpp"

namespace septa {
namespace {

/// In the order of FlowModel.
constexpr std::array flow_names{"none",       "darcy",  "navier-stokes",
                                "prescribed", "stokes", "two-phase"};

void keep_same(const ArchiveGroup& state, const char* name, const char* what,
               const std::string& own) {
  std::string saved = own;
  state.keep(name, saved);
  if (saved != own)
    throw InputError(fmt::format("its {} {}, but this case has {}", what,
                                 saved.empty() ? "none" : saved, own.empty() ? "none" : own));
}

void add_to_list(std::string& list, const char* separator, const std::string& item) {
  list += (list.empty() ? "" : separator) + item;
}

void keep_grid(const ArchiveGroup& state, const Grid& grid) {
  std::string cells;
  std::string periodic;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    add_to_list(cells, " x ", std::to_string(grid.axes[axis].cells()));
    if (grid.axes[axis].periodic) add_to_list(periodic, ", ", axis_names[axis]);
  }
  keep_same(state, "cells", "grid has the cells", cells);
  keep_same(state, "periodic", "grid has the periodic axes", periodic);

  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const GridAxis& own = grid.axes[axis];
    std::vector<double> faces = own.faces;
    state.keep(axis_names[axis] + std::string("_faces"), std::span(faces));
    for (int n = 0; n <= own.cells(); ++n) {
      // Another machine may round a stretched axis differently.
      const double slack = 1e-9 * own.width(std::max(n - 1, 0)) + 1e-15 * std::abs(faces[n]);
      if (!(std::abs(faces[n] - own.faces[n]) <= slack))
        throw InputError(fmt::format("its grid has a face at {} = {}, where this case has {}",
                                     axis_names[axis], faces[n], own.faces[n]));
    }
  }
}

void keep_record(const ArchiveGroup& state, SolveRecord& record) {
  state.keep("iterations", record.iterations);
  state.keep("residual", record.residual);
  state.keep("setup_seconds", record.setup_seconds);
  state.keep("solve_seconds", record.solve_seconds);

  std::string notes;
  for (const std::string& note : record.notes) add_to_list(notes, "\n", note);
  state.keep("notes", notes);
  record.notes.clear();
  std::istringstream lines(notes);
  for (std::string note; std::getline(lines, note);) record.notes.push_back(note);

  std::vector<double> pairs;
  for (const ResidualSample& sample : record.history)
    pairs.insert(pairs.end(), {static_cast<double>(sample.iteration), sample.residual});
  state.keep("history", pairs);
  record.history.clear();
  for (std::size_t n = 0; n + 1 < pairs.size(); n += 2)
    record.history.push_back({static_cast<int>(pairs[n]), pairs[n + 1]});
}

}  // namespace

void keep_outline(const ArchiveGroup& state, const Problem& problem) {
  keep_grid(state["grid"], problem.grid);
  keep_same(state["flow"], "model", "flow is", flow_names.at(static_cast<int>(problem.flow.model)));
  std::vector<std::string> names;
  for (const Scalar& scalar : problem.scalars) names.push_back(scalar.name);
  std::ranges::sort(names);
  std::string list;
  for (const std::string& name : names) add_to_list(list, ", ", name);
  keep_same(state, "scalar_names", "scalars are", list);
}

void keep_records(const ArchiveGroup& state, Named<SolveRecord>& records) {
  for (auto& [field, record] : records) {
    if (state.is_loading()) record = {};
    keep_record(state[field], record);
  }
}

void include_earlier(SolveRecord& record, const SolveRecord& earlier) {
  if (earlier.iterations >= record.iterations && !earlier.history.empty())
    record.history = earlier.history;
  record.iterations = std::max(record.iterations, earlier.iterations);
  record.residual = std::max(record.residual, earlier.residual);
  record.setup_seconds += earlier.setup_seconds;
  record.solve_seconds += earlier.solve_seconds;
  std::erase_if(record.notes, [&](const std::string& note) {
    return std::ranges::count(earlier.notes, note) > 0;
  });
  record.notes.insert(record.notes.begin(), earlier.notes.begin(), earlier.notes.end());
}

}  // namespace septa
