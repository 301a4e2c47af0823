#include "expression.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "literals.hpp"

namespace cli {
namespace {

using Form = Syntax::Kind;

constexpr int max_height = 200, comparison = 1;

struct Infix {
  std::string_view symbol;
  int precedence;
  std::string_view function;
};

/// Python's precedences. A symbol comes before any that it starts with.
constexpr auto infixes = std::to_array<Infix>({{"<<", 5, "bitwise_left_shift"},
                                               {">>", 5, "bitwise_right_shift"},
                                               {"==", comparison, "equal"},
                                               {"!=", comparison, "not_equal"},
                                               {"<=", comparison, "less_equal"},
                                               {">=", comparison, "greater_equal"},
                                               {"<", comparison, "less"},
                                               {">", comparison, "greater"},
                                               {"|", 2, "bitwise_or"},
                                               {"^", 3, "bitwise_xor"},
                                               {"&", 4, "bitwise_and"},
                                               {"+", 6, "add"},
                                               {"-", 6, "subtract"},
                                               {"*", 7, "multiply"},
                                               {"@", 7, "matmul"},
                                               {"//", 7, "floor_divide"},
                                               {"/", 7, "divide"},
                                               {"%", 7, "remainder"}});

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool starts_number(std::string_view text) {
  if (text.starts_with('.')) text.remove_prefix(1);
  return !text.empty() && text[0] >= '0' && text[0] <= '9';
}

class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text), rest_(text) {}

  Syntax whole() {
    Syntax result = binary(comparison);
    if (here() < text_.size())
      refuse(sees(")") || sees("]") ? "this closes nothing" : "an operator is missing");
    return result;
  }

 private:
  [[noreturn]] void refuse(std::string_view problem) {
    throw kl::ArgumentError(pointing_at(text_, here(), problem));
  }

