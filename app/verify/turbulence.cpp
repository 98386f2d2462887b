// Turbulent flows, against spectral simulations. Most need a GPU to end in minutes.

#include <fmt/format.h>

#include "app/verify/benchmark.hpp"
#include "app/verify/solution.hpp"

namespace septa::verification {
namespace {

constexpr double agreement = 0.02;

/// The reference is that of the First International Workshop on High-Order CFD Methods (2012),
/// case C3.5.
Checks taylor_green(Device device) {
  const Solution box("taylor-green", {"parameters.n=512"}, device);
  const Curve dissipation = box.total("dissipation");
  const Curve spectral{{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10},
                       {0.000468743, 0.000518821, 0.000707564, 0.00112652, 0.00206624, 0.0041271,
                        0.00553099, 0.00736477, 0.0103729, 0.0128545, 0.0112721}};
  return {illustrated(
      within_share("peak dissipation", dissipation.largest(), 0.0128575, agreement),
      {"dissipation", "time", dissipation, "High-Order CFD Workshop (2012)", spectral})};
}

Checks taylor_green_single(Device device) {
  const auto peak = [&](const std::string& precision) {
    return Solution("taylor-green", {"parameters.n=256", "precision=" + precision}, device)
        .total("dissipation")
        .largest();
  };
  return {within_share("peak dissipation, against double", peak("single"), peak("double"), 0.005)};
}

struct MeanVelocity {
  double from_wall;  ///< in half-heights
  double value;      ///< in friction velocities
};

/// Moser, Kim and Mansour (1999), Phys. Fluids 11, 943-945: every second point from y+ = 2 on.
constexpr std::array<MeanVelocity, 30> published_profile{
    {{0.010823, 1.9148}, {0.019215, 3.3632}, {0.029969, 5.1133}, {0.04306, 6.9892},
     {0.058456, 8.7741}, {0.07612, 10.311},  {0.096011, 11.55},  {0.11808, 12.52},
     {0.14227, 13.276},  {0.16853, 13.87},   {0.19679, 14.349},  {0.22699, 14.75},
     {0.25905, 15.101},  {0.29289, 15.419},  {0.32844, 15.714},  {0.36561, 15.993},
     {0.4043, 16.26},    {0.44443, 16.515},  {0.4859, 16.756},   {0.5286, 16.985},
     {0.57244, 17.2},    {0.61732, 17.4},    {0.66311, 17.585},  {0.70972, 17.756},
     {0.75702, 17.911},  {0.80491, 18.045},  {0.85327, 18.154},  {0.90198, 18.235},
     {0.95093, 18.285},  {1, 18.301}}};

/// The same at Re_tau 590: every fourth point from y+ = 3.6 on.
constexpr std::array<MeanVelocity, 30> faster_profile{
    {{0.006093, 3.5272}, {0.012699, 6.8174}, {0.021683, 9.8142}, {0.033024, 11.895},
     {0.046694, 13.233}, {0.062661, 14.131}, {0.080886, 14.789}, {0.10133, 15.321},
     {0.12393, 15.786},  {0.14864, 16.214},  {0.17541, 16.616},  {0.20416, 16.995},
     {0.23483, 17.358},  {0.26735, 17.705},  {0.30162, 18.038},  {0.33758, 18.362},
     {0.37514, 18.676},  {0.4142, 18.982},   {0.45467, 19.269},  {0.49646, 19.539},
     {0.53946, 19.794},  {0.58357, 20.035},  {0.62868, 20.258},  {0.67469, 20.464},
     {0.72148, 20.653},  {0.76894, 20.826},  {0.81696, 20.979},  {0.86542, 21.105},
     {0.9142, 21.198},   {0.96319, 21.251}}};

struct PublishedChannel {
  double friction_reynolds;
  double bulk_reynolds;
  std::span<const MeanVelocity> profile;
};

/// `developed` is when the case starts to average.
Checks compare_channel(const Solution& flow, const PublishedChannel& published, double developed,
                       double share) {
  const auto& [friction_reynolds, bulk_reynolds, profile] = published;
  // On average, the force that holds the bulk velocity balances the stress on the walls.
  const double friction_velocity = std::sqrt(flow.total("driving_force_x").from(developed).mean());
  const Curve mean = flow.profile("mean", "u");
  Checks points;
  Comparison curves{"U+", "y+", {}, "Moser, Kim and Mansour (1999)", {}};
  for (const auto& [from_wall, value] : profile) {
    const double both_halves = (mean.at(from_wall - 1) + mean.at(1 - from_wall)) / 2;
    points.push_back(within_share(fmt::format("U+, worst of {} points: y+ = {:.1f}", profile.size(),
                                              from_wall * friction_reynolds),
                                  both_halves / friction_velocity, value, share));
    curves.computed.add(from_wall * friction_reynolds, points.back().computed);
    curves.reference.add(from_wall * friction_reynolds, value);
  }
  return {within_share("Re_tau", friction_velocity * bulk_reynolds, friction_reynolds, share),
          illustrated(worst(points), curves)};
}

Checks channel(Device device) {
  return compare_channel(Solution("channel", {with_cells(128)}, device),
                         {178.12, 178.12 * 15.68, published_profile}, 150, agreement);
}

Checks channel_les(Device device) {
  const Solution flow("channel-les",
                      {with_cells(48), "grid.stretch.z.tanh=2.2", "flow.boundaries.default=wall"},
                      device);
  return compare_channel(flow, {587.19, 10953, faster_profile}, 100, 0.05);
}

/// From y+ = 27 on, above the first centre. A law that is applied at the first cell leaves
/// a mismatch in the logarithmic layer, so it is held to 10%.
Checks channel_wall_law(Device device) {
  return compare_channel(Solution("channel-les", {with_cells(48)}, device),
                         {587.19, 10953, std::span(faster_profile).subspan(4)}, 100, 0.1);
}

/// Haertel, Meiburg and Necker (2000), J. Fluid Mech. 418, 189-212. The speed is the mean up to
/// three depths from the gate: from two between walls, and from two and a half with slip.
Checks lock_exchange(Device device) {
  const auto speed = [&](const std::string& sides, const std::string& first_probe, double way) {
    const Solution flow("lock-exchange", {with_cells(128), "flow.boundaries.default=" + sides},
                        device);
    const auto arrival = [&](const std::string& probe) {
      const std::vector<double> times = flow.probe(probe, "density").rises_through(0.5);
      return times.empty() ? NAN : times.front();
    };
    return way / (arrival("c") - arrival(first_probe));
  };
  return {
      within_share("speed of the front, between walls", speed("wall", "a", 2), 0.574, agreement),
      within_share("the same with slip", speed("slip", "b", 1), 0.675, agreement)};
}

}  // namespace

Benchmarks turbulence_benchmarks() {
  return {{.name = "taylor-green",
           .summary = "transition at Re 1600 on 512^3 cells, against a spectral solution",
           .run = taylor_green,
           .is_long = true},
          {.name = "channel",
           .summary = "Re_tau 180 on 256 x 192 x 128 cells, against Moser, Kim and Mansour",
           .run = channel,
           .is_long = true},
          {.name = "taylor-green-single",
           .summary = "the same transition on 256^3 cells, in single precision and in double",
           .run = taylor_green_single,
           .is_long = true},
          {.name = "channel-les",
           .summary = "Re_tau 590 by large eddies, against Moser, Kim and Mansour",
           .run = channel_les,
           .is_long = true},
          {.name = "channel-wall-law",
           .summary = "the same on an even grid, with the law of the wall",
           .run = channel_wall_law,
           .is_long = true},
          {.name = "lock-exchange",
           .summary = "the speed of gravity currents, against Haertel, Meiburg and Necker",
           .run = lock_exchange,
           .is_long = true}};
}

}  // namespace septa::verification
