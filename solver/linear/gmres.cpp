#include <stdexcept>

#include "kernels/launch.hpp"
#include "solver/linear/krylov.hpp"

namespace septa {

template <class B>
std::unique_ptr<KrylovMethod<B>> make_gmres(const Subdomain& /*domain*/, int /*restart*/) {
  throw std::logic_error("gmres is not built");
}

template std::unique_ptr<KrylovMethod<CompiledBackend>> make_gmres(const Subdomain&, int);

}  // namespace septa
