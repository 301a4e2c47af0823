#include "backends/cpu/assembly.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <set>

#include "backends/cpu/language/interface.cuh"
#include "backends/cpu/processor.hpp"
#include "base/text.hpp"

namespace kernlink::cpu {
namespace {

struct DivisionRegisters {
  char suffix;
  std::string_view quotient;
  std::string_view remainder;
};
constexpr auto division_registers = std::to_array<DivisionRegisters>(
    {{'b', "%al", "%ah"}, {'w', "%ax", "%dx"}, {'l', "%eax", "%edx"}, {'q', "%rax", "%rdx"}});

/// Empty unless `line` is an integer division.
std::string guarded_division(std::string_view line, std::size_t label) {
  const bool is_signed = line.starts_with("\tidiv");
  if (!is_signed && !line.starts_with("\tdiv")) return {};
  const std::string_view rest = line.substr(is_signed ? 5 : 4);
  if (rest.size() < 3 || (rest[1] != '\t' && rest[1] != ' ')) return {};
  const auto registers = std::ranges::find(division_registers, rest[0], &DivisionRegisters::suffix);
  if (registers == division_registers.end()) return {};

  const std::string_view divisor = trimmed(rest.substr(2, rest.find('#') - 2));
  std::string text = fmt::format(
      "\tcmp{0} $0, {1}\n\tjne .Lkl_nonzero{3}\n\tmov{0} $-1, {2}\n\tjmp .Lkl_done{3}\n.Lkl_nonzero{3}:\n",
      registers->suffix, divisor, registers->quotient, label);
  if (is_signed) {
    text += fmt::format(
        "\tcmp{0} $-1, {1}\n\tjne .Lkl_divide{4}\n\tneg{0} {2}\n\tmov{0} $0, {3}\n\tjmp .Lkl_done{4}\n"
        ".Lkl_divide{4}:\n",
        registers->suffix, divisor, registers->quotient, registers->remainder, label);
  }
  return text + fmt::format("{}\n.Lkl_done{}:", line, label);
}

/// A prefetch and then `line`, if that is a masked vector load or store. Otherwise empty.
std::string prefetched_access(std::string_view line) {
  constexpr int distance = 2048;
  constexpr std::size_t nowhere = std::string_view::npos;
  const bool masked = line.starts_with("\tvmaskmov") || line.starts_with("\tvpmaskmov") ||
                      (line.starts_with("\tvmov") && line.find("{%k") != nowhere);
  const std::size_t open = line.find('(');
  if (!masked || open == nowhere || line.find('#') < open) return {};
  const std::size_t start = line.find_last_of("\t ", open) + 1;
  const std::string_view address = line.substr(start, line.find(')') + 1 - start);
  if (address.find_first_of(":@") != nowhere) return {};
  return fmt::format("\tprefetcht0 {}{}{}\n{}", distance, start == open ? "" : "+", address, line);
}

/// Empty unless `line` is an aligned vector move.
std::string unaligned_move(std::string_view line) {
  for (const std::string_view start : {"\tmovap", "\tvmovap", "\tmovdqa", "\tvmovdqa"}) {
    if (line.starts_with(start)) return std::string(line).replace(start.rfind('a'), 1, "u");
  }
  return {};
}

bool uses(std::span<const Symbol> symbols, std::string_view name) {
  return std::ranges::any_of(symbols,
                             [&](const Symbol& symbol) { return !symbol.defined() && symbol.name == name; });
}

struct VectorFunction {
  std::string_view name;
  /// The `vector_math_level` that has it.
  int level;
  int operands = 1;
};
constexpr auto vector_functions = std::to_array<VectorFunction>(
    {{"sin", 1},   {"cos", 1},  {"exp", 1},   {"log", 1},      {"pow", 1, 2},  {"tan", 2},   {"asin", 2},
     {"acos", 2},  {"atan", 2}, {"sinh", 2},  {"cosh", 2},     {"tanh", 2},    {"asinh", 2}, {"acosh", 2},
     {"atanh", 2}, {"exp2", 2}, {"exp10", 2}, {"expm1", 2},    {"log2", 2},    {"log10", 2}, {"log1p", 2},
     {"cbrt", 2},  {"erf", 2},  {"erfc", 2},  {"atan2", 2, 2}, {"hypot", 2, 2}});

/// The name that the x86-64 vector ABI gives `function` for `bytes` of elements of `element_bytes`.
std::string routine_name(const VectorFunction& function, int element_bytes, int bytes) {
  std::string scalar = fmt::format("{}{}", function.name, element_bytes == 4 ? "f" : "");
  if (bytes == element_bytes) return scalar;
  const char isa = bytes == 64 ? 'e' : bytes == 32 ? 'd' : 'b';
  return fmt::format("_ZGV{}N{}{}_{}", isa, bytes / element_bytes, std::string(function.operands, 'v'),
                     scalar);
}

/// Repeats the first `from` bytes of a register until they fill `to`, so that no lane holds a slow special
/// case.
std::string repeat_lanes(int number, int from, int to) {
  if (to == 16) return fmt::format("\tshufps ${0}, %xmm{1}, %xmm{1}\n", from == 4 ? 0 : 0x44, number);
  if (from < 16) {
    return fmt::format("\tvbroadcasts{0} %xmm{1}, %{2}mm{1}\n", from == 4 ? 's' : 'd', number,
                       to == 64 ? 'z' : 'y');
  }
  if (to == 32) return fmt::format("\tvinsertf128 $1, %xmm{0}, %ymm{0}, %ymm{0}\n", number);
  return fmt::format("\tvshuff32x4 ${0}, %zmm{1}, %zmm{1}, %zmm{1}\n", from == 16 ? 0 : 0x44, number);
}

std::string forwarder(const VectorFunction& function, int element_bytes, int from, int to) {
  std::string text = fmt::format("\t.text\n\t.globl {0}\n\t.hidden {0}\n{0}:\n",
                                 routine_name(function, element_bytes, from));
  for (int operand = 0; operand < function.operands; ++operand) text += repeat_lanes(operand, from, to);
  // The caller of a function of 16 bytes or less counts on the registers' upper halves being clear
  // afterwards.
  return text + fmt::format("\tpush %rax\n\tcall {}@PLT\n\tpop %rax\n{}\tret\n",
                            routine_name(function, element_bytes, to),
                            from <= 16 && to > 16 ? "\tvzeroupper\n" : "");
}

}  // namespace

std::string adapt_kernel(std::string_view assembly, bool unaligned) {
  std::string adapted;
  for (const std::string_view line : split(assembly, '\n')) {
    std::string replacement = guarded_division(line, adapted.size());
    if (replacement.empty()) replacement = prefetched_access(line);
    if (replacement.empty() && unaligned) replacement = unaligned_move(line);
    adapted.append(replacement.empty() ? line : replacement).append("\n");
  }
  return adapted;
}

std::string block_limit(const ElfFile& object) {
  std::uint64_t limit = 0;
  for (const Symbol& symbol : object.symbols()) {
    if (symbol.name.find("10__kl_bound") != std::string_view::npos) limit = std::max(limit, symbol.size);
  }
  return limit == 0 ? "" : fmt::format("\t.globl {0}\n\t.set {0}, {1}\n", block_limit_symbol, limit);
}

std::string range_handlers(std::span<const Symbol> symbols) {
  std::string text;
  for (const auto& [name, hook] :
       {std::pair("__ubsan_handle_float_cast_overflow_abort", offsetof(__kl_cpu::Hooks, refuse_conversion)),
        {"__ubsan_handle_shift_out_of_bounds_abort", offsetof(__kl_cpu::Hooks, refuse_shift)}}) {
    if (uses(symbols, name))
      text += fmt::format("\t.text\n\t.globl {0}\n\t.hidden {0}\n{0}:\n\tjmp *__kl_hooks+{1}(%rip)\n", name,
                          hook);
  }
  return text;
}

std::string dynamic_shared_memory(std::span<const Symbol> symbols, int alignment) {
  std::string labels;
  std::set<std::string_view> defined;
  for (const Symbol& symbol : symbols) {
    if (symbol.type == STT_TLS && symbol.defined()) defined.insert(symbol.name);
  }
  for (const Symbol& symbol : symbols) {
    const bool is_librarys = symbol.name.starts_with("kernlink_tls_");
    if (symbol.type != STT_TLS || is_librarys || !defined.insert(symbol.name).second) continue;
    labels += fmt::format("\t.globl {0}\n\t.hidden {0}\n\t.type {0}, %tls_object\n{0}:\n", symbol.name);
  }
  if (labels.empty()) return {};
  return fmt::format("\t.section .tbss.dynamic, \"awT\", %nobits\n\t.balign {}\n{}\t.zero {}\n", alignment,
                     labels, shared_memory_bytes);
}

std::string vector_routine_name(std::string_view function, int element_bytes, int vector_bytes) {
  const auto found = std::ranges::find(vector_functions, function, &VectorFunction::name);
  if (found == vector_functions.end() || found->level > vector_math_level()) return {};
  return routine_name(*found, element_bytes, vector_bytes);
}

std::string uniform_math(const ElfFile& object, int vector_bytes) {
  std::string text;
  for (const VectorFunction& function : vector_functions) {
    if (function.level > vector_math_level()) continue;
    for (const int element_bytes : {4, 8}) {
      for (const int bytes : {element_bytes, 16, 32}) {
        if (bytes < vector_bytes && uses(object.symbols(), routine_name(function, element_bytes, bytes))) {
          text += forwarder(function, element_bytes, bytes, vector_bytes);
        }
      }
    }
  }
  return text;
}

}  // namespace kernlink::cpu
