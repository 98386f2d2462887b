#include "kernels/cuda/launch_queue.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <span>

#include "kernels/batch.hpp"
#include "kernels/cuda/graph.hpp"

namespace septa::cuda {
namespace {

void launch_now(const char* name, const void* kernel, const LaunchShape& shape, void** values) {
  const Context& shared = context();
  cudaLaunchAttribute overlap{cudaLaunchAttributeProgrammaticStreamSerialization, {}, {}};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{
      dim3(shape.blocks), shape.threads, static_cast<std::size_t>(shape.shared_bytes),
      shared.stream,      &overlap,      shared.overlaps_launches ? 1U : 0U};
  check(cudaLaunchKernelExC(&config, kernel, values), name);
}

/// A call with its own copy of the arguments.
struct HeldCall {
  const char* name = nullptr;
  const void* kernel = nullptr;
  LaunchShape shape{};
  std::vector<unsigned char> bytes;
  std::vector<void*> values;
  std::vector<int> after;  ///< the calls of its sequence that it follows

  void hold(const KernelCall& call) {
    constexpr std::size_t alignment = 16;
    const auto padded = [](std::size_t size) {
      return (size + alignment - 1) / alignment * alignment;
    };
    name = call.name;
    kernel = call.kernel;
    shape = call.shape;
    std::size_t size = 0;
    for (int n = 0; n < call.arguments; ++n) size += padded(call.sizes[n]);
    bytes.assign(size, 0);
    values.clear();
    for (std::size_t at = 0; std::ssize(values) < call.arguments;) {
      const std::size_t n = values.size();
      values.push_back(std::memcpy(bytes.data() + at, call.values[n], call.sizes[n]));
      at += padded(call.sizes[n]);
    }
  }

  cudaKernelNodeParams parameters() {
    return {const_cast<void*>(kernel),  // NOLINT(*-const-cast): CUDA's type lacks the const
            dim3(shape.blocks),
            shape.threads,
            static_cast<unsigned>(shape.shared_bytes),
            values.data(),
            nullptr};
  }
};

using Calls = std::span<HeldCall>;

/// A graph of a sequence of calls, which remembers their shapes and arguments.
class Replay {
 public:
  explicit Replay(Calls calls) {
    cudaGraph_t graph = nullptr;
    check(cudaGraphCreate(&graph, 0), "building a graph");
    graph_.reset(graph);
    for (HeldCall& call : calls) {
      const cudaKernelNodeParams parameters = call.parameters();
      Node& node = nodes_.emplace_back(Node{nullptr, call.shape, call.bytes});
      check(cudaGraphAddKernelNode(&node.handle, graph, nullptr, 0, &parameters), call.name);
      for (const int earlier : call.after) link(nodes_[earlier], node, call.after.size() == 1);
    }
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph, 0), "preparing a graph");
    executable_.reset(executable);
  }

  void launch(Calls calls) {
    for (std::size_t n = 0; n < calls.size(); ++n) {
      HeldCall& call = calls[n];
      Node& node = nodes_[n];
      if (node.bytes == call.bytes && std::memcmp(&node.shape, &call.shape, sizeof node.shape) == 0)
        continue;
      const cudaKernelNodeParams parameters = call.parameters();
      check(cudaGraphExecKernelNodeSetParams(executable_.get(), node.handle, &parameters),
            call.name);
      node.shape = call.shape;
      node.bytes = call.bytes;
    }
    check(cudaGraphLaunch(executable_.get(), context().stream), "launching a graph");
  }

 private:
  struct Node {
    cudaGraphNode_t handle;
    LaunchShape shape;
    std::vector<unsigned char> bytes;
  };

  void link(const Node& from, const Node& to, [[maybe_unused]] bool may_overlap) {
#if CUDART_VERSION >= 13000
    cudaGraphEdgeData edge{};
    if (may_overlap && context().overlaps_launches) {
      edge.type = cudaGraphDependencyTypeProgrammatic;
      edge.from_port = cudaGraphKernelNodePortProgrammatic;
    }
    check(cudaGraphAddDependencies(graph_.get(), &from.handle, &to.handle, &edge, 1),
          "building a graph");
#else
    check(cudaGraphAddDependencies(graph_.get(), &from.handle, &to.handle, 1), "building a graph");
#endif
  }

