#include <map>

#include "array/lazy.hpp"

namespace kernlink {
namespace {

using Channel = std::optional<std::int64_t>;

Array viewed_along(const Array& array, Channel channel) {
  std::vector<Index> indices(array.ndim() - (channel ? 1 : 0), Slice{});
  indices.push_back(channel ? Index(*channel) : NewAxis{});
  return array.slice(indices);
}

/// Picks from each leaf, which gives what picking from the result would.
NodePtr picked_from(const NodePtr& node, Channel channel, std::map<const Node*, NodePtr>& done) {
  if (node->shape.empty()) return node;
  if (const auto found = done.find(node.get()); found != done.end()) return found->second;
  const Channel own = channel && node->shape.back() == 1 ? 0 : channel;
  const auto changed = [&](Shape values, std::int64_t added) {
    values.resize(channel ? values.size() - 1 : values.size() + 1, added);
    return values;
  };
  const Shape shape = changed(node->shape, 1);
  NodePtr& result = done[node.get()];
  if (node->view) return result = buffer_node(View::shared(viewed_along(View::wrap(*node->view), own), {}));
  if (node->kind == Node::Kind::counter) {
    const NodePtr start = constant_node(own.value_or(0) * node->steps.back(), int64);
    return result = operation_node(operators::add, int64, shape,
                                   {counter_node(shape, changed(node->steps, 0)), start});
  }
  std::array<NodePtr, 3> inputs;
  for (std::size_t index = 0; index < 3 && node->inputs[index]; ++index) {
    inputs[index] = picked_from(node->inputs[index], channel, done);
  }
  return result = with_inputs(*node, inputs, shape);
}

}  // namespace

Array along_last_axis(const Array& array, Channel channel) {
  while (true) {
    const Term term = term_of(array, "a choice of channel");
    if (term.premise == nullptr || array.ndim() == 0) return viewed_along(array, channel);
    std::map<const Node*, NodePtr> done;
    const NodePtr root = picked_from(term.node, channel, done);
    Array result = pending_array(root, Graph(*root), View::of(array, {}).home());
    if (term.holds()) return result;
  }
}

}  // namespace kernlink
