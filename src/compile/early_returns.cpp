#include "compile/early_returns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/tokens.hpp"
#include "device/early_return.hpp"

namespace kernlink {
namespace {

constexpr std::string_view vote_variables = " __local int __kl_first_leaves, __kl_is_split; int __kl_leaves;";

/// What follows `__kl_leaves = (condition)`. It ends in the `if` that takes the place of the user's.
std::string vote() {
  return fmt::format(
      "; barrier(CLK_LOCAL_MEM_FENCE);"
      " if ((get_local_id(0) | get_local_id(1) | get_local_id(2)) == 0) __kl_first_leaves = __kl_leaves, "
      "__kl_is_split = 0;"
      " barrier(CLK_LOCAL_MEM_FENCE);"
      " if (__kl_leaves != __kl_first_leaves) __kl_is_split = 1;"
      " barrier(CLK_LOCAL_MEM_FENCE);"
      " if (__kl_is_split) {{ *{} = __LINE__; return; }}"
      " if (__kl_first_leaves)",
      early_return_parameter);
}

/// The positions of the `if` and the `)` of a statement `if (condition) return;`.
struct EarlyReturn {
  std::size_t start, end_of_condition;
};

/// Reads a kernel's body for the early returns that a barrier follows. It passes over what may be skipped,
/// since items may leave before a barrier that nobody reaches.
class EarlyReturnFinder {
 public:
  explicit EarlyReturnFinder(const std::vector<Token>& tokens) : tokens_(tokens) {}

  std::vector<EarlyReturn> find(std::size_t opening_brace) {
    read_block(opening_brace, true);
    returns_.resize(followed_by_barrier_);
    return returns_;
  }

 private:
  /// Gives the position of the block's closing brace.
  std::size_t read_block(std::size_t at, bool is_outermost) {
    bool starts_statement = true;
    while (++at < tokens_.size() && (tokens_[at].in_directive || tokens_[at].text != "}")) {
      if (tokens_[at].in_directive) {
        note_directive(at);
        continue;
      }
      const std::string_view word = tokens_[at].text;
      const bool is_certain = starts_statement && open_conditions_ == 0;
      if (is_certain && among(word, "barrier work_group_barrier")) followed_by_barrier_ = returns_.size();
      if (text_at(tokens_, at + 1) == "(" && among(word, "if for while")) {
        const std::size_t start = at;
        at = closing_of(tokens_, at + 1);
        if (word == "if" && is_certain && is_outermost && is_return(at + 1)) returns_.push_back({start, at});
        if (word != "if" && is_certain && text_at(tokens_, at + 1) == "{") at = read_inner_block(at + 1);
      } else if (word == "{") {
        at = closing_of(tokens_, at);
      }
      starts_statement = among(text_at(tokens_, at), "; }");
    }
    return at;
  }

  std::size_t read_inner_block(std::size_t at) {
    constexpr int deepest = 64;
    if (depth_ == deepest) return closing_of(tokens_, at);
    ++depth_;
    at = read_block(at, false);
    --depth_;
    return at;
  }

  void note_directive(std::size_t at) {
    if (tokens_[at].text != "#") return;
    if (among(text_at(tokens_, at + 1), "if ifdef ifndef")) ++open_conditions_;
    if (text_at(tokens_, at + 1) == "endif") --open_conditions_;
  }

  bool is_return(std::size_t at) const {
    return text_at(tokens_, at) == "return" ||
           (text_at(tokens_, at) == "{" && text_at(tokens_, at + 1) == "return");
  }

  const std::vector<Token>& tokens_;
  std::vector<EarlyReturn> returns_;
  std::size_t followed_by_barrier_ = 0;
  int open_conditions_ = 0, depth_ = 0;
};

}  // namespace

std::string with_checked_returns(std::string_view source, std::string_view kernel) {
  const std::vector<Token> tokens = tokenize(source);
  // A prototype or a caller would not have the new parameter.
  std::vector<std::size_t> uses;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].text == kernel && text_at(tokens, at + 1) == "(") uses.push_back(at);
  }
  if (uses.size() != 1 || tokens[uses[0]].in_directive) return std::string(source);
  const std::size_t parameters_end = closing_of(tokens, uses[0] + 1), body = parameters_end + 1;
  const bool has_parameters = parameters_end > uses[0] + 3;
  if (!has_parameters || text_at(tokens, body) != "{") return std::string(source);
  const std::vector<EarlyReturn> returns = EarlyReturnFinder(tokens).find(body);
  if (returns.empty()) return std::string(source);

  std::string text;
  const char* copied = source.data();
  const auto replace = [&](std::size_t token, std::string_view replacement) {
    const std::string_view old = tokens[token].text;
    text.append(copied, old.data()).append(replacement);
    copied = old.data() + old.size();
  };
  replace(parameters_end, fmt::format(", __global int* {})", early_return_parameter));
  replace(body, fmt::format("{{{}", vote_variables));
  for (const EarlyReturn& each : returns) {
    replace(each.start, "__kl_leaves = !!");
    replace(each.end_of_condition, ")" + vote());
  }
  return text.append(copied, source.data() + source.size());
}

}  // namespace kernlink
