#pragma once

#include <mpi.h>

#include <functional>

#include "app/failure.hpp"

namespace septa {

/// Ends all ranks after a failure, with one message and one status.
///
/// A rank that fails cannot know whether the others will fail too, or are waiting for it in a
/// collective. So it waits a little, on a communicator of its own. If all come, they end in good
/// order. If not, the lowest of those that have come speaks, and aborts the job.
class FailureMeeting {
 public:
  /// Collective.
  FailureMeeting();

  [[noreturn]] void end_all(Failure own, const std::function<void(const Failure&)>& speak) const;

 private:
  enum class Notice { failed, speaking };

  void tell_others(Notice notice) const;
  bool has_heard(Notice notice, int from) const;
  bool is_my_turn() const;
  Failure first_known(Failure own) const;

  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace septa
