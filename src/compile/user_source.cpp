#include "compile/user_source.hpp"

#include <algorithm>

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "compile/includes.hpp"

namespace kernlink {
namespace {

namespace fs = std::filesystem;

bool has_only(std::string_view text, std::string_view marks) {
  return std::ranges::all_of(text,
                             [&](char c) { return is_name_character(c) || marks.find(c) != marks.npos; });
}

/// Names go into generated source, so each may hold only what a name can.
void require_name(std::string_view name, std::string_view what) {
  if (name.empty() || is_digit(name.front()) || !has_only(name, ":<>,*-+. ")) {
    fail("`{}` is not the name of {}", name, what);
  }
}

void require_define(std::string_view name, std::string_view value) {
  const std::string_view bare = name.substr(0, name.find('('));
  if (!is_identifier(bare) || !has_only(name, "(),. ")) fail("Kernel: `{}` is not the name of a macro", name);
  if (value.find_first_of("\r\n") != value.npos || trimmed(value).ends_with('\\') ||
      tokenize(std::string(value) + "\n;").empty() ||
      tokenize(std::string(value) + "\n;").back().text != ";") {
    fail("Kernel: the value of the macro `{}` must be one line, with no open comment", name);
  }
}

std::string c_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += static_cast<unsigned char>(c) < ' ' ? '?' : c;
  }
  return quoted + '"';
}

/// "a::blur<float>" is "a::blur".
std::string_view without_arguments(std::string_view name) { return trimmed(name.substr(0, name.find('<'))); }

/// "a::blur<float>" is "blur".
std::string_view bare_name(std::string_view name) {
  name = without_arguments(name);
  return name.substr(name.rfind(':') + 1);
}

/// Takes `-I` out of the compiler's options, so that the headers in those folders are part of the cache's
/// key.
void extract_include_dirs(KernelOptions& options) {
  std::vector<std::string> others;
  for (auto option = options.options.begin(); option != options.options.end(); ++option) {
    if ((*option == "-I" || *option == "--include-path") && option + 1 != options.options.end()) {
      options.include_dirs.emplace_back(*++option);
    } else if (option->starts_with("-I") && option->size() > 2) {
      options.include_dirs.emplace_back(trimmed(option->substr(2)));
    } else if (option->starts_with("--include-path=")) {
      options.include_dirs.emplace_back(option->substr(option->find('=') + 1));
    } else {
      others.push_back(*option);
    }
  }
  options.options = std::move(others);
}

}  // namespace

std::string_view language_name(Language language) {
  return language == Language::cuda ? "CUDA C++" : "OpenCL C";
}

UserSource::UserSource(std::string text, const std::optional<fs::path>& file, KernelOptions options)
    : text_(std::move(text)), file_name_(file ? file->string() : "<source>"), options_(std::move(options)) {
  if (text_.starts_with("\xEF\xBB\xBF")) text_.erase(0, 3);
  if (text_.find('\n') == std::string::npos) std::ranges::replace(text_, '\r', '\n');
  if (text_.find('\0') != std::string::npos) {
    fail("Kernel: {} has zero bytes, so it is binary or UTF-16; it must be UTF-8 text", file_name_);
  }
  if (std::ssize(text_) > max_source_bytes) {
    fail("Kernel: the source is longer than the limit of {}", bytes_text(max_source_bytes));
  }
  for (const auto& [name, value] : options_.defines) require_define(name, value);

  extract_include_dirs(options_);
  if (file) folders_.push_back(fs::absolute(*file).parent_path());
  for (const fs::path& folder : options_.include_dirs)
    folders_.push_back(fs::absolute(folder.empty() ? "." : folder));
  if (std::error_code gone; !file && !fs::current_path(gone).empty()) folders_.push_back(fs::current_path());

  const std::string whole = find_includes(text_, folders_).text + text_;
  const std::vector<Token> tokens = tokenize(whole);
  outline_ = outline_of(tokens);
  choose_language(file);
  choose_kernel(tokens);
}

std::string_view UserSource::language_name() const {
  return kernlink::language_name(*outline_.languages.begin());
}

void UserSource::choose_language(const std::optional<fs::path>& file) {
  const std::string extension = file ? lowercase(file->extension().string()) : "";
  if (options_.language) {
    outline_.languages = {*options_.language};
  } else if (outline_.languages.empty() && (extension == ".cu" || extension == ".cl")) {
    outline_.languages = {extension == ".cu" ? Language::cuda : Language::opencl};
  } else if (outline_.languages.empty()) {
    fail("Kernel: {} has no `__global__` (CUDA C++) or `__kernel` (OpenCL C) function{}", file_name_,
         !file && text_.find('(') == std::string::npos ? "; for a file, use Kernel::from_file" : "");
  }
}

