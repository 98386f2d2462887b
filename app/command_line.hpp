#pragma once

#include <string>
#include <vector>

#include <optional>
#include "app/progress.hpp"
#include "app/solve.hpp"
#include "app/verify/verify.hpp"
#include "solver/simulation/simulation.hpp"

namespace septa {

struct CaseOptions {
  std::string file;
  std::vector<std::string> overrides;  ///< KEY=VALUE
};

struct RunOptions {
  std::string folder;  ///< empty for results/<name>
  Device device = Device::automatic;
  bool resume = false;
  bool overwrite = false;
  bool keep_earlier = false;
  bool quiet = false;
  bool export_matrix = false;
  std::optional<double> wall_time;    ///< seconds
  double checkpoint_interval = 3600;  ///< wall seconds
  Watch watch;                        ///< optional; it stops the run as SIGINT does
};

struct CommandLine {
  /// `none` follows --help and --version, which are answered while parsing.
  enum class Command { none, run, check, converge, new_case, verify, solve };
  Command command = Command::none;
  int threads = 0;  ///< 0 leaves it to OpenMP
  CaseOptions input;
  RunOptions run;
  std::string template_name;
  VerifyOptions verify;
  SolveOptions solve;
};

/// Throws InputError for a bad flag. Prints the help or the version only if it `answers`.
CommandLine parse_command_line(int argc, const char* const* argv, bool answers);

}  // namespace septa
