#pragma once

#include <map>
#include <memory>

#include "backends/cuda/queue.hpp"

namespace kernlink::cuda {

/// CUDA graphs for the sequences of kernels that keep coming. A graph is launched in one call, after one more
/// call for each kernel whose arguments have changed.
class Replays {
 public:
  explicit Replays(Queue& queue);
  ~Replays();

  /// As `Backend::replay`.
  bool replay(std::span<const ModuleLaunch> launches);

 private:
  class Graph;
  struct Sequence {
    int meetings = 0;
    /// Null until it has come often enough.
    std::unique_ptr<Graph> graph;
  };

  Queue& queue_;
  /// By the ids of their modules.
  std::map<std::vector<std::uint64_t>, Sequence> sequences_;
};

}  // namespace kernlink::cuda
