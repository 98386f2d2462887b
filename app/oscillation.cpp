#include "app/oscillation.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "kernels/transforms.hpp"

namespace septa {
namespace {

// Times are counted in spans here.
using Spans = std::span<const SignalSpan>;

SignalSpan signal_between(Spans spans, double from, double to) {
  const auto first = static_cast<std::size_t>(std::max(from, 0.0));
  const auto end = std::min(static_cast<std::size_t>(std::ceil(to)), spans.size());
  const auto average = [&](auto value) {
    double sum = 0;
    for (std::size_t n = first; n < end; ++n) {
      const auto begin = static_cast<double>(n);
      sum += (std::min(begin + 1, to) - std::max(begin, from)) * value(spans[n]);
    }
    return sum / (to - from);
  };
  const double mean = average([](const SignalSpan& span) { return span.mean; });
  return {mean, average([&](const SignalSpan& span) {
            return span.variance + std::pow(span.mean - mean, 2);
          })};
}

/// The highest peak of the periodogram under a Hann window, between its points by a parabola. NaN
/// for a drift, for rounding, and for a signal that is too fast for the spans.
double dominant_period(Spans spans, double scale) {
  const auto count = static_cast<double>(spans.size());
  if (count < 8) return NAN;
  const SignalSpan whole = signal_between(spans, 0, count);
  double unseen = 0;
  for (const SignalSpan& span : spans) unseen += span.variance / count;
  if (!(std::sqrt(whole.variance) > 1e-7 * scale && unseen < whole.variance / 2)) return NAN;

  const auto window = [&](std::size_t n) {
    return std::pow(std::sin(std::numbers::pi * (static_cast<double>(n) + 0.5) / count), 2);
  };
  double level = 0;
  for (std::size_t n = 0; n < spans.size(); ++n) level += 2 * window(n) * spans[n].mean / count;
  std::vector<double> values(std::bit_ceil(4 * spans.size()));
  for (std::size_t n = 0; n < spans.size(); ++n) values[n] = window(n) * (spans[n].mean - level);
  std::vector<double> modes(values.size() + 2);
  make_fourier_transform<double>(Cpu{}, {static_cast<int>(values.size()), 1, 1}, false)
      ->forward(values.data(), modes.data());
  std::vector<double> power(modes.size() / 2);
  for (std::size_t n = 0; n < power.size(); ++n)
    power[n] = std::pow(modes[2 * n], 2) + std::pow(modes[2 * n + 1], 2);

  const auto peak = std::max_element(power.begin() + 1, power.end() - 1);
  const double below = std::log(peak[-1] / *peak);
  const double above = std::log(peak[1] / *peak);
  const double place = static_cast<double>(peak - power.begin());
  const double period =
      static_cast<double>(values.size()) / (place + (below - above) / (2 * (below + above)));
  return count > 1.6 * period ? period : NAN;
}

/// The marginal standard error rule (White, 1997): keep so many of the latest batches that their
/// mean is most certain. A scatter below `floor` counts as none.
std::size_t batches_to_keep(const std::vector<double>& latest_first, std::size_t least,
                            double floor) {
  std::size_t best = least;
  double smallest = HUGE_VAL;
  double sum = 0;
  double squares = 0;
  for (std::size_t n = 1; n <= latest_first.size(); ++n) {
    const double value = latest_first[n - 1] - latest_first[0];
    const auto count = static_cast<double>(n);
    sum += value;
    squares += value * value;
    const double error = (squares / count - std::pow(sum / count, 2) + floor * floor) / count;
    if (n < least || !(error <= smallest)) continue;
    smallest = error;
    best = n;
  }
  return best;
}

struct Stretch {
  double length = 0;
  bool is_settled = false;
};

/// The rule above, for the level and the amplitude of each period or, without one, of 40 batches.
Stretch settled_stretch(Spans spans, double period, double scale) {
  const auto end = static_cast<double>(spans.size());
  const double length = std::isnan(period) ? end / 40 : period;
  std::vector<double> levels;
  std::vector<double> amplitudes;
  for (int n = 1; n * length <= end * (1 + 1e-9); ++n) {
    const SignalSpan batch = signal_between(spans, end - n * length, end - (n - 1) * length);
    levels.push_back(batch.mean);
    amplitudes.push_back(std::sqrt(batch.variance));
  }
  // The rule is erratic over a few batches. If it wants hardly more, the start-up has not passed.
  const std::size_t least = std::min(std::max<std::size_t>(levels.size() / 5, 2), levels.size());
  const double floor = std::isnan(period) ? 1e-4 * scale : 0.005 * amplitudes[0];
  const std::size_t kept =
      std::min(batches_to_keep(levels, least, floor), batches_to_keep(amplitudes, least, floor));
  return {std::min(static_cast<double>(kept) * length, end), 2 * kept > 3 * least};
}

}  // namespace

Oscillation describe_oscillation(Spans spans, double span_length, double scale) {
  const auto end = static_cast<double>(spans.size());
  const auto period_within = [&](double length) {
    return dominant_period(spans.last(static_cast<std::size_t>(length)), scale);
  };
  double period = period_within(end / 2);
  // Half of a short run holds too few periods. A steady end has none, whatever came before.
  if (std::isnan(period) && std::sqrt(signal_between(spans, end / 2, end).variance) > 1e-4 * scale)
    period = period_within(0.9 * end);
  Stretch stretch = settled_stretch(spans, period, scale);
  if (const double better = period_within(stretch.length); stretch.length > 3.5 * better)
    period = std::isnan(period) ? period : better;
  if (!std::isnan(period))
    stretch.length =
        period * std::min(std::round(stretch.length / period), std::floor(end / period));
  const SignalSpan signal = signal_between(spans, end - stretch.length, end);
  return {signal.mean, std::sqrt(signal.variance), 1 / (period * span_length),
          (end - stretch.length) * span_length, stretch.is_settled};
}

}  // namespace septa
