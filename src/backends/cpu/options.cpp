#include "backends/cpu/options.hpp"

#include <filesystem>
#include <optional>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kernlink::cpu {
namespace {

// These tune code for a GPU, allow less accuracy, or concern messages and debugging.
constexpr std::string_view ignored_switches =
    "use_fast_math lineinfo generate-line-info G g device-debug restrict extra-device-vectorization "
    "default-device device-as-default-execution-space device-int128 expt-relaxed-constexpr "
    "expt-extended-lambda extended-lambda dlto dlink-time-opt dc dw device-c device-w ewp "
    "extensible-whole-program minimal pch no-source-include Wno-deprecated-gpu-targets O0 O1 O2 O3";
constexpr std::string_view ignored_settings =
    "arch gpu-architecture code gpu-code gencode generate-code maxrregcount ftz prec-div prec-sqrt Xptxas "
    "ptxas-options Xcudafe rdc relocatable-device-code dopt diag-suppress diag-warn diag-error "
    "split-compile Ofc Ofast-compile O optimize builtin-move-forward builtin-initializer-list";

struct Option {
  std::string name;
  std::optional<std::string> value;
};

/// Reads "-Dvalue", "-name", "--name", and either of those followed by "=value" or " value".
Option parse(const std::string& text) {
  if (text.size() < 2 || text[0] != '-') return {};
  if (text.size() > 2 && std::string_view("DUI").find(text[1]) != std::string_view::npos) {
    return {text.substr(1, 1), text.substr(text[2] == '=' || text[2] == ' ' ? 3 : 2)};
  }
  const std::size_t start = text[1] == '-' ? 2 : 1;
  const std::size_t end = text.find_first_of("= ");
  if (end == std::string::npos) return {text.substr(start)};
  return {text.substr(start, end - start), text.substr(end + 1)};
}

std::string definition(std::string_view macro) {
  const std::size_t equals = macro.find('=');
  return fmt::format("#define {} {}\n", macro.substr(0, equals),
                     equals == std::string_view::npos ? "1" : macro.substr(equals + 1));
}

}  // namespace

GpuOption gpu_option(std::string_view name) {
  if (among(name, ignored_settings)) return GpuOption::with_value;
  return among(name, ignored_switches) ? GpuOption::alone : GpuOption::unknown;
}

HostOptions translate_options(const std::vector<std::string>& options) {
  HostOptions host;
  for (std::size_t at = 0; at < options.size(); ++at) {
    const std::string& text = options[at];
    const Option option = parse(text);
    const std::string& name = option.name;
    const auto value = [&] {
      if (option.value) return *option.value;
      if (++at == options.size()) fail<CompileError>("the option `{}` needs a value", text);
      return options[at];
    };

    if (name == "D" || name == "define-macro") {
      host.directives += definition(value());
    } else if (name == "U" || name == "undefine-macro") {
      host.directives += fmt::format("#undef {}\n", value());
    } else if (name == "include" || name == "pre-include") {
      const std::filesystem::path path = value();
      std::error_code ignored;
      host.directives +=
          fmt::format("#include \"{}\"\n", (exists(path, ignored) ? absolute(path, ignored) : path).string());
    } else if (name == "I" || name == "include-path") {
      host.flags.insert(host.flags.end(), {"-I", value()});
    } else if (name == "std") {
      // The prelude needs C++17, which takes nearly all older code.
      if (const std::string standard = value(); standard.starts_with("c++2")) {
        host.flags.push_back("-std=" + standard);
      }
    } else if (name == "fmad") {
      host.flags.emplace_back(value() == "false" ? "-ffp-contract=off" : "-ffp-contract=fast");
    } else if (name == "w" || name == "disable-warnings") {
      host.flags.emplace_back("-w");
    } else if (gpu_option(name) == GpuOption::with_value) {
      value();
    } else if (gpu_option(name) == GpuOption::unknown) {
      fail<CompileError>("the cpu device does not know the option `{}`; it takes those of nvcc and NVRTC",
                         text);
    }
  }
  return host;
}

}  // namespace kernlink::cpu
