#pragma once
// A carried scalar obeys capacity dC/dt = inflow. So whatever a rising water table adds to the
// capacity, beyond the water that has flowed in, would arrive with the cell's own value, from
// nowhere. The terms here say what it brings instead.

#include <memory>

#include "grid/mesh.hpp"
#include "solver/finite_volume/field_range.hpp"
#include "solver/finite_volume/fluid_flows.hpp"
#include "solver/finite_volume/unknowns.hpp"
#include "solver/problem/archive.hpp"
#include "solver/time/step.hpp"

namespace septa {

/// An inflow of supply − sink × the value into each cell, from start() to accept().
template <class B>
class TableStorage {
 public:
  virtual ~TableStorage() = default;

  /// Before each attempt at a step from these values, once the flow has taken it.
  virtual void start(const Step& step, const FluidFlows& flows, CellView<const double> values) = 0;
  /// For each iterate.
  virtual void sample(double /*time*/) {}
  /// Sees the values of a stage, with its weight in the step.
  virtual void add_stage(CellView<const double> /*values*/, double /*weight*/) {}
  virtual void accept() { acts_ = false; }
  virtual void archive(const ArchiveGroup& /*state*/) {}

  void add_inflow(CellView<const double> values, CellView<double> inflow) const;
  void add_slopes(CellView<double> in_cell) const;
  Budget budget(CellView<const double> values) const;
  /// Of the values that it brings.
  FieldRange range() const { return acts_ ? range_ : FieldRange{}; }

 protected:
  /// Keeps references to the mesh and the variables.
  TableStorage(const Mesh<B>& mesh, const Problem& problem, Unknowns unknowns);

  /// The head over the step.
  const Variable& head() const { return (*unknowns_.variables)[head_]; }

  const Mesh<B>& mesh_;
  Unknowns unknowns_;
  int head_;
  Buffer<B> supply_;
  Buffer<B> sink_;
  Buffer<B> slope_;  ///< of sink × the value; empty if that is the sink
  FieldRange range_;
  bool acts_ = false;
};

/// For one carried scalar. Null if it needs none.
template <class B>
std::unique_ptr<TableStorage<B>> make_table_storage(const Mesh<B>& mesh, const Problem& problem,
                                                    const Unknowns& unknowns);

}  // namespace septa
