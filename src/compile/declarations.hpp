#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "compile/macros.hpp"

// Splits a file that has not been preprocessed into its declarations.
namespace kernlink {

struct Declaration {
  enum class Kind {
    function,
    variable,
    /// A type, an alias or a constant: what host and device code share.
    common,
    /// A `using namespace`, a `static_assert`, or a macro whose names cannot be told.
    nameless,
    /// An explicit instantiation.
    instance
  };

  /// All of it, less directives.
  std::span<const std::string_view> words;
  /// Those of `FileDeclarations::unread` that lie within it.
  std::span<const std::string_view> unread = {};
  Kind kind = Kind::variable;
  /// `Trait`s of the words outside its brackets.
  unsigned traits = 0;
  std::vector<std::string_view> names = {};
  bool has_body = false;
  /// Whether it defines a member outside its class.
  bool is_qualified = false;
  /// A class's member functions, those of nested classes too.
  std::vector<Declaration> methods = {};
};

class FileDeclarations {
 public:
  FileDeclarations(const std::vector<Token>& tokens, const Macros& macros);
  FileDeclarations(FileDeclarations&&) = default;

  /// Those of every namespace, in order.
  std::vector<Declaration> all;
  std::vector<std::string_view> namespaces;
  /// The words of `#else` branches that cannot be read beside their `#if`, since both open a bracket.
  std::vector<std::string_view> unread;

 private:
  void choose_words(const std::vector<Token>& tokens);

  std::vector<std::string_view> words_;
};

}  // namespace kernlink
