#pragma once
// What a simulation reports about itself, as plain host data.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "kernels/box.hpp"
#include "solver/linear/settings.hpp"

namespace septa {

/// Values by name, in a fixed order.
template <class T>
using Named = std::vector<std::pair<std::string, T>>;

/// One row of the history. The names and their order stay the same throughout a run.
struct Diagnostics {
  Named<Named<double>> probes;           ///< probe, then field
  Named<double> totals;                  ///< kinetic_energy, dissipation, max_divergence
  Named<Named<double>> boundary_flux;    ///< scalar or "flow", then side or solid; inward
  Named<Named<double>> diffusive_flux;   ///< the same without advection
  Named<std::vector<double>> forces;     ///< on each solid, one entry per axis
  Named<std::vector<double>> torques{};  ///< one entry in 2-D, and three in 3-D
  Named<Named<double>> solids{};         ///< name, then volume; not in the history
  Named<Named<double>> wells;            ///< name, then rate, pressure and each carried scalar
  Named<Named<double>> exchanges;        ///< name, then rate
  Named<double> balance;                 ///< scalar or "flow"
  Named<Named<double>> budgets{};        ///< zone, then such as "river_in" and "river_out"
  Named<double> integrals{};
  /// Of a Navier-Stokes flow: cell_size, worst_cell_size, subgrid_share. Not in the history.
  Named<double> resolution{};
  Named<Named<double>> groups{};  ///< a model's own, such as "production", then "oil"
  Named<double> iterations{};     ///< of the whole run; not in the history
};

/// A force, then a torque.
using SolidLoad = std::array<double, 6>;

inline void add_load(const std::string& solid, const SolidLoad& load, int dimensions,
                     Diagnostics& diagnostics) {
  diagnostics.forces.emplace_back(solid, std::vector(load.data(), load.data() + dimensions));
  diagnostics.torques.emplace_back(
      solid, std::vector(load.begin() + (dimensions == 2 ? 5 : 3), load.end()));
}

struct FieldInfo {
  enum class Role {
    solution,   ///< a scalar, p, or a component u, v, w: final.h5, lines and the summary
    velocity,   ///< u, v and w as one vector, for the frames
    material,   ///< conductivity, capacity and the like, and the mask
    derived,    ///< vorticity and Q: written only when asked for
    statistic,  ///< a mean or a variance over time: the frames, final.h5 and the summary
  };
  std::string name;
  Role role = Role::solution;
  int components = 1;
};

/// A copy of a field at cell centres: components fastest, then x. NaN in masked cells.
struct HostField {
  std::string name;
  int components = 1;
  Box box;
  std::shared_ptr<double[]> values;  // NOLINT(*-c-arrays): may be pinned memory

  Index size() const { return box.size() * components; }
};

/// Over unmasked cells; the mean is weighted by volume.
struct FieldStatistics {
  double min = 0;
  double max = 0;
  double mean = 0;
};

/// Columns of equal length.
using Table = Named<std::vector<double>>;

}  // namespace septa
