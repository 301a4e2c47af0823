#include "backends/cpu/ptx/instructions.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <vector>

#include "backends/cpu/ptx/meanings.hpp"
#include "base/text.hpp"

namespace kernlink::cpu {
namespace {

/// Hints for caches and for precision, and the spaces and scopes that are all one here.
constexpr std::string_view idle_modifiers =
    "approx full sync aligned to global nc ca cs lu wb wt L1 L2 gl gpu sys sc weak";

/// Thrown for PTX that is not known here.
struct Unknown {};

void require_known(bool condition) {
  if (!condition) throw Unknown();
}

struct PtxType {
  /// 'b', 'u', 's' or 'f'. A predicate is a 'b' of one bit.
  char kind;
  int bits;

  static std::optional<PtxType> named(std::string_view name) {
    if (name == "pred") return PtxType{'b', 1};
    if (!among(name, "b8 b16 b32 b64 u8 u16 u32 u64 s8 s16 s32 s64 f32 f64")) return {};
    return PtxType{name[0], std::stoi(std::string(name.substr(1)))};
  }

  std::string text() const {
    if (kind == 'f') return bits == 32 ? "float" : "double";
    if (bits == 1) return "bool";
    return fmt::format("::__kl_cpu::__{}{}", kind == 's' ? 's' : 'u', bits);
  }
  std::string value_of(const std::string& word) const {
    if (kind == 'f') return fmt::format("::__kl_cpu::__from_word<{}>({})", text(), word);
    return fmt::format("{}({})", text(), word);
  }
  std::string word_of(const std::string& value) const {
    return fmt::format("::__kl_cpu::{}({}({}))", kind == 'f' ? "__to_word" : "__u64", text(), value);
  }
};

/// The parts of a list that its outermost commas separate.
std::vector<std::string_view> operands_in(std::string_view list) {
  std::vector<std::string_view> parts;
  int depth = 0;
  for (std::size_t start = 0, at = 0; !list.empty() && at <= list.size(); ++at) {
    if (at < list.size()) depth += int{list[at] == '{'} - int{list[at] == '}'};
    if (at < list.size() && (list[at] != ',' || depth > 0)) continue;
    parts.push_back(trimmed(list.substr(start, at - start)));
    require_known(!parts.back().empty());
    start = at + 1;
  }
  return parts;
}

/// What lies between the braces of a vector, or the brackets of an address.
std::string_view inside(std::string_view operand, std::string_view brackets) {
  require_known(operand.front() == brackets[0] && operand.back() == brackets[1]);
  return trimmed(operand.substr(1, operand.size() - 2));
}

struct Instruction {
  std::string name;
  std::vector<PtxType> types;
  /// The number of elements that a load or a store moves.
  std::size_t width = 1;
  bool flushes_subnormals = false, saturates = false, sets_carry = false;
  /// An instruction that names its rounding is never fused with another.
  bool rounds = false;

  explicit Instruction(std::string_view opcode) {
    for (const std::string_view part : split(opcode, '.')) {
      const auto type = PtxType::named(part);
      if (type) {
        types.push_back(*type);
      } else if (among(part, "v2 v4")) {
        width = part[1] - '0';
      } else if (part == "ftz") {
        flushes_subnormals = true;
      } else if (part == "rn") {
        rounds = true;
      } else if (part == "sat") {
        saturates = true;
      } else if (part == "cc" && among(name, "addc subc madc.lo madc.hi")) {
        sets_carry = true;
      } else if (!among(part, idle_modifiers) && !among(part.substr(0, 4), "L1:: L2::") &&
                 !(name == "st" && part == "cg") && !(name == "fence" && part == "acq_rel")) {
        name += fmt::format("{}{}", name.empty() ? "" : ".", part);
      }
    }
    sets_carry = sets_carry || name.ends_with(".cc");
    if (types.empty()) types.push_back({'u', 32});
  }

  /// The type of a result or a source, by its letter in `PtxMeaning::kinds`.
  PtxType type_of(char letter) const {
    const PtxType own = types.back();
    switch (letter) {
      case 'F': return types.front();
      case 'U': return {'u', 32};
      case 'P': return {'b', 1};
      case 'W': return own.kind == 'f' ? own : PtxType{own.kind, 2 * own.bits};
      case 'N': return own.kind == 'f' ? own : PtxType{'u', 64};
      case 'Z': return {'u', own.bits};
      default: return own;
    }
  }
};

class Translator {
 public:
  explicit Translator(std::size_t operands) : operands_(operands) {}

