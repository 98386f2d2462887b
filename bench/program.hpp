#pragma once

#include <nlohmann/json.hpp>

#include "bench/harness.hpp"

namespace septa::bench {

using Summary = nlohmann::json;

struct Workers {
  int ranks = 1;    ///< more than one are started by mpirun
  int threads = 0;  ///< for each rank; 0 leaves it to the program
};

/// Runs a case with the `septa` that lies beside this program.
Summary run_septa(const Options& options, const std::string& text, Workers workers = {});

double seconds_a_step(const Summary& summary);

}  // namespace septa::bench
