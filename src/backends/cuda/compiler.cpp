#include "backends/cuda/compiler.hpp"

#include <cuda.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include <algorithm>
#include <filesystem>

#include "backends/cuda/toolkit.hpp"
#include "backends/cuda/toolkit_headers.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/settings.hpp"
#include "base/shared_library.hpp"
#include "base/text.hpp"
#include "device/signature_probe.hpp"

namespace kernlink::cuda {
namespace {

bool has_option(const CompileRequest& request, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(request.options, [&](const std::string& option) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return option.starts_with(prefix); });
  });
}

constexpr auto nvrtc_stand_ins = std::to_array<StandIn>({{"type_traits", "device/headers/traits.cuh"},
                                                         {"limits", "device/headers/numeric_limits.cuh"},
                                                         {"cub/cub.cuh", "device/headers/cub.cuh"}});

/// Whether an entry reads the registers that say where a grid's barrier is.
bool synchronizes_grid(std::string_view ptx, const std::string& symbol) {
  const std::size_t start = std::min(ptx.find(".entry " + symbol + "("), ptx.size());
  return ptx.substr(start, ptx.find(".entry ", start + 1) - start).find("%envreg2") != ptx.npos;
}

/// The number before `unit` in the assembler's account of `symbol`, or 0.
std::int64_t resource_in(std::string_view log, const std::string& symbol, std::string_view unit) {
  const std::size_t start = std::min(log.find("Function properties for " + symbol + "\n"), log.size());
  const std::string_view account = log.substr(start, log.find("Compiling entry", start) - start);
  const std::size_t end = account.find(unit);
  return end == account.npos ? 0 : std::stoll(std::string(account.substr(account.rfind(' ', end - 1), 20)));
}

}  // namespace

struct Compiler::Nvrtc {
  SharedLibrary library;
  const int driver_version;

  KERNLINK_IMPORT(nvrtcVersion);
  KERNLINK_IMPORT(nvrtcGetErrorString);
  KERNLINK_IMPORT(nvrtcGetNumSupportedArchs);
  KERNLINK_IMPORT(nvrtcGetSupportedArchs);
  KERNLINK_IMPORT(nvrtcCreateProgram);
  KERNLINK_IMPORT(nvrtcDestroyProgram);
  KERNLINK_IMPORT(nvrtcAddNameExpression);
  KERNLINK_IMPORT(nvrtcCompileProgram);
  KERNLINK_IMPORT(nvrtcGetLoweredName);
  KERNLINK_IMPORT(nvrtcGetProgramLogSize);
  KERNLINK_IMPORT(nvrtcGetProgramLog);
  KERNLINK_IMPORT(nvrtcGetCUBINSize);
  KERNLINK_IMPORT(nvrtcGetCUBIN);
  KERNLINK_IMPORT(nvrtcGetPTXSize);
  KERNLINK_IMPORT(nvrtcGetPTX);

  /// As a driver's is given.
  int version() const {
    int major = 0, minor = 0;
    check(nvrtcVersion(&major, &minor));
    return major * 1000 + minor * 10;
  }
  std::string version_text() const { return fmt::format("{}.{}", version() / 1000, version() % 1000 / 10); }

  void check(nvrtcResult result) const {
    if (result != NVRTC_SUCCESS) fail<DeviceError>("NVRTC failed: {}", nvrtcGetErrorString(result));
  }

  template <class Size, class Get>
  std::string output(nvrtcProgram program, Size size_of, Get get) const {
    std::size_t size = 0;
    check(size_of(program, &size));
    std::string bytes(size, '\0');
    if (size > 0) check(get(program, bytes.data()));
    return bytes;
  }

  std::string lowered(nvrtcProgram program, const std::string& expression) const {
    const char* name = nullptr;
    check(nvrtcGetLoweredName(program, expression.c_str(), &name));
    return name;
  }

  /// NVRTC opens this library by its bare name, and pip's 13.0 does not look in its own folder.
  void open_builtins() const {
    const auto path = library.path().replace_filename("libnvrtc-builtins.so." + version_text());
    if (std::error_code ignored; exists(path, ignored)) const SharedLibrary builtins({path.string()});
  }

  bool in_toolkit(std::string_view header) const {
    return std::ranges::any_of(header_folders(library.path()), [&](const std::filesystem::path& folder) {
      std::error_code ignored;
      return exists(folder / header, ignored);
    });
  }

  std::vector<int> architectures() const {
    int count = 0;
    check(nvrtcGetNumSupportedArchs(&count));
    std::vector<int> known(count);
    check(nvrtcGetSupportedArchs(known.data()));
    return known;
  }

  std::optional<std::string> find_target(int architecture) const {
    return target_option(architecture, architectures(), version(), driver_version);
  }

