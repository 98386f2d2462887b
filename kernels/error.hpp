#pragma once

#include <stdexcept>

namespace septa {

/// The case, a flag or a data file is wrong. Exit status 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A solve did not converge, or a field stopped being finite. Exit status 3.
struct NumericalError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Out of memory or disk, or no such device. Exit status 4.
struct ResourceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace septa
