#include "app/launch.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>

#include "app/console.hpp"
#include "app/failure_meeting.hpp"
#include "app/gpu_choice.hpp"
#include "grid/mpi/mpi_communicator.hpp"
#include "kernels/error.hpp"
#include "outputs/shared_folder.hpp"

namespace septa {
namespace {

/// The first of these environment variables that holds a number.
std::optional<int> first_number(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* text = std::getenv(name);
    int number = 0;
    if (text != nullptr &&
        std::from_chars(text, text + std::strlen(text), number).ec == std::errc{})
      return number;
  }
  return std::nullopt;
}

/// `srun -n 4 --pty bash` gives its shell the environment of the first of four tasks, and a
/// command that is typed there inherits it. A launcher that is typed there hands it on too.
bool is_typed_into_srun_shell() {
  if (!first_number({"SLURM_PTY_PORT"}) || first_number({"SLURM_PROCID"}).value_or(0) != 0 ||
      first_number({"OMPI_COMM_WORLD_SIZE", "MPI_LOCALNRANKS"}))
    return false;
  const int task = first_number({"SLURM_TASK_PID"}).value_or(0);
  if (task == ::getpid()) return false;
  // The task may be a script around a rank of a later srun, which has no terminal.
  std::error_code error;
  const auto input = std::filesystem::read_symlink(fmt::format("/proc/{}/fd/0", task), error);
  return error || input.native().starts_with("/dev/pts/") ||
         !first_number({"PMI_RANK", "PMIX_RANK"});
}

/// Each rank takes the cores that it may run on, divided among the ranks that may run there too.
int share_of_cores(const Communicator& machine) {
  cpu_set_t own;
  if (sched_getaffinity(0, sizeof own, &own) != 0) std::memset(&own, -1, sizeof own);
  const auto sharers =
      std::ranges::count_if(machine.gather(std::vector{own}), [&](cpu_set_t other) {
        CPU_AND(&other, &other, &own);
        return CPU_COUNT(&other) > 0;
      });
  return std::max(omp_get_num_procs() / static_cast<int>(sharers), 1);
}

void say_why(const Failure& failure, const Launch::Recorder& record) {
  if (record) record(failure);
  std::fflush(stdout);  // keeps the order when both streams go to one log
  tell("error: " + failure.message);
}

}  // namespace

struct Launch::Mpi {
  MpiCommunicator world;
  FailureMeeting meeting;
};

/// Open MPI, then MPICH and its relatives, then Slurm. A batch script that starts Septa without
/// srun has a SLURM_PROCID, but no step.
Launch::Launch() {
  size_ = first_number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}).value_or(0);
  has_company_ = (size_ > 1 || (size_ == 0 && first_number({"PMIX_RANK"}))) &&
                 first_number({"SEPTA_MPI"}).value_or(is_typed_into_srun_shell() ? 0 : 1) != 0;
  if (has_company_)
    rank_ =
        first_number({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"}).value_or(0);
}

Launch::Launch(Embedded /*tag*/) : is_embedded_(true) {}

Launch::~Launch() {
  if (!mpi_) return;
  mpi_.reset();
  MPI_Finalize();
}

void Launch::join(bool threads_are_chosen) {
  if (!has_company_) return;
  // This part of Open MPI, which HDF5 does not need, overflows a buffer on long paths.
  setenv("OMPI_MCA_sharedfp", "^lockedfile", 0);
  setenv("UCX_DEBUG_SIGNO", "0", 0);  // or UCX takes SIGHUP for itself
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  mpi_ = std::make_unique<Mpi>();
  if (size_ > mpi_->world.size())
    throw InputError(fmt::format(
        "the launcher has started {} processes, but they cannot find each other. Use the launcher "
        "of the MPI that Septa was built with; with srun, try --mpi=pmix.",
        size_));

  MPI_Comm handle = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &handle);
  {
    const MpiCommunicator machine(handle);
    const int cores = share_of_cores(machine);
    if (!threads_are_chosen && std::getenv("OMP_NUM_THREADS") == nullptr)
      omp_set_num_threads(cores);
    place_on_machine_ = machine.rank();
  }
  MPI_Comm_free(&handle);
}

DeviceChoice Launch::choose(Device wanted, const Problem& problem) const {
  const Effort effort = estimate_effort(problem, ranks().size());
  // One stream needs one of the driver's eight queues, which halves the time to make a context.
  if (!mpi_ && !is_embedded_) setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  if (!mpi_ || wanted == Device::cpu) return choose_device(wanted, effort);
  take_turn_at_gpus(place_on_machine_);
  DeviceChoice choice;
  on_each(ranks(), [&] { choice = choose_device(wanted, effort); });
  if (ranks().any(choice.on_gpu()) && ranks().any(!choice.on_gpu()))
    return {Device::cpu, "the GPUs stay idle, since only some ranks have one that would help",
            true};
  return choice;
}

const Communicator& Launch::ranks() const {
  return mpi_ ? mpi_->world : Communicator::single_rank();
}

int Launch::fail(const Recorder& record) const {
  const Failure failure = current_failure();
  if (is_embedded_) {
    if (record) record(failure);
    throw;
  }
  if (ranks().size() > 1)
    mpi_->meeting.end_all(failure, [&](const Failure& agreed) { say_why(agreed, record); });
  // A launcher ends all processes when one fails, perhaps before the first has had its say.
  if (!is_first()) return 0;
  say_why(failure, record);
  return failure.status;
}

}  // namespace septa
