#include "device/signature_probe.hpp"

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "device/type_names.hpp"

namespace kernlink {
namespace {

/// The template arguments that follow the first `opening` in `text`.
std::vector<std::string> template_arguments(std::string_view text, std::string_view opening) {
  const std::size_t start = text.find(opening);
  if (start == std::string_view::npos)
    fail<CompileError>("cannot read the kernel's signature from `{}`", text);
  std::vector<std::string> arguments(1);
  int depth = 0;
  for (const char c : text.substr(start + opening.size())) {
    if (c == '<' || c == '(') ++depth;
    if ((c == '>' || c == ')') && depth-- == 0) break;
    if (c == ',' && depth == 0) {
      arguments.emplace_back();
    } else {
      arguments.back() += c;
    }
  }
  for (std::string& argument : arguments) argument = std::string(trimmed(argument));
  std::erase(arguments, "");
  return arguments;
}

Parameter parse_parameter(std::string_view text) {
  const std::vector<std::string> fields = template_arguments(text, "__parameter<");
  const int indirections = std::stoi(fields.at(0));
  const bool constant = fields.at(1) == "1";
  const std::string& element = fields.at(4);
  using Kind = Parameter::Kind;
  return {.name = {},
          .type = (constant ? "const " : "") + element + std::string(indirections, '*'),
          .kind = indirections == 0   ? Kind::value
                  : indirections == 1 ? Kind::buffer
                                      : Kind::other,
          .dtype = dtype_of_c_type(element),
          .size = std::stoll(fields.at(2)),
          .alignment = std::stoll(fields.at(3)),
          .writable = indirections == 1 && !constant};
}

}  // namespace

std::string signature_probe_source() {
  return fmt::format("\n#line 1 \"<kernlink>\"\n{}", embedded_file("device/signature_probe.cuh"));
}

std::string signature_probe_type(std::string_view address) {
  return fmt::format("__kl::__probe<decltype({})>::__type", address);
}

std::vector<Parameter> parse_signature(const std::string& mangled) {
  std::vector<Parameter> parameters;
  for (const std::string& text : template_arguments(demangled(mangled), "__signature<")) {
    parameters.push_back(parse_parameter(text));
  }
  return parameters;
}

}  // namespace kernlink
