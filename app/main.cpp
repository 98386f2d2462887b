#include <omp.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "app/case_commands.hpp"
#include "app/command_line.hpp"
#include "app/console.hpp"
#include "app/converge.hpp"
#include "app/launch.hpp"
#include "app/run.hpp"
#include "app/stop_signal.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/error.hpp"

namespace septa {
namespace {

using Command = CommandLine::Command;

int carry_out(const CommandLine& line, Launch& launch) {
  // A log whose reader has gone, as tee does with its terminal, must not end a run.
  if (line.command == Command::run) std::signal(SIGPIPE, SIG_IGN);
  if (line.threads > 0) {
    omp_set_num_threads(line.threads);
  } else if (std::getenv("OMP_NUM_THREADS") == nullptr && !launch.has_company()) {
    cpu::make_way_for_other_programs();
  }
  if (line.command == Command::run || line.command == Command::check) {
    launch.join(line.threads > 0);
  } else if (!launch.is_first()) {
    return 0;
  } else if (launch.has_company() &&
             (line.command == Command::verify || line.command == Command::solve ||
              line.command == Command::converge)) {
    tell("note: this command uses one rank; the others have nothing to do.");
  }

  switch (line.command) {
    case Command::run: return run_case(line.input, line.run, launch);
    case Command::verify: return verify(line.verify);
    case Command::check: check_case(line.input, launch.ranks()); break;
    case Command::converge: converge_case(line.input, line.run); break;
    case Command::new_case: print_template(line.template_name); break;
    case Command::solve: solve_matrix(line.solve); break;
    case Command::none: break;
  }
  return 0;
}

int exit_status(int argc, const char* const* argv) {
  Launch launch;
  try {
    const int status = carry_out(parse_command_line(argc, argv, launch.is_first()), launch);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw ResourceError("cannot write to standard output. Is the disk full?");
    return status;
  } catch (const std::exception&) {
    return launch.fail();
  }
}

}  // namespace
}  // namespace septa

int main(int argc, char** argv) {
  septa::handle_stop_signals();
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size then fails a write, as a full disk does
  return septa::exit_status(argc, argv);
}
