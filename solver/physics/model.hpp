#pragma once

#include <functional>
#include <memory>

#include "solver/finite_volume/field_output.hpp"
#include "solver/finite_volume/fluid_flows.hpp"
#include "solver/problem/archive.hpp"
#include "solver/problem/diagnostics.hpp"
#include "solver/time/step.hpp"

namespace septa {

struct GradientRequest;

/// A named field of a model, and the ways to reach it.
struct Field {
  std::string name;
  /// For a field of the solution. The arrays of `interpolate` are in device memory.
  std::function<CentredField()> centred{};
  std::function<void(const PointInCell*, int count, double* values)> interpolate{};
  /// For any other, and for one whose centred values are rough.
  std::function<void(const FieldSink&)> write{};

  /// For one that the model advances, and that a checkpoint therefore holds.
  std::function<double*()> stored{};
  std::vector<std::string> path{};  ///< in a checkpoint
  int face_axis = -1;               ///< if it lies on faces
  std::vector<int> conductors{};    ///< the solids that it lives in too
  bool is_loaded = true;            ///< from a checkpoint, and by a program
  /// In single precision, stored() is a copy that lasts until the next call for any field. This
  /// takes it back, once it has been written.
  std::function<void()> take_back{};
};

/// Anything with fields and results.
class Observable {
 public:
  virtual ~Observable() = default;

  const std::vector<Field>& fields() const { return fields_; }
  /// Which method each field will use and why, a line each.
  const std::vector<std::string>& plan() const { return plan_; }

  /// Makes the stored fields consistent with each other and with the data at this time. Unlike a
  /// constructor, it may solve.
  virtual void begin(double time) = 0;
  /// Adds all but the probes.
  virtual void report(Diagnostics& diagnostics) = 0;
  virtual Named<SolveRecord> solves() const = 0;
  /// Names what it keeps between two steps beside its stored fields, which are loaded first.
  virtual void archive(const ArchiveGroup& state) = 0;

 protected:
  std::vector<Field> fields_;
  std::vector<std::string> plan_;
};

/// Some fields and the equations that advance them. Its NumericalErrors name the field.
class Model : public virtual Observable {
 public:
  /// `ahead` has length 0 if only the time scale is wanted.
  virtual StepLimits limits(const Step& ahead) = 0;
  /// May be repeated, with the same step or a shorter one, if it estimates its error or fails. A
  /// steady step gives as its ratio how far it has moved the fields, as a share of their range.
  virtual StepError attempt(const Step& step) = 0;
  /// Returns the step's largest change, as a share of the range.
  virtual double accept(const Step& step) = 0;
  /// An estimate of that change over a long time to come, from the equations themselves.
  virtual double change_within(double /*length*/) { return 0; }
  /// At the steady state, takes the readings that it can differentiate out of the request.
  virtual void add_gradient(GradientRequest& /*request*/, std::vector<double>& /*gradient*/) {}
  /// The upward velocity on the faces, as a mean over the last step; null if its ends tell that.
  virtual const double* mean_rise() { return nullptr; }
};

/// A flow without inertia, which scalars follow by implicit steps.
class QuasiStaticFlow : public Model {
 public:
  /// The mean over the last attempt, to second order; at any other time, the present flows.
  virtual FluidFlows flows() = 0;
  /// Stops the flow wherever less than half is liquid.
  virtual void freeze(CellView<const double> /*liquid*/) {}
};

/// 0, 1 or 2 for u, v or w, and -1 for any other name.
inline int velocity_axis(const std::string& name) {
  for (int axis = 0; axis < 3; ++axis)
    if (name == velocity_names[axis]) return axis;
  return -1;
}

}  // namespace septa
