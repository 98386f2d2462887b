// The decay of turbulence behind a grid: Comte-Bellot and Corrsin (1971), J. Fluid Mech. 48,
// 273-337, Table 3. Units are cm and s.

#include <fftw3.h>
#include <fmt/format.h>

#include <complex>
#include <numbers>

#include "app/verify/benchmark.hpp"
#include "app/verify/solution.hpp"
#include "grid/vectors.hpp"

namespace septa::verification {
namespace {

constexpr std::array<double, 12> wavenumbers{0.2, 0.25, 0.3, 0.4, 0.5, 0.7, 1, 1.5, 2, 2.5, 3, 4};

struct Downstream {
  int meshes;  ///< behind the grid
  double time;
  std::array<double, wavenumbers.size()> spectrum;

  /// Straight between the points on logarithmic axes, and beyond the first two.
  double at(double wavenumber) const {
    std::size_t n = 1;
    while (n + 1 < wavenumbers.size() && wavenumbers[n] < wavenumber) ++n;
    const double slope =
        std::log(spectrum[n] / spectrum[n - 1]) / std::log(wavenumbers[n] / wavenumbers[n - 1]);
    return spectrum[n] * std::pow(wavenumber / wavenumbers[n], slope);
  }
};

constexpr std::array<Downstream, 3> stations{
    {{42, 0, {129, 230, 322, 435, 457, 380, 270, 168, 120, 89.0, 70.3, 47.0}},
     {98, 0.28448, {106, 196, 195, 202, 168, 127, 79.2, 47.8, 34.6, 28.6, 23.1, 14.3}},
     {171, 0.65532, {92.0, 120, 125, 98.0, 81.5, 60.2, 39.4, 24.1, 16.5, 12.5, 9.12, 5.62}}}};

/// The Fourier modes of the velocity in a periodic cube.
class VelocityModes {
 public:
  explicit VelocityModes(Simulation& simulation) : box_(simulation.problem().grid.box()) {
    for (int axis = 0; axis < 3; ++axis) {
      const HostField faces = simulation.fetch_faces(axis);
      for_each_position(box_, [&](Int3 at) {
        modes_[axis].emplace_back(faces.values[faces.box.packed_index(at)] / box_.size());
      });
      transform(modes_[axis], FFTW_FORWARD);
    }
  }

  /// Of each shell that the grid holds whole.
  std::vector<double> energies() const {
    std::vector<double> sums(box_.extent(0) / 2);
    for_each_position(box_, [&](Int3 at) {
      for (const auto& component : modes_)
        if (shell(at) < sums.size())
          sums[shell(at)] += std::norm(component[box_.packed_index(at)]) / 2;
    });
    return sums;
  }

  /// With these energies and none beyond, as Simulation::store() takes it.
  std::vector<double> rescaled(const std::vector<double>& wanted) const {
    const std::vector<double> found = energies();
    std::vector<double> values;
    for (int axis = 0; axis < 3; ++axis) {
      std::vector<std::complex<double>> component = modes_[axis];
      for_each_position(box_, [&](Int3 at) {
        const std::size_t n = shell(at);
        component[box_.packed_index(at)] *=
            n > 0 && n < found.size() ? std::sqrt(wanted[n] / found[n]) : 0;
      });
      transform(component, FFTW_BACKWARD);
      for_each_position(box_.with(axis, 0, box_.end[axis] + 1), [&](Int3 at) {
        at[axis] %= box_.end[axis];
        values.push_back(component[box_.packed_index(at)].real());
      });
    }
    return values;
  }

 private:
  std::size_t shell(Int3 at) const {
    for (int& index : at) index = std::min(index, box_.end[0] - index);
    return std::lround(std::hypot(at[0], at[1], at[2]));
  }
  void transform(std::vector<std::complex<double>>& values, int sign) const {
    auto* data = reinterpret_cast<fftw_complex*>(values.data());
    const int edge = box_.end[0];
    fftw_plan plan = fftw_plan_dft_3d(edge, edge, edge, data, data, sign, FFTW_ESTIMATE);
    fftw_execute(plan);
    fftw_destroy_plan(plan);
  }

  Box box_;
  std::array<std::vector<std::complex<double>>, 3> modes_;
};

/// It starts from the first spectrum, with the phases of white noise that has been projected.
Checks decay_with(const std::string& model, Device device) {
  constexpr double agreement = 0.1;
  const Problem problem = read_shipped(
      "grid-turbulence",
      {"flow.subgrid=" + model, "flow.initial=[20*noise(1), 20*noise(2), 20*noise(3)]"});
  const auto simulation = make_simulation(problem, device);
  const double lowest = 2 * std::numbers::pi / problem.grid.axes[0].length();
  const auto measured = [&](const Downstream& station) {
    std::vector<double> energies{0};
    for (int n = 1; n < problem.grid.cells()[0] / 2; ++n)
      energies.push_back(lowest * station.at(n * lowest));
    return energies;
  };
  simulation->store("velocity", VelocityModes(*simulation).rescaled(measured(stations[0])));
  Checks checks;
  for (const Downstream& station : std::span(stations).subspan(1)) {
    simulation->advance_to(station.time);
    const std::vector<double> found = VelocityModes(*simulation).energies();
    const std::vector<double> expected = measured(station);
    Comparison spectra{"E", "k", {}, "Comte-Bellot and Corrsin (1971)", {}, true};
    std::array<double, 2> sums{};
    for (int n = 2; n < std::ssize(found); ++n) {  // the first shell lies below the table
      spectra.computed.add(n * lowest, found[n] / lowest);
      spectra.reference.add(n * lowest, expected[n] / lowest);
      sums = {sums[0] + found[n], sums[1] + expected[n]};
    }
    checks.push_back(illustrated(
        within_share(fmt::format("{}: resolved energy at station {}", model, station.meshes),
                     sums[0], sums[1], agreement),
        spectra));
  }
  return checks;
}

Checks grid_turbulence(Device device) {
  Checks checks = decay_with("amd", device);
  for (Check& check : decay_with("smagorinsky", device)) checks.push_back(std::move(check));
  return checks;
}

}  // namespace

Benchmarks grid_turbulence_benchmarks() {
  return {{.name = "grid-turbulence",
           .summary = "both subgrid models on 64^3 cells, against Comte-Bellot and Corrsin",
           .run = grid_turbulence}};
}

}  // namespace septa::verification