  std::size_t here() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return text_.size() - rest_.size();
  }
  bool sees(std::string_view symbol) { return text_.substr(here()).starts_with(symbol); }
  bool take(std::string_view symbol) { return sees(symbol) && (rest_.remove_prefix(symbol.size()), true); }
  std::string word() {
    const std::string_view found =
        text_.substr(here()).substr(0, std::ranges::find_if_not(rest_, is_word_character) - rest_.begin());
    rest_.remove_prefix(found.size());
    return std::string(found);
  }

  void adopt(Syntax& parent, Syntax part) {
    parent.height = std::max(parent.height, part.height + 1);
    if (parent.height > max_height)
      refuse(fmt::format("the nesting is deeper than the limit of {}", max_height));
    parent.parts.push_back(std::move(part));
  }
  template <class... Parts>
  Syntax made(Form kind, std::size_t at, std::string_view name, Parts&&... parts) {
    Syntax result{kind, at, std::string(name)};
    (adopt(result, std::forward<Parts>(parts)), ...);
    return result;
  }

  Syntax binary(int lowest) {
    Syntax left = unary();
    for (bool compared = false;;) {
      const auto* infix = std::ranges::find_if(infixes, [&](const Infix& each) { return sees(each.symbol); });
      if (infix == infixes.end() || infix->precedence < lowest) return left;
      if (std::exchange(compared, infix->precedence == comparison))
        refuse("comparisons do not chain; write (a < b) & (b < c)");
      const std::size_t at = here();
      take(infix->symbol);
      left = made(Form::call, at, infix->function, std::move(left), binary(infix->precedence + 1));
    }
  }

  Syntax unary() {
    if (++depth_ > max_height) refuse(fmt::format("the nesting is deeper than the limit of {}", max_height));
    std::size_t at = here();
    const char* prefix = take("-")   ? "negative"
                         : take("+") ? "positive"
                         : take("~") ? "bitwise_invert"
                                     : nullptr;
    Syntax result = prefix != nullptr ? made(Form::call, at, prefix, unary()) : postfix(primary());
    at = here();
    if (prefix == nullptr && take("**")) result = made(Form::call, at, "pow", std::move(result), unary());
    --depth_;
    return result;
  }

  /// Adds the items up to `closer`, and says whether there was a comma.
  template <class Item>
  bool items(Syntax& parent, std::string_view closer, const Item& item) {
    for (bool comma = false;; comma = true) {
      if (take(closer)) return comma;
      adopt(parent, item());
      if (take(closer)) return comma;
      if (!take(",")) refuse(fmt::format("`,` or `{}` is missing", closer));
    }
  }

  Syntax call(Syntax function) {
    items(function, ")", [&] {
      const std::string_view before = rest_;
      if (std::string keyword = word(); !keyword.empty() && !sees("==") && take("=")) {
        function.keywords.push_back(std::move(keyword));
      } else {
        rest_ = before;
        if (!function.keywords.empty()) refuse("an argument with no name cannot follow one with a name");
      }
      return binary(comparison);
    });
    return function;
  }

  Syntax pick() {
    const std::size_t at = here();
    if (take("...")) return {Form::ellipsis, at};
    const auto bound = [&] {
      return sees(":") || sees(",") || sees("]") ? Syntax{Form::literal, here()} : binary(comparison);
    };
    Syntax start = sees(":") ? bound() : binary(comparison);
    if (!take(":")) return start;
    Syntax slice = made(Form::slice, at, "", std::move(start), bound());
    adopt(slice, take(":") ? bound() : Syntax{Form::literal, at});
    return slice;
  }

  Syntax postfix(Syntax subject) {
    while (true) {
      const std::size_t at = here();
      if (take("[")) {
        subject = made(Form::index, at, "", std::move(subject));
        items(subject, "]", [&] { return pick(); });
      } else if (take(".")) {
        const std::string name = word();
        subject = take("(") ? call(made(Form::call, at + 1, name, std::move(subject)))
                            : made(Form::property, at + 1, name, std::move(subject));
      } else {
        return subject;
      }
    }
  }

  Syntax number() {
    const auto continues = [&](std::size_t at) {
      return is_word_character(rest_[at]) || rest_[at] == '.' ||
             ((rest_[at] == '-' || rest_[at] == '+') && (rest_[at - 1] | 32) == 'e' &&
              !rest_.starts_with("0x"));
    };
    std::size_t length = 1;
    while (length < rest_.size() && continues(length)) ++length;
    const auto value = parse_number(rest_.substr(0, length));
    if (!value) refuse("this is not a number");
    Syntax literal{Form::literal, here(), "", *value};
    rest_.remove_prefix(length);
    return literal;
  }

  Syntax primary() {
    const std::size_t at = here();
    if (starts_number(rest_)) return number();
    if (sees("'") || sees("\"")) {
      const std::size_t end = rest_.find(rest_[0], 1);
      if (end == rest_.npos) refuse("this quote is not closed");
      const std::string text(std::exchange(rest_, rest_.substr(end + 1)).substr(1, end - 1));
      return {Form::literal, at, "", text};
    }
    if (const bool square = take("["); square || take("(")) {
      Syntax list{Form::list, at};
      const bool comma = items(list, square ? "]" : ")", [&] { return binary(comparison); });
      return square || comma || list.parts.empty() ? list : list.parts[0];
    }
    take("kl.") || take("kernlink.");
    std::string name = word();
    if (name.empty()) refuse("a value is missing");
    // `image.erode(...)` is a function's name, even where a variable is called `image`.
    const std::string_view before = rest_;
    if (const std::string area = name + "."; take(".")) {
      const std::string member = word();
      const auto all = kl::detail::operations();
      const auto has = [&](const std::string& wanted) {
        return std::ranges::count(all, wanted, &kl::detail::Operation::name) > 0;
      };
      const bool is_area =
          std::ranges::any_of(all, [&](const auto& operation) { return operation.name.starts_with(area); });
      if (is_area && (has(area + member) || !has(member)) && take("("))
        return call({Form::call, at, area + member});
    }
    rest_ = before;
    return take("(") ? call({Form::call, at, name}) : Syntax{Form::name, at, name};
  }

  const std::string_view text_;
  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

Syntax parse_expression(std::string_view text) { return Reader(text).whole(); }

std::string pointing_at(std::string_view text, std::size_t at, std::string_view problem) {
  const std::size_t first = at > 60 ? at - 60 : 0;
  std::string shown(text.substr(first, 120));
  std::ranges::replace_if(shown, [](char c) { return c == '\n' || c == '\t' || c == '\r'; }, ' ');
  return fmt::format("{}\n  {}\n  {}^", problem, shown, std::string(at - first, ' '));
}

}  // namespace cli
