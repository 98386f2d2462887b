#pragma once

#include <string>

namespace septa {

/// Why a command could not go on.
struct Failure {
  int status = 0;  ///< the exit status; 0 if only another rank knows
  std::string message;
};

/// Call while an exception is being handled.
Failure current_failure();

}  // namespace septa
