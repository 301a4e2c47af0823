#include "expr/generate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/embedded.hpp"
#include "base/text.hpp"

namespace kernlink {
namespace {

std::string stored_name(DType type) { return "kl_" + type.component().name(); }
std::string register_name(DType type) { return stored_name(register_type(type)); }
std::string_view suffix_of(DType type) { return needs_float64(type) ? "64" : "32"; }

/// A cast that C leaves undefined is held to the type's range, so that every device agrees.
std::string cast_code(DType from, DType to) {
  if (to == bool_) return from.is_complex() ? "a.x != 0 || a.y != 0" : "a != 0";
  if (to.is_complex()) {
    return fmt::format("kl_pair{}({})", suffix_of(to), from.is_complex() ? "a.x, a.y" : "a, 0");
  }
  if (to == float16 && from == float64) return "kl_narrow_for_half(a)";
  if (!to.is_integer() || !from.is_floating()) return "a";
  const std::int64_t bits = to.size() * 8 - (to.is_signed_integer() ? 1 : 0);
  const std::string highest = fmt::format("({})(~(kl_uint64)0 >> {})", stored_name(to), 64 - bits);
  const std::string lowest =
      to.is_signed_integer() ? fmt::format("a <= -0x1p{}f ? -{} - 1", bits, highest) : "a <= 0 ? 0";
  return fmt::format("a != a ? 0 : {} : a >= 0x1p{}f ? {} : ({})a", lowest, bits, highest, stored_name(to));
}

/// The small functions that a kernel's steps call, each written once.
class Functions {
 public:
  /// These return the function's name.
  std::string cast(DType from, DType to) {
    return define(fmt::format("kl_{}_to_{}", from.name(), to.name()), to, {from}, cast_code(from, to));
  }
  std::string operation(const Operator& function, DType result, const std::vector<DType>& operands) {
    const DType type = operands.back();
    std::string code;
    for (const char c : function.code_for(type)) code += c == '$' ? suffix_of(type) : std::string_view(&c, 1);
    return define(fmt::format("kl_{}_{}", function.name, type.name()), result, operands, code);
  }

  /// Helpers are included only where they may be called, to keep compiles short.
  std::string text() const {
    std::string source;
    if (has_helpers_) source += embedded_file("expr/integer_math.kl");
    for (const auto& [bits, has_complex] : precisions_) {
      source += fmt::format(
          "#define REAL kl_float{0}\n#define COMPLEX kl_complex{1}\n#define SUFFIXED(name) name##{0}\n"
          "#define LITERAL(digits) digits{2}\n{3}{4}"
          "#undef REAL\n#undef COMPLEX\n#undef SUFFIXED\n#undef LITERAL\n",
          bits, 2 * bits, bits == 32 ? "##f" : "", embedded_file("expr/real_math.kl"),
          has_complex ? embedded_file("expr/complex_math.kl") : "");
    }
    for (const auto& [name, definition] : definitions_) source += definition;
    return source;
  }

 private:
  std::string define(const std::string& name, DType result, const std::vector<DType>& operands,
                     std::string code) {
    const DType type = operands.back();
    if (code.find("kl_") != std::string::npos) {
      has_helpers_ = true;
      for (const DType each : {type, result}) {
        if (Operator::category(each) >= 2) precisions_[needs_float64(each) ? 64 : 32] |= each.is_complex();
      }
    }
    std::vector<std::string> parameters;
    parameters.reserve(operands.size());
    for (const DType operand : operands) {
      parameters.push_back(fmt::format("{} {}", register_name(operand), "abc"[parameters.size()]));
    }
    if (!result.is_complex()) code = fmt::format("({})({})", register_name(result), code);
    if (result == float16) code = fmt::format("kl_round_half({})", code);
    definitions_[name] = fmt::format(
        "KL_FUNCTION {} {}({}) {{\n  typedef {} T;\n  typedef {} U;\n  enum {{ BITS = {}, SIGNED = {:d}, "
        "HALF = {:d} }};\n"
        "  return {};\n}}\n",
        register_name(result), name, join(parameters, ", "), register_name(type),
        type.size() == 8 ? "kl_uint64" : "kl_uint32", type.size() * 8, type.is_signed_integer(),
        type == float16, code);
    return name;
  }

