#include "compile/declarations.hpp"

#include <algorithm>

namespace kernlink {
namespace {

using Words = std::span<const std::string_view>;
using DeclarationKind = Declaration::Kind;

/// Classes nested more deeply keep all their members.
constexpr int max_class_nesting = 16;
constexpr std::string_view class_keys = "struct class union enum";
/// Their parentheses hold no parameters.
constexpr std::string_view attribute_words =
    "__attribute__ __launch_bounds__ __maxnreg__ __cluster_dims__ __align__ alignas __declspec decltype "
    "__typeof__ typeof _Pragma __pragma noexcept throw";

int nesting_of(std::string_view word) {
  if (word.size() != 1) return 0;
  return word == "(" || word == "[" || word == "{" ? 1 : word == ")" || word == "]" || word == "}" ? -1 : 0;
}

class DeclarationReader {
 public:
  DeclarationReader(Words words, const Macros& macros, int nesting = 0)
      : words_(words), macros_(macros), nesting_(nesting) {}

  /// Adds the names of the namespaces that it passes.
  std::vector<Declaration> read_all(std::vector<std::string_view>& namespaces) {
    std::vector<Declaration> all;
    while (at_ < words_.size()) {
      if (among(word(), "public private protected") && word(1) == ":") {
        at_ += 2;
      } else if (among(word(), "; }") || (word() == "inline" && word(1) == "namespace")) {
        ++at_;
      } else if (word() == "extern" && word(1).starts_with('"') && word(2) == "{") {
        at_ += 3;
      } else if (word() == "namespace" && word(2) != "=") {
        for (; at_ < words_.size() && word() != "{"; ++at_) namespaces.push_back(word());
        ++at_;
      } else {
        const std::size_t start = at_;
        all.push_back(read());
        all.back().words = words_.subspan(start, std::min(at_, words_.size()) - start);
      }
    }
    return all;
  }

 private:
  std::string_view word(std::ptrdiff_t ahead = 0) const {
    return at_ + ahead < words_.size() ? words_[at_ + ahead] : std::string_view();
  }
  bool follows_scope() const { return word(-1) == ":" && word(-2) == ":"; }
  bool precedes_scope() const { return word(1) == ":" && word(2) == ":"; }

  /// Goes past the bracket that closes the one at hand, and gives what lies between them.
  Words take_brackets() {
    const std::size_t start = ++at_;
    for (int depth = 1; at_ < words_.size(); ++at_) {
      depth += nesting_of(word());
      if (depth == 0) return words_.subspan(start, at_++ - start);
    }
    return words_.subspan(start);
  }

  void skip_template_arguments() {
    int depth = 0;
    while (at_ < words_.size() && !among(word(), "; { }")) {
      if (nesting_of(word()) > 0) {
        take_brackets();
        continue;
      }
      // In `N < 4` and `1 << N`, no list opens.
      if (word() == "<" && is_identifier(word(-1)) && !among(word(1), "< =")) ++depth;
      if (word() == ">") --depth;
      ++at_;
      if (depth <= 0) return;
    }
  }

  void skip_initializer() {
    while (at_ < words_.size() && !among(word(), "; , }")) {
      if (nesting_of(word()) > 0) {
        take_brackets();
      } else {
        ++at_;
      }
    }
  }

  Declaration read() {
    Declaration it;
    if ((macros_.traits_of(word()) & stands_alone) != 0) {
      it.kind = DeclarationKind::nameless;
      it.traits = macros_.traits_of(word());
      ++at_;
      for (const std::string_view each : word() == "(" ? take_brackets() : Words())
        it.traits |= macros_.traits_of(each);
      return it;
    }
    const bool nameless = word() == "static_assert" || (word() == "using" && word(1) == "namespace");
    const bool instance =
        (word() == "template" && word(1) != "<") || (word() == "extern" && word(1) == "template");
    if (nameless || !read_to_parameters(it)) {
      while (at_ < words_.size() && word() != ";") ++at_;
      ++at_;
    } else {
      it.kind = DeclarationKind::function;
      read_function(it);
    }
    if (nameless || instance) it.kind = nameless ? DeclarationKind::nameless : DeclarationKind::instance;
    return it;
  }

