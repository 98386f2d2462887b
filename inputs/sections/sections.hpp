#pragma once
// One reader for each top-level key of a case, in the order in which they run.

#include "inputs/values/value_reader.hpp"
#include "inputs/yaml/entry.hpp"
#include "solver/problem/problem.hpp"

namespace septa {
struct OutputSettings;
}

namespace septa::inputs {

/// The grid, its thickness, active cells and solids. Tells `values` of the grid, and of the named
/// `fields`, which need the cells and which masks may use.
void read_grid(const Entry& entry, const Entry& fields, ValueReader& values, Problem& problem);
TimeSettings read_time(const Entry& entry, ValueReader& values, double usual_tolerance);
SolverSettings read_solver(const Entry& entry, ValueReader& values);
/// Needs the names of Problem::scalars, and sets their buoyancy.
void read_flow(const Entry& entry, ValueReader& values, Problem& problem);
/// Fills in all but the name and the buoyancy.
void read_scalar(const Entry& entry, ValueReader& values, const Problem& problem, Scalar& scalar);
/// Needs the flow and the scalars.
void refuse_injectors_without_values(const Problem& problem);
void read_particles(const Entry& entry, ValueReader& values, Problem& problem);
/// Takes YAML 1.1's other words too, and leaves the usual one in the case.
bool read_switch(const Entry& entry);
/// The same, or none if the entry is something else.
std::optional<bool> find_switch(const Entry& entry);
/// Probes and profiles go into `problem`.
OutputSettings read_output(const Entry& entry, ValueReader& values, Problem& problem);

}  // namespace septa::inputs
