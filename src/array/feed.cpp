#include "array/feed.hpp"

#include <algorithm>
#include <numeric>

#include "array/execute.hpp"
#include "array/lazy.hpp"

namespace kernlink {

Feed::Feed(const Array& array, DType type, std::string_view operation)
    : array_(array), operation_(operation), context_(&settled_home(array, operation)) {
  take(type);
}

void Feed::take(DType type) {
  term_ = cast_of(array_, type, operation_);
  if (NodePtr local = brought_home(*context_, term_.node, Graph(*term_.node))) term_.node = std::move(local);
}

int Feed::vector(std::int64_t multiple) const {
  if (context_->work_shape().group == 1) return 1;
  const Graph graph(*term_.node);
  std::int64_t widest = 1;
  for (const auto& [node, inputs] : graph.steps) {
    if (node->view) widest = std::max(widest, node->dtype.component().size());
  }
  const std::int64_t most = graph.operations > 16 ? 1 : type().component().size() > 1 ? 4 : 8;
  return static_cast<int>(std::gcd(multiple, std::min(context_->work_shape().access_bytes / widest, most)));
}

void Feed::read(int group, int vector, const std::function<bool(const Plan&)>& launch) {
  for (;; take(type())) {
    const Graph graph(*term_.node);
    try {
      if (launch(Plan(graph, order_, vector, {group, context_->work_shape().access_bytes, 1}))) return;
    } catch (const OutOfMemory&) {
      // Its inputs may not fit on the device together.
      if (graph.buffers <= 1) throw;
      evaluate(array_);
    }
  }
}

}  // namespace kernlink
