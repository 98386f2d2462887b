#pragma once

#include <span>

#include "outputs/summary.hpp"

namespace septa {

/// A signal over some span of time.
struct SignalSpan {
  double mean = 0;
  double variance = 0;
};

/// Describes a signal, given over equal spans from time 0, once its start-up has passed. `scale` is
/// the size against which a fluctuation may be mere rounding.
Oscillation describe_oscillation(std::span<const SignalSpan> spans, double span_length,
                                 double scale);

}  // namespace septa