  std::string run(std::string_view ptx) {
    int depth = 0;
    while (!(ptx = trimmed(ptx)).empty()) {
      const bool is_brace = ptx[0] == '{' || ptx[0] == '}';
      const std::size_t end = is_brace ? 0 : ptx.find(';');
      depth += int{ptx[0] == '{'} - int{ptx[0] == '}'};
      require_known(end != ptx.npos && depth >= 0);
      if (is_brace) code_ += ptx[0];
      if (end > 0) add_statement(trimmed(ptx.substr(0, end)));
      ptx.remove_prefix(end + 1);
    }
    require_known(depth == 0);
    return "[[maybe_unused]] bool __kl_carry = false, __kl_in_range = false; " + code_;
  }

 private:
  /// Takes the first word off `text`.
  static std::string_view next_word(std::string_view& text) {
    const std::string_view word = text.substr(0, text.find_first_of(" \t\n%{["));
    text = trimmed(text.substr(word.size()));
    return word;
  }
  static std::string_view without_percents(std::string_view name) {
    return name.substr(std::min(name.find_first_not_of('%'), name.size()));
  }

  std::string variable(std::string_view operand) const {
    const std::string name(without_percents(operand));
    if (registers_.contains(name)) return "__kl_register_" + name;
    require_known(operand.starts_with('%') && name.size() < 4 && !name.empty() &&
                  std::ranges::all_of(name, is_digit) && std::stoul(name) < operands_);
    return "__kl_" + name;
  }

  std::string word(std::string_view operand, const PtxType& type) const {
    require_known(!operand.empty());
    if (operand[0] == '!') return "!" + variable(trimmed(operand.substr(1)));
    if (operand[0] == '{') return packed(operands_in(inside(operand, "{}")), type);
    if (registers_.contains(without_percents(operand))) return variable(operand);
    if (const std::string_view special = meaning_of_register(without_percents(operand)); !special.empty())
      return fmt::format("::__kl_cpu::__u64({})", special);
    if (!is_digit(operand[0]) && operand[0] != '-') return variable(operand);
    if (among(operand.substr(0, 2), "0f 0F 0d 0D")) {
      const PtxType written{'f', among(operand.substr(0, 2), "0f 0F") ? 32 : 64};
      const std::string bits = fmt::format("0x{}ull", operand.substr(2));
      return type.kind == 'f' && type.bits != written.bits ? type.word_of(written.value_of(bits)) : bits;
    }
    // PTX's integers have 64 bits.
    return type.kind == 'f' ? type.word_of(std::string(operand))
                            : fmt::format("::__kl_cpu::__u64({}ll)", operand);
  }

  std::string packed(const std::vector<std::string_view>& parts, const PtxType& whole) const {
    require_known(parts.size() == 2 || parts.size() == 4);
    const PtxType part{'u', whole.bits / static_cast<int>(parts.size())};
    std::vector<std::string> terms;
    terms.reserve(parts.size());
    for (const std::string_view each : parts)
      terms.push_back(fmt::format("{} << {}", part.word_of(word(each, part)), terms.size() * part.bits));
    return join(terms, " | ");
  }

  std::string address(std::string_view operand, const PtxType& type, std::size_t element) const {
    const std::string_view sum = inside(operand, "[]");
    const std::size_t plus = sum.find('+');
    const std::string offset = plus == sum.npos ? "0" : word(trimmed(sum.substr(plus + 1)), {'s', 64});
    return fmt::format("(reinterpret_cast<{}*>({} + {}) + {})", type.text(),
                       variable(trimmed(sum.substr(0, plus))), offset, element);
  }

  void add_statement(std::string_view text) {
    if (text.starts_with(".reg")) return declare(text);
    std::string guard = "true";
    if (text.starts_with('@')) {
      const std::size_t end = std::min(text.find_first_of(" \t\n"), text.size());
      guard = word(text.substr(1, end - 1), {'b', 1});
      text = trimmed(text.substr(end));
    }
    const Instruction instruction(next_word(text));
    const PtxMeaning* meaning = meaning_of_instruction(instruction.name);
    const std::vector<std::string_view> operands = operands_in(text);
    require_known(meaning != nullptr &&
                  operands.size() + int{meaning->kinds[0] == '-'} == meaning->kinds.size());
    // A carry from another `asm` statement would need a variable for each thread.
    require_known(has_carry_ || meaning->code.find("__kl_carry") == meaning->code.npos);
    has_carry_ = has_carry_ || instruction.sets_carry;

    // Every element is read before any is written, since a load may write over its own address.
    std::string reads, writes;
    for (std::size_t element = 0; element < instruction.width; ++element) {
      std::vector<std::string_view> own = operands;
      for (std::string_view& operand : own) {
        if (instruction.width == 1 || operand[0] == '[') continue;
        const std::vector<std::string_view> elements = operands_in(inside(operand, "{}"));
        require_known(elements.size() == instruction.width);
        operand = elements[element];
      }
      const std::string value = computed(instruction, *meaning, own, element);
      const std::string result = fmt::format("__kl_result{}", element);
      if (meaning->kinds[0] == '-') {
        reads += value + "; ";
      } else {
        reads += fmt::format("const auto {} = {}; ", result, value);
        writes += stored(instruction, instruction.type_of(meaning->kinds[0]), own[0], result);
      }
    }
    code_ += fmt::format("if ({}) {{ {}{}}} ", guard, reads, writes);
  }