  std::map<std::string, std::string> definitions_;
  /// For float32 and float64, if they need helpers: whether the complex ones too.
  std::map<int, bool> precisions_;
  bool has_helpers_ = false;
};

/// The macros by which the walks reach stream `index`.
std::string stream_macros(const Plan& plan, std::size_t index) {
  const Plan::Stream& stream = plan.streams[index];
  constexpr std::array walks{"FLAT", "FIXED", "STRIDED"};
  const std::int64_t step = stream.strides.back();
  return fmt::format(
      "typedef {1} Stored{0};\ntypedef {2} Pack{0};\n#define WALK_{0} {3}\n#define STEP_{0} {4}\n"
      "#define PACKED_{0} {5:d}\n#define LOAD_{0} {6}\n#define AT_{0}(position) {7}\n",
      index, stored_name(stream.type),
      stream.packed ? fmt::format("kl_bytes{}", stream.type.size() * plan.vector) : stored_name(stream.type),
      walks.at(static_cast<std::size_t>(stream.walk)),
      step == 0 || step == 1 ? std::to_string(step)
                             : fmt::format("layout.streams[{}].strides[RANK - 1]", index),
      stream.packed, stream.packed ? "LOAD_PACK" : "LOAD_EACH",
      stream.view != nullptr ? fmt::format("(stream{0} + layout.streams[{0}].offset)[position]", index)
                             : "(position)");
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

}  // namespace

ProgramSource generate(const Plan& plan, const DeviceInfo& device) {
  const bool reduces = plan.combine != nullptr;
  Functions functions;
  std::string body, inputs, kernel_parameters;
  std::vector<std::string> parameters, arguments;
  std::size_t stream = reduces ? 0 : 1;

  const auto& steps = plan.graph.steps;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Node& node = *steps[index].node;
    const DType type = node.dtype.component();
    std::string value = fmt::format("x{}", index);
    if (node.kind == Node::Kind::constant) {
      parameters.push_back(fmt::format("{} {}", register_name(type), value));
      arguments.push_back(value);
      kernel_parameters += ", " + parameters.back();
    } else if (node.is_leaf()) {
      parameters.push_back(fmt::format("{} {}", stored_name(type), value));
      arguments.push_back(fmt::format("ELEMENT({})", stream));
      inputs += fmt::format(" X({})", stream);
      if (node.view)
        kernel_parameters += fmt::format(", KL_GLOBAL const {}* stream{}", stored_name(type), stream);
      ++stream;
      if (type == float16) value = fmt::format("kl_from_half({})", value);
      if (type == bool_) value += " != 0";
    } else {
      std::vector<DType> types;
      std::vector<std::string> operands;
      for (const int input : steps[index].inputs) {
        if (input < 0) break;
        types.push_back(steps[input].node->dtype.component());
        operands.push_back(fmt::format("v{}", input));
      }
      const std::string name = node.function != nullptr ? functions.operation(*node.function, type, types)
                                                        : functions.cast(types[0], type);
      value = fmt::format("{}({})", name, join(operands, ", "));
    }
    body += fmt::format("  const {} v{} = {};\n", register_name(type), index, value);
  }

  const DType result = steps.back().node->dtype.component();
  std::string macros = fmt::format(
      "#define REDUCES {:d}\n#define RANK {}\n#define STREAMS {}\n#define VEC {}\n#define ITEMS {}\n#define "
      "NARROW {:d}\n"
      "typedef {} Value;\n#define INPUTS(X){}\n#define VALUE(ELEMENT) kl_value({})\n#define PARAMETERS "
      "{}{}\n",
      reduces, plan.extents.size(), std::max<std::size_t>(plan.streams.size(), 1), plan.vector, plan.items,
      plan.narrow, stored_name(result), inputs, join(arguments, ", "), kernel_parameters,
      reduces ? ", Value identity" : "");
  if (reduces)
    macros += "#define COMBINE " + functions.operation(*plan.combine, result, {result, result}) + "\n";
  for (std::size_t index = 0; index < plan.streams.size(); ++index) macros += stream_macros(plan, index);

  const std::string source =
      fmt::format("{}{}{}KL_FUNCTION Value kl_value({}) {{\n{}  return {}(v{});\n}}\n{}{}",
                  builtin_prelude(device, plan.shape), functions.text(), macros, join(parameters, ", "), body,
                  result == float16 ? "kl_to_half" : "", steps.size() - 1, embedded_file("expr/layout.kl"),
                  embedded_file(plan.shape.group > 1 ? "expr/tiles.kl" : "expr/runs.kl"));
  return {describe(plan),
          {.subject = CompileRequest::Subject::builtin, .source = source, .entry = "kl_fused"}};
}

}  // namespace kernlink
