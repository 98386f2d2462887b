#pragma once

#include <memory>

#include "bench/harness.hpp"
#include "bench/serial.hpp"
#include "solver/linear/operator.hpp"

namespace septa::bench::cusparse {

struct TriangularSeconds {
  double analysis = 0;
  double solve = 0;
};

/// Median times of SpSV with a lower triangle. `verify` sees the answer first.
TriangularSeconds time_triangular(const HostCsr& matrix, const std::vector<double>& b,
                                  const std::function<void(const std::vector<double>&)>& verify);

/// A symmetric matrix that is multiplied by SpMV, and preconditioned by csric02 and two SpSV.
/// refresh() runs every analysis and the factorisation, of the matrix + `shift` × its diagonal.
class Ic0System : public Operator<Cuda>, public Preconditioner<Cuda> {};
std::unique_ptr<Ic0System> make_ic0_system(const Subdomain& domain, const HostCsr& matrix,
                                           double shift);

}  // namespace septa::bench::cusparse
