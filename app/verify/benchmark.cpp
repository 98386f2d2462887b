#include "app/verify/benchmark.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <ostream>

#include "inputs/words.hpp"
#include "kernels/error.hpp"

namespace septa::verification {
namespace {

Benchmarks choose(const Benchmarks& benchmarks, const VerifyOptions& options) {
  Benchmarks chosen;
  inputs::Words known;
  for (const Benchmark& benchmark : benchmarks) {
    known.push_back(benchmark.name);
    if (options.names.empty() && (options.full || !benchmark.is_long)) chosen.push_back(benchmark);
  }
  for (const std::string& name : options.names) {
    const auto found = inputs::find_word(name, known);
    if (!found)
      throw InputError(fmt::format("There is no benchmark '{}'.{} The benchmarks are {}.", name,
                                   inputs::suggest(name, known), inputs::join(known)));
    chosen.push_back(benchmarks[*found]);
  }
  return chosen;
}

/// Empty if all its data is there.
std::string what_is_missing(const Benchmark& benchmark) {
  for (const std::string& name : benchmark.data)
    if (!std::filesystem::exists(reference_file(name)))
      return fmt::format("{} needs {}, under the folder that SEPTA_REFERENCE_DATA names.",
                         benchmark.name, name);
  return {};
}

bool passes(const Benchmark& benchmark, Device device, std::ostream& out) {
  out << fmt::format("{}: {}\n", benchmark.name, benchmark.summary) << std::flush;
  Checks checks;
  try {
    checks = benchmark.run(device);
  } catch (const NumericalError& error) {
    out << "  FAILED: " << error.what() << "\n\n";
    return false;
  }
  out << fmt::format("  {:<42}{:>15}{:>15}{:>10}{:>11}\n", "", "computed", "reference", "error",
                     "tolerance");
  for (const Check& check : checks)
    out << fmt::format("  {:<42}{:>15.8g}{:>15.8g}{:>10.1e}{:>11.1e}  {}\n", check.quantity,
                       check.computed, check.reference, check.error(), check.tolerance,
                       check.holds() ? "ok" : "FAILED");
  out << '\n';
  return !checks.empty() && std::all_of(checks.begin(), checks.end(), std::mem_fn(&Check::holds));
}

}  // namespace

std::string reference_file(const std::string& name) {
  const char* folder = std::getenv("SEPTA_REFERENCE_DATA");
  return std::filesystem::absolute(std::filesystem::path(folder == nullptr ? "." : folder) / name)
      .string();
}

Check worst(const Checks& checks) {
  return std::ranges::max(checks, {}, [](const Check& check) {
    return std::isnan(check.error()) ? HUGE_VAL : check.error() / check.tolerance;
  });
}

int run_benchmarks(const Benchmarks& benchmarks, const VerifyOptions& options, std::ostream& out) {
  Benchmarks chosen;
  inputs::Words skipped;
  for (const Benchmark& benchmark : choose(benchmarks, options)) {
    const std::string missing = what_is_missing(benchmark);
    if (!missing.empty() && !options.names.empty()) throw InputError(missing);
    missing.empty() ? chosen.push_back(benchmark) : skipped.push_back(missing);
  }
  inputs::Words failed;
  for (const Benchmark& benchmark : chosen)
    if (!passes(benchmark, options.device, out)) failed.push_back(benchmark.name);
  out << fmt::format("{} of {} benchmarks passed.", chosen.size() - failed.size(), chosen.size());
  if (!failed.empty()) out << " Failed: " << inputs::join(failed) << '.';
  for (const std::string& missing : skipped) out << " Skipped: " << missing;
  out << std::endl;
  return failed.empty() ? 0 : 1;
}

}  // namespace septa::verification
