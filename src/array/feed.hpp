#pragma once

#include <functional>
#include <string_view>

#include "lower/generate.hpp"

namespace kernlink {

/// An array as a built-in's kernel reads it, which computes it on the way if it is pending.
class Feed {
 public:
  /// Its elements, which are not none, converted to `type`'s components, in row-major order.
  Feed(const Array& array, DType type, std::string_view operation);

  Context& context() const { return *context_; }
  DType type() const { return term_.node->dtype; }
  /// Its axes as they lie in memory, slowest first.
  std::vector<int> memory_order() const { return kernlink::memory_order(*term_.node); }
  /// Changes the order in which its axes are walked.
  void reorder(std::vector<int> order) { order_ = std::move(order); }
  /// How many elements a lane had best fetch at once, of which `multiple` is a multiple.
  int vector(std::int64_t multiple) const;

  /// Calls `launch` until that returns true, which says that `premise` held.
  void read(int group, int vector, const std::function<bool(const Plan&)>& launch);
  const Storage* premise() const { return term_.premise; }

 private:
  void take(DType type);

  const Array array_;
  const std::string_view operation_;
  Context* context_ = nullptr;
  Term term_;
  std::vector<int> order_;
};

}  // namespace kernlink
