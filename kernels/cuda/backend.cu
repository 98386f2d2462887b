#include "kernels/backend.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <future>

#include "kernels/cuda/graph.hpp"
#include "kernels/cuda/launch_queue.hpp"
#include "kernels/cuda/libraries.hpp"
#include "kernels/cuda/mail.hpp"
#include "kernels/error.hpp"

namespace septa {
namespace cuda {
namespace {

__global__ void probe_kernel() {}

int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "finding the GPU");
  return device;
}

/// Freed memory stays in it, so setting a solver up again costs no system call. It is not the
/// device's default pool, which belongs to the program that uses Septa as a library.
cudaMemPool_t memory_pool() {
  static const cudaMemPool_t pool = [] {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = current_device();
    cudaMemPool_t created = nullptr;
    check(cudaMemPoolCreate(&created, &properties), "creating a memory pool");
    std::uint64_t keep_all = UINT64_MAX;
    check(cudaMemPoolSetAttribute(created, cudaMemPoolAttrReleaseThreshold, &keep_all),
          "configuring the memory pool");
    return created;
  }();
  return pool;
}

/// The driver prepares itself for graphs on their first use, which takes a millisecond. That
/// belongs with the rest of its start, not in whichever solve comes first.
void start_graphs(cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "recording a graph");
  probe_kernel<<<1, 1, 0, stream>>>();
  check(cudaStreamEndCapture(stream, &graph), "recording a graph");
  check(cudaGraphInstantiate(&executable, graph, 0), "preparing a graph");
  check(cudaGraphLaunch(executable, stream), "launching a graph");
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

int device_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, current_device()), "querying the GPU");
  return value;
}

/// SEPTA_SHARED_MEMORY lowers the limit, so that one card can stand in for smaller ones.
int shared_bytes_of_a_block() {
  constexpr int on_any_gpu = 48 * 1024;
  const int limit = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  const char* cap = std::getenv("SEPTA_SHARED_MEMORY");
  if (cap == nullptr) return limit;
  const long bytes = std::strtol(cap, nullptr, 10);
  if (bytes < on_any_gpu)
    throw InputError(std::string("SEPTA_SHARED_MEMORY is \"") + cap +
                     "\", but must be a number of bytes, at least 49152.");
  return static_cast<int>(std::min<long>(bytes, limit));
}

Context* create_context() {
  auto* shared = new Context;
  shared->multiprocessors = device_attribute(cudaDevAttrMultiProcessorCount);
  shared->shared_bytes = shared_bytes_of_a_block();
  check(cudaStreamCreateWithFlags(&shared->stream, cudaStreamNonBlocking), "creating a stream");
  cudaFuncAttributes built_for{};
  check(cudaFuncGetAttributes(&built_for, probe_kernel), "loading the kernels");
  shared->overlaps_launches = built_for.ptxVersion >= 90;
  start_graphs(shared->stream);
  check(cudaMallocHost(&shared->host_results, max_host_results * sizeof(double)), "allocating");
  return shared;
}

std::string cuda_version(int number) {
  return "CUDA " + std::to_string(number / 1000) + "." + std::to_string(number % 1000 / 10);
}

std::string explain(cudaError_t status) {
  cudaGetLastError();
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "NVIDIA's driver is not installed";
  if (status == cudaErrorInsufficientDriver || status == cudaErrorUnsupportedPtxVersion)
    return "its driver is for " + cuda_version(driver) + ", and this build for " +
           cuda_version(CUDART_VERSION);
  if (status != cudaErrorNoKernelImageForDevice && status != cudaErrorInvalidDeviceFunction)
    return cudaGetErrorString(status);
  return "this build has no code for its architecture, sm_" +
         std::to_string(10 * device_attribute(cudaDevAttrComputeCapabilityMajor) +
                        device_attribute(cudaDevAttrComputeCapabilityMinor));
}

/// Empty if there is a driver, a device, code for it, and the libraries.
std::string find_obstacle() {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count)) return explain(status);
  auto loading = std::async(std::launch::async, libraries);  // while the device starts
  cudaFuncAttributes attributes{};
  if (const cudaError_t status = cudaFuncGetAttributes(&attributes, probe_kernel))
    return explain(status);
  try {
    loading.get();
  } catch (const ResourceError& error) {
    return error.what();
  }
  return "";
}

}  // namespace

void check(cudaError_t status, const char* what) {
  if (status != cudaSuccess)
    throw ResourceError(std::string("the GPU failed in ") + what + ": " +
                        cudaGetErrorString(status));
}

Context& context() {
  static Context* const shared = create_context();  // never destroyed: CUDA may unload first
  return *shared;
}

}  // namespace cuda

using cuda::check;

bool Cuda::available() { return why_unavailable().empty(); }

std::string Cuda::why_unavailable() {
  static const std::string obstacle = cuda::find_obstacle();
  return obstacle;
}

std::string Cuda::description() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, cuda::current_device()), "querying the GPU");
  return properties.name;
}

std::size_t Cuda::free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  std::uint64_t pooled = 0;
  check(cudaMemGetInfo(&free, &total), "querying free memory");
  check(cudaMemPoolGetAttribute(cuda::memory_pool(), cudaMemPoolAttrReservedMemCurrent, &pooled),
        "querying free memory");
  return free + pooled - memory_use().current;
}

MemoryUse& Cuda::memory_use() {
  static MemoryUse use;
  return use;
}

void* Cuda::allocate(std::size_t bytes) {
  cuda::refuse_allocation_in_recording();
  void* memory = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, cuda::memory_pool(), stream());
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw ResourceError("out of GPU memory with " + std::to_string(memory_use().current / 1000000) +
                        " MB in use. Use fewer cells, or --device cpu.");
  }
  check(status, "allocating");
  fill_bytes(memory, 0, bytes);
  memory_use().add(bytes);
  return memory;
}

void Cuda::release(void* memory, std::size_t bytes) noexcept {
  try {
    cudaFreeAsync(memory, stream());
  } catch (const std::exception&) {
    cudaGetLastError();  // the GPU has failed, and its next use will say so
  }
  memory_use().current -= bytes;
}

void* Cuda::allocate_host(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "allocating pinned host memory");
  return memory;
}

void Cuda::release_host(void* memory) noexcept { cudaFreeHost(memory); }

void Cuda::fill_bytes(void* memory, int byte, std::size_t bytes) {
  check(cudaMemsetAsync(memory, byte, bytes, stream()), "a fill");
}

void Cuda::copy(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream()), "a copy");
}

// From pageable memory, the call returns only once the source has been read.
void Cuda::upload(void* to, const void* from, std::size_t bytes) {
  cuda::refuse_in_recording("uploads data");
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream()), "an upload");
}

void Cuda::download(void* to, const void* from, std::size_t bytes) {
  cuda::refuse_in_recording("downloads data");
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream()), "a download");
  synchronize();
}

void Cuda::synchronize() {
  cuda::refuse_in_recording("waits for the device");
  check(cudaStreamSynchronize(stream()), "a kernel");
  cuda::Mail::deliver_all();
}

CUstream_st* Cuda::stream() {
  cuda::flush_launches();
  return cuda::context().stream;
}

}  // namespace septa
