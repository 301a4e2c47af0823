// Writes a kernel's instructions and streams as the macros that layout.kl lists. A walk, which is one of this
// folder's kernel files, then decides which lane takes which element.
#include "lower/generate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "compile/dialect.hpp"
#include "kernels/kernel_file.hpp"
#include "lower/interior.hpp"

namespace kernlink {
namespace {

using ir::Instruction;
using ir::Plan;

std::string combiner_source(ScalarCode& code, const Combiner& combiner, DType type) {
  if (combiner.function != nullptr)
    return fmt::format("#define COMBINE {}\n", code.operation(*combiner.function, type, {type, type}));
  if (!combiner.formula) return {};
  return fmt::format("KL_FUNCTION Value COMBINE(Value a, Value b) {{\n{}}}\n",
                     code.body_of(*combiner.formula, std::array<std::string, 2>{"a", "b"}));
}

/// A macro that calls its argument for each of `entries`.
std::string list_macro(std::string_view name, const std::vector<int>& entries) {
  std::string text = fmt::format("#define {}(X)", name);
  for (const int entry : entries) text += fmt::format(" X({})", entry);
  return text + '\n';
}

class Writer {
 public:
  explicit Writer(const Plan& plan) : plan_(plan), kernel_(plan.kernel), passes_(passes_of(plan)) {}

  /// All that comes before the walk's own file.
  std::string source(const Combiner& combiner) {
    std::string macros = shape_macros() + parameter_macros();
    for (std::size_t stream = 0; stream < plan_.streams.size(); ++stream) macros += stream_macros(stream);
    for (int pass = 0; pass < plan_.passes; ++pass) macros += pass_macros(pass);
    macros += fmt::format("#define SHIFTS {}\n", most_shifts_);
    if (!kernel_.reduced.empty()) macros += reduction_macros();
    if (plan_.walk == Plan::Walk::input) {
      macros += input_macros(combiner);
    }
    std::string text = code_.definitions() + macros;
    text += embedded_file("lower/layout.kl");
    if (plan_.group == 1) text += embedded_file("lower/steps.kl");
    if (plan_.group > 1 && kernel_.outputs[0].combine != nullptr)
      text += kernel_file_source("kernels/atomics.kl", "");
    return text;
  }

 private:
  /// The stream that a built-in reads is the kernel's output, or else one past the last, for a call's
  /// operand.
  std::string input_macros(const Combiner& combiner) {
    const Instruction* call = kernel_.call();
    if (call == nullptr) {
      const DType type = kernel_.outputs[0].reference.map.type;
      return fmt::format("typedef {} Value;\n#define RESULT(AT) AT({})\n", stored_name(type),
                         kernel_.reads.size()) +
             combiner_source(code_, combiner, type);
    }
    return fmt::format(
               "typedef {0} Value;\n#define RESULT(AT) AT({1})\n#define Stored{1} Value\n#define Pack{1} "
               "Value\n"
               "typedef {2} Called;\n#define CALLED_VEC {3}\n#define CALLED_WHOLE_PACKS {4:d}\n",
               stored_name(kernel_.instructions[call->inputs[0]].type), plan_.streams.size(),
               stored_name(call->type), plan_.result_vector,
               plan_.extents.back() % plan_.result_vector == 0) +
           combiner_source(code_, combiner, call->type);
  }

  std::string shape_macros() const {
    return fmt::format(
        "#define RANK {}\n#define LINE_FIRST {}\n#define LINE_END {}\n#define PATTERNS {}\n#define STREAMS "
        "{}\n"
        "#define VEC {}\n#define ITEMS {}\n#define WHOLE_PACKS {:d}\n#define SIDE {}\n#define NARROW {:d}\n"
        "#define REDUCES {:d}\n#define IN_ORDER {:d}\n#define SHORT_ROW {}\n",
        plan_.extents.size(), plan_.lines.first, plan_.lines.end, plan_.patterns.size(), plan_.streams.size(),
        plan_.vector, plan_.items, plan_.extents.back() % plan_.vector == 0, plan_.side, plan_.narrow,
        !kernel_.reduced.empty(), kernel_.in_order, plan_.short_row);
  }

