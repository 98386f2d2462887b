#pragma once

#include <mpi.h>

#include "kernels/communicator.hpp"

namespace septa {

/// MPI counts in 32 bits, so a longer message travels in pieces.
std::vector<Message> cut_into_pieces(const Message& message);

/// The ranks of an MPI communicator. MPI must be initialised for as long as this is used, and only
/// one thread may use it.
class MpiCommunicator final : public Communicator {
 public:
  explicit MpiCommunicator(MPI_Comm handle = MPI_COMM_WORLD);

  MPI_Comm handle() const { return handle_; }
  int size() const override { return size_; }
  int rank() const override { return rank_; }
  void combine(std::span<double> values, int sums) const override;
  std::vector<std::byte> gather_bytes(std::span<const std::byte> own) const override;
  void post(std::span<const Message> sends, std::span<const Message> receives) const override;
  void wait() const override;
  bool reaches_gpu_memory() const override { return reaches_gpu_memory_; }
  Traffic traffic() const override { return traffic_; }

 private:
  MPI_Comm handle_;
  int size_ = 1;
  int rank_ = 0;
  bool reaches_gpu_memory_ = false;
  mutable std::vector<MPI_Request> requests_;
  mutable std::vector<double> gathered_;
  mutable Traffic traffic_;
};

}  // namespace septa
