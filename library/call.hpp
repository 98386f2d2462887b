#pragma once
// What every call into the library shares: a turn at the back ends, and one type of exception.

#include <septa/septa.hpp>

#include <mutex>

#include "kernels/backend.hpp"
#include "kernels/error.hpp"

namespace septa::library {

/// The back ends keep scratch memory for one caller at a time. So threads take turns on the host,
/// and on the GPU a caller's stream waits for what the library last queued on any other.
class Turn {
 public:
  explicit Turn(Executor where);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

 private:
  std::unique_lock<std::mutex> lock_;
  bool on_gpu_;
};

/// The same device with the library's own stream, for when the caller's may be gone.
Executor lasting(Executor where);

/// Throws InputError for a null array, or for one that the executor cannot reach.
void require_array(Executor where, const char* name, const void* array);

/// Returns work(backend).
template <class Work>
auto call(Executor where, Work work) {
  try {
    const Turn turn(where);
#ifdef SEPTA_HAS_CUDA
    if (where.on_gpu) return work(Cuda{});
#endif
    return work(Cpu{});
  } catch (const InputError& error) {
    throw Error(Error::Kind::input, error.what());
  } catch (const NumericalError& error) {
    throw Error(Error::Kind::numerical, error.what());
  } catch (const ResourceError& error) {
    throw Error(Error::Kind::resource, error.what());
  }
}

}  // namespace septa::library
