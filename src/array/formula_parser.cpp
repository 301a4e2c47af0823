// Turns the text of a formula into steps: `-a * 2` becomes `a`, `negative`, `2`, `multiply`. It takes the
// syntax of both C and Python, and refuses a formula that the two would group differently.
#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators.hpp"
#include "kernlink/detail/formula.hpp"

namespace kernlink::detail {
namespace {

struct OperatorSymbol {
  /// From the loosest to the tightest, in Python's order. `operand` is the level of all that is not infix.
  enum Level { either, both, comparison, bit_or, bit_xor, bit_and, shift, sum, product, operand };

  std::string_view symbol;
  std::string_view function;
  int level = operand;
};

/// A symbol comes before any other that it starts with.
constexpr auto infix_symbols = std::to_array<OperatorSymbol>({
    {"||", "logical_or", OperatorSymbol::either},
    {"or", "or", OperatorSymbol::either},
    {"&&", "logical_and", OperatorSymbol::both},
    {"and", "and", OperatorSymbol::both},
    {"<<", "bitwise_left_shift", OperatorSymbol::shift},
    {">>", "bitwise_right_shift", OperatorSymbol::shift},
    {"==", "equal", OperatorSymbol::comparison},
    {"!=", "not_equal", OperatorSymbol::comparison},
    {"<=", "less_equal", OperatorSymbol::comparison},
    {">=", "greater_equal", OperatorSymbol::comparison},
    {"<", "less", OperatorSymbol::comparison},
    {">", "greater", OperatorSymbol::comparison},
    {"|", "bitwise_or", OperatorSymbol::bit_or},
    {"^", "bitwise_xor", OperatorSymbol::bit_xor},
    {"&", "bitwise_and", OperatorSymbol::bit_and},
    {"+", "add", OperatorSymbol::sum},
    {"-", "subtract", OperatorSymbol::sum},
    {"*", "multiply", OperatorSymbol::product},
    {"@", "matmul", OperatorSymbol::product},
    {"//", "floor_divide", OperatorSymbol::product},
    {"/", "divide", OperatorSymbol::product},
    {"%", "remainder", OperatorSymbol::product},
});
constexpr auto prefix_symbols = std::to_array<OperatorSymbol>({{"-", "negative"},
                                                               {"+", "positive"},
                                                               {"~", "bitwise_invert"},
                                                               {"!", "logical_not"},
                                                               {"not", "logical_not"}});
/// The other names that C and CUDALink have for element-wise functions, in lower case.
constexpr auto function_aliases =
    std::to_array<OperatorSymbol>({{"fabs", "abs"}, {"rint", "round"}, {"ceiling", "ceil"}});

/// The library's name for an element-wise function, and any other name as it is.
std::string usual_name(std::string_view name) {
  const std::string lower = lowercase(name);
  std::vector<std::string_view> spellings{lower};
  // C's float forms, such as sinf, end in f. These two compute something else than ours do.
  if (lower.ends_with('f') && !among(lower, "roundf remainderf"))
    spellings.emplace_back(lower.data(), lower.size() - 1);
  for (const std::string_view spelling : spellings) {
    const auto* alias = std::ranges::find(function_aliases, spelling, &OperatorSymbol::symbol);
    if (alias != function_aliases.end()) return std::string(alias->function);
    for (const auto& [synonym, usual] : detail::function_synonyms()) {
      if (synonym == spelling) return std::string(usual);
    }
    if (find_operator(spelling) != nullptr) return std::string(spelling);
  }
  return std::string(name);
}

/// The value of a literal such as `12`, `1_000`, `0xff`, `0b101`, `1.5e3f` or `2j`.
std::optional<Scalar> literal_value(std::string_view literal) {
  std::string digits = lowercase(literal);
  std::erase(digits, '_');
  int base = 10;
  if (digits.starts_with("0x")) base = 16;
  if (digits.starts_with("0o")) base = 8;
  if (digits.starts_with("0b")) base = 2;
  const char* const end = digits.data() + digits.size();
  std::uint64_t whole = 0;
  const auto as_whole = std::from_chars(digits.data() + (base == 10 ? 0 : 2), end, whole, base);
  if (as_whole.ec == std::errc() && as_whole.ptr == end) return whole;

  double real = 0;
  const auto as_real = std::from_chars(digits.data(), end, real);
  const std::string_view suffix(as_real.ptr, end);
  if (as_real.ec != std::errc()) return {};
  if (suffix.empty() || suffix == "f") return real;
  if (suffix == "j") return std::complex<double>(0, real);
  return {};
}

class FormulaParser {
 public:
  FormulaParser(std::string_view text, const IsQualifiedName& is_qualified)
      : text_(text), is_qualified_(is_qualified) {}

