#include "python/core/turn.hpp"

#include <omp.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <mutex>
#include <vector>

#include "kernels/cpu/threads.hpp"
#include "kernels/error.hpp"

namespace septa::python {
namespace {

namespace py = pybind11;

/// Taking the GIL from a busy thread costs 5 ms.
constexpr std::chrono::milliseconds between_looks{200};

struct Library {
  std::timed_mutex turn;
  std::mutex list;
  std::vector<std::shared_ptr<void>> retired;
  pid_t process = getpid();
};

/// Never destroyed, since the GPU's runtime may be gone by then.
Library& library() {
  static auto* const shared = new Library;
  return *shared;
}

thread_local bool has_turn = false;
thread_local int own_threads = 0;

void end_turn() {
  std::vector<std::shared_ptr<void>> retired;
  {
    const std::lock_guard lock(library().list);
    retired.swap(library().retired);
  }
  retired.clear();
  has_turn = false;
  library().turn.unlock();
}

void check_signals() {
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

/// OpenMP's threads do not survive a fork, and a team that counts on them would hang.
void choose_threads() {
  const bool is_forked = getpid() != library().process;
  if (own_threads > 0 || is_forked) omp_set_num_threads(is_forked ? 1 : own_threads);
  if (is_forked || (own_threads == 0 && std::getenv("OMP_NUM_THREADS") == nullptr))
    cpu::make_way_for_other_programs();
}

}  // namespace

Turn::Turn() {
  if (has_turn) throw InputError("Septa is at work, and cannot be called from within that work.");
  for (released_.emplace(); !library().turn.try_lock_for(between_looks); released_.emplace()) {
    released_.reset();
    check_signals();
  }
  has_turn = true;
  host_threads_ = omp_get_max_threads();
  choose_threads();
}

Turn::~Turn() {
  own_threads = omp_get_max_threads();
  omp_set_num_threads(host_threads_);
  end_turn();
}

void retire(std::shared_ptr<void> object) {
  {
    const std::lock_guard lock(library().list);
    library().retired.push_back(std::move(object));
  }
  if (has_turn || !library().turn.try_lock()) return;
  has_turn = true;
  end_turn();
}

bool Attendant::goes_on(const RunState& state) {
  if (raised_) return false;
  if (since_last_.seconds() < std::chrono::duration<double>(between_looks).count()) return true;
  const py::gil_scoped_acquire gil;
  try {
    check_signals();
    if (!report_.is_none()) report_(state.fraction, state.step, state.time);
  } catch (const py::error_already_set&) {
    raised_ = std::current_exception();
  }
  since_last_ = {};
  return !raised_;
}

}  // namespace septa::python