  std::string parameter_macros() const {
    std::string parameters, arguments;
    const auto add = [&](std::string_view type, const std::string& name) {
      parameters += fmt::format(", {} {}", type, name);
      arguments += ", " + name;
    };
    // A call's kernel takes one row at a time, and only this lets its compiler load the next rows early.
    const std::string_view pointer =
        plan_.result_vector > 0 ? "KL_GLOBAL char* KL_RESTRICT" : "KL_GLOBAL char*";
    for (std::size_t buffer = 0; buffer < plan_.buffers.size(); ++buffer)
      add(pointer, fmt::format("buffer{}", buffer));
    for (std::size_t index = 0; index < kernel_.instructions.size(); ++index) {
      const Instruction& instruction = kernel_.instructions[index];
      if (takes_argument(instruction)) add(register_name(instruction.type), fmt::format("n{}", index));
    }
    return fmt::format("#define PARAMETERS {}\n#define ARGUMENTS {}\n", parameters, arguments);
  }

  std::string stream_macros(std::size_t index) const {
    const Plan::Stream& stream = plan_.streams[index];
    const ir::Reference& reference = *stream.reference;
    const bool is_position = reference.buffer == ir::none && index < kernel_.reads.size();
    std::string text =
        fmt::format("#define Stored{} {}\n", index, is_position ? "Index" : stored_name(reference.map.type));
    if (reference.buffer != ir::none) {
      text += fmt::format(
          "#define AT_{0}(position) ((KL_GLOBAL Stored{0}*)buffer{1} + layout.offsets[{0}])[position]\n",
          index, std::ranges::find(plan_.buffers, reference.buffer) - plan_.buffers.begin());
    } else {
      text += fmt::format("#define AT_{0}(position) ((Index)layout.offsets[{0}] + (position))\n", index);
    }
    if (reference.indirect) return text;

    constexpr std::array spacings{"FIXED", "UNIT", "EVEN", "STRIDED"};
    const auto& spacing = plan_.patterns[stream.pattern].spacing;
    std::string step = fmt::format("(Index)layout.strides[{}][RANK - 1]", stream.pattern);
    if (const auto constant = plan_.constant_step(plan_.patterns[stream.pattern]))
      step = std::to_string(*constant);
    const std::string pack =
        stream.packed ? fmt::format("kl_bytes{}", reference.map.type.size() * plan_.vector_for(stream))
                      : fmt::format("Stored{}", index);
    if (plan_.walk == Plan::Walk::runs) {
      const bool is_steady = step == "0" && index < kernel_.reads.size();
      text += fmt::format("#define IN_RUN_{0} {1}\n", index,
                          is_steady ? fmt::format("first{}", index) : fmt::format("ALONG({})", index));
    }
    if (plan_.side > 0) {
      text += fmt::format("#define CROSSES_{0} {1:d}\n#define FROM_{0} {2}\n", index, stream.crosses,
                          stream.crosses ? "IN_SQUARE" : "IN_MEMORY");
    }
    return text +
           fmt::format(
               "#define Pack{0} {1}\n#define PATTERN_{0} {2}\n#define OUTER_{0} {3}\n#define LINE_{0} {4}\n"
               "#define INNER_{0} {5}\n#define STEP_{0} {6}\n#define MOVE_{0}(X) X##_{7}({0})\n",
               index, pack, stream.pattern, spacings.at(static_cast<std::size_t>(spacing[Plan::outer])),
               spacings.at(static_cast<std::size_t>(spacing[Plan::line])),
               spacings.at(static_cast<std::size_t>(spacing[Plan::inner])), step,
               stream.packed ? "PACK" : "EACH");
  }

  bool is_position(const Instruction& instruction) const {
    if (instruction.kind == Instruction::Kind::load)
      return kernel_.reads[instruction.immediate].buffer == ir::none;
    return instruction.is_position_arithmetic();
  }

