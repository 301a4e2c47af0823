#include "lower/generate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/embedded.hpp"
#include "base/text.hpp"

namespace kernlink {
namespace {

/// The macros by which the walks reach stream `index`.
std::string stream_macros(const Plan& plan, std::size_t index) {
  const Plan::Stream& stream = plan.streams[index];
  constexpr std::array walks{"FLAT", "FIXED", "STRIDED"};
  const std::int64_t step = stream.strides.back();
  return fmt::format(
      "typedef {1} Stored{0};\ntypedef {2} Pack{0};\n#define WALK_{0} {3}\n#define STEP_{0} {4}\n"
      "#define CROSSES_{0} {8:d}\n#define PACKED_{0} {5:d}\n#define LOAD_{0} {6}\n#define AT_{0}(position) "
      "{7}\n",
      index, stored_name(stream.type),
      stream.packed ? fmt::format("kl_bytes{}", stream.type.size() * plan.vector) : stored_name(stream.type),
      walks.at(static_cast<std::size_t>(stream.walk)),
      step == 0 || step == 1 ? std::to_string(step)
                             : fmt::format("layout.streams[{}].strides[RANK - 1]", index),
      stream.packed, stream.packed ? "LOAD_PACK" : "LOAD_EACH",
      stream.view != nullptr ? fmt::format("(stream{0} + layout.streams[{0}].offset)[position]", index)
                             : "(position)",
      stream.crosses);
}

/// "sum of multiply, subtract", which is what traces and faults call the kernel.
std::string describe(const Plan& plan) {
  std::vector<std::string> names;
  for (const auto& [node, inputs] : plan.graph.steps) {
    const std::string name(node->function != nullptr ? node->function->name : "astype");
    if (!node->is_leaf() && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  if (plan.combine != nullptr) names.push_back(fmt::format("reduce by {}", plan.combine->name));
  if (names.empty()) names.emplace_back(plan.graph.steps.back().node->view ? "copy" : "fill");
  return fmt::format("fused({})", join(names, ", "));
}

/// `x`, a stored value of `type`, as a kernel holds it.
std::string loaded(const std::string& x, DType type) {
  return type == float16 ? fmt::format("kl_from_half({})", x) : type == bool_ ? x + " != 0" : x;
}

std::string combiner_source(ScalarCode& code, const Combiner& combiner, DType type) {
  if (combiner.function != nullptr)
    return fmt::format("#define COMBINE {}\n", code.operation(*combiner.function, type, {type, type}));
  if (!combiner.formula) return {};
  const Graph graph(*combiner.formula);
  std::string constants;
  const std::string body = code.steps(graph, [&](const Node& leaf, std::size_t index) -> std::string {
    if (!leaf.view) return constant_code(leaf, index, constants);
    return loaded(leaf.view->storage.get() == combiner.left ? "a" : "b", type);
  });
  return fmt::format("KL_FUNCTION Value COMBINE(Value a, Value b) {{\n{}{}  return v{};\n}}\n", constants,
                     body, graph.steps.size() - 1);
}

/// All that a walk over `plan` needs: `Value`, `kl_value`, `COMBINE`, the layout and the streams' macros.
std::string expression_source(const Plan& plan, const Combiner& combiner) {
  ScalarCode code;
  std::string inputs, kernel_parameters, kernel_arguments;
  std::vector<std::string> parameters, arguments;
  std::size_t stream = plan.stores ? 1 : 0;
  const std::string body = code.steps(plan.graph, [&](const Node& leaf, std::size_t index) {
    const DType type = leaf.dtype.component();
    const std::string name = fmt::format("x{}", index);
    if (leaf.kind == Node::Kind::constant) {
      parameters.push_back(fmt::format("{} {}", register_name(type), name));
      arguments.push_back(name);
      kernel_parameters += ", " + parameters.back();
      kernel_arguments += ", " + name;
      return arguments.back();
    }
    parameters.push_back(fmt::format("{} {}", stored_name(type), name));
    arguments.push_back(fmt::format("ELEMENT({})", stream));
    inputs += fmt::format(" X({})", stream);
    if (leaf.view) {
      kernel_parameters += fmt::format(", KL_GLOBAL const {}* stream{}", stored_name(type), stream);
      kernel_arguments += fmt::format(", stream{}", stream);
    }
    ++stream;
    return loaded(name, type);
  });

  const DType result = plan.graph.steps.back().node->dtype.component();
  std::string macros = fmt::format(
      "#define RANK {}\n#define STREAMS {}\n#define VEC {}\n#define NARROW {:d}\ntypedef {} Value;\n"
      "#define INPUTS(X){}\n#define VALUE(ELEMENT) kl_value({})\n#define PARAMETERS {}\n#define ARGUMENTS "
      "{}\n",
      plan.extents.size(), std::max<std::size_t>(plan.streams.size(), 1), plan.vector, plan.narrow,
      stored_name(result), inputs, join(arguments, ", "), kernel_parameters, kernel_arguments);
  macros += combiner_source(code, combiner, result);
  for (std::size_t index = 0; index < plan.streams.size(); ++index) macros += stream_macros(plan, index);
  return fmt::format("{}{}KL_FUNCTION Value kl_value({}) {{\n{}  return {}(v{});\n}}\n{}", code.definitions(),
                     macros, join(parameters, ", "), body, result == float16 ? "kl_to_half" : "",
                     plan.graph.steps.size() - 1, embedded_file("lower/layout.kl"));
}

}  // namespace

std::string Combiner::key() const {
  if (!formula) return std::string(function != nullptr ? function->name : "");
  ScalarCode code;
  return combiner_source(code, *this, formula->dtype);
}

ProgramSource generate(const Plan& plan, const DeviceInfo& device) {
  const char* walk = plan.side > 0          ? "lower/squares.kl"
                     : plan.shape.group > 1 ? "lower/tiles.kl"
                                            : "lower/runs.kl";
  const std::string source = fmt::format(
      "{}#define REDUCES {:d}\n#define ITEMS {}\n#define SIDE {}\n{}{}", builtin_prelude(device, plan.shape),
      !plan.stores, plan.items, plan.side, expression_source(plan, {plan.combine}), embedded_file(walk));
  return {describe(plan),
          {.subject = CompileRequest::Subject::builtin, .source = source, .entry = "kl_fused"}};
}

std::string feed_source(const Plan& plan, const Combiner& combiner) {
  return expression_source(plan, combiner) + std::string(embedded_file("lower/feed.kl"));
}

}  // namespace kernlink
