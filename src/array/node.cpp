#include "array/node.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "array/runs.hpp"
#include "base/convert.hpp"

namespace kernlink {
namespace {

std::shared_ptr<Node> make_node(Node::Kind kind, DType type, Shape shape) {
  struct Constructible : Node {
    Constructible(Kind kind, DType type, Shape&& shape) : Node{kind, type, std::move(shape)} {}
  };
  return std::make_shared<Constructible>(kind, type, std::move(shape));
}

void encode_float(const Scalar& number, DType type, std::byte* out) {
  if (encode(number, type, out)) return;
  double wide = 0;
  encode(number, float64, &wide);
  encode(std::copysign(INFINITY, wide), type, out);
}

}  // namespace

NodePtr buffer_node(std::shared_ptr<const View> view) {
  auto node = make_node(Node::Kind::buffer, view->dtype, view->shape);
  node->view = std::move(view);
  return node;
}

NodePtr counter_node(Shape shape, Shape steps) {
  auto node = make_node(Node::Kind::counter, int64, std::move(shape));
  node->steps = std::move(steps);
  return node;
}

NodePtr constant_node(const Scalar& number, DType type, Shape shape) {
  auto node = make_node(Node::Kind::constant, type, std::move(shape));
  std::byte* out = node->value.data();
  const DType component = type.component();
  if (component.is_complex()) {
    std::complex<double> wide;
    encode(number, complex128, &wide);
    const DType part = component == complex64 ? float32 : float64;
    encode_float(wide.real(), part, out);
    encode_float(wide.imag(), part, out + part.size());
  } else if (component.is_floating() && !number.dtype().is_complex()) {
    encode_float(number, component, out);
    if (component == float16) encode(decode(out, float16), float32, out);
  } else if (!encode(number, component, out)) {
    return nullptr;
  }
  return node;
}

NodePtr cast_node(NodePtr input, DType type) {
  if (input->dtype.component() == type.component()) return input;
  auto node = make_node(Node::Kind::cast, type.vector(input->dtype.width()), input->shape);
  node->inputs[0] = std::move(input);
  return node;
}

NodePtr operation_node(const Operator& function, DType type, Shape shape, std::array<NodePtr, 3> inputs) {
  auto node = make_node(Node::Kind::operation, type, std::move(shape));
  node->function = &function;
  node->inputs = std::move(inputs);
  return node;
}

NodePtr with_inputs(const Node& node, std::array<NodePtr, 3> inputs, const std::optional<Shape>& shape) {
  auto copy = make_node(node.kind, node.dtype, shape.value_or(node.shape));
  copy->value = node.value;
  copy->function = node.function;
  copy->inputs = std::move(inputs);
  return copy;
}

std::vector<int> memory_order(const Node& root) {
  const Shape& shape = root.shape;
  std::vector<int> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  for (const auto& [node, inputs] : Graph(root).steps) {
    if (!node->view || node->shape != shape || std::ranges::count(node->view->strides, 0) > 0) continue;
    return node->view->contiguous ? order : memory_order(*node->view);
  }
  return order;
}

Graph::Graph(const Node& root) { add(root); }

int Graph::add(const Node& node) {
  for (int index = static_cast<int>(steps.size()); index-- > 0;) {
    const Node& known = *steps[index].node;
    if (&known == &node || (node.view && known.view && node.view->same_elements(*known.view))) return index;
  }
  Step step{&node, {-1, -1, -1}};
  for (std::size_t input = 0; input < 3 && node.inputs[input]; ++input)
    step.inputs[input] = add(*node.inputs[input]);
  if (!node.is_leaf()) ++operations;
  if (node.kind == Node::Kind::buffer || node.kind == Node::Kind::counter) ++buffers;
  steps.push_back(step);
  return static_cast<int>(steps.size()) - 1;
}

}  // namespace kernlink