  std::string expression_for(int index) {
    const Instruction& instruction = kernel_.instructions[index];
    const auto [first, second, third] = instruction.inputs;
    switch (instruction.kind) {
      case Instruction::Kind::number: return fmt::format("n{}", index);
      case Instruction::Kind::load:
        return loaded(fmt::format("AT({})", instruction.immediate), instruction.type);
      case Instruction::Kind::load_at:
        return loaded(fmt::format("AT_{}(v{})", instruction.immediate, first), instruction.type);
      case Instruction::Kind::advance:
        if (instruction.is_unit_advance()) return fmt::format("v{} + (Index)v{}", first, second);
        return fmt::format("v{} + (Index)v{} * (Index)n{}", first, second, index);
      case Instruction::Kind::quotient: return fmt::format("v{} / (Index)n{}", first, index);
      case Instruction::Kind::remainder: return fmt::format("v{} % (Index)n{}", first, index);
      case Instruction::Kind::reduce: return fmt::format("TOTAL({})", index);
      case Instruction::Kind::call: return "CALLED";
      default: return code_.expression(kernel_, instruction);
    }
  }

  std::string type_of(int index) const {
    const Instruction& instruction = kernel_.instructions[index];
    return is_position(instruction) ? "Index" : register_name(instruction.type);
  }

  /// Where a shift's coordinate lands, before it is brought back.
  std::string landing_of(int shift) const {
    const auto& inputs = kernel_.instructions[shift].inputs;
    return fmt::format("(v{} + v{})", inputs[0], inputs[1]);
  }

  std::string declaration_of(int index, const Interior& interior) {
    std::string value = expression_for(index);
    if (std::ranges::binary_search(interior.shifts, index)) {
      const bool is_test = kernel_.instructions[index].type == bool_;
      value = fmt::format("is_inside ? {} : {}", is_test ? "true" : landing_of(index), value);
    }
    return fmt::format("const {} v{} = {};", type_of(index), index, value);
  }

  std::string shifts_macro(int number, const Interior& interior) {
    most_shifts_ = std::max(most_shifts_, interior.shifts.size());
    std::string text = fmt::format("#define SHIFTS_{}(AT)", number);
    if (interior.shifts.empty()) return text + '\n';
    for (const int index : interior.even) text += " \\\n  " + declaration_of(index, interior);
    for (std::size_t slot = 0; slot < interior.shifts.size(); ++slot) {
      const int shift = interior.shifts[slot];
      text += fmt::format(" \\\n  SHIFT({}, {}, v{})", slot, landing_of(shift),
                          kernel_.instructions[shift].inputs[2]);
    }
    return text + '\n';
  }

  std::string store_for(int stream) {
    const ir::Output& output = kernel_.outputs[stream - kernel_.reads.size()];
    const DType type = output.reference.map.type;
    std::string value = fmt::format("v{}", output.value);
    if (!output.reference.indirect) return fmt::format("AT({}) = {};", stream, for_storing(value, type));

    const std::string place = fmt::format("AT_{}((Index)v{})", stream, output.position);
    if (output.combine != nullptr && plan_.group > 1)
      return fmt::format("kl_raise_to((KL_GLOBAL kl_uint32*)&{}, {});", place, value);
    if (output.combine != nullptr)
      value = fmt::format("{}({}, {})", code_.operation(*output.combine, type, {type, type}),
                          loaded(place, type), value);
    return fmt::format("if (v{} >= 0) {} = {};", output.position, place, for_storing(value, type));
  }

