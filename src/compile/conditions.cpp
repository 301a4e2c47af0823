#include "compile/conditions.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <span>

#include "base/embedded.hpp"

namespace kernlink {
namespace {

/// None where it cannot be told.
using Known = std::optional<std::int64_t>;
using TokenRun = std::span<const Token>;

Known decimal_in(std::string_view word) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  const bool is_octal = word.size() > 1 && word.front() == '0';
  return error == std::errc() && end == word.data() + word.size() && !is_octal ? Known(number) : Known();
}

Known negation(Known value) { return value ? Known(*value == 0) : value; }
Known both(Known a, Known b) { return a == 0 || b == 0 ? Known(0) : a && b ? Known(1) : Known(); }
Known either(Known a, Known b) { return negation(both(negation(a), negation(b))); }

/// Names that compilers, their headers and Kernlink define.
bool may_be_predefined(std::string_view name) {
  const std::string definition = "define " + std::string(name);
  const auto defines = [&](const auto& file) {
    const auto& [path, text] = file;
    return path.ends_with(".cuh") && text.find(definition) != text.npos;
  };
  return std::ranges::any_of(
             split("_ CU cl_ CL_ CCCL_ THRUST_ FP_ FLT_ DBL_ HALF_ M_ NV USING_ KERNLINK_", ' '),
             [&](std::string_view start) { return name.starts_with(start); }) ||
         among(name, "true NULL assert mint Real_t") || std::ranges::any_of(embedded_files(), defines);
}

/// Whether `#ifndef X` is at `at`, and `#define X` follows it.
bool gives_default(const std::vector<Token>& tokens, std::size_t at) {
  return text_at(tokens, at + 1) == "ifndef" && text_at(tokens, at + 5) == "define" &&
         text_at(tokens, at + 2) == text_at(tokens, at + 6);
}

/// What is sure of a source's macros. A header may be included anywhere, or not at all, so only a macro
/// that is set once at most can be known.
class KnownMacros {
 public:
  KnownMacros(const std::vector<Token>& tokens, const KernelOptions& options) : options_(options.options) {
    for (const auto& [macro, value] : options.defines) {
      const std::string_view name = std::string_view(macro).substr(0, macro.find('('));
      ++changes_[name];
      values_[name] = decimal_in(value);
    }
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (tokens[at].text == "#" && among(text_at(tokens, at + 1), "define undef"))
        changes_[text_at(tokens, at + 2)] +=
            int{!gives_default(tokens, at - 4) || !values_.contains(text_at(tokens, at + 2))};
    }
  }

  /// For a definition that is sure to be compiled: its name, and then its body.
  void define(TokenRun words) {
    values_[words[0].text] = words.size() == 2 ? decimal_in(words[1].text) : Known();
  }

  /// `before_default` says that a definition of it follows at once.
  Known is_defined(std::string_view name, bool before_default = false) const {
    if (std::ranges::any_of(options_,
                            [&](const std::string& option) { return option.find(name) != option.npos; }))
      return {};
    const auto changes = changes_.find(name);
    if (changes == changes_.end() || (before_default && changes->second == 1 && !values_.contains(name)))
      return may_be_predefined(name) ? Known() : Known(0);
    return changes->second == 1 && values_.contains(name) ? Known(1) : Known();
  }

