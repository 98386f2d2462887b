#include "bench/workloads.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/program.hpp"

namespace septa::bench {
namespace {

/// Each case sets its size by the parameter n, which is written for a GPU and the default edge.
std::string resized(std::string text, const Options& options, int divisor = 1) {
  const std::size_t start = text.find("n: ", text.find("parameters:")) + 3;
  std::size_t digits = 0;
  const int n = std::stoi(text.substr(start), &digits);
  const int scaled = n * options.edge / (options.on_gpu ? 256 : 512) / divisor;
  return text.replace(start, digits, std::to_string(std::max(scaled / 2 * 2, 12)));
}

/// Solves 10,000 times as tight, and steps half as long.
std::string tightened(std::string text) {
  const std::string time = "\ntime: {";
  if (const std::size_t at = text.find(time); at != std::string::npos)
    text.insert(at + time.size(), "tolerance: 1.25e-6, cfl: 0.45, ");
  return text + "solver: {tolerance: 1e-12}\n";
}

/// The largest difference in the kinetic energy, or in a scalar's mean as a share of its range.
double difference(const Summary& found, const Summary& tight) {
  double largest = 0;
  if (const double energy = tight.value("kinetic_energy", 0.0); energy > 0)
    largest = std::abs(found["kinetic_energy"].get<double>() / energy - 1);
  for (const auto& [name, field] : tight["fields"].items()) {
    const double range = field["max"].get<double>() - field["min"].get<double>();
    const double miss = found["fields"][name]["mean"].get<double>() - field["mean"].get<double>();
    if (tight["diffusive_flux"].contains(name)) largest = std::max(largest, std::abs(miss) / range);
  }
  return largest;
}

void measure_workload(const ShippedCase& workload, const Options& options, const Table& table) {
  const Summary summary = run_septa(options, resized(workload.text, options));
  for (const Summary& error : summary.value("balance", Summary::object()))
    require_close(workload.name + "'s budget", error, 1e-4);
  require_close(workload.name + "'s divergence", summary.value("max_divergence", 0.0), 1e-3);

  // The tight run would take several times as long, so these two have a third of the cells an axis.
  const std::string smaller = resized(workload.text, options, 3);
  const double error =
      difference(run_septa(options, smaller), run_septa(options, tightened(smaller)));
  require_close(workload.name + " at default tolerances", error,
                summary["steps"] > 1 ? 1e-3 : 1e-6);

  const double setup = summary["seconds"]["setup"];
  const double stepping = summary["seconds"]["stepping"];
  table.add(
      {workload.name, setup + stepping, 0, std::nullopt,
       fmt::format(
           "{:.0f} ms of set-up; {} cells, {} steps, {:.0f} bytes a cell; {:.0e} from a tight run",
           1e3 * setup, summary["cells"].get<Index>(), summary["steps"].get<Index>(),
           summary["bytes_per_cell"].get<double>(), error)});
}

}  // namespace

Benchmarks workload_benchmarks() {
  Benchmarks all;
  for (const ShippedCase& workload : workload_cases())
    all.push_back({workload.name,
                   [&workload](const Options& options, const Table& table) {
                     measure_workload(workload, options, table);
                   },
                   "workloads"});
  return all;
}

}  // namespace septa::bench
