#include "solver/finite_volume/assembly.hpp"

#include "solver/finite_volume/laws.hpp"

namespace septa {

template struct Assembly<CompiledBackend, ScalarLaw<false>>;
template struct Assembly<CompiledBackend, ScalarLaw<true>>;
template struct Assembly<CompiledBackend, LatentHeatLaw>;
template struct Assembly<CompiledBackend, Linearisation>;

}  // namespace septa
