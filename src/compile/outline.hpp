#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/tokens.hpp"
#include "kernlink/device.hpp"

// What is read from a source's text: names. Only the compiler can know what a type is.
namespace kernlink {

struct ParameterDeclaration {
  /// Empty for one that has none.
  std::string name;
  /// The first word of its type.
  std::string type_word;
  /// All of it but its name and default.
  std::string type = {};
};

struct KernelDeclaration {
  /// With its namespaces.
  std::string name;
  bool is_template = false;
  std::vector<ParameterDeclaration> parameters;
  bool is_prototype = false;
};

struct Outline {
  /// Both where the source chooses by macro.
  std::set<Language> languages;
  std::vector<KernelDeclaration> kernels;
};

/// "a::blur<float>(float*)" is "a::blur".
std::string_view without_arguments(std::string_view name);
/// The same is "blur".
std::string_view bare_name(std::string_view name);

Outline outline_of(const std::vector<Token>& tokens);

/// Whether the source has `name` and gives it no meaning of its own, as a type, a variable or a macro.
bool uses_without_declaring(const std::vector<Token>& tokens, std::string_view name);

/// Whether a declaration starts with `name<`, and the source has no such template of its own.
bool declares_reference(const std::vector<Token>& tokens, std::string_view name);

}  // namespace kernlink