  /// Stops at a function's parameters, or else gives false at the declaration's end.
  bool read_to_parameters(Declaration& it) {
    bool is_alias = false, is_enum = false, in_class_head = false, in_bases = false, specializes = false;
    while (at_ < words_.size() && word() != ";") {
      const std::string_view now = word(), before = word(-1);
      it.traits |= macros_.traits_of(now);
      if (among(now, "texture surface") && word(1) == "<" && it.names.empty() && !is_alias)
        it.traits |= on_device;
      is_alias = is_alias || among(now, "typedef using namespace");
      is_enum = is_enum || now == "enum";
      in_class_head = in_class_head || among(now, class_keys);
      if (is_alias || now == "const" || (it.traits & is_constant) != 0 ||
          (among(before, class_keys) && word(1) == ";"))
        it.kind = DeclarationKind::common;

      if (now == "operator" && !is_alias) {
        it.names = {now};
        it.is_qualified = follows_scope();
        for (at_ += 2; at_ < words_.size() && !among(word(), "( ;");) ++at_;
        return true;
      }
      if (now == "(" && !in_bases && opens_parameters(it) && !is_alias) return true;
      if (now == "{") {
        read_braces(it, in_class_head, is_enum);
        in_class_head = in_bases = false;
      } else if (nesting_of(now) > 0) {
        take_brackets();
      } else if (now == "<") {
        skip_template_arguments();
      } else if (now == "=") {
        skip_initializer();
      } else {
        in_bases = in_bases || (in_class_head && now == ":" && before != ":" && word(1) != ":");
        if (is_identifier(now) && !in_bases && !precedes_scope() && !among(now, attribute_words) &&
            (among(word(1), "; , [ = { : ( final __attribute__") ||
             (word(1) == "<" && (in_class_head || specializes || among(before, "void > * &"))))) {
          it.names.push_back(now);
          it.is_qualified = follows_scope() || (before == "~" && word(-2) == ":");
        }
        specializes = specializes || (now == "template" && word(2) == ">");
        ++at_;
      }
    }
    return false;
  }

  /// At a parenthesis. It adds the name in `(*name)`.
  bool opens_parameters(Declaration& it) const {
    if (among(word(1), "* &")) {
      if (!it.names.empty() && it.names.back() == word(-1)) it.names.pop_back();
      it.names.push_back(word(word(2) == "const" ? 3 : 2));
      return false;
    }
    if (among(word(-1), attribute_words) || among(word(-2), class_keys) || word(-1) == ")") return false;
    return !word(1).empty() && !is_digit(word(1).front()) && word(1).front() != '"';
  }

  void read_braces(Declaration& it, bool is_class, bool is_enum) {
    const Words body = take_brackets();
    if (!is_class) return;
    it.kind = DeclarationKind::common;
    if (is_enum) {
      for (std::size_t at = 0; at < body.size(); ++at) {
        if (at == 0 || body[at - 1] == ",") it.names.push_back(body[at]);
      }
    } else if (nesting_ < max_class_nesting) {
      std::vector<std::string_view> none;
      for (Declaration& member : DeclarationReader(body, macros_, nesting_ + 1).read_all(none)) {
        std::ranges::move(member.methods, std::back_inserter(it.methods));
        if (member.kind == DeclarationKind::function) it.methods.push_back(std::move(member));
      }
    }
  }

  void read_function(Declaration& it) {
    bool past_head = false;
    while (at_ < words_.size() && word() != ";") {
      // What looked like parameters may have been a macro's arguments, before the function's own name.
      if (!past_head && is_identifier(word())) {
        it.traits |= macros_.traits_of(word());
        if (word(1) == "(" && !among(word(), attribute_words)) it.names.push_back(word());
      }
      past_head = past_head || word() == ":";
      const bool is_body = word() == "{";
      if (nesting_of(word()) > 0) {
        take_brackets();
      } else {
        ++at_;
      }
      // Braces also give a constructor's members their values.
      if (is_body && !among(word(), ", { catch")) {
        it.has_body = true;
        return;
      }
    }
    ++at_;
  }

  const Words words_;
  const Macros& macros_;
  const int nesting_;
  std::size_t at_ = 0;
};

}  // namespace

FileDeclarations::FileDeclarations(const std::vector<Token>& tokens, const Macros& macros) {
  choose_words(tokens);
  all = DeclarationReader(words_, macros).read_all(namespaces);
  const auto add_unread = [&](Declaration& it) {
    const auto from = [&](std::string_view word) {
      return std::ranges::lower_bound(unread, word.data(), {}, &std::string_view::data);
    };
    it.unread = {from(it.words.front()), from(it.words.back())};
    for (const std::string_view word : it.unread) it.traits |= macros.traits_of(word) & on_device;
  };
  for (Declaration& it : all) {
    add_unread(it);
    std::ranges::for_each(it.methods, add_unread);
  }
}

void FileDeclarations::choose_words(const std::vector<Token>& tokens) {
  enum class Branch { read, never, unread };
  struct Condition {
    int depth_before;
    Branch outer;
  };
  std::vector<Condition> open;
  Branch branch = Branch::read;
  int depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view word = tokens[at].text, directive = text_at(tokens, at + 1);
    if (!tokens[at].in_directive) {
      if (branch != Branch::never) (branch == Branch::read ? words_ : unread).push_back(word);
      if (branch == Branch::read) depth += nesting_of(word);
    } else if (word != "#" || (at > 0 && tokens[at - 1].in_directive && tokens[at - 1].text != "\n")) {
      continue;
    } else if (among(directive, "if ifdef ifndef")) {
      open.push_back({depth, branch});
      if (text_at(tokens, at + 2) == "0" && text_at(tokens, at + 3) == "\n") branch = Branch::never;
    } else if (among(directive, "else elif endif") && !open.empty()) {
      const auto [depth_before, outer] = open.back();
      branch =
          directive != "endif" && outer == Branch::read && depth != depth_before ? Branch::unread : outer;
      if (directive == "endif") open.pop_back();
    }
  }
}

}  // namespace kernlink
