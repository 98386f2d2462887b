#pragma once

#include <memory>

#include "bench/serial.hpp"
#include "solver/linear/settings.hpp"

namespace septa::bench::cusparse {

/// Where the sums of a method live, and so whether the host waits for each one.
enum class Scalars { on_host, on_device };

/// CG and BiCGStab as a user of cuSPARSE and cuBLAS writes them: one call for each operation.
class LibraryKrylov {
 public:
  /// Puts the system on the device.
  LibraryKrylov(const HostCsr& matrix, const std::vector<double>& b);

  /// Sets up, solves from zero to a residual norm of `target`, and returns the iterations.
  int solve(Method method, bool jacobi, Scalars scalars, double target);
  std::vector<double> solution() const;

 private:
  struct System;
  std::shared_ptr<System> system_;
};

}  // namespace septa::bench::cusparse