void UserSource::choose_kernel(const std::vector<Token>& tokens) {
  std::vector<std::string> names;
  names.reserve(outline_.kernels.size());
  for (const KernelDeclaration& kernel : outline_.kernels) names.push_back(kernel.name);
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());

  std::string& name = options_.name;
  if (name.empty() && names.empty()) fail("Kernel: found no kernel in {}; give its name", file_name_);
  if (name.empty() && names.size() > 1) {
    fail("Kernel: {} has {} kernels ({}); give the name of one", file_name_, names.size(), join(names, ", "));
  }
  if (name.empty()) name = names.front();
  require_name(name, "a kernel");

  // A macro may paste a name together, so one is refused only where the text cannot be hiding it.
  const std::string_view bare = bare_name(name);
  const auto pastes = [](const Token& a, const Token& b) { return a.text == "#" && b.text == "#"; };
  const bool could_hide = !options_.defines.empty() || !options_.options.empty() ||
                          std::ranges::adjacent_find(tokens, pastes) != tokens.end();
  if (!names.empty() && !could_hide && std::ranges::count(tokens, bare, &Token::text) == 0) {
    fail("Kernel: {} has no kernel `{}`; it has {}", file_name_, bare, join(names, ", "));
  }
  const auto is_plain = [&](const KernelDeclaration& kernel) {
    return kernel.name == name && !kernel.is_template;
  };
  if (std::ranges::count(names, name) > 0 && std::ranges::none_of(outline_.kernels, is_plain)) {
    fail("Kernel: `{0}` is a template; give its arguments in the name, as in {0}<float>", name);
  }
}

ProgramSource UserSource::kernel_for(const DeviceInfo& device) const {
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

  // Drivers keep caches of their own that do not look at headers, so the digest is part of the source.
  std::string source = includes.any ? fmt::format("#define KL_HEADERS_{}\n", includes.digest) : "";
  if (device.language == Language::opencl && device.float64) {
    source += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
  }
  std::string references;
  for (const std::string_view reference : {"texture", "surface"}) {
    if (device.language == Language::cuda && declares_reference(tokens, reference))
      references += fmt::format("#define __KL_WITH_{}\n", reference);
  }
  if (!references.empty()) source += references.append(embedded_file("compile/references.cuh"));
  for (const auto& [macro, value] : defines) source += fmt::format("#define {} {}\n", macro, value);
  source += fmt::format("#line 1 {}\n{}\n", c_string(file_name_), text_);

  CompileRequest request{.subject = CompileRequest::Subject::kernel,
                         .source = std::move(source),
                         .entry = name(),
                         .options = options_.options};
  if (includes.any) request.include_dirs.assign(folders_.begin(), folders_.end());
  const auto reads_files = [](const std::string& option) {
    return option.find("include") != option.npos || option.starts_with("-i");
  };
  return {name(), std::move(request),
          includes.complete && std::ranges::none_of(options_.options, reads_files)};
}

ProgramSource UserSource::variable_for(const DeviceInfo& device, const std::string& variable) const {
  require_name(variable, "a variable");
  if (device.language != Language::cuda) {
    fail("{}: OpenCL C has no global variables that the host can reach; pass `{}` as an argument", name(),
         variable);
  }
  ProgramSource source = kernel_for(device);
  source.name = fmt::format("the variable `{}` of {}", variable, name());
  source.request.subject = CompileRequest::Subject::variable;
  source.request.entry = variable;
  return source;
}

void UserSource::name_parameters(std::vector<Parameter>& parameters) const {
  for (const KernelDeclaration& kernel : outline_.kernels) {
    if (kernel.name != without_arguments(name()) || kernel.parameters.size() != parameters.size()) continue;
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      Parameter& parameter = parameters[index];
      const auto& [declared_name, type_word] = kernel.parameters[index];
      if (parameter.name.empty()) parameter.name = declared_name;
      // To the compiler these two are `unsigned long long`.
      const bool is_surface = type_word == "cudaSurfaceObject_t";
      if (parameter.kind == Parameter::Kind::value && (is_surface || type_word == "cudaTextureObject_t")) {
        parameter.kind = is_surface ? Parameter::Kind::surface : Parameter::Kind::texture;
        parameter.type = type_word;
        parameter.dtype.reset();
      }
    }
  }
}

}  // namespace kernlink