  /// Knows `defined`, `!`, `&&`, `||`, comparisons and brackets.
  Known evaluate(TokenRun words) const {
    constexpr std::size_t most_words = 256;
    if (words.empty() || words.size() > most_words || std::ranges::count(words, "?", &Token::text) > 0)
      return {};
    for (const std::string_view signs : {"||", "&&", "== !=", "<= >= < >"}) {
      const auto [at, sign] = last_operator(words, signs);
      if (sign.empty()) continue;
      const Known a = evaluate(words.first(at)), b = evaluate(words.subspan(at + sign.size()));
      if (sign == "||" || sign == "&&") return sign == "||" ? either(a, b) : both(a, b);
      if (!a || !b) return {};
      return sign == "!=" ? a != b : a == b ? sign.ends_with('=') : sign.starts_with(a < b ? '<' : '>');
    }
    const std::string_view first = words.front().text;
    if (first == "!")
      return is_one_operand(words.subspan(1)) ? negation(evaluate(words.subspan(1))) : Known();
    if (!is_one_operand(words)) return {};
    if (first == "(") return evaluate(words.subspan(1, words.size() - 2));
    if (first == "defined") return words.size() > 1 ? is_defined(words[words.size() / 2].text) : Known();
    if (!is_identifier(first)) return decimal_in(first);
    const Known defined = is_defined(first);
    return defined == 1 ? values_.at(first) : defined;
  }

 private:
  /// Where the last of `signs` stands outside brackets. Each mark of a sign is a word of its own.
  static std::pair<std::size_t, std::string_view> last_operator(TokenRun words, std::string_view signs) {
    std::pair<std::size_t, std::string_view> found;
    int depth = 0;
    for (std::size_t at = 0; at + 1 < words.size(); ++at) {
      depth += int{words[at].text == "("} - int{words[at].text == ")"};
      for (const std::string_view sign : split(signs, ' ')) {
        if (depth != 0 || words[at].text != sign.substr(0, 1) ||
            (sign.size() > 1 && words[at + 1].text != sign.substr(1)))
          continue;
        found = {at, sign};
        break;
      }
    }
    return found;
  }

  static bool is_one_operand(TokenRun words) {
    if (words.size() <= 1) return words.size() == 1;
    if (words.front().text == "defined")
      return words.size() == 2 || (words.size() == 4 && words[1].text == "(");
    int depth = 0;
    const auto closes = [&](const Token& word) {
      return (depth += int{word.text == "("} - int{word.text == ")"}) == 0;
    };
    return std::ranges::find_if(words, closes) == words.end() - 1;
  }

  const std::vector<std::string>& options_;
  std::map<std::string_view, int> changes_;
  std::map<std::string_view, Known> values_;
};

}  // namespace

std::vector<Token> without_dead_branches(const std::vector<Token>& tokens, const char* main,
                                         const KernelOptions& options) {
  struct Group {
    /// Whether this branch is compiled, and whether the next is still looked at.
    Known live, open;
  };
  KnownMacros macros(tokens, options);
  std::vector<Group> groups{{1, 0}};
  std::vector<Token> kept;
  for (auto at = tokens.begin(); at != tokens.end();) {
    const auto end = at->in_directive ? std::ranges::find(at, tokens.end(), "\n", &Token::text) : at;
    const TokenRun line(at, end), rest = line.subspan(std::min<std::size_t>(line.size(), 2));
    const std::string_view directive = line.size() > 1 ? line[1].text : "";
    const bool is_in_main = at->text.data() >= main;
    if (among(directive, "if ifdef ifndef")) groups.push_back({0, groups.back().live});
    if (among(directive, "if ifdef ifndef elif elifdef elifndef else") && groups.size() > 1) {
      Known holds = directive == "else" ? Known(1)
                    : directive.ends_with("if") || rest.empty()
                        ? macros.evaluate(rest)
                        : macros.is_defined(rest.front().text,
                                            is_in_main && gives_default(tokens, at - tokens.begin()));
      if (directive.ends_with("ndef")) holds = negation(holds);
      groups.back() = {both(groups.back().open, holds), both(groups.back().open, negation(holds))};
    }
    if (directive == "endif" && groups.size() > 1) groups.pop_back();
    if (directive == "define" && is_in_main && groups.back().live == 1 && !rest.empty()) macros.define(rest);
    const auto next = end == tokens.end() ? end : end + 1;
    if (groups.back().live != 0) kept.insert(kept.end(), at, next);
    at = next;
  }
  return kept;
}

}  // namespace kernlink
