// mpirun -n N test-ranks --ranks=N [--gpu]

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdio>
#include <string>

#include "grid/mpi/mpi_communicator.hpp"
#include "tests/ranks/world.hpp"

namespace septa::testing {
namespace {

/// A test that one rank leaves early would hang the others.
struct AbortWhenLeft final : doctest::ConsoleReporter {
  using ConsoleReporter::ConsoleReporter;

  void test_case_exception(const doctest::TestCaseException& error) override {
    ConsoleReporter::test_case_exception(error);
    abort_job();
  }
  void log_assert(const doctest::AssertData& check) override {
    ConsoleReporter::log_assert(check);
    if (check.m_failed && (check.m_at & doctest::assertType::is_require) != 0) abort_job();
  }
  void abort_job() {
    s.flush();
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
};
REGISTER_REPORTER("ranks", 0, AbortWhenLeft);

std::vector<std::string>& arguments() {
  static std::vector<std::string> words;
  return words;
}

}  // namespace

const Communicator& world() {
  static const MpiCommunicator all;
  return all;
}

bool on_gpu() { return std::ranges::count(arguments(), "--gpu") > 0; }

std::vector<Int3> splits_to_try(Int3 cells) {
  const int ranks = world().size();
  std::vector<Int3> found;
  for (int x = 1; x <= ranks; ++x)
    for (int y = 1; x * y <= ranks; ++y) {
      const Int3 parts{x, y, ranks / (x * y)};
      bool wanted = x * y * parts[2] == ranks;
      for (int axis = 0; axis < 3; ++axis) {
        const int most = std::max(cells[axis] / thinnest_part, 1);
        wanted = wanted && parts[axis] <= (ranks % 2 == 0 ? std::min(most, 2) : most);
      }
      if (wanted) found.push_back(parts);
    }
  return found;
}

}  // namespace septa::testing

int main(int count, char** words) {
  using namespace septa::testing;  // NOLINT(*-using-namespace)
  MPI_Init(&count, &words);
  arguments().assign(words, words + count);
  // A launcher of another MPI would start single ranks, which agree with one rank only too well.
  if (std::ranges::count(arguments(), "--ranks=" + std::to_string(world().size())) == 0) {
    std::printf("running on %d ranks, which --ranks does not say\n", world().size());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  if (on_gpu() && world().rank() == 0)
    std::printf("messages go through %s memory\n", world().reaches_gpu_memory() ? "GPU" : "pinned");
  doctest::Context context(count, words);
  context.addFilter("test-case-exclude", on_gpu() ? "*<septa::Cpu>" : "*<septa::Cuda>");
  context.addFilter("reporters", "ranks");
  context.setOption("minimal", world().rank() > 0);
  const int status = context.run();
  MPI_Finalize();
  return status;
}
