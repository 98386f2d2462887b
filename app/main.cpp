#include <omp.h>

#include <csignal>
#include <cstdio>
#include <new>
#include <string>

#include "app/case_commands.hpp"
#include "app/command_line.hpp"
#include "app/console.hpp"
#include "app/run.hpp"
#include "app/stop_signal.hpp"
#include "kernels/error.hpp"

namespace septa {
namespace {

// `verify` gives 1, and signals 128 and above.
constexpr int bad_input = 2;
constexpr int not_converged = 3;
constexpr int out_of_resources = 4;
constexpr int internal_error = 70;  // EX_SOFTWARE of sysexits.h

int carry_out(const CommandLine& line) {
  if (line.threads > 0) omp_set_num_threads(line.threads);
  using Command = CommandLine::Command;
  switch (line.command) {
    case Command::run: return run_case(line.input, line.run);
    case Command::verify: return verify(line.verify);
    case Command::check: check_case(line.input); break;
    case Command::new_case: print_template(line.template_name); break;
    case Command::solve: solve_matrix(line.solve); break;
    case Command::none: break;
  }
  return 0;
}

int fail(int status, const std::string& message) {
  std::fflush(stdout);  // keeps the order when both streams go to one log
  tell("error: " + message);
  return status;
}

int exit_status(int argc, const char* const* argv) {
  try {
    const int status = carry_out(parse_command_line(argc, argv));
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw ResourceError("cannot write to standard output. Is the disk full?");
    return status;
  } catch (const InputError& error) {
    return fail(bad_input, error.what());
  } catch (const NumericalError& error) {
    return fail(not_converged, error.what());
  } catch (const ResourceError& error) {
    return fail(out_of_resources, error.what());
  } catch (const std::bad_alloc&) {
    return fail(out_of_resources, "out of memory. Use fewer cells, or a larger machine.");
  } catch (const std::exception& error) {
    return fail(internal_error, std::string("a fault in Septa itself: ") + error.what());
  }
}

}  // namespace
}  // namespace septa

int main(int argc, char** argv) {
  septa::handle_stop_signals();
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size then fails a write, as a full disk does
  return septa::exit_status(argc, argv);
}
