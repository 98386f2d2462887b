#include "solver/simulation/simulation.hpp"

#include <fmt/format.h>

#include "kernels/error.hpp"
#include "solver/simulation/grid_simulation.hpp"

namespace septa {
namespace {

template <class B>
std::unique_ptr<Simulation> make_on(const Problem& problem, const Communicator& communicator,
                                    std::optional<Int3> parts) {
  const double needed = estimate_memory(problem, communicator.size());
  const auto available = static_cast<double>(B::free_bytes());
  if (needed > available)
    throw ResourceError(fmt::format(
        "the case needs about {:.3g} GB{}, but the {} has {:.3g} GB free. Use fewer cells{}.",
        1e-9 * needed, communicator.size() > 1 ? " for each rank" : "",
        B::is_gpu ? "GPU" : "machine", 1e-9 * available, B::is_gpu ? ", or --device cpu" : ""));
  return std::make_unique<GridSimulation<B>>(problem, communicator, parts);
}

}  // namespace

std::optional<Simulation::Ending> Simulation::ending() const {
  const TimeSettings& settings = problem().time.value();
  if (settings.steady && unsteadiness() < *settings.steady) return Ending::steady;
  if (time() >= settings.end) return Ending::end;
  if (settings.max_steps && steps() >= *settings.max_steps) return Ending::max_steps;
  return std::nullopt;
}

void Simulation::advance_to(double target, const std::function<bool()>& goes_on) {
  while (time() < target) {
    step(target);
    if ((goes_on && !goes_on()) || ending().value_or(Ending::end) != Ending::end) return;
  }
}

std::unique_ptr<Simulation> make_simulation(const Problem& problem, Device device,
                                            const Communicator& communicator,
                                            std::optional<Int3> parts) {
  [[maybe_unused]] const bool on_gpu =
      choose_device(device, estimate_effort(problem, communicator.size())).on_gpu();
#ifdef SEPTA_HAS_CUDA
  if (on_gpu) return make_on<Cuda>(problem, communicator, parts);
#endif
  return make_on<Cpu>(problem, communicator, parts);
}

std::size_t held_device_bytes() {
#ifdef SEPTA_HAS_CUDA
  return Cpu::memory_use().current + Cuda::memory_use().current;
#else
  return Cpu::memory_use().current;
#endif
}

std::size_t peak_device_bytes() {
#ifdef SEPTA_HAS_CUDA
  if (Cuda::memory_use().peak > 0) return Cuda::memory_use().peak;
#endif
  return Cpu::memory_use().peak;
}

}  // namespace septa
