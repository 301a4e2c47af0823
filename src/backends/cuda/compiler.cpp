#include "backends/cuda/compiler.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <filesystem>

#include "backends/cuda/toolkit.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/settings.hpp"
#include "base/shared_library.hpp"
#include "base/text.hpp"
#include "device/signature_probe.hpp"

namespace kernlink::cuda {
namespace {

std::vector<std::string> library_names(int newest_major) {
  std::vector<std::string> names;
  for (int major = std::max(newest_major, 11); major >= 11; --major) {
    names.push_back(fmt::format("libnvrtc.so.{}{}", major, major == 11 ? ".2" : ""));
  }
  return toolkit_paths(names);
}

bool has_option(const CompileRequest& request, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(request.options, [&](const std::string& option) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return option.starts_with(prefix); });
  });
}

}  // namespace

struct Compiler::Nvrtc {
  SharedLibrary library;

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

  /// Machine code, or for a GPU that is newer than this NVRTC, PTX that the driver finishes.
  std::string target(int architecture) const {
    int count = 0;
    check(nvrtcGetNumSupportedArchs(&count));
    std::vector<int> known(count);
    check(nvrtcGetSupportedArchs(known.data()));
    const auto later = std::ranges::upper_bound(known, architecture);
    if (later == known.begin()) {
      fail<DeviceError>("{} cannot compile for compute capability {}.{}; install an older CUDA toolkit",
                        library.path().string(), architecture / 10, architecture % 10);
    }
    return fmt::format("--gpu-architecture={}_{}", later[-1] == architecture ? "sm" : "compute", later[-1]);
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
    for (const std::string& folder : request.include_dirs) all.push_back("--include-path=" + folder);
    const std::filesystem::path toolkit = library.path().parent_path().parent_path() / "include";
    if (std::filesystem::exists(toolkit / "cuda_fp16.h")) {
      all.push_back("--include-path=" + toolkit.string());
      all.push_back("--include-path=" + (toolkit / "cccl").string());
    }
    all.insert(all.end(), request.options.begin(), request.options.end());
    return all;
  }
};

Compiler::Compiler(int newest_major) {
  try {
    nvrtc_ = std::make_unique<Nvrtc>(Nvrtc{SharedLibrary(library_names(newest_major))});
  } catch (const DeviceError& error) {
    fail<DeviceError>(
        "NVRTC does not load ({}); install the CUDA toolkit, version {} or older, or set CUDA_HOME",
        error.what(), newest_major);
  }
  int major = 0, minor = 0;
  nvrtc_->check(nvrtc_->nvrtcVersion(&major, &minor));
  name_ = fmt::format("NVRTC {}.{}", major, minor);
}

Compiler::~Compiler() = default;

std::string Compiler::identity() const {
  // The file's name carries the patch level.
  return fmt::format("{} {} {}", name_, nvrtc_->library.path().string(), digest(signature_probe_source()));
}

Binary Compiler::compile(const CompileRequest& request, int architecture) const {
  const Nvrtc& nvrtc = *nvrtc_;
  const bool builtin = request.subject == CompileRequest::Subject::builtin;
  const std::string entry = "&" + request.entry;
  const std::string probe = fmt::format("&__kl_witness<{}>", signature_probe_type(request.entry));
  const std::string source = builtin ? request.source
                                     : request.source + signature_probe_source() +
                                           "template <class> __device__ char __kl_witness;\n";

  nvrtcProgram program = nullptr;
  nvrtc.check(nvrtc.nvrtcCreateProgram(&program, source.c_str(), "kernlink.cu", 0, nullptr, nullptr));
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
  if (!builtin) binary.parameters = parse_signature(nvrtc.lowered(program, probe));
  return binary;
}

}  // namespace kernlink::cuda
