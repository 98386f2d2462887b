#include "kernels/cuda/graph.hpp"

#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string_view>

#include "kernels/cuda/launch_queue.hpp"

namespace septa::cuda {
namespace {

struct NeedsMemory : std::exception {};

bool& recording() {
  static bool is_on = false;
  return is_on;
}

using GraphPointer = std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)>;

/// Diverts the back end's work to a stream of its own, since a caller's default stream cannot be
/// captured.
class Capture {
 public:
  Capture() {
    static CUstream_st* const aside = [] {
      cudaStream_t created = nullptr;
      check(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking), "creating a stream");
      return created;
    }();
    flush_launches();
    check(cudaStreamBeginCapture(aside, cudaStreamCaptureModeRelaxed), "recording a graph");
    usual_ = std::exchange(context().stream, aside);
    recording() = true;
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() {
    cudaGraph_t abandoned = nullptr;
    if (is_recording() && stop(abandoned) == cudaSuccess) cudaGraphDestroy(abandoned);
  }

  GraphPointer finish() {
    cudaGraph_t graph = nullptr;
    check(stop(graph), "recording a graph");
    return {graph, cudaGraphDestroy};
  }

 private:
  cudaError_t stop(cudaGraph_t& graph) const {
    recording() = false;
    return cudaStreamEndCapture(std::exchange(context().stream, usual_), &graph);
  }

  cudaStream_t usual_ = nullptr;
};

}  // namespace

Graph::~Graph() {
  if (executable_ != nullptr) cudaGraphExecDestroy(executable_);
}

bool Graph::record(const std::function<void()>& work) {
  Capture capture;
  try {
    work();
  } catch (const NeedsMemory&) {
    return false;
  }
  const GraphPointer graph = capture.finish();
  std::size_t nodes = 0;
  check(cudaGraphGetNodes(graph.get(), nullptr, &nodes), "recording a graph");
  if (std::exchange(nodes_, nodes) == nodes && executable_ != nullptr) {
    cudaGraphExecUpdateResultInfo outcome{};
    if (cudaGraphExecUpdate(executable_, graph.get(), &outcome) == cudaSuccess) return true;
    cudaGetLastError();
  }
  if (executable_ != nullptr) cudaGraphExecDestroy(std::exchange(executable_, nullptr));
  check(cudaGraphInstantiate(&executable_, graph.get(), 0), "preparing a graph");
  return true;
}

void Graph::launch() const {
  refuse_in_recording("launches a graph");
  check(cudaGraphLaunch(executable_, Cuda::stream()), "launching a graph");
}

bool is_recording() { return recording(); }

void refuse_allocation_in_recording() {
  if (is_recording()) throw NeedsMemory();
}

void refuse_in_recording(const char* what) {
  if (is_recording())
    throw std::logic_error(std::string("work that claims to be replayable ") + what);
}

bool is_switched_off(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && std::string_view(value) == "off";
}

}  // namespace septa::cuda
