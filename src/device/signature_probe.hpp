#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernlink/kernel.hpp"

// How a C++ compiler is asked for a kernel's parameters, which sees through macros, typedefs and templates.
namespace kernlink {

/// C++17 to put after the source.
std::string signature_probe_source();
/// A type whose mangled name describes the kernel or variable at `address`, an expression.
std::string signature_probe_type(std::string_view address);
/// Reads a mangled name, of that type or of anything with it as a template argument.
std::vector<Parameter> parse_signature(const std::string& mangled);

}  // namespace kernlink
