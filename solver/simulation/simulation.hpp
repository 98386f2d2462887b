#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/communicator.hpp"
#include "solver/problem/diagnostics.hpp"
#include "solver/problem/field_list.hpp"
#include "solver/problem/problem.hpp"
#include "solver/simulation/device_choice.hpp"

namespace septa {

class ArchiveGroup;
struct GradientRequest;

/// A field where it lies, in the device's memory. Strides count values.
struct DeviceField {
  const double* values = nullptr;
  Int3 shape{};
  std::array<Index, 3> strides{};
};

/// A problem set up on one back end. Stepping throws NumericalError, naming field and step.
class Simulation {
 public:
  virtual ~Simulation() = default;

  virtual const Problem& problem() const = 0;
  /// "cpu" or "gpu".
  virtual std::string device() const = 0;
  /// Which method each field will use and why, a line each.
  virtual std::vector<std::string> plan() const = 0;

  /// For a problem without `time`.
  virtual void solve_steady() = 0;
  /// Why a run has come to its end.
  enum class Ending { end, steady, max_steps };
  std::optional<Ending> ending() const;
  /// Steps to exactly `target`, unless `time.steady` or `time.max_steps` ends the run before that.
  /// `goes_on` is asked after each step.
  void advance_to(double target, const std::function<bool()>& goes_on = {});
  /// Takes one step towards `target`. The step that arrives sets time() to exactly `target`, and
  /// none is a sliver. Steps also land on the switches of the data.
  virtual void step(double target) = 0;
  virtual double time() const = 0;
  virtual Index steps() const = 0;
  /// The length of the last step.
  virtual double step_size() const = 0;
  /// The change still to come, relative to each field's range: what `time.steady` bounds.
  virtual double unsteadiness() const = 0;

  /// Cheap enough to call after every step.
  virtual Diagnostics diagnostics() = 0;
  /// By scalar, or "p".
  virtual Named<SolveRecord> solves() const = 0;

  virtual std::vector<FieldInfo> fields() const = 0;
  /// Copies this rank's part of a box to the host. The copy may be handed to another thread.
  virtual HostField fetch(const std::string& field, const Box& box) = 0;
  /// This rank's part of the velocity on the faces normal to an axis: the low face of each cell,
  /// and the last ones of the grid.
  virtual HostField fetch_faces(int axis) = 0;
  /// The share of those faces that solids leave open, if any solid has a shape.
  virtual std::optional<HostField> fetch_openings(int axis) = 0;
  /// Replaces a field that the model advances, x fastest over the whole grid, and on faces as by
  /// fetch_faces(). Throws InputError, and changes nothing, for a wrong size or a value that is not
  /// finite. A velocity is then freed of its divergence, so "velocity" takes all its components
  /// at once, one after the other.
  virtual void store(const std::string& field, std::span<const double> values) = 0;
  /// Goes on as after a jump in the data.
  virtual void restart() = 0;
  /// This rank's part of a field of the solution, a velocity on its faces, once the device is idle.
  /// The next step or solve may put other values there.
  virtual DeviceField locate(const std::string& field) = 0;
  /// For a field with one component.
  virtual FieldStatistics statistics(const std::string& field) = 0;
  /// Interpolates a solution field to second order, up to the boundary; NaN in masked cells.
  virtual std::vector<double> sample(const std::string& field, const std::vector<Point>& at) = 0;
  /// Problem::profiles as averaged so far: the coordinate, means, then second moments.
  virtual Named<Table> profiles() = 0;
  /// Problem::spectra likewise: the wavenumber, the kinetic energy, then each field.
  virtual Named<Table> spectra() = 0;
  /// For each of Problem::swarms, the columns particle, time, x, y and z along the paths so far.
  virtual Named<Table> paths() = 0;

  /// After solve_steady(), on one rank: one number, or one for each cell with x fastest. Throws
  /// InputError for what cannot be differentiated.
  virtual std::vector<double> gradient(GradientRequest request) = 0;

  /// Saves all that the next steps depend on, or loads it into a simulation that has taken none.
  /// Saving changes nothing. Loading throws InputError for the state of another grid or model.
  virtual void archive(const ArchiveGroup& state) = 0;
};

/// Roughly the bytes that the simulation will hold on the device of each rank.
double estimate_memory(const Problem& problem, int ranks = 1);

/// The most memory that simulations in this process have held on their device.
std::size_t peak_device_bytes();
/// What they hold now, on all devices.
std::size_t held_device_bytes();

/// Samples and checks all the data, and solves nothing. Throws InputError for a bad value, and
/// ResourceError if the device is missing or too small.
/// On several ranks, all must make the simulation and call each of its methods together. `parts`,
/// the ranks along each axis, replaces the choice of split.
std::unique_ptr<Simulation> make_simulation(
    const Problem& problem, Device device,
    const Communicator& communicator = Communicator::single_rank(),
    std::optional<Int3> parts = std::nullopt);

}  // namespace septa
