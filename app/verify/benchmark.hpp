#pragma once

#include <cmath>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "app/verify/curve.hpp"
#include "app/verify/verify.hpp"

namespace septa::verification {

/// A computed value beside what theory or a publication says it should be.
struct Check {
  std::string quantity;
  double computed = 0;
  double reference = 0;
  double tolerance = 0;                    ///< on the absolute error
  bool is_floor = false;                   ///< anything above the reference is right too
  std::optional<Comparison> comparison{};  ///< the curve behind the number, for the report

  double error() const {
    return is_floor && std::isfinite(computed) && computed > reference
               ? 0
               : std::abs(computed - reference);
  }
  /// False for NaN.
  bool holds() const { return error() <= tolerance; }
};

/// For a tolerance that is a share of the reference.
inline Check within_share(std::string quantity, double computed, double reference, double share) {
  return {std::move(quantity), computed, reference, share * std::abs(reference)};
}

inline Check illustrated(Check check, Comparison comparison) {
  check.comparison = std::move(comparison);
  return check;
}

using Checks = std::vector<Check>;

/// The one that uses most of its tolerance, to stand for a whole table. NaN is the worst of all.
Check worst(const Checks& checks);

struct Benchmark {
  std::string name;
  std::string summary;
  std::function<Checks(Device)> run;
  bool is_long = false;             ///< runs only with --full, or by name
  std::vector<std::string> data{};  ///< the files of reference_file() that it needs
};

/// The path of a public data set that is not part of Septa, under $SEPTA_REFERENCE_DATA.
std::string reference_file(const std::string& name);

using Benchmarks = std::vector<Benchmark>;

// One family to a file. verify.cpp lists them.
Benchmarks conduction_benchmarks();
Benchmarks nonlinear_benchmarks();
Benchmarks tensor_benchmarks();
Benchmarks electrode_benchmarks();
Benchmarks convergence_benchmarks();
Benchmarks exact_flow_benchmarks();
Benchmarks lid_cavity_benchmarks();
Benchmarks convection_benchmarks();
Benchmarks cylinder_benchmarks();
Benchmarks solid_benchmarks();
Benchmarks sphere_benchmarks();
Benchmarks rotation_benchmarks();
Benchmarks turbulence_benchmarks();
Benchmarks grid_turbulence_benchmarks();
Benchmarks groundwater_benchmarks();
Benchmarks water_table_benchmarks();
Benchmarks two_phase_benchmarks();
Benchmarks transport_benchmarks();
Benchmarks stokes_benchmarks();
Benchmarks mantle_benchmarks();

/// Runs those of `benchmarks` that `options` asks for, and returns the exit status.
int run_benchmarks(const Benchmarks& benchmarks, const VerifyOptions& options, std::ostream& out);

}  // namespace septa::verification