  std::string target(int architecture) const {
    if (const auto found = find_target(architecture)) return *found;
    // CUDA 13 gave up the cards before Turing, and CUDA 12 those before Maxwell.
    const std::string remedy = architecture > architectures().front()
                                   ? "update NVIDIA's driver"
                                   : "install " + toolkit_advice(architecture >= 50 ? 12 : 11);
    fail<DeviceError>("NVRTC {} cannot compile for compute capability {}.{}; {}", version_text(),
                      architecture / 10, architecture % 10, remedy);
  }

  std::vector<std::string> options(const CompileRequest& request, int architecture) const {
    std::vector<std::string> all;
    if (!has_option(request, {"-arch", "--gpu-architecture"})) all.push_back(target(architecture));
    if (!has_option(request, {"-std", "--std"})) all.emplace_back("--std=c++17");
    if (request.subject == CompileRequest::Subject::builtin) {
      all.insert(all.end(), {"--fmad=false", "--disable-warnings"});
      return all;
    }
    if (!has_option(request, {"-default-device", "--device-as-default"})) all.emplace_back("-default-device");
    // Programs choose their host code by it, and refuse a system that they do not know.
    all.emplace_back("-D__linux__");
    for (const std::string& folder : request.include_dirs) all.push_back("--include-path=" + folder);
    if (in_toolkit("cuda_fp16.h")) {
      for (const std::filesystem::path& folder : header_folders(library.path()))
        all.push_back("--include-path=" + folder.string());
    }
    if (in_toolkit("cuda/std/cstdint") && brings_libcudacxx(request))
      all.emplace_back("-D__KL_WITH_LIBCUDACXX");
    all.insert(all.end(), request.options.begin(), request.options.end());
    return all;
  }
};

Compiler::Compiler(const Machine& machine) {
  const int newest = std::max(machine.driver_version / 1000, 11);
  std::string first_failure;
  std::ptrdiff_t most_served = -1;
  // A driver loads nothing of a later major version than its own.
  for (int major = newest; major >= 11 && most_served < std::ssize(machine.architectures); --major) {
    try {
      auto found = std::make_unique<Nvrtc>(Nvrtc{SharedLibrary(nvrtc_paths(major)), machine.driver_version});
      const auto served = std::ranges::count_if(machine.architectures, [&](int architecture) {
        return found->find_target(architecture).has_value();
      });
      if (served <= most_served) continue;
      most_served = served;
      nvrtc_ = std::move(found);
    } catch (const DeviceError& error) {
      if (first_failure.empty()) first_failure = error.what();
    }
  }
  if (!nvrtc_) {
    const bool has_old_card = std::ranges::any_of(machine.architectures, [](int each) { return each < 75; });
    fail<DeviceError>("NVRTC does not load ({}); install {}, or set CUDA_HOME", first_failure,
                      toolkit_advice(std::min(newest, has_old_card ? 12 : CUDA_VERSION / 1000)));
  }
  name_ = "NVRTC " + nvrtc_->version_text();
  stand_ins_ = stand_in_headers(nvrtc_stand_ins);
}

Compiler::~Compiler() = default;

int Compiler::major_version() const { return nvrtc_->version() / 1000; }

void Compiler::require_target(int architecture) const { nvrtc_->target(architecture); }

std::string Compiler::identity() const {
  std::string texts = signature_probe_source();
  for (const auto& [name, text] : stand_ins_) texts += name + text;
  // The file's name carries the patch level.
  return fmt::format("{} {} {}", name_, nvrtc_->library.path().string(), digest(texts));
}

bool Compiler::has_header(std::string_view name) const {
  if (std::ranges::count(nvrtc_stand_ins, name, &StandIn::names) > 0)
    return nvrtc_->in_toolkit("cuda/std/limits");
  if (name.starts_with("cufft")) return nvrtc_->in_toolkit("cuComplex.h");
  return kernlink::has_header(stand_ins_, name) || (is_for_device_code(name) && nvrtc_->in_toolkit(name));
}

CompiledKernel Compiler::compile_for(const CompileRequest& request, const std::string& architecture) const {
  std::string bare = lowercase(trimmed(architecture));
  bare.erase(0, bare.starts_with("compute") ? 7 : bare.starts_with("sm") ? 2 : 0);
  std::erase_if(bare, [](char c) { return c == '_' || c == '.'; });
  const std::vector<int> known = nvrtc_->architectures();
  const auto number = std::ranges::find_if(known, [&](int each) {
    const std::string digits = std::to_string(each);
    return bare == digits || bare == digits + 'a' || bare == digits + 'f';
  });
  if (number == known.end())
    fail("`{}` is no architecture that {} knows; it has sm_{}", architecture, name_,
         fmt::join(known, ", sm_"));

  CompiledKernel compiled{.architecture = "sm_" + bare};
  CompileRequest verbose = request;
  verbose.options.insert(verbose.options.end(),
                         {"--gpu-architecture=" + compiled.architecture, "--ptxas-options=-v"});
  // What the driver's cache serves has no account of its resources.
  if (nvrtc_->version() >= 12090) verbose.options.emplace_back("--no-cache");
  Binary binary = compile(verbose, *number, &compiled.ptx);
  compiled.symbol = binary.symbol;
  compiled.parameters = std::move(binary.parameters);
  compiled.cubin = std::move(binary.image);
  compiled.static_shared_bytes = resource_in(binary.log, binary.symbol, " bytes smem");
  compiled.registers = resource_in(binary.log, binary.symbol, " registers");
  compiled.private_bytes = resource_in(binary.log, binary.symbol, " bytes stack frame");
  compiled.spilled_bytes = resource_in(binary.log, binary.symbol, " bytes spill stores");
  for (const std::string_view line : split(binary.log, '\n')) {
    if (!line.starts_with("ptxas info") && !line.starts_with("ptxas  "))
      compiled.build_log.append(line).append("\n");
  }
  compiled.build_log = std::string(trimmed(compiled.build_log));
  return compiled;
}