  std::vector<FormulaStep> parse() {
    expression();
    if (sees(")") || sees("]")) refuse("this closes nothing");
    if (here() < text_.size()) refuse("an operator is missing");
    return std::move(steps_);
  }

 private:
  using Kind = FormulaStep::Kind;
  static constexpr int max_depth = 200;

  [[noreturn]] void refuse(const std::string& problem) { throw FormulaError(problem, here()); }

  /// Skips blanks, and gives the offset of what follows them.
  std::size_t here() { return at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }
  std::string_view next_word() {
    const std::string_view rest = text_.substr(here());
    return {rest.begin(), std::ranges::find_if_not(rest, is_name_character)};
  }
  std::string take_word() {
    const std::string_view word = next_word();
    at_ += word.size();
    return std::string(word);
  }
  bool sees(std::string_view symbol) {
    if (is_identifier(symbol)) return next_word() == symbol;
    return text_.substr(here()).starts_with(symbol);
  }
  bool take(std::string_view symbol) {
    const bool found = sees(symbol);
    if (found) at_ += symbol.size();
    return found;
  }
  const OperatorSymbol* next_among(std::span<const OperatorSymbol> symbols) {
    const auto found = std::ranges::find_if(symbols, [&](const auto& each) { return sees(each.symbol); });
    return found != symbols.end() ? &*found : nullptr;
  }

  void add(Kind kind, std::size_t at, std::string_view name = {}, std::size_t inputs = 0) {
    steps_.push_back({kind, at, std::string(name), inputs});
  }
  void descend() {
    if (++depth_ > max_depth) refuse(fmt::format("the nesting is deeper than the limit of {}", max_depth));
  }

  /// Reads all up to a comma or a closing bracket. `other_form` starts a conditional that cannot follow.
  void expression(std::string_view other_form = {}) {
    descend();
    binary(OperatorSymbol::either);
    const std::size_t at = here();
    if (!other_form.empty() && sees(other_form)) refuse("`?:` and `if` need parentheses where they meet");
    if (take("?")) {
      expression();
      if (!take(":")) refuse("`:` is missing");
      expression("if");
      add(Kind::operation, at, "where", 3);
    } else if (take("if")) {
      binary(OperatorSymbol::either);
      if (!take("else")) refuse("`else` is missing");
      expression("?");
      add(Kind::operation, at, "if", 3);
    }
    --depth_;
  }

  /// Reads operators of the level `lowest` and tighter, and gives the level of the outermost.
  int binary(int lowest) {
    unary();
    for (int left = OperatorSymbol::operand;;) {
      const OperatorSymbol* infix = next_among(infix_symbols);
      if (infix == nullptr || infix->level < lowest) return left;
      const std::size_t at = here();
      take(infix->symbol);
      const int right = binary(infix->level + 1);
      if (infix->level == OperatorSymbol::comparison) check_comparison(std::min(left, right), at);
      add(infix->symbol == "@" ? Kind::call : Kind::operation, at, infix->function, 2);
      left = infix->level;
    }
  }

  static void check_comparison(int loosest_operand, std::size_t at) {
    if (loosest_operand == OperatorSymbol::comparison)
      throw FormulaError("comparisons do not chain; use parentheses, as in (a < b) & (b < c)", at);
    if (loosest_operand <= OperatorSymbol::bit_and) {
      throw FormulaError(
          "C and Python group a comparison with &, | or ^ differently; use parentheses, as in (a & 3) == 2 "
          "or "
          "(a > 0) & (b > 0)",
          at);
    }
  }

  void unary() {
    const OperatorSymbol* prefix = next_among(prefix_symbols);
    if (prefix == nullptr) return power();
    const std::size_t at = here();
    take(prefix->symbol);
    nested_unary();
    add(Kind::operation, at, prefix->function, 1);

    // C negates the next operand, and Python all up to the next `and` or `or`. `!a * b` is plainly C's.
    const OperatorSymbol* next = next_among(infix_symbols);
    if (next == nullptr || next->level < OperatorSymbol::comparison) return;
    if (prefix->symbol == "not" || (prefix->symbol == "!" && next->level == OperatorSymbol::comparison)) {
      refuse(
          fmt::format("C and Python negate different parts of this; use parentheses, as in {0} (a {1} b) or "
                      "({0} a) {1} b",
                      prefix->symbol, next->symbol));
    }
  }

  void nested_unary() {
    descend();
    unary();
    --depth_;
  }

  void power() {
    primary();
    postfixes();
    const std::size_t at = here();
    if (!take("**")) return;
    nested_unary();
    add(Kind::operation, at, "pow", 2);
  }

