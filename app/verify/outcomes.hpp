#pragma once

#include <string>
#include <vector>

#include "app/verify/benchmark.hpp"

namespace septa::verification {

/// What came of one benchmark.
struct Outcome {
  std::string name;
  std::string summary;
  Checks checks{};
  std::string failure{};  ///< why it came to no checks

  bool passed() const;
};

/// The text of report.html: the curves beside their references, and a table of all checks.
/// `conclusion` is the line that the command ends with.
std::string report_of(const std::vector<Outcome>& outcomes, const std::string& conclusion);

}  // namespace septa::verification
