#include "backends/cuda/replays.hpp"

#include <algorithm>

#include "backends/cuda/module.hpp"

namespace kernlink::cuda {
namespace {

/// Making a graph takes as long as launching its kernels a few times.
constexpr int meetings_before_graph = 3;
constexpr std::size_t most_sequences = 32;
constexpr std::size_t least_launches = 8;

CudaModule& module_of(const ModuleLaunch& launch) { return static_cast<CudaModule&>(*launch.module); }

/// All that can differ between two launches of one built-in.
void write_bytes(std::string& bytes, const ModuleLaunch& launch) {
  const auto add = [&](const void* from, std::size_t count) {
    bytes.append(static_cast<const char*>(from), count);
  };
  bytes.clear();
  add(&launch.geometry.grid, sizeof launch.geometry.grid);
  for (const LaunchArgument& argument : launch.arguments) {
    const Address address = argument.block + argument.amount;
    if (argument.kind == LaunchArgument::Kind::value) {
      add(argument.bytes, argument.amount);
    } else {
      add(&address, sizeof address);
    }
  }
}

}  // namespace

/// A chain of kernels. The context is current while its functions are called.
class Replays::Graph {
 public:
  explicit Graph(Queue& queue) : queue_(queue), driver_(queue.driver) {}
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  /// The driver frees a graph that is still running once it has ended.
  ~Graph() {
    queue_.quietly([&] {
      if (executable_ != nullptr) driver_.cuGraphExecDestroy(executable_);
      if (graph_ != nullptr) driver_.cuGraphDestroy(graph_);
    });
  }

  // These return false where the driver refuses, as it may for lack of memory.
  bool make(std::span<const ModuleLaunch> launches) {
    if (driver_.cuGraphCreate(&graph_, 0) != CUDA_SUCCESS) return false;
    nodes_.resize(launches.size());
    for (std::size_t index = 0; index < launches.size(); ++index) {
      const ModuleLaunch& launch = launches[index];
      const auto parameters = module_of(launch).describe(launch.geometry, launch.arguments);
      const CUgraphNode* earlier = index > 0 ? &nodes_[index - 1].handle : nullptr;
      if (driver_.cuGraphAddKernelNode_v1(&nodes_[index].handle, graph_, earlier, index > 0 ? 1 : 0,
                                          &parameters) != CUDA_SUCCESS)
        return false;
      write_bytes(nodes_[index].bytes, launch);
    }
    return driver_.cuGraphInstantiate_v2(&executable_, graph_, nullptr, nullptr, 0) == CUDA_SUCCESS;
  }

  /// It changes no launch of the graph that is already queued.
  bool update(std::span<const ModuleLaunch> launches) {
    for (std::size_t index = 0; index < launches.size(); ++index) {
      const ModuleLaunch& launch = launches[index];
      write_bytes(latest_, launch);
      if (latest_ == nodes_[index].bytes) continue;
      const auto parameters = module_of(launch).describe(launch.geometry, launch.arguments);
      if (driver_.cuGraphExecKernelNodeSetParams_v1(executable_, nodes_[index].handle, &parameters) !=
          CUDA_SUCCESS)
        return false;
      nodes_[index].bytes.swap(latest_);
    }
    return true;
  }

  bool launch() { return driver_.cuGraphLaunch(executable_, queue_.stream()) == CUDA_SUCCESS; }

 private:
  struct Node {
    CUgraphNode handle;
    /// `write_bytes` of the launch that it has now.
    std::string bytes;
  };

  Queue& queue_;
  const Driver& driver_;
  CUgraph graph_ = nullptr;
  CUgraphExec executable_ = nullptr;
  std::vector<Node> nodes_;
  std::string latest_;
};

Replays::Replays(Queue& queue) : queue_(queue) {}

Replays::~Replays() = default;

bool Replays::replay(std::span<const ModuleLaunch> launches) {
  // An application may be capturing its own stream, which then takes no graph.
  if (launches.size() < least_launches || queue_.selected() != own_stream) return false;
  std::vector<std::uint64_t> ids(launches.size());
  std::ranges::transform(launches, ids.begin(),
                         [](const ModuleLaunch& launch) { return module_of(launch).id(); });
  if (sequences_.size() >= most_sequences && !sequences_.contains(ids)) sequences_.clear();
  Sequence& sequence = sequences_[std::move(ids)];
  if (!sequence.graph && ++sequence.meetings < meetings_before_graph) return false;

  const Queue::Scope scope(queue_);
  const bool is_new = !sequence.graph;
  if (is_new) sequence.graph = std::make_unique<Graph>(queue_);
  if (!(is_new ? sequence.graph->make(launches) : sequence.graph->update(launches)) ||
      !sequence.graph->launch()) {
    // The kernels are launched one by one, which reports any fault.
    sequence = {};
    return false;
  }
  for (const ModuleLaunch& launch : launches) module_of(launch).note_launch();
  return true;
}

}  // namespace kernlink::cuda
