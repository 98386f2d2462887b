#pragma once

#include "grid/mesh.hpp"
#include "kernels/error.hpp"
#include "solver/physics/archive.hpp"
#include "solver/physics/readings.hpp"
#include "solver/physics/step.hpp"

namespace septa {

/// Where a model writes part of a field for output: packed, with NaN in masked cells.
struct FieldSink {
  Range cells;
  const double* mask = nullptr;
  int components = 1;
  double* values = nullptr;

  SEPTA_HD void put(Cell cell, int component, double value) const {
    const bool masked = mask != nullptr && mask[cell] == 0;
    values[cells.box.packed_index(cell.ijk()) * components + component] = masked ? NAN : value;
  }
};

/// A field at the cell centres: as stored, or the mean of two faces `shift` apart.
struct CentredField {
  const double* values = nullptr;
  Index shift = 0;

  SEPTA_HD double operator()(Index cell) const {
    return 0.5 * (values[cell] + values[cell + shift]);
  }
};

/// 0, 1 or 2 for u, v or w, and -1 for any other name.
inline int velocity_axis(const std::string& name) {
  for (int axis = 0; axis < 3; ++axis)
    if (name == velocity_names[axis]) return axis;
  return -1;
}

/// Runs `work`, and puts the field's name before any numerical failure.
template <class Work>
auto naming(const std::string& field, Work work) {
  try {
    return work();
  } catch (const NumericalError& error) {
    throw NumericalError(field + ": " + error.what());
  }
}

/// Some fields and the equations that advance them. Its NumericalErrors name the field.
template <class B>
class Model {
 public:
  virtual ~Model() = default;
  virtual std::vector<std::string> plan() const = 0;

  /// Makes the initial state consistent. Unlike the constructor, it may solve.
  virtual void begin() = 0;
  virtual void solve_steady() = 0;
  /// The longest step that is stable, margin included; infinite if any step is.
  virtual double stable_step(const Outlook& outlook) = 0;
  /// True if attempt() estimates an error, and so may be repeated with a shorter step.
  virtual bool controls_error() const = 0;
  virtual StepError attempt(const Step& step) = 0;
  virtual void accept(const Step& step) = 0;
  /// The last step's largest rate of change, over the field's range.
  virtual double relative_rate() const = 0;

  /// Adds all but the probes.
  virtual void report(Readings& readings) = 0;
  virtual Named<SolveRecord> solves() const = 0;
  /// Names the state between two steps, under "flow" and "scalars". Loading follows begin().
  virtual void archive(const ArchiveGroup& state) = 0;

  virtual bool has_field(const std::string& name) const = 0;
  /// For a solution field.
  virtual CentredField centred(const std::string& name) = 0;
  /// For a field of any other role but velocity.
  virtual void write(const std::string& name, const FieldSink& sink) = 0;
  /// For a solution field. Both arrays are in device memory.
  virtual void interpolate(const std::string& name, const PointInCell* points, int count,
                           double* values) = 0;
};

}  // namespace septa
