// Checks a user's source and options, and chooses its language and its kernel.
#include "compile/user_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "compile/conditions.hpp"
#include "compile/includes.hpp"

namespace kernlink {
namespace {

namespace fs = std::filesystem;

bool has_only(std::string_view text, std::string_view marks) {
  return std::ranges::all_of(text,
                             [&](char c) { return is_name_character(c) || marks.find(c) != marks.npos; });
}

void require_define(std::string_view name, std::string_view value) {
  const std::string_view bare = name.substr(0, name.find('('));
  if (!is_identifier(bare) || !has_only(name, "(),. ")) fail("Kernel: `{}` is not the name of a macro", name);
  const std::string followed = std::string(value) + "\n;";
  const std::vector<Token> tokens = tokenize(followed);
  if (value.find_first_of("\r\n") != value.npos || trimmed(value).ends_with('\\') || tokens.empty() ||
      tokens.back().text != ";") {
    fail("Kernel: the value of the macro `{}` must be one line, with no open comment", name);
  }
}

std::string with_types(const KernelDeclaration& kernel) {
  std::string name = kernel.name + "(";
  for (const ParameterDeclaration& each : kernel.parameters)
    name += (name.ends_with('(') ? "" : ", ") + each.type;
  return name + ")";
}

/// In order, each once.
std::vector<std::string> defined_names(const std::vector<KernelDeclaration>& kernels) {
  std::set<std::string> names;
  for (const KernelDeclaration& kernel : kernels) {
    if (!kernel.is_prototype) names.insert(kernel.name);
  }
  return {names.begin(), names.end()};
}

std::string without_blanks(std::string text) {
  std::erase(text, ' ');
  return text;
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
    : UserSource(std::move(text), file, std::move(options), {}) {
  if (options_.signature && !is_prebuilt())
    fail("Kernel: `signature` is for PTX and CUBIN files; the compiler reads that of {}", file_name_);
  is_prebuilt() ? choose_prebuilt_kernel() : choose_kernel();
}

UserSource::UserSource(std::string text, const std::optional<fs::path>& file, KernelOptions options, Unchosen)
    : file_name_(file ? file->string() : "<source>"), options_(std::move(options)) {
  if (!text.starts_with("\177ELF")) text = source_text(std::move(text), file_name_).text;
  (kernlink::is_prebuilt(text) ? image_ : text_) = std::move(text);
  if (is_prebuilt()) options_.language = Language::cuda;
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

  read_outline();
  choose_language(file);
}

void UserSource::require_name(std::string_view name, std::string_view what) {
  const bool has_types =
      name.ends_with(')') && std::ranges::count(name, '(') == 1 && std::ranges::count(name, ')') == 1;
  if (name.empty() || is_digit(name.front()) || !has_only(name, has_types ? ":<>,*-+. ()[]" : ":<>,*-+. ")) {
    fail("`{}` is not the name of {}", name, what);
  }
}

bool UserSource::includes_a_file(const std::string& option) {
  return option.find("include") != option.npos || option.starts_with("-i");
}

void UserSource::read_outline() {
  const std::string whole = find_includes(text_, folders_).text + text_;
  outline_ = outline_of(tokenize(whole));
}

std::vector<KernelDeclaration> UserSource::live_kernels() const {
  const Includes includes = find_includes(text_, folders_);
  // A header that was not read may define anything.
  if (!includes.complete || std::ranges::any_of(options_.options, includes_a_file)) return outline_.kernels;
  const std::string whole = includes.text + text_;
  return outline_of(without_dead_branches(tokenize(whole), whole.data() + includes.text.size(), options_))
      .kernels;
}

std::vector<std::string> UserSource::names_in(std::string text, const fs::path& file, KernelOptions options) {
  UserSource source(std::move(text), file, std::move(options), {});
  source.outline_.kernels = source.live_kernels();
  std::vector<std::string> names;
  for (const PrebuiltKernel& kernel : kernels_in(source.image_, source.file_name_))
    names.push_back(kernel.symbol);
  for (const KernelDeclaration& kernel : source.outline_.kernels) {
    const bool overloaded =
        source.outline_.languages.contains(Language::cuda) && source.overloads_of(kernel.name).size() > 1;
    const std::string name = overloaded ? with_types(kernel) : kernel.name;
    if (!kernel.is_template && !kernel.is_prototype && std::ranges::count(names, name) == 0)
      names.push_back(name);
  }
  return names;
}

UserSource UserSource::with(const Defines& defines) const {
  if (is_prebuilt()) fail("{}: {} is compiled already, so it has no macros to set", name(), language_name());
  UserSource other = *this;
  for (const auto& [macro, value] : defines) {
    require_define(macro, value);
    other.options_.defines[macro] = value;
  }
  return other;
}

std::set<std::string> UserSource::overloads_of(std::string_view name) const {
  std::set<std::string> overloads;
  for (const KernelDeclaration& kernel : outline_.kernels) {
    if (kernel.name == name && !kernel.is_template && !kernel.is_prototype)
      overloads.insert(with_types(kernel));
  }
  return overloads;
}

std::string_view UserSource::language_name() const {
  if (is_prebuilt()) return image_.starts_with("\177ELF") ? "a CUBIN" : "PTX";
  return kernlink::language_name(*outline_.languages.begin());
}

void UserSource::choose_prebuilt_kernel() {
  const std::vector<PrebuiltKernel> kernels = kernels_in(image_, file_name_);
  std::vector<std::string> names;
  int matches = 0;
  for (const PrebuiltKernel& kernel : kernels) {
    names.push_back(kernel.types().empty() ? kernel.name()
                                           : fmt::format("{}({})", kernel.name(), kernel.types()));
    const std::string wanted = without_blanks(name());
    if (wanted.empty() || wanted == kernel.symbol || wanted == without_blanks(kernel.name()) ||
        wanted == without_blanks(names.back()))
      prebuilt_ = kernel, ++matches;
  }
  if (kernels.empty()) fail("Kernel: found no kernel in {}", file_name_);
  if (matches != 1)
    fail("Kernel: give the name of one of the kernels in {}: {}", file_name_, join(names, "; "));
  options_.name = prebuilt_.name();
  const std::string signature = options_.signature.value_or(prebuilt_.types());
  if (!options_.signature && signature.empty() && !prebuilt_.sizes.empty()) {
    fail("{}: {} has no types, so give its {} parameters as `signature`, such as \"float* a, int n\"", name(),
         language_name(), prebuilt_.sizes.size());
  }
  const std::size_t start = signature.rfind(';') + 1;
  text_ = fmt::format("{}{}__global__ void {}({}) {{}}",
                      signature.find("half") != signature.npos ? "#include <cuda_fp16.h>\n" : "",
                      signature.substr(0, start), signature_entry, signature.substr(start));
  file_name_ = "<signature>";
  read_outline();
  outline_.languages = {Language::cuda};
}

void UserSource::choose_language(const std::optional<fs::path>& file) {
  const std::string extension = file ? lowercase(file->extension().string()) : "";
  if (options_.language) {
    outline_.languages = {*options_.language};
  } else if (outline_.languages.empty() && (extension == ".cu" || extension == ".cl")) {
    outline_.languages = {extension == ".cu" ? Language::cuda : Language::opencl};
  } else if (outline_.languages.empty()) {
    fail("Kernel: {} has no `__global__` (CUDA C++) or `__kernel` (OpenCL C) function{}", file_name_,
         !file && text_.find('(') == std::string::npos ? "; for a file, use Kernel's from_file" : "");
  }
}

void UserSource::choose_kernel() {
  const std::string whole = find_includes(text_, folders_).text + text_;
  const std::vector<Token> tokens = tokenize(whole);
  std::string& name = options_.name;
  std::vector<std::string> names = defined_names(outline_.kernels);
  if (name.empty() && names.size() > 1) {
    if (auto live = defined_names(live_kernels()); !live.empty()) names = std::move(live);
  }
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

void UserSource::complete(std::vector<Parameter>& parameters) const {
  std::vector<std::int64_t> sizes;
  sizes.reserve(parameters.size());
  for (const Parameter& each : parameters)
    sizes.push_back(each.kind == Parameter::Kind::value ? each.size : 8);
  if (is_prebuilt() && sizes != prebuilt_.sizes) {
    fail("{}: the signature's parameters have sizes ({}), but those in {} have ({})", name(),
         fmt::join(sizes, ", "), language_name(), fmt::join(prebuilt_.sizes, ", "));
  }
  const auto is_spelled = [&](const KernelDeclaration& each) {
    return without_blanks(with_types(each)) == without_blanks(name());
  };
  const bool any_spelled = std::ranges::any_of(outline_.kernels, is_spelled);
  for (const KernelDeclaration& kernel : outline_.kernels) {
    if ((!is_prebuilt() && kernel.name != without_arguments(name())) ||
        kernel.parameters.size() != parameters.size() || (any_spelled && !is_spelled(kernel)))
      continue;
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      Parameter& parameter = parameters[index];
      const auto& [declared_name, type_word, spelling] = kernel.parameters[index];
      if (parameter.name.empty()) parameter.name = declared_name;
      // To the compiler these are `unsigned long long`.
      const bool is_surface = among(type_word, "cudaSurfaceObject_t CUsurfObject");
      if (parameter.kind == Parameter::Kind::value &&
          (is_surface || among(type_word, "cudaTextureObject_t CUtexObject"))) {
        parameter.kind = is_surface ? Parameter::Kind::surface : Parameter::Kind::texture;
        parameter.type = type_word;
        parameter.dtype.reset();
      }
    }
  }
}

}  // namespace kernlink
