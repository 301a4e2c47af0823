#include "array/cutting.hpp"

#include <numeric>

#include "array/lazy.hpp"

namespace kernlink {

std::vector<Array> buffers_of(const Graph& graph) {
  std::vector<Array> buffers;
  for (const auto& [node, inputs] : graph.steps) {
    if (node->view) buffers.push_back(View::wrap(*node->view));
  }
  return buffers;
}

Array piece_of(const Graph& graph, const Box& box, Pieces& pieces, Context& context) {
  std::vector<NodePtr> made;
  for (const auto& [node, places] : graph.steps) {
    const Box own = box.within(node->shape);
    if (node->view) {
      made.push_back(buffer_node(View::shared(pieces.take(box.of(View::wrap(*node->view))), {})));
    } else if (node->kind == Node::Kind::counter) {
      const auto start =
          std::inner_product(own.start.begin(), own.start.end(), node->steps.begin(), std::int64_t{0});
      made.push_back(operation_node(operators::add, int64, own.extents,
                                    {counter_node(own.extents, node->steps), constant_node(start, int64)}));
    } else {
      std::array<NodePtr, 3> inputs;
      for (std::size_t index = 0; index < 3 && places[index] >= 0; ++index)
        inputs[index] = made[places[index]];
      made.push_back(with_inputs(*node, inputs, own.extents));
    }
  }
  return pending_array(made.back(), Graph(*made.back()), &context);
}

bool store_in_pieces(Context& context, const View& out, Access access, const Term& value) {
  constexpr std::string_view name = "an expression";
  Storage& storage = *out.storage;
  if (access != Access::produce) {
    storage.require_writable(name);
    storage.evaluate();
    storage.evaluate_readers();
  }
  if (!value.holds()) return false;
  // Writing to a new block leaves the array as it was if the job is ended.
  const bool anew =
      access == Access::produce || (access == Access::overwrite && out.whole() && !storage.shared() &&
                                    storage.nbytes() <= physical_memory_bytes() / 4);
  const Graph graph(*value.node);
  const std::vector<Array> buffers = buffers_of(graph);
  Pieces pieces(context, name, buffers, anew ? std::nullopt : std::optional(View::wrap(out)));
  const Array target = anew ? pieces.output(out.dtype, out.shape) : View::wrap(out);

  const auto bytes_for = [&](const Shape& extents) {
    return pieces.bytes_for(buffers, extents) + size_class(element_count(extents) * out.dtype.size());
  };
  pieces.run(pieces.quick_tiling(out.shape, memory_order(out), bytes_for),
             [&](const Box& box) { pieces.put(piece_of(graph, box, pieces, context), box.of(target)); });
  if (!anew) return true;
  if (!value.holds()) return false;
  auto values = HostGate(*View::of(target, name).storage, name).hold();
  HostWriter(storage, access, name).replace(std::move(values));
  return true;
}

}  // namespace kernlink
