#include <doctest/doctest.h>

#include <sstream>

#include "app/verify/benchmark.hpp"
#include "app/verify/solution.hpp"
#include "kernels/error.hpp"

namespace septa::verification {
namespace {

Benchmark giving(const std::string& name, const Checks& checks, bool is_long = false) {
  return {name, "", [=](Device) { return checks; }, is_long};
}

int status_of(const Benchmarks& benchmarks, const VerifyOptions& options = {}) {
  std::ostringstream out;
  return run_benchmarks(benchmarks, options, out);
}

}  // namespace

TEST_CASE("one value out of tolerance fails the run, and the rest still run") {
  std::ostringstream out;
  const Benchmarks benchmarks{giving("first", {{"near", 1, 1, 0}, {"far", 2.75, 2.5, 0.125}}),
                              giving("second", {{"near", 1.1, 1, 0.2}})};
  CHECK(run_benchmarks(benchmarks, {}, out) == 1);
  for (const char* part :
       {"2.75", " 2.5 ", "2.5e-01", "1.2e-01  FAILED", "1 of 2", "Failed: first."})
    CHECK_MESSAGE(out.str().find(part) != std::string::npos, part);
  CHECK(status_of({benchmarks[1]}) == 0);
}

TEST_CASE("NaN, divergence and an empty benchmark all fail") {
  CHECK(status_of({giving("a", {{"value", NAN, 1, 1}})}) == 1);
  CHECK(status_of({giving("a", {{"value", 1, 1, NAN}})}) == 1);
  CHECK(status_of({giving("a", {{"order", observed_order(0, 0), 2, 0.1}})}) == 1);
  CHECK(status_of({giving("a", {})}) == 1);
  CHECK(status_of({{"a", "", [](Device) -> Checks { throw NumericalError("diverged"); }}}) == 1);
}

TEST_CASE("long benchmarks run with --full or by name") {
  const Benchmarks benchmarks{giving("short", {{"", 1, 1, 0}}),
                              giving("long", {{"", 1, 2, 0}}, true)};
  CHECK(status_of(benchmarks) == 0);
  CHECK(status_of(benchmarks, {.names = {}, .full = true}) == 1);
  CHECK(status_of(benchmarks, {.names = {"long"}}) == 1);
  CHECK(status_of(benchmarks, {.names = {"short"}, .full = true}) == 0);
  CHECK_THROWS_WITH_AS(status_of(benchmarks, {.names = {"shrot"}}),
                       doctest::Contains("short, long"), InputError);
}

TEST_CASE("error norms see a wrong field and a single NaN") {
  const Solution wall("layered-wall", {"scalars.T.boundaries.xmax.value=20"}, Device::cpu);
  const ErrorNorms offset = wall.error("T", [](Point) { return 23.0; });
  CHECK(offset.rms == doctest::Approx(3));
  CHECK(offset.largest == doctest::Approx(3));
  CHECK(std::isnan(wall.error("T", [](Point at) { return at[0] < 0.005 ? NAN : 20.0; }).largest));
}

}  // namespace septa::verification
