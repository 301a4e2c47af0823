#include "array/lazy.hpp"

#include <algorithm>
#include <utility>

#include "array/execute.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "kernlink/create.hpp"

namespace kernlink {
namespace {

thread_local bool in_one_statement = false;

bool reads_shared(const Graph& graph) {
  return std::ranges::any_of(graph.steps, [](const Graph::Step& step) {
    return step.node->view && step.node->view->storage->shared();
  });
}

class Expression final : public Producer {
 public:
  Expression(NodePtr root, bool trivial) : root(std::move(root)), trivial(trivial) {}

  void produce(Storage& target) const override {
    Context* home = Context::home_of(target);
    if (home == nullptr) target.settle_on(context_for(*root, nullptr));
    const View out{target.shared_from_this(), root->dtype, root->shape,
                   contiguous_strides(root->shape, root->dtype.width())};
    store(*Context::home_of(target), out, Access::produce, {root, &target});
  }

  std::optional<Array> copied_element() const override {
    if (!root->view || !root->shape.empty()) return {};
    return View::wrap(*root->view);
  }

  const NodePtr root;
  /// Whether computing it costs less than reading it would.
  const bool trivial;
};

/// `real` or `imag`, if `view` is that part of all that `root` computes and the two can run as one kernel.
const Operator* complex_part(const View& view, const Node& root) {
  const bool is_part = root.dtype.is_complex() && 2 * view.dtype.size() == root.dtype.size() &&
                       view.shape == root.shape && view.strides == contiguous_strides(root.shape, 2);
  if (!is_part || root.launched.load(std::memory_order_relaxed) || Graph(root).operations >= max_operations)
    return nullptr;
  return view.offset == 0 ? &operators::real : &operators::imag;
}

void require_castable(DType from, DType to, std::string_view operation) {
  if (from.is_complex() && !to.is_complex() && to != bool_) {
    fail("{}: {} cannot become {} without losing its imaginary part; take real() or abs() first", operation,
         from.name(), to.name());
  }
}

/// `array` converted to `type`, as `Array::astype` does once its arguments are checked.
Array converted_lazily(const Array& array, DType type, std::string_view operation,
                       const std::optional<ImageProperties>& image = {}) {
  while (true) {
    const Term term = cast_of(array, type, operation);
    Array result = pending_array(term.node, Graph(*term.node), View::of(array, operation).home(), image);
    if (term.holds()) return result;
  }
}

}  // namespace

OneStatement::OneStatement() : nested_(std::exchange(in_one_statement, true)) {}

OneStatement::~OneStatement() { in_one_statement = nested_; }

Array OneStatement::finish(const Array& result) const {
  const auto producer = View::of(result, {}).storage->producer();
  const auto* expression = dynamic_cast<const Expression*>(producer.get());
  if (!nested_ && expression != nullptr && reads_shared(Graph(*expression->root))) evaluate(result);
  return result;
}

Term term_of(const Array& array, std::string_view operation) {
  const std::shared_ptr<const View>& view = View::shared(array, operation);
  if (view->size > 0) view->storage->require_values(operation);
  if (const auto producer = view->storage->producer()) {
    const auto* expression = dynamic_cast<const Expression*>(producer.get());
    const Node* root = expression != nullptr ? expression->root.get() : nullptr;
    if (root != nullptr && view->whole() && view->shape == root->shape && view->dtype == root->dtype &&
        (expression->trivial || !root->launched.load(std::memory_order_relaxed))) {
      return {expression->root, view->storage.get()};
    }
    if (const Operator* part = root != nullptr ? complex_part(*view, *root) : nullptr)
      return {operation_node(*part, view->dtype, view->shape, {expression->root}), view->storage.get()};
    view->storage->evaluate();
  }
  return {buffer_node(view)};
}

Term cast_of(const Array& array, DType type, std::string_view operation) {
  require_castable(array.dtype(), type, operation);
  Term term = term_of(array, operation);
  term.node = cast_node(term.node, type);
  if (Graph(*term.node).operations <= max_operations) return term;
  evaluate(array);
  return cast_of(array, type, operation);
}

Array pending_array(NodePtr root, const Graph& graph, Context* home,
                    const std::optional<ImageProperties>& image) {
  if (checked_size(root->shape, root->dtype) == 0) {
    return View::over(std::make_shared<Storage>(HostArray(uint8, {0}), home), root->dtype, root->shape,
                      image);
  }
  std::array<Storage*, max_buffers> inputs{};
  std::size_t count = 0;
  for (const Graph::Step& step : graph.steps) {
    if (step.node->view) inputs.at(count++) = step.node->view->storage.get();
  }
  Array array = View::fresh(root->dtype, root->shape, home, image);
  auto expression = std::make_shared<Expression>(std::move(root), count == 0 && graph.operations <= 4);
  View::of(array, {}).storage->defer(std::move(expression), std::span(inputs).first(count));
  if (reads_shared(graph) && !in_one_statement) evaluate(array);
  return array;
}

Array counter_array(Shape shape, Shape steps, Context* home) {
  const NodePtr counter = counter_node(std::move(shape), std::move(steps));
  return pending_array(counter, Graph(*counter), home);
}

Array stand_in(DType type, Context& context) {
  Array array = load(HostArray(type, {}), {.device = context.device()});
  View::of(array, {}).storage->set_role(Role::stand_in);
  return array;
}

bool depends_on_stand_in(const Array& array) {
  const NodePtr root = term_of(array, "a formula").node;
  return std::ranges::any_of(Graph(*root).steps, [](const Graph::Step& step) {
    return step.node->view && step.node->view->storage->role() == Role::stand_in;
  });
}

Context& context_for(const Node& root, Context* home) {
  if (home != nullptr) return *home;
  for (const Graph::Step& step : Graph(root).steps) {
    if (step.node->view && step.node->view->home() != nullptr) return *step.node->view->home();
  }
  return Context::of(default_device());
}

Context& settled_home(const Array& array, std::string_view operation) {
  const View& view = View::of(array, operation);
  if (view.home() != nullptr) return *view.home();
  const auto producer = view.storage->producer();
  const auto* expression = dynamic_cast<const Expression*>(producer.get());
  view.storage->settle_on(expression != nullptr ? context_for(*expression->root, nullptr)
                                                : Context::of(default_device()));
  return *view.home();
}

Context& settled_home(std::span<const Array> arrays, std::string_view operation) {
  const auto has_home = [&](const Array& array) { return View::of(array, operation).home() != nullptr; };
  const auto first = std::ranges::find_if(arrays, has_home);
  Context& context = settled_home(first != arrays.end() ? *first : arrays.front(), operation);
  for (const Array& array : arrays) {
    const DeviceMemory& home = View::of(array, operation).storage->settle_on(context);
    if (&home != &context) fail_mixed_devices(operation, context, home);
  }
  return context;
}

Array Array::astype(DType type) const {
  const View& view = View::of(*this, "astype");
  type = resolve_type(type, Precision::automatic, view.home());
  if (type.width() != view.dtype.width()) {
    fail("astype: {} and {} have different numbers of components; use components() for the last axis",
         view.dtype.name(), type.name());
  }
  return converted_lazily(*this, type, "astype");
}

Array Array::clone() const {
  const View& view = View::of(*this, "clone");
  if (view.home() == nullptr && !view.storage->pending()) {
    view.storage->require_values("clone");
    return load(get(), {.dtype = view.dtype});
  }
  Array copy = converted_lazily(*this, view.dtype, "clone", view.image);
  // The copy of a part would otherwise keep the whole alive.
  if (!view.storage->pending()) evaluate(copy);
  return copy;
}

}  // namespace kernlink
