#include <fmt/format.h>

#include <cmath>

#include "bench/benchmarks.hpp"
#include "bench/program.hpp"

namespace septa::bench {
namespace {

/// The floor is that of a step built on cuFFT: 37 values a cell in each of three stages.
Row row_of(const std::string& name, const Summary& summary, bool is_single = false) {
  const double cells = summary["cells"];
  return {name, seconds_a_step(summary), 3 * 37 * (is_single ? 4 : 8) * cells, std::nullopt,
          fmt::format("{:.3f} ns and {:.0f} bytes a cell", 1e9 * seconds_a_step(summary) / cells,
                      summary["peak_bytes"].get<double>() / cells)};
}

/// Early on, the vortex loses energy at 0.75 ν, rising as 1 + 5t²/48 (Taylor and Green, 1937).
Summary run_taylor_green(const Options& options, int edge, int steps, const std::string& output,
                         bool is_single = false) {
  const double end = std::min(steps * 0.005, 0.5);
  Summary summary =
      run_septa(options, fmt::format(R"(
grid: {{cells: [{0}, {0}, {0}], size: [2*pi, 2*pi, 2*pi], periodic: [x, y, z]}}
flow:
  model: navier-stokes
  viscosity: 1/1600
  initial: [sin(x)*cos(y)*cos(z), -cos(x)*sin(y)*cos(z), 0]
time: {{end: {1}, step: {1} / {2}}}
output: {3}
precision: {4})",
                                     edge, end, steps, output, is_single ? "single" : "double"));
  const double loss = 0.75 / 1600 * end * (1 + 5 * end * end / 144);
  require_close("Taylor-Green",
                std::abs((0.125 - summary["kinetic_energy"].get<double>()) / loss - 1), 0.01);
  require_close("Taylor-Green", summary["max_divergence"], is_single ? 1e-4 : 1e-11);
  return summary;
}

/// `has_eddies` adds a subgrid model and a scalar.
Row channel_row(const Options& options, bool has_eddies, bool is_single) {
  const int edge = options.edge;
  const Int3 cells{options.on_gpu ? 2 * edge : edge, edge, edge};
  const Summary summary = run_septa(
      options,
      fmt::format(R"yaml(
grid: {{cells: [{}, {}, {}], size: [4*pi, 4*pi/3, 2], periodic: [x, y], stretch: {{z: {{tanh: 2.5}}}}}}
flow:
  model: navier-stokes
  viscosity: 1/2800
  bulk_velocity: 1
  initial: [1.5*z*(2 - z)*(1 + 0.1*noise(1)), 0, 0]
  subgrid: {}
scalars: {}
precision: {}
time: {{end: {} * 2 / {}, step: 2 / {}}}
output: {{fields: []}})yaml",
                  cells[0], cells[1], cells[2], has_eddies ? "amd" : "none",
                  has_eddies ? "{T: {diffusivity: 1/2000, initial: z/2, boundaries: {zmin: {value: "
                               "0}, zmax: {value: 1}}}}"
                             : "{}",
                  is_single ? "single" : "double", options.on_gpu ? 100 : 30, cells[0], cells[0]));
  require_close("the channel", std::abs(summary["fields"]["u"]["mean"].get<double>() - 1),
                is_single ? 1e-6 : 1e-12);
  require_close("the channel", summary["max_divergence"], is_single ? 1e-3 : 1e-9);
  Row row = row_of(fmt::format("channel step, {}x{}x{}{}{}", cells[0], cells[1], cells[2],
                               has_eddies ? ", amd and a scalar" : "", is_single ? ", single" : ""),
                   summary, is_single);
  const bool implicit = summary["plan"].dump().find("implicit along z") != std::string::npos;
  row.remark += implicit ? ", implicit along z" : ", explicit";
  return row;
}

}  // namespace

void taylor_green(const Options& options, const Table& table) {
  const auto measure = [&](int edge, int steps, bool is_single) {
    table.add(row_of(fmt::format("Taylor-Green step, {}^3{}", edge, is_single ? ", single" : ""),
                     run_taylor_green(options, edge, steps, "{fields: []}", is_single), is_single));
  };
  for (const bool is_single : {false, true})
    measure(options.on_gpu ? 2 * options.edge : options.edge, 30, is_single);
  if (options.on_gpu) measure(64, 2000, false);
}

void channel(const Options& options, const Table& table) {
  table.add(channel_row(options, false, false));
  for (const bool is_single : {false, true}) table.add(channel_row(options, true, is_single));
}

void frames(const Options& options, const Table& table) {
  const int steps = options.on_gpu ? 1000 : 200;
  const Summary without = run_taylor_green(options, options.edge, steps, "{fields: []}");
  const Summary with = run_taylor_green(options, options.edge, steps,
                                        fmt::format("{{every: 0.5 * 100 / {}}}", steps));
  table.add({fmt::format("Taylor-Green step, {}^3, with frames", options.edge),
             seconds_a_step(with), 0, std::nullopt,
             fmt::format("a frame every 100 steps adds {:.1f}%",
                         100 * (seconds_a_step(with) / seconds_a_step(without) - 1))});
}

}  // namespace septa::bench
