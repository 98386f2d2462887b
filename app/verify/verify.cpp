#include "app/verify/verify.hpp"

#include <iostream>

#include "app/verify/benchmark.hpp"

namespace septa {

int verify(const VerifyOptions& options) {
  using namespace verification;
  Benchmarks all;
  for (const Benchmarks& family :
       {conduction_benchmarks(),  nonlinear_benchmarks(),       tensor_benchmarks(),
        electrode_benchmarks(),   convergence_benchmarks(),     exact_flow_benchmarks(),
        lid_cavity_benchmarks(),  convection_benchmarks(),      cylinder_benchmarks(),
        solid_benchmarks(),       sphere_benchmarks(),          rotation_benchmarks(),
        turbulence_benchmarks(),  grid_turbulence_benchmarks(), groundwater_benchmarks(),
        water_table_benchmarks(), two_phase_benchmarks(),       transport_benchmarks(),
        stokes_benchmarks(),      mantle_benchmarks()})
    all.insert(all.end(), family.begin(), family.end());
  const Effort large{.cells = 1e6, .seconds_per_cell = 1};
  if (const DeviceChoice choice = choose_device(options.device, large); choice.is_hindered)
    std::cerr << "note: " << choice.reason << ".\n";
  return run_benchmarks(all, options, std::cout);
}

}  // namespace septa
