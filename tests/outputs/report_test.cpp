#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "outputs/report/bitmap.hpp"
#include "outputs/report/scale.hpp"
#include "outputs/report/trace.hpp"

namespace septa::report {
namespace {

std::string labels_of(const Scale& scale) {
  std::string labels;
  for (const Tick& tick : scale.ticks(5)) labels += tick.label + ' ';
  return labels;
}

bool holds(const Trace& trace, double x) {
  return std::ranges::count(trace.samples(), x, &Sample::x) == 1;
}

}  // namespace

TEST_CASE("ticks are round, and tell close values apart") {
  using Kind = Scale::Kind;
  CHECK(labels_of({{-0.3, 0.6}, Kind::linear}) == "-0.2 0 0.2 0.4 0.6 ");
  CHECK(labels_of({{1000.0001, 1000.0006}, Kind::linear}) ==
        "1000.0001 1000.0002 1000.0003 1000.0004 1000.0005 1000.0006 ");
  CHECK(labels_of({{0, NAN, 1e-16, 1e-8}, Kind::logarithmic}) == "1e-16 1e-14 1e-12 1e-10 1e-8 ");
}

TEST_CASE("a scale survives any range") {
  using Limits = std::numeric_limits<double>;
  const std::vector<std::vector<double>> ranges{{},
                                                {0},
                                                {NAN, HUGE_VAL},
                                                {1, 1 + Limits::epsilon()},
                                                {0, Limits::denorm_min()},
                                                {Limits::max()},
                                                {Limits::lowest(), Limits::max()}};
  for (const std::vector<double>& values : ranges)
    for (const auto kind : {Scale::Kind::linear, Scale::Kind::logarithmic}) {
      const Scale scale(values, kind);
      const std::size_t count = scale.ticks(5).size();
      CHECK((count >= 2 && count <= 6));
      for (const double value : values)
        if (scale.can_show(value)) CHECK((scale.share(value) >= 0 && scale.share(value) <= 1));
    }
}

TEST_CASE("a thinned trace keeps its ends, spikes, gaps and long steps") {
  Trace trace;
  for (int n = 0; n < 100000; ++n) {
    double y = std::sin(n);
    if (n == 1234) y = 5;
    if (n == 1235) y = -5;
    if (n == 1236) y = NAN;
    trace.add(n, y);
  }
  for (int n = 1; n <= 20; ++n) trace.add(1e6 * n, 0);
  for (int n = 1; n <= 5000; ++n) trace.add(2e7 + n, 0);

  CHECK(trace.samples().size() <= Trace::most_samples);
  CHECK(std::ranges::is_sorted(trace.samples(), {}, &Sample::x));
  for (const double x : {0.0, 1234.0, 1235.0, 1236.0, 2e7 + 5000}) CHECK(holds(trace, x));
  for (int n = 1; n < 20; ++n) CHECK(holds(trace, 1e6 * n));
}

TEST_CASE("data URLs hold the test vectors of RFC 4648") {
  CHECK(data_url("foob") == "data:image/png;base64,Zm9vYg==");
  CHECK(data_url("fooba") == "data:image/png;base64,Zm9vYmE=");
  CHECK(data_url("foobar") == "data:image/png;base64,Zm9vYmFy");
}

}  // namespace septa::report
