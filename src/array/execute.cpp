#include "array/execute.hpp"

#include <algorithm>
#include <map>

#include "array/cutting.hpp"
#include "array/lazy.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "lower/generate.hpp"
#include "lower/plan.hpp"

namespace kernlink {
namespace {

constexpr std::string_view operation = "an expression";

/// The elements that each group takes.
std::int64_t span_for(const Plan& plan, const DeviceInfo& device) {
  const std::int64_t units = device.compute_units;
  if (plan.shape.group == 1) {
    // A total's rounding error grows with its span, and a core is not worth waking for less.
    constexpr std::int64_t least = 16384;
    if (plan.combine != nullptr) return least;
    return least * std::clamp<std::int64_t>(plan.count / (least * units * 8), 1, 64);
  }
  if (plan.combine == nullptr) return plan.tile();
  // Enough groups to even out the multiprocessors' loads, and few enough that one more group finishes the
  // job.
  const std::int64_t tiles = divided_up(plan.count, plan.tile());
  return plan.tile() * (tiles <= 16 ? tiles : std::clamp<std::int64_t>(divided_up(tiles, units * 32), 1, 32));
}

LaunchArgument argument_of(const Node& constant) {
  return LaunchArgument::of_value(constant.value.data(), register_type(constant.dtype).size());
}

bool launch(Context& context, const Plan& plan, std::int64_t span, const Use& output, const Storage* premise,
            const Node* identity) {
  const auto program =
      context.builtin(plan.key(), [&] { return context.prepare_builtin(generate(plan, context.info())); });
  std::array<Use, max_buffers + 1> uses{output};
  std::size_t count = 1;
  for (const auto& [node, inputs] : plan.graph.steps) {
    if (node->view) uses.at(count++) = {node->view->storage.get(), Access::read};
  }
  Gate gate(context, std::span(uses).first(count), program->name, premise);
  if (gate.superseded()) return false;

  const Plan::Layout layout = plan.layout(span);
  LaunchArguments arguments;
  arguments.push_back(LaunchArgument::of_buffer(gate.address(*output.storage)));
  add_arguments(arguments, plan, layout, gate);
  if (identity != nullptr) arguments.push_back(argument_of(*identity));
  context.launch(gate, *program, {.grid = {plan.groups(span), 1, 1}, .block = {plan.shape.group, 1, 1}},
                 {arguments.data(), arguments.size()});
  return true;
}

/// `node` with each of its nodes replaced by what `replace` makes of it, inputs first.
template <class Replace>
NodePtr rebuilt(const NodePtr& node, std::map<const Node*, NodePtr>& done, const Replace& replace) {
  if (const auto found = done.find(node.get()); found != done.end()) return found->second;
  std::array<NodePtr, 3> inputs;
  for (std::size_t index = 0; index < 3 && node->inputs[index]; ++index) {
    inputs[index] = rebuilt(node->inputs[index], done, replace);
  }
  return done[node.get()] = replace(node->is_leaf() ? node : with_inputs(*node, inputs));
}

}  // namespace

NodePtr brought_home(Context& context, const NodePtr& value, const Graph& graph) {
  bool strays = false;
  for (const auto& [node, inputs] : graph.steps) {
    if (needs_float64(node->dtype) && !context.info().float64) {
      fail("{} has no float64, which this expression needs; load the data with single precision",
           context.info().name);
    }
    if (node->view && &node->view->storage->settle_on(context) != &context) strays = true;
  }
  if (!strays) return nullptr;
  std::map<const Node*, NodePtr> done;
  return rebuilt(value, done, [&](const NodePtr& node) {
    return node->view ? buffer_node(View::shared(View::wrap(*node->view).to(context.device()), operation))
                      : node;
  });
}

void add_arguments(LaunchArguments& arguments, const Plan& plan, const Plan::Layout& layout,
                   const Gate& gate) {
  arguments.push_back(LaunchArgument::of_value(layout.data(), std::ssize(layout) * 8));
  for (const auto& [node, inputs] : plan.graph.steps) {
    if (node->view) arguments.push_back(LaunchArgument::of_buffer(gate.address(*node->view->storage)));
    if (node->kind == Node::Kind::constant) arguments.push_back(argument_of(*node));
    node->launched.store(true, std::memory_order_relaxed);
  }
}

bool store(Context& context, const View& out, Access access, const Term& value) {
  const Graph graph(*value.node);
  if (const NodePtr local = brought_home(context, value.node, graph)) {
    return store(context, out, access, {local, value.premise});
  }
  const auto stays_mapped = [&](const Graph::Step& step) {
    return step.node->view && step.node->view->storage->mapped() &&
           Pieces::stays_mapped(context, *step.node->view);
  };
  return Pieces::choose((out.storage->mapped() && Pieces::stays_mapped(context, out)) ||
                            std::ranges::any_of(graph.steps, stays_mapped),
                        [&] {
                          const Plan plan(graph, &out, nullptr, context.work_shape());
                          return launch(context, plan, span_for(plan, context.info()),
                                        {out.storage.get(), access}, value.premise, nullptr);
                        },
                        [&] { return store_in_pieces(context, out, access, value); });
}

NodePtr stored(Context& context, const NodePtr& value) {
  const auto view = View::shared(View::fresh(value->dtype, value->shape, &context), operation);
  store(context, *view, Access::overwrite, {value});
  return buffer_node(view);
}

std::optional<Array> reduce(Context& context, const Term& value, const Operator& combine,
                            const Node& identity) {
  const NodePtr& root = value.node;
  const Graph graph(*root);
  if (const NodePtr local = brought_home(context, root, graph)) {
    return reduce(context, {local, value.premise}, combine, identity);
  }
  const Plan plan(graph, nullptr, &combine, context.work_shape());
  const std::int64_t span = span_for(plan, context.info()), groups = divided_up(plan.count, span);
  const Array totals = View::fresh(root->dtype, groups > 1 ? Shape{groups} : Shape{}, &context);
  const auto& view = View::shared(totals, operation);
  if (!launch(context, plan, span, {view->storage.get(), Access::overwrite}, value.premise, &identity))
    return {};
  return groups > 1 ? reduce(context, {buffer_node(view)}, combine, identity) : totals;
}

std::string kernel_source(const Array& array) {
  const NodePtr value = term_of(array, "kernel_source").node;
  Context& context = context_for(*value, View::of(array, "kernel_source").home());
  const auto out = View::shared(View::fresh(value->dtype, value->shape, &context), "kernel_source");
  const Graph graph(*value);
  return generate(Plan(graph, out.get(), nullptr, context.work_shape()), context.info()).request.source;
}

}  // namespace kernlink
