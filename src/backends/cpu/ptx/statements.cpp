#include "backends/cpu/ptx/statements.hpp"

#include <fmt/format.h>

#include <optional>

#include "backends/cpu/ptx/instructions.hpp"
#include "base/tokens.hpp"

namespace kernlink::cpu {
namespace {

/// Reads what follows the word `asm`.
class StatementReader {
 public:
  StatementReader(const std::vector<Token>& tokens, std::size_t keyword)
      : tokens_(tokens), at_(keyword), in_macro_(tokens[keyword].in_directive) {}

  /// Nothing unless it is a statement of known PTX.
  std::optional<std::string> code() {
    advance();
    while (among(current(), "volatile __volatile__ __volatile")) advance();
    if (!take("(")) return {};
    const std::string ptx = literal();
    // The host's assembly is seldom ended by a semicolon, and a symbol's name never is.
    if (ptx.find(';') == ptx.npos) return {};
    for (int list = 0; list < 2 && take(":"); ++list) {
      // nvcc needs no comma between operands.
      for (; current().starts_with('"'); take(",")) {
        if (!read_operand(ptx.find('@') != ptx.npos)) return {};
      }
    }
    // The translation says by itself what it changes.
    if (take(":")) {
      while (current().starts_with('"') || current() == ",") advance();
    }
    const auto body = current() == ")" ? code_for_ptx(ptx, operands_) : std::nullopt;
    if (!body) return {};
    return fmt::format("({{ {}{}{}(void)0; }})", inputs_, *body, outputs_);
  }

  /// Just past the statement, once `code` has given one.
  const char* end() const { return current().end(); }

 private:
  std::string_view current() const { return text_at(tokens_, at_); }

  /// It passes over a preprocessor's line markers.
  void advance() {
    ++at_;
    while (!in_macro_ && current() == "#" && at_ + 1 < tokens_.size() && is_digit(tokens_[at_ + 1].text[0])) {
      while (at_ < tokens_.size() && tokens_[at_++].text != "\n") continue;
    }
  }
  bool take(std::string_view mark) {
    const bool is_there = current() == mark;
    if (is_there) advance();
    return is_there;
  }

  /// The text of adjacent literals, less its comments.
  std::string literal() {
    std::string text;
    for (; current().starts_with('"') && current().size() > 1; advance())
      text += current().substr(1, current().size() - 2);
    text = replaced(replaced(text, "\\n", "\n"), "\\t", " ");
    for (std::size_t start = 0; (start = text.find("//", start)) != text.npos;)
      text.erase(start, text.find('\n', start) - start);
    return text;
  }

  /// Where `may_skip`, an instruction has a guard, so an output may keep the value that it had.
  bool read_operand(bool may_skip) {
    const std::string constraint = literal();
    if (constraint.empty() || current() != "(") return false;
    std::string expression;
    int depth = 0;
    for (const char* previous = current().data(); depth > 0 || expression.empty(); advance()) {
      if (current().empty() || among(current(), "# \n")) return false;
      depth += int{current() == "("} - int{current() == ")"};
      expression += fmt::format("{}{}", current().data() == previous ? "" : " ", current());
      previous = current().end();
    }

    const std::string word = fmt::format("__kl_{}", operands_++);
    if (!among(constraint.substr(constraint.size() - 1), "h r l f d n")) return false;
    if (constraint[0] == '=' || constraint[0] == '+') {
      // Its expression is worked out once.
      inputs_ += fmt::format("auto& {}_place = {}; ", word, expression);
      expression = word + "_place";
      outputs_ += fmt::format("::__kl_cpu::__assign({}, {}); ", expression, word);
    }
    std::string value = fmt::format("(::__kl_cpu::__u64){}", expression);
    if (constraint.back() == 'f' || constraint.back() == 'd')
      value = fmt::format("::__kl_cpu::__to_word(({}){})", constraint.back() == 'f' ? "float" : "double",
                          expression);
    inputs_ += fmt::format("[[maybe_unused]] ::__kl_cpu::__u64 {} = {}; ", word,
                           constraint[0] == '=' && !may_skip ? "0" : value);
    return true;
  }

  const std::vector<Token>& tokens_;
  std::size_t at_;
  const bool in_macro_;
  std::size_t operands_ = 0;
  /// The statements that come before and after the instructions.
  std::string inputs_, outputs_;
};

}  // namespace

std::string with_ptx_translated(std::string_view source) {
  if (source.find("asm") == source.npos) return std::string(source);
  const std::vector<Token> tokens = tokenize(source);
  std::string result;
  const char* done = source.data();
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const char* const start = tokens[at].text.data();
    if (start < done || !among(tokens[at].text, "asm __asm__ __asm")) continue;
    StatementReader reader(tokens, at);
    const std::optional<std::string> code = reader.code();
    if (!code) continue;
    const std::string lines = empty_lines({start, reader.end()});
    result.append(done, start)
        .append(*code)
        .append(tokens[at].in_directive ? replaced(lines, "\n", "\\\n") : lines);
    done = reader.end();
  }
  return result.append(done, source.end());
}

}  // namespace kernlink::cpu
