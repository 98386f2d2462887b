#include "grid/mpi/mpi_communicator.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "kernels/error.hpp"

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace septa {
namespace {

#if defined(OPEN_MPI) && defined(MPIX_CUDA_AWARE_SUPPORT)
/// Open MPI 4 answers MPIX_Query_cuda_support() for its build, even where this setting has turned
/// the support off, as conda-forge's does.
bool is_cuda_support_turned_off() {
  int level = 0;
  if (MPI_T_init_thread(MPI_THREAD_SINGLE, &level) != MPI_SUCCESS) return true;
  int index = 0;
  int count = 0;
  int value = 1;  // Open MPI writes only the first byte
  MPI_T_cvar_handle setting = MPI_T_CVAR_HANDLE_NULL;
  if (MPI_T_cvar_get_index("opal_cuda_support", &index) == MPI_SUCCESS &&
      MPI_T_cvar_handle_alloc(index, nullptr, &setting, &count) == MPI_SUCCESS) {
    MPI_T_cvar_read(setting, &value);
    MPI_T_cvar_handle_free(&setting);
  }
  MPI_T_finalize();
  return value == 0;
}
#endif

/// Open MPI can be asked. For any other library, the user must vouch.
bool library_reaches_gpu_memory() {
  if (const char* told = std::getenv("SEPTA_CUDA_AWARE_MPI")) {
    if (told != std::string_view("0") && told != std::string_view("1"))
      throw InputError("SEPTA_CUDA_AWARE_MPI must be 0 or 1, or not set");
    return *told == '1';
  }
#if defined(OPEN_MPI) && defined(MPIX_CUDA_AWARE_SUPPORT)
  return MPIX_Query_cuda_support() == 1 && !is_cuda_support_turned_off();
#else
  return false;
#endif
}

}  // namespace

std::vector<Message> cut_into_pieces(const Message& message) {
  constexpr std::size_t longest = std::size_t{1} << 30U;
  std::vector<Message> pieces;
  for (std::size_t done = 0; done < message.bytes; done += longest)
    pieces.push_back({message.rank, message.data + done, std::min(longest, message.bytes - done)});
  return pieces;
}

MpiCommunicator::MpiCommunicator(MPI_Comm handle) : handle_(handle) {
  MPI_Comm_size(handle, &size_);
  MPI_Comm_rank(handle, &rank_);
  reaches_gpu_memory_ = library_reaches_gpu_memory();
}

/// MPI's own reduction may round differently on each rank or from run to run. Here every rank adds
/// all the terms, in the order of the ranks.
void MpiCommunicator::combine(std::span<double> values, int sums) const {
  const std::size_t batch = std::max(1, (1 << 20) / size_);
  for (std::size_t first = 0; first < values.size(); first += batch) {
    const std::size_t count = std::min(batch, values.size() - first);
    gathered_.resize(count * size_);
    MPI_Allgather(&values[first], static_cast<int>(count), MPI_DOUBLE, gathered_.data(),
                  static_cast<int>(count), MPI_DOUBLE, handle_);
    ++traffic_.collectives;
    for (std::size_t n = 0; n < count; ++n) {
      const bool is_sum = first + n < static_cast<std::size_t>(sums);
      double result = is_sum ? 0 : -HUGE_VAL;
      for (std::size_t at = n; at < gathered_.size(); at += count)
        result = is_sum ? result + gathered_[at] : std::fmax(result, gathered_[at]);
      values[first + n] = result;
    }
  }
}

std::vector<std::byte> MpiCommunicator::gather_bytes(std::span<const std::byte> own) const {
  const std::uint64_t own_bytes = own.size();
  std::vector<std::uint64_t> bytes(size_);
  MPI_Allgather(&own_bytes, 1, MPI_UINT64_T, bytes.data(), 1, MPI_UINT64_T, handle_);
  std::vector<int> counts;
  std::vector<int> starts;
  std::uint64_t total = 0;
  for (const std::uint64_t count : bytes) {
    if (total + count > INT_MAX) throw ResourceError("a list that all ranks share exceeds 2 GB");
    counts.push_back(static_cast<int>(count));
    starts.push_back(static_cast<int>(total));
    total += count;
  }
  std::vector<std::byte> all(total);
  MPI_Allgatherv(own.data(), counts[rank_], MPI_BYTE, all.data(), counts.data(), starts.data(),
                 MPI_BYTE, handle_);
  ++traffic_.collectives;
  return all;
}

void MpiCommunicator::post(std::span<const Message> sends,
                           std::span<const Message> receives) const {
  constexpr int tag = 0;
  for (const Message& message : receives)
    for (const Message& piece : cut_into_pieces(message))
      MPI_Irecv(piece.data, static_cast<int>(piece.bytes), MPI_BYTE, piece.rank, tag, handle_,
                &requests_.emplace_back());
  for (const Message& message : sends)
    for (const Message& piece : cut_into_pieces(message)) {
      MPI_Isend(piece.data, static_cast<int>(piece.bytes), MPI_BYTE, piece.rank, tag, handle_,
                &requests_.emplace_back());
      ++traffic_.messages;
      traffic_.bytes += piece.bytes;
    }
}

void MpiCommunicator::wait() const {
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  requests_.clear();
}

}  // namespace septa