  std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> graph_{nullptr, cudaGraphDestroy};
  std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)> executable_{
      nullptr, cudaGraphExecDestroy};
  std::vector<Node> nodes_;
};

/// The graphs of all sequences that have come often enough to repay one.
class Replays {
 public:
  /// False if the calls should rather be launched one by one.
  bool launch(Calls calls) {
    constexpr std::size_t fewest_calls = 7;  // shorter ones start sooner on their own
    constexpr std::size_t most_sequences = 256;
    constexpr Index trial_uses = 8;
    // Fields trade places from step to step, so graphs that take turns have less to replace.
    constexpr Index turns = 4;
    if (calls.size() < fewest_calls) return false;
    key_.clear();
    for (const HeldCall& call : calls) {
      key_.push_back(reinterpret_cast<std::uintptr_t>(call.kernel));
      key_.insert(key_.end(), call.after.begin(), call.after.end());
    }
    if (known_.size() == most_sequences && !known_.contains(key_)) known_.clear();
    Sequence& sequence = known_[key_];
    const Index use = sequence.uses++ - trial_uses;
    if (use < 0) return false;
    if (std::ssize(sequence.graphs) < turns) sequence.graphs.emplace_back(calls);
    sequence.graphs[use % std::ssize(sequence.graphs)].launch(calls);
    return true;
  }

 private:
  struct Sequence {
    Index uses = 0;
    std::vector<Replay> graphs;
  };

  std::vector<std::uintptr_t> key_;
  std::map<std::vector<std::uintptr_t>, Sequence> known_;
};

/// Calls are numbered since the program's start. Those before `first` have been launched, and all
/// later ones follow them.
struct LaunchQueue {
  int batches = 0;
  Index first = 0;
  int count = 0;
  std::vector<HeldCall> calls;  ///< those past `count` keep their memory for later use
  std::vector<Index> frontier;  ///< what the next call follows
  Replays replays;
};

LaunchQueue& launch_queue() {
  static auto* const queue = new LaunchQueue;  // never destroyed: CUDA may unload first
  return *queue;
}

}  // namespace

void submit(const KernelCall& call) {
  LaunchQueue& queue = launch_queue();
  if (queue.batches == 0 || is_recording())
    // NOLINTNEXTLINE(*-const-cast): CUDA's type lacks the const
    return launch_now(call.name, call.kernel, call.shape, const_cast<void**>(call.values));
  if (queue.count == std::ssize(queue.calls)) queue.calls.emplace_back();
  HeldCall& held = queue.calls[queue.count];
  held.hold(call);
  held.after.clear();
  for (const Index earlier : queue.frontier)
    if (earlier >= queue.first) held.after.push_back(static_cast<int>(earlier - queue.first));
  queue.frontier.assign(1, queue.first + queue.count++);
}

void flush_launches() {
  static const bool uses_graphs = !is_switched_off("SEPTA_GRAPHS");
  LaunchQueue& queue = launch_queue();
  if (queue.count == 0) return;
  queue.first += queue.count;
  const Calls calls(queue.calls.data(), std::exchange(queue.count, 0));
  if (uses_graphs && queue.replays.launch(calls)) return;
  for (HeldCall& call : calls) launch_now(call.name, call.kernel, call.shape, call.values.data());
}

void follow_all_branches() {
  LaunchQueue& queue = launch_queue();
  queue.frontier.clear();
  for (int n = 0; n < queue.count; ++n) {
    for (const int earlier : queue.calls[n].after)
      std::erase(queue.frontier, queue.first + earlier);
    queue.frontier.push_back(queue.first + n);
  }
}

Batch::Batch() { ++launch_queue().batches; }

/// Calls are left only if an exception is on its way, and a second would add nothing.
Batch::~Batch() {
  --launch_queue().batches;
  try {
    flush_launches();
  } catch (const std::exception&) {
    cudaGetLastError();
  }
}

void Batch::launch() { flush_launches(); }

Fork::Fork() : start_(launch_queue().frontier) {}

void Fork::end_branch() {
  std::vector<Index>& frontier = launch_queue().frontier;
  if (frontier == start_) return;
  for (const Index end : frontier)
    if (std::ranges::count(ends_, end) == 0) ends_.push_back(end);
  frontier = start_;
}

void Fork::join() {
  if (!ends_.empty()) launch_queue().frontier = std::move(ends_);
}

}  // namespace septa::cuda