Binary Compiler::compile(const CompileRequest& request, int architecture, std::string* ptx) const {
  const Nvrtc& nvrtc = *nvrtc_;
  nvrtc.open_builtins();
  const bool builtin = request.subject == CompileRequest::Subject::builtin;
  const std::string entry = request.address();
  const std::string probe = fmt::format("&__kl_witness<{}>", signature_probe_type(entry));
  const std::string source = builtin ? request.source
                                     : request.source + signature_probe_source() +
                                           "template <class> __device__ char __kl_witness;\n";

  std::vector<const char*> names, texts;
  for (const HeaderFiles* headers : {&request.headers, builtin ? nullptr : &stand_ins_}) {
    if (headers == nullptr) continue;
    for (const auto& [name, text] : *headers) names.push_back(name.c_str()), texts.push_back(text.c_str());
  }
  nvrtcProgram program = nullptr;
  nvrtc.check(nvrtc.nvrtcCreateProgram(&program, source.c_str(), "kernlink.cu",
                                       static_cast<int>(names.size()), texts.data(), names.data()));
  const auto destroy = [&](nvrtcProgram* owned) { nvrtc.nvrtcDestroyProgram(owned); };
  const std::unique_ptr<nvrtcProgram, decltype(destroy)> owner(&program, destroy);
  if (!builtin) {
    nvrtc.check(nvrtc.nvrtcAddNameExpression(program, entry.c_str()));
    nvrtc.check(nvrtc.nvrtcAddNameExpression(program, probe.c_str()));
  }

  const std::vector<std::string> options = nvrtc.options(request, architecture);
  std::vector<const char*> pointers(options.size());
  std::ranges::transform(options, pointers.begin(), &std::string::c_str);
  const nvrtcResult result =
      nvrtc.nvrtcCompileProgram(program, static_cast<int>(pointers.size()), pointers.data());

  Binary binary;
  binary.log = trimmed(nvrtc.output(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog));
  // The assembler's account ends with a zero, and its errors come after that.
  std::erase(binary.log, '\0');
  if (result != NVRTC_SUCCESS) {
    // The errors in our name expressions only follow from the user's, if there are any.
    const std::size_t ours = binary.log.find("__nv_name_map");
    if (ours != std::string::npos && binary.log.substr(0, ours).find("error") == std::string::npos) {
      fail<CompileError>("`{}` does not name one {} of this source:\n{}", request.entry,
                         request.subject == CompileRequest::Subject::kernel ? "kernel" : "variable",
                         split(std::string_view(binary.log).substr(ours), '\n').front());
    }
    throw CompileError(binary.log.empty()
                           ? nvrtc.nvrtcGetErrorString(result)
                           : std::string(trimmed(std::string_view(binary.log).substr(0, ours))));
  }
  binary.image = nvrtc.output(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN);
  if (binary.image.empty()) binary.image = nvrtc.output(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX);
  binary.symbol = builtin ? request.entry : nvrtc.lowered(program, entry);
  if (builtin) return binary;
  binary.parameters = parse_signature(nvrtc.lowered(program, probe));
  std::string text = nvrtc.output(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX);
  if (request.subject == CompileRequest::Subject::kernel &&
      (text.find(".entry " + binary.symbol + "(") == text.npos ||
       text.find(".extern .entry " + binary.symbol + "(") != text.npos))
    fail<CompileError>("`{}` is declared, but the source does not define it", request.entry);
  if (!request.image.empty()) binary = {request.image, request.symbol, std::move(binary.parameters)};
  binary.cooperative = synchronizes_grid(request.image.empty() ? text : request.image, binary.symbol);
  if (ptx != nullptr) *ptx = text.substr(0, text.find('\0'));
  return binary;
}

}  // namespace kernlink::cuda

const kernlink::CrossCompiler& kernlink::cuda_compiler() {
  // With no driver to suit, any version will do.
  static const auto* const compiler = new cuda::Compiler({.driver_version = CUDA_VERSION + 1000});
  return *compiler;
}
