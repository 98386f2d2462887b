#include "app/verify/verify.hpp"

#include "kernels/error.hpp"

namespace septa {

int verify(const VerifyOptions& /*options*/) {
  throw InputError("This build holds no benchmarks to verify.");
}

}  // namespace septa
