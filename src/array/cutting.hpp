#pragma once

#include "array/launching.hpp"
#include "array/pieces.hpp"

// Kernels that run a piece at a time. They have one output and no reduction.
namespace kernlink {

/// Whether the kernel uses a mapped file that had better not be copied whole.
bool reaches_mapped_file(Context& context, const ir::Kernel& kernel, Storages storages);

/// A kernel whose reads can be taken from `Pieces`. Those of a gather stay whole on the device.
class CutKernel {
 public:
  /// `shape` is the kernel's, with any axes of one entry.
  CutKernel(Context& context, const ir::Kernel& kernel, const ir::Graph& graph, Storages storages,
            Shape shape);

  /// What it reads.
  const std::vector<Array>& inputs() const { return inputs_; }
  /// Whether its values are just those of its one input.
  bool only_reads() const {
    return kernel_.instructions.size() == 1 && inputs_.size() == 1 && inputs_[0].shape() == shape_;
  }
  /// Its axes as they lie in the first input that has them all, slowest first.
  std::vector<int> memory_order() const;
  /// The elements of a reference. An axis along which it repeats has one entry.
  Array array_of(const ir::Reference& reference) const;
  /// The kernel's values under `box`, laid out as `like` is, or else in row-major order.
  Array piece(const Box& box, Pieces& pieces, const std::optional<Array>& like = {}) const;

 private:
  Context& context_;
  const ir::Kernel& kernel_;
  const ir::Graph& graph_;
  const Storages storages_;
  const Shape shape_;
  std::vector<Array> inputs_;
};

/// Runs the kernel in pieces. `has_begun` is set once its output may no longer be as it was.
void store_in_pieces(Context& context, const ir::Kernel& kernel, const ir::Graph& graph, Storages storages,
                     bool& has_begun);

}  // namespace kernlink
