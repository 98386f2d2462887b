#pragma once

#include <functional>

namespace septa {

/// A result whose kernels are queued. Calling it waits for the device, unless something else has
/// since, so results that are asked for together share one wait. A call may combine the ranks, so
/// all must make the same calls.
template <class Result>
using Later = std::function<Result()>;

}  // namespace septa
