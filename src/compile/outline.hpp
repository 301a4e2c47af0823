#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "compile/tokens.hpp"
#include "kernlink/device.hpp"

// What is read from a source's text: names, and never types, which only the compiler can know.
namespace kernlink {

struct KernelDeclaration {
  /// With its namespaces.
  std::string name;
  bool is_template = false;
  /// Empty for one that has no name.
  std::vector<std::string> parameters;
};

struct Outline {
  /// Both where the source chooses by macro.
  std::set<Language> languages;
  std::vector<KernelDeclaration> kernels;
};

Outline outline_of(const std::vector<Token>& tokens);

/// Whether the source has `name` and gives it no meaning of its own, as a type, a variable or a macro.
bool uses_without_declaring(const std::vector<Token>& tokens, std::string_view name);

}  // namespace kernlink
