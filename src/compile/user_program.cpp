// Makes of a `UserSource` the program that one device compiles.
#include <fmt/format.h>

#include <algorithm>

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "compile/early_returns.hpp"
#include "compile/includes.hpp"
#include "compile/user_source.hpp"

namespace kernlink {
namespace {

/// What nvcc gives a file that does not ask, through the headers of its host code.
std::string implicit_declarations(const std::vector<Token>& tokens, const Defines& defines) {
  std::string source;
  for (const auto& [declaration, names] :
       {std::pair("#include <stdint.h>\n",
                  "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t intptr_t uintptr_t"),
        {"typedef unsigned int uint;\n", "uint"},
        {"typedef unsigned short ushort;\n", "ushort"},
        {"typedef unsigned long ulong;\n", "ulong"}}) {
    const auto declares = [&](std::string_view type) {
      return defines.contains(std::string(type)) ||
             (std::ranges::count(tokens, type, &Token::text) > 0 && !uses_without_declaring(tokens, type));
    };
    const auto uses = [&](std::string_view type) { return uses_without_declaring(tokens, type); };
    if (std::ranges::any_of(split(names, ' '), uses) && std::ranges::none_of(split(names, ' '), declares))
      source += declaration;
  }
  for (const auto& [header, names] :
       {std::pair("math.h", "INFINITY NAN M_PI"), {"limits.h", "INT_MAX INT_MIN UINT_MAX"}}) {
    const auto is_one = [list = names](const Token& token) { return among(token.text, list); };
    const auto declares_one = [&](const Token& a, const Token& b) {
      return is_one(b) && among(a.text, "define float double int unsigned");
    };
    if (std::ranges::any_of(tokens, is_one) &&
        std::ranges::adjacent_find(tokens, declares_one) == tokens.end() &&
        std::ranges::none_of(split(names, ' '),
                             [&](auto name) { return defines.contains(std::string(name)); }))
      source += fmt::format("#include <{}>\n", header);
  }
  return source;
}

/// The 16-bit types, which a file may have from a host library's header. That header is left out.
std::string short_floats_of_libraries(const std::vector<Token>& tokens) {
  const std::vector<IncludeDirective> directives = include_directives(tokens);
  const auto includes = [&](std::string_view start) {
    return std::ranges::any_of(directives,
                               [&](const IncludeDirective& each) { return each.name.starts_with(start); });
  };
  std::string source;
  if (std::ranges::none_of(split("cublas cusparse cusolver nccl", ' '), includes)) return source;
  for (const auto& [header, type] : {std::pair("cuda_fp16.h", "half"), {"cuda_bf16.h", "bfloat16"}}) {
    const auto uses = [word = type](const Token& token, const Token& next) {
      if (token.text.find(word) == token.text.npos) return false;
      return token.text.starts_with("__") || token.text.starts_with("nv_") ||
             (among(token.text, "half half2") && (next.text == "*" || is_identifier(next.text)));
    };
    // A file that includes it may first define macros for it.
    if (!includes(header) && std::ranges::adjacent_find(tokens, uses) != tokens.end())
      source += fmt::format("#include <{}>\n", header);
  }
  return source;
}

/// A header that a macro or an option names goes to the compiler as a file, so nothing in it can be mended.
void require_no_false_backslash(const ProgramText& program, const std::vector<std::string>& options) {
  std::string directives = program.definitions;
  for (const std::string& option : options) directives += fmt::format("#pragma {}\n", option);
  std::vector<std::filesystem::path> folders = program.folders;
  folders.emplace_back(".");
  const Includes includes = find_includes(directives + program.text, folders, HeaderNames::in_all_directives);
  if (!includes.false_backslash.empty()) {
    fail(
        "{}: the line ends in a character whose last byte is a backslash, which would hide the next line; "
        "save the file as UTF-8",
        includes.false_backslash);
  }
}

}  // namespace

ProgramSource UserSource::program_for(const Target& target, const std::string& entry) const {
  const DeviceInfo& device = target.device;
  if (options_.precision == Precision::double_ && !device.float64) {
    fail("{}: double precision was asked for, but {} has no float64", name(), device.name);
  }
  const bool is_double = options_.precision != Precision::single && device.float64;
  const Includes includes = find_includes(text_, folders_);
  const std::string whole = includes.text + text_;
  const std::vector<Token> tokens = tokenize(whole);

  std::map<std::string, std::string> defines = options_.defines;
  defines.emplace(device.language == Language::cuda ? "USING_CUDA_FUNCTION" : "USING_OPENCL_FUNCTION", "1");
  if (is_double) defines.emplace("USING_DOUBLE_PRECISIONQ", "1");
  const auto offer = [&](const std::string& macro, const char* type) {
    const auto in_options = [&](const std::string& option) { return option.find(macro) != option.npos; };
    if (uses_without_declaring(tokens, macro) && std::ranges::none_of(options_.options, in_options)) {
      defines.emplace(macro, type);
    }
  };
  offer("mint", "long");
  offer("Real_t", is_double ? "double" : "float");

  std::string definitions;
  for (const auto& [macro, value] : defines) definitions += fmt::format("#define {} {}\n", macro, value);
  const bool known = includes.complete && std::ranges::none_of(options_.options, includes_a_file);
  ProgramText text{file_name_, text_, definitions, folders_};
  if (!known) require_no_false_backslash(text, options_.options);
  ProgramSource program{
      name(),
      {.subject = CompileRequest::Subject::kernel, .entry = entry, .options = options_.options},
      known};
  std::string& source = program.request.source;
  if (!known || (includes.any && device.language == Language::opencl)) {
    program.request.include_dirs.assign(folders_.begin(), folders_.end());
    // Drivers keep caches of their own that do not look at headers, so the digest is part of the source.
    source = fmt::format("#define KL_HEADERS_{}\n", includes.digest);
  }
  if (device.language == Language::opencl) {
    if (device.float64) source += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
    if (!device.gpu) text.text = with_checked_returns(text_, entry);
    if (includes.false_backslash.empty()) {
      source += fmt::format("{}{}{}\n", definitions, first_line_of(file_name_), text.text);
    } else {
      add_with_headers(program.request, text);
    }
    return program;
  }

  source += implicit_declarations(tokens, defines) + short_floats_of_libraries(tokens);
  // C++17 has dropped this word. nvcc and the host's compilers still take it, but NVRTC does not.
  if (device.gpu && std::ranges::count(tokens, "register", &Token::text) > 0) source += "#define register\n";
  std::string references;
  for (const std::string_view reference : {"texture", "surface"}) {
    if (declares_reference(tokens, reference)) references += fmt::format("#define __KL_WITH_{}\n", reference);
  }
  if (!references.empty()) source += references.append(embedded_file("compile/references.cuh"));
  add_device_code(program, text, target.has_header, !device.gpu);
  return program;
}

ProgramSource UserSource::kernel_for(const Target& target) const {
  ProgramSource program = program_for(target, is_prebuilt() ? std::string(signature_entry) : name());
  program.request.image = image_;
  program.request.symbol = prebuilt_.symbol;
  if (const auto overloads = overloads_of(name()); overloads.size() > 1) {
    program.notes.emplace("", fmt::format("note: where `{}` is overloaded, name one of: {}", name(),
                                          fmt::join(overloads, "; ")));
  }
  return program;
}

ProgramSource UserSource::variable_for(const Target& target, const std::string& variable) const {
  const DeviceInfo& device = target.device;
  require_name(variable, "a variable");
  if (is_prebuilt())
    fail("{}: {} has no types for its variables; load the source to reach `{}`", name(), language_name(),
         variable);
  if (device.language != Language::cuda) {
    fail("{}: OpenCL C has no global variables that the host can reach; pass `{}` as an argument", name(),
         variable);
  }
  ProgramSource source = program_for(target, variable);
  source.name = fmt::format("the variable `{}` of {}", variable, name());
  source.request.subject = CompileRequest::Subject::variable;
  return source;
}

}  // namespace kernlink