  void postfixes() {
    for (std::size_t at = here(); sees("[") || sees("."); at = here()) {
      if (take("[")) {
        add(Kind::index, at, "", 1 + items("]", [&] { subscript(); }));
      } else if (take(".")) {
        const std::string name = take_word();
        if (sees("(")) {
          call({Kind::call, at + 1, usual_name(name), 1});
        } else {
          add(Kind::property, at + 1, name, 1);
        }
      }
    }
  }

  /// Reads the items up to `closer`, which commas separate, and gives their number.
  std::size_t items(std::string_view closer, const std::function<void()>& item) {
    std::size_t count = 0;
    for (; !take(closer); ++count) {
      item();
      if (!sees(closer) && !take(",")) refuse(fmt::format("`,` or `{}` is missing", closer));
    }
    return count;
  }

  void call(FormulaStep step) {
    take("(");
    step.inputs += items(")", [&] {
      const std::size_t start = here();
      if (const std::string keyword = take_word(); !keyword.empty() && !sees("==") && take("=")) {
        step.keywords.push_back(keyword);
      } else {
        at_ = start;
        if (!step.keywords.empty()) refuse("an argument with no name cannot follow one with a name");
      }
      expression();
    });
    steps_.push_back(std::move(step));
  }

  void subscript() {
    const std::size_t at = here();
    if (take("...")) return add(Kind::ellipsis, at);
    const auto bound = [&] {
      if (sees(":") || sees(",") || sees("]")) return add(Kind::none, here());
      expression();
    };
    if (sees(",")) refuse("a value is missing");
    bound();
    if (!take(":")) return;
    bound();
    take(":");
    bound();
    add(Kind::slice, at, "", 3);
  }

  void primary() {
    const std::size_t at = here();
    const std::string_view digits = text_.substr(sees(".") ? at + 1 : at);
    if (!digits.empty() && is_digit(digits[0])) return number();
    if (take("None")) return add(Kind::none, at);
    if (take("[")) return add(Kind::list, at, "", items("]", [&] { expression(); }));
    if (take("(")) {
      bool is_tuple = sees(")");
      const std::size_t count = items(")", [&] {
        expression();
        is_tuple = is_tuple || sees(",");
      });
      if (is_tuple) add(Kind::list, at, "", count);
    } else if (sees("'") || sees("\"")) {
      const std::size_t end = text_.find(text_[at], at + 1);
      if (end == text_.npos) refuse("this quote is not closed");
      add(Kind::text, at, text_.substr(at + 1, end - at - 1));
      at_ = end + 1;
    } else {
      name_or_call();
    }
  }

  void name_or_call() {
    const std::size_t at = here();
    const bool has_package = take("kl.") || take("kernlink.");
    const std::string name = take_word();
    if (name.empty()) refuse("a value is missing");
    if (const std::size_t after_name = here(); is_qualified_ && take(".")) {
      const std::string member = take_word();
      if (sees("(") && is_qualified_(name, member)) return call({Kind::call, at, name + "." + member});
      at_ = after_name;
    }
    if (!sees("(")) return add(Kind::name, at, name);
    call({Kind::call, at, usual_name(name)});
    FormulaStep& step = steps_.back();
    if (among(lowercase(name), "min max") && !has_package && step.inputs == 2 && step.keywords.empty()) {
      step.name = lowercase(name) + "imum";
      step.may_be_reduction = true;
    }
  }

  void number() {
    std::size_t end = at_ + 1;
    const bool is_hexadecimal = lowercase(text_.substr(at_, 2)) == "0x";
    for (; end < text_.size(); ++end) {
      const bool is_exponent_sign = !is_hexadecimal && among(text_.substr(end - 1, 2), "e+ e- E+ E-");
      if (!is_name_character(text_[end]) && text_[end] != '.' && !is_exponent_sign) break;
    }
    const std::string_view literal = text_.substr(at_, end - at_);
    if (literal.size() > 1 && literal[0] == '0' && std::ranges::all_of(literal, is_digit))
      refuse("a leading zero makes a number octal in C; remove it, or write 0o before octal digits");
    const std::optional<Scalar> value = literal_value(literal);
    if (!value) refuse("this number is malformed or too large");
    steps_.push_back({.kind = Kind::number, .at = at_, .number = *value});
    at_ = end;
  }

  const std::string_view text_;
  const IsQualifiedName& is_qualified_;
  std::size_t at_ = 0;
  int depth_ = 0;
  std::vector<FormulaStep> steps_;
};

}  // namespace

std::vector<FormulaStep> parse_formula(std::string_view text, const IsQualifiedName& is_qualified) {
  return FormulaParser(text, is_qualified).parse();
}

}  // namespace kernlink::detail