  /// The statements of a macro. All its reads come before its writes.
  std::string statements(const Pass& pass, const Interior& interior = {}) {
    std::string text;
    const auto line = [&](const std::string& statement) { text += " \\\n  " + statement; };
    for (const int index : pass.received)
      line(fmt::format("const {} v{} = CARRY({});", type_of(index), index, index));
    for (const int index : pass.computed) line(declaration_of(index, interior));
    for (const int index : pass.handed_on) line(fmt::format("CARRY({0}) = v{0};", index));
    for (const int index : pass.totals) {
      const Instruction& total = kernel_.instructions[index];
      if (total.kind == Instruction::Kind::call) {
        line(fmt::format("RESULT(AT) = v{};", total.inputs[0]));
      } else {
        line(fmt::format("ABSORB({}, v{});", index, total.inputs[0]));
      }
    }
    for (const int stream : pass.outputs) line(store_for(stream));
    return text + '\n';
  }

  std::string pass_macros(int number) {
    const Pass& pass = passes_[number];
    const Interior interior = interior_of(plan_, pass);
    return list_macro(fmt::format("INPUTS_{}", number), pass.inputs) +
           list_macro(fmt::format("OUTPUTS_{}", number),
                      kernel_.scatters() ? std::vector<int>() : pass.outputs) +
           list_macro(fmt::format("TOTALS_{}", number), pass.totals) +
           fmt::format("#define COMPUTE_{}(AT){}", number, statements(pass, interior)) +
           shifts_macro(number, interior);
  }

  std::string reduction_macros() {
    std::vector<int> numbers, totals, carried, direct;
    std::string text;
    for (int number = 0; number < plan_.passes; ++number) {
      numbers.push_back(number);
      std::ranges::copy(passes_[number].totals, std::back_inserter(totals));
      std::ranges::copy(passes_[number].handed_on, std::back_inserter(carried));
    }
    for (int stream = 0; stream < std::ssize(plan_.streams); ++stream) {
      if (plan_.streams[stream].pattern != ir::none) direct.push_back(stream);
    }
    for (const int index : carried) text += fmt::format("#define Carried{} {}\n", index, type_of(index));
    for (const int index : totals) {
      const Instruction& total = kernel_.instructions[index];
      text += fmt::format(
          "#define Total{0} {1}\n#define COMBINE_{0} {2}\n#define IDENTITY_{0} n{3}\n", index, type_of(index),
          code_.operation(*total.function, total.type, {total.type, total.type}), total.inputs[1]);
    }
    return text + list_macro("PASSES", numbers) + list_macro("TOTALS", totals) +
           list_macro("CARRIED", carried) + list_macro("DIRECT_STREAMS", direct) +
           fmt::format("#define DEPTH {}\n#define HOLDS_LINE {:d}\n#define FINISH(AT){}",
                       plan_.lines.end == std::ssize(plan_.extents) ? plan_.method.depth : 1,
                       plan_.passes > 1, statements(passes_.back()));
  }

  const Plan& plan_;
  const ir::Kernel& kernel_;
  const std::vector<Pass> passes_;
  ScalarCode code_;
  std::size_t most_shifts_ = 0;
};

std::string_view file_of(Plan::Walk walk) {
  constexpr std::array files{"lower/runs.kl",    "lower/batches.kl",     "lower/tiles.kl",
                             "lower/squares.kl", "lower/reduce_runs.kl", "lower/reduce_tiles.kl",
                             "lower/input.kl"};
  return embedded_file(files.at(static_cast<std::size_t>(walk)));
}

}  // namespace

std::string Combiner::key() const {
  if (!formula) return std::string(function != nullptr ? function->name : "");
  ScalarCode code;
  return combiner_source(code, *this, formula->type());
}

ProgramSource generate(const Plan& plan, const DeviceInfo& device) {
  std::string source = builtin_prelude(device, {.group = plan.group}) + Writer(plan).source({});
  source += file_of(plan.walk);
  return {plan.kernel.name(),
          {.subject = CompileRequest::Subject::builtin, .source = std::move(source), .entry = "kl_fused"}};
}

std::string input_source(const Plan& plan, const Combiner& combiner) {
  std::string source = Writer(plan).source(combiner);
  source += file_of(plan.walk);
  if (plan.result_vector > 0) source += embedded_file("lower/output.kl");
  return source;
}

}  // namespace kernlink