  void declare(std::string_view text) {
    while (text.starts_with('.')) next_word(text);
    for (const std::string_view each : operands_in(text)) {
      require_known(is_identifier(without_percents(each)));
      registers_.emplace(without_percents(each));
      code_ += fmt::format("[[maybe_unused]] ::__kl_cpu::__u64 {} = 0; ", variable(each));
    }
  }

  static std::string flushed(const Instruction& instruction, const PtxType& type, const std::string& value) {
    const bool flushes = instruction.flushes_subnormals && type.kind == 'f';
    return flushes ? fmt::format("::__kl_cpu::__flushed({}({}))", type.text(), value) : value;
  }

  std::string computed(const Instruction& instruction, const PtxMeaning& meaning,
                       const std::vector<std::string_view>& operands, std::size_t element) const {
    fmt::dynamic_format_arg_store<fmt::format_context> sources;
    const std::size_t first = meaning.kinds[0] == '-' ? 0 : 1;
    for (std::size_t at = first; at < operands.size(); ++at) {
      const char letter = meaning.kinds[at + 1 - first];
      const PtxType type = instruction.type_of(letter);
      if (letter == 'A') {
        sources.push_back(address(operands[at], type, element));
        continue;
      }
      // A wide source is a narrow register's value.
      const PtxType held = letter == 'W' ? instruction.type_of('T') : type;
      const PtxType wanted = letter == 'Z' ? PtxType{'u', 128} : type;
      const std::string value = flushed(instruction, held, held.value_of(word(operands[at], held)));
      sources.push_back(fmt::format("{}({})", wanted.text(), value));
    }
    sources.push_back(fmt::arg("bits", instruction.types.back().bits));
    sources.push_back(fmt::arg("F", instruction.types.front().text()));
    if (instruction.rounds && among(instruction.name, "add sub mul")) {
      const char prefix = instruction.types.back().bits == 32 ? 'f' : 'd';
      return fmt::vformat(fmt::format("::__{}{}_rn({{0}}, {{1}})", prefix, instruction.name), sources);
    }
    return fmt::vformat(meaning.code, sources);
  }

  std::string stored(const Instruction& instruction, const PtxType& type, std::string_view target,
                     std::string value) const {
    std::string code;
    if (instruction.sets_carry) code = fmt::format("__kl_carry = {} >> {} & 1; ", value, type.bits);
    if (instruction.saturates) {
      require_known(type.kind == 'f' || instruction.name.starts_with("cvt"));
      value = fmt::format("::__kl_cpu::__clamped<{}>({})", type.text(), value);
    }
    const std::string bits = type.word_of(flushed(instruction, type, value));
    if (target[0] == '{') {
      const std::vector<std::string_view> parts = operands_in(inside(target, "{}"));
      for (std::size_t at = 0; at < parts.size(); ++at) {
        if (parts[at] != "_")
          code += fmt::format("{} = {} >> {}; ", variable(parts[at]), bits, at * type.bits / parts.size());
      }
      return code;
    }
    // A shuffle may also say whether its source was in range.
    if (const std::size_t bar = target.find('|'); bar != target.npos) {
      require_known(instruction.name.starts_with("shfl"));
      code += variable(trimmed(target.substr(bar + 1))) + " = __kl_in_range; ";
      target = trimmed(target.substr(0, bar));
    }
    return target == "_" ? code : fmt::format("{}{} = {}; ", code, variable(target), bits);
  }

  const std::size_t operands_;
  std::set<std::string, std::less<>> registers_;
  bool has_carry_ = false;
  std::string code_;
};

}  // namespace

std::optional<std::string> code_for_ptx(std::string_view ptx, std::size_t operands) try {
  return Translator(operands).run(ptx);
} catch (const Unknown&) {
  return {};
}

}  // namespace kernlink::cpu
