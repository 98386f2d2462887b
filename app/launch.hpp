// Running under mpirun or srun, or without a launcher.
#pragma once

#include <functional>
#include <memory>

#include "app/failure.hpp"
#include "kernels/communicator.hpp"
#include "solver/simulation/simulation.hpp"

namespace septa {

/// The ranks of this command. MPI starts only in join(), and only under a launcher.
class Launch {
 public:
  /// Saves what a failed run can. It must not communicate.
  using Recorder = std::function<void(const Failure&)>;

  /// For a run within another program: one rank, whatever started it, and fail() throws.
  struct Embedded {};

  Launch();
  explicit Launch(Embedded /*tag*/);
  ~Launch();
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  /// True if a launcher has started other processes beside this one.
  bool has_company() const { return has_company_; }
  /// The rank that speaks for all, and that does alone what needs only one.
  bool is_first() const { return rank_ == 0; }

  /// Makes the processes ranks. Unless the user has chosen the threads, it shares each machine's
  /// cores among the ranks on it.
  void join(bool threads_are_chosen);
  /// Collective: the same for its GPUs. All ranks get the same kind of device.
  DeviceChoice choose(Device wanted, const Problem& problem) const;
  const Communicator& ranks() const;

  /// Call while an exception is being handled. One rank records it and prints the message. Alone,
  /// this returns the exit status; otherwise it ends every rank, whatever the others are doing.
  int fail(const Recorder& record = {}) const;

 private:
  struct Mpi;

  int rank_ = 0;
  int size_ = 0;  ///< as the launcher says, if it does
  bool has_company_ = false;
  bool is_embedded_ = false;
  int place_on_machine_ = 0;
  std::unique_ptr<Mpi> mpi_;
};

}  // namespace septa
