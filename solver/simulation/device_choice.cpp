#include "solver/simulation/device_choice.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "kernels/backend.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/error.hpp"
#include "solver/simulation/simulation.hpp"

namespace septa {
namespace {

double expected_steps(const Problem& problem) {
  if (!problem.time) return problem.flow.model == FlowModel::navier_stokes ? 100 : 1;
  const TimeSettings& time = *problem.time;
  const Int3 cells = problem.grid.cells();
  const bool is_explicit = advances_in_stages(problem) || time.scheme == Scheme::explicit_steps;
  // An explicit step crosses about a cell, and a run the grid some ten times.
  const double adaptive = is_explicit ? 10.0 * std::ranges::max(cells) : 200;
  const double steps = time.step ? time.end / *time.step : adaptive;
  return time.max_steps ? std::min(steps, static_cast<double>(*time.max_steps)) : steps;
}

/// For a cell in a step, or in a steady solve: the middle of what the shipped cases take.
double seconds_of_step(const Problem& problem) {
  const FlowModel flow = problem.flow.model;
  const auto scalars = static_cast<double>(problem.scalars.size());
  if (flow == FlowModel::two_phase) return 1.5e-6;
  if (advances_in_stages(problem)) {
    if (flow == FlowModel::prescribed) return 4e-7 * scalars;
    return problem.solids.empty() && problem.active.is_constant() ? 1.3e-7 : 3e-7;
  }
  const auto resting = static_cast<double>(std::ranges::count_if(
      coupled_sets(problem),
      [&](const std::vector<int>& set) { return is_elliptic(problem, set); }));
  const double fields = resting + (flow == FlowModel::darcy ? 1 : 0);
  const double carried = scalars - resting;
  const double stokes = flow == FlowModel::stokes ? 1 : 0;
  if (!problem.time) return 3e-6 * fields + 1.5e-5 * carried + 2e-5 * stokes;
  const Scheme scheme = problem.time->scheme;
  const bool solves = scheme != Scheme::adi && scheme != Scheme::explicit_steps;
  return (solves ? 2.5e-7 : 3e-8) * fields + 1.5e-6 * carried + 1e-5 * stokes;
}

/// The driver's control file, on Linux and under WSL. Asking CUDA would take longer than many runs.
bool machine_has_gpu() {
  return ::access("/dev/nvidiactl", F_OK) == 0 || ::access("/dev/dxg", F_OK) == 0;
}

/// Empty if nothing stands in the way.
std::string obstacle_to_gpu([[maybe_unused]] double bytes) {
#ifdef SEPTA_HAS_CUDA
  if (!Cuda::available()) return Cuda::why_unavailable();
  const auto available = static_cast<double>(Cuda::free_bytes());
  if (bytes <= available) return "";
  return fmt::format("the case needs about {:.3g} GB, and it has {:.3g} GB free", 1e-9 * bytes,
                     1e-9 * available);
#else
  return "this build has no GPU back end";
#endif
}

}  // namespace

Effort estimate_effort(const Problem& problem, int ranks) {
  return {static_cast<double>(problem.grid.cell_count()) / ranks,
          expected_steps(problem) * seconds_of_step(problem), estimate_memory(problem, ranks)};
}

Effort effort_of_sparse_solve(double rows, double entries) {
  // Krylov methods need about as many iterations as a mesh has nodes across.
  return {rows, std::sqrt(rows) * 3e-9 * entries / rows, 60 * entries};
}

bool is_quicker_on_gpu(const Effort& effort, int threads) {
  constexpr double gpu_start = 0.3;
  // A GPU's launches and waits cost what this many cells cost one CPU thread, in every model.
  constexpr double gpu_latency_in_cells = 4000;
  constexpr double gpu_speed_up = 200;
  const double cpu_speed_up =
      std::clamp(std::sqrt(effort.cells / 5000), 1.0, std::pow(threads, 0.6));
  const double on_cpu = effort.seconds_per_cell * effort.cells / cpu_speed_up;
  const double on_gpu =
      gpu_start + effort.seconds_per_cell * (gpu_latency_in_cells + effort.cells / gpu_speed_up);
  return on_gpu < on_cpu;
}

DeviceChoice choose_device(Device wanted, const Effort& effort) {
  cpu::fit_team_to(effort.cells);
  if (wanted == Device::cpu) return {};
  if (wanted == Device::gpu) {
    if (const std::string obstacle = obstacle_to_gpu(0); !obstacle.empty())
      throw ResourceError(fmt::format("there is no usable GPU: {}. Use --device cpu.", obstacle));
    return {Device::gpu, ""};
  }
  const bool is_quicker = is_quicker_on_gpu(effort, cpu::thread_limit());
  const std::string reason =
      is_quicker ? obstacle_to_gpu(effort.bytes) : "this is too little work to gain from it";
  if (reason.empty()) return {Device::gpu, ""};
  if (!machine_has_gpu()) return {};
  return {Device::cpu, "the GPU stays idle, since " + reason, is_quicker};
}

}  // namespace septa
