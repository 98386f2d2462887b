#pragma once

#include <cmath>
#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "app/verify/verify.hpp"

namespace septa::verification {

/// A computed value beside what theory or a publication says it should be.
struct Check {
  std::string quantity;
  double computed = 0;
  double reference = 0;
  double tolerance = 0;  ///< on the absolute error

  double error() const { return std::abs(computed - reference); }
  /// False for NaN.
  bool holds() const { return error() <= tolerance; }
};

using Checks = std::vector<Check>;

struct Benchmark {
  std::string name;
  std::string summary;
  std::function<Checks(Device)> run;
  bool is_long = false;  ///< runs only with --full, or by name
};

using Benchmarks = std::vector<Benchmark>;

// One family to a file. verify.cpp lists them.
Benchmarks conduction_benchmarks();
Benchmarks tensor_benchmarks();
Benchmarks electrode_benchmarks();
Benchmarks convergence_benchmarks();

/// Runs those of `benchmarks` that `options` asks for, and returns the exit status.
int run_benchmarks(const Benchmarks& benchmarks, const VerifyOptions& options, std::ostream& out);

}  // namespace septa::verification
