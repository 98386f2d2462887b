#include "app/command_line.hpp"

#include <CLI/CLI.hpp>

#include "app/duration.hpp"
#include "kernels/error.hpp"

namespace septa {
namespace {

using Command = CommandLine::Command;

/// Far above any machine; OpenMP aborts when it cannot start the threads that it is asked for.
constexpr int most_threads = 4096;

void add_case(CLI::App& command, CaseOptions& input) {
  command.add_option("CASE", input.file, "The case file")->required()->type_name("");
  command.add_option("--set", input.overrides, "Override a key, as in --set grid.cells=[64,64]")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_hardware(CLI::App& command, Device& device, int& threads) {
  const auto choose = [&device](const std::string& name) {
    if (name == "cpu") device = Device::cpu;
    if (name == "gpu") device = Device::gpu;
  };
  command
      .add_option_function<std::string>("--device", choose, "auto takes the quicker for the case")
      ->transform(CLI::IsMember({"auto", "cpu", "gpu"}, CLI::ignore_case))
      ->option_text("auto|cpu|gpu");
  command
      .add_option("--threads", threads, "CPU threads; default: OMP_NUM_THREADS, or as many as help")
      ->check(CLI::Range(1, most_threads).description(""))
      ->type_name("N");
}

/// `names` are in the order of the enumerators.
template <class Choice, class Names>
void add_choice(CLI::App& command, const char* flag, Choice& choice, const Names& names) {
  const std::vector<std::string> words(names.begin(), names.end());
  const auto choose = [&choice, words](const std::string& word) {
    choice = static_cast<Choice>(std::ranges::find(words, word) - words.begin());
  };
  command.add_option_function<std::string>(flag, choose, "Default: auto")
      ->transform(CLI::IsMember(words, CLI::ignore_case))
      ->type_name("");
}

template <class Seconds>
void add_duration(CLI::App& command, const char* flag, Seconds& seconds, const char* about) {
  const auto set = [&seconds, flag](const std::string& text) {
    const std::optional<double> parsed = parse_duration(text);
    if (!parsed)
      throw CLI::ValidationError(
          flag, text + " is no length of time. Write one like 90s, 30m, 12h, 2d or 12:00:00");
    seconds = *parsed;
  };
  command.add_option_function<std::string>(flag, set, about)->type_name("TIME");
}

void add_system(CLI::App& command, SolveOptions& options) {
  command.add_option("A", options.matrix, "The matrix")->required()->type_name("");
  command.add_option("B", options.right_hand_side, "The right-hand side; default: A times ones")
      ->type_name("");
  command.add_option("-o,--output", options.output, "Write the solution")->type_name("X");
  SolverSettings& solver = options.solver;
  add_choice(command, "--method", solver.method, method_names);
  add_choice(command, "--preconditioner", solver.preconditioner, preconditioner_names);
  add_choice(command, "--format", solver.format, format_names);
  const auto set_tolerance = [&solver](double tolerance) {
    if (!(tolerance > 0 && tolerance < 1))
      throw CLI::ValidationError("--tolerance", "must lie between 0 and 1");
    solver.tolerance = tolerance;
  };
  command
      .add_option_function<double>("--tolerance", set_tolerance,
                                   "On the relative residual; default: 1e-8")
      ->type_name("T");
  command.add_option("--max-iterations", solver.max_iterations, "Default: 10000")
      ->check(CLI::PositiveNumber.description(""))
      ->type_name("N");
}

}  // namespace

CommandLine parse_command_line(int argc, const char* const* argv, bool answers) {
  CommandLine line;
  CLI::App app("Septa simulates flow and heat on structured grids.", "septa");
  app.set_version_flag("--version", "septa " SEPTA_VERSION);
  app.require_subcommand(0, 1);
  const auto add_command = [&](const char* name, Command command, const char* about) -> CLI::App& {
    return *app.add_subcommand(name, about)->callback([&line, command] { line.command = command; });
  };

  CLI::App& run = add_command("run", Command::run, "Run a case");
  add_case(run, line.input);
  run.add_option("-o,--output", line.run.folder, "The folder for results; default: results/<name>")
      ->type_name("DIR");
  add_hardware(run, line.run.device, line.threads);
  run.add_flag("--overwrite", line.run.overwrite, "Replace the results of an earlier run");
  run.add_flag("--keep-earlier", line.run.keep_earlier, "Move them into a subfolder instead")
      ->excludes("--overwrite");
  run.add_flag("--resume", line.run.resume, "Go on from the checkpoint, or start if there is none");
  add_duration(run, "--wall-time", line.run.wall_time,
               "Save and stop within 90s, 30m, 12h or 12:00:00");
  add_duration(run, "--checkpoint-interval", line.run.checkpoint_interval,
               "The longest wall time between checkpoints; default: 1h");
  run.add_flag("--export-matrix", line.run.export_matrix,
               "Write each solver's first system as Matrix Market files");
  run.add_flag("--quiet", line.run.quiet, "Print only errors and the solvers' notes");

  add_case(add_command("check", Command::check, "Validate a case; print its plan and memory"),
           line.input);

  CLI::App& converge =
      add_command("converge", Command::converge, "Estimate a case's errors from coarser grids");
  add_case(converge, line.input);
  converge
      .add_option("-o,--output", line.run.folder,
                  "The folder for convergence.json; default: results/<name>")
      ->type_name("DIR");
  add_hardware(converge, line.run.device, line.threads);
  converge.add_flag("--quiet", line.run.quiet, "Print only errors and the table");

  add_command("new", Command::new_case, "Print a case to start from, or list them")
      .add_option("TEMPLATE", line.template_name, "A name from the list")
      ->type_name("");

  CLI::App& verify = add_command("verify", Command::verify, "Compare with known answers");
  verify.add_option("NAME", line.verify.names, "The benchmarks; default: all but the long ones")
      ->type_name("");
  verify.add_flag("--full", line.verify.full, "Include the long benchmarks");
  line.verify.folder = "results/verify";
  verify
      .add_option("-o,--output", line.verify.folder,
                  "The folder for report.html; default: results/verify")
      ->type_name("DIR");
  add_hardware(verify, line.verify.device, line.threads);

  CLI::App& solve = add_command("solve", Command::solve, "Solve a system in Matrix Market files");
  add_system(solve, line.solve);
  add_hardware(solve, line.solve.device, line.threads);

  if (argc > 1 && std::string_view(argv[1]) == "import")
    throw InputError(
        "the Python package imports models. Run `python -m septa import FILE -o DIR`.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    if (answers) app.exit(request);
    return {};
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw InputError(std::string(error.what()) + ". See `septa " +
                     (chosen.empty() ? "" : chosen.front()->get_name() + " ") + "--help`.");
  }
  if (line.command == Command::none) throw InputError("a command is needed.\n\n" + app.help());
  return line;
}

}  // namespace septa
