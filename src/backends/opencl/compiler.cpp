#include "backends/opencl/compiler.hpp"

#include <dirent.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "backends/opencl/build_log.hpp"
#include "backends/opencl/build_turn.hpp"
#include "backends/opencl/kernel_turns.hpp"
#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/temporary_folder.hpp"
#include "device/early_return.hpp"
#include "device/type_names.hpp"

namespace kernlink::opencl {
namespace {

/// Compilers split their options at blanks, and differ over quoting, so a folder with an awkward name goes by
/// that of an open descriptor.
class IncludeFolders {
 public:
  explicit IncludeFolders(const std::vector<std::string>& folders) {
    for (const std::string& folder : folders) {
      if (folder.find_first_of(" \t\n\"'\\") == std::string::npos) {
        options_ += " -I " + folder;
      } else if (DIR* handle = opendir(folder.c_str())) {
        aliases_.push_back(
            {{handle, closedir}, fmt::format("/proc/self/fd/{}/", dirfd(handle)), folder + "/"});
        options_ += " -I " + aliases_.back().alias;
      }
    }
  }

  const std::string& options() const { return options_; }

  std::string with_real_names(std::string log) const {
    for (const auto& [handle, alias, real] : aliases_) {
      for (std::size_t at = 0; (at = log.find(alias, at)) != std::string::npos; at += real.size()) {
        log.replace(at, alias.size(), real);
      }
    }
    return log;
  }

 private:
  struct Alias {
    std::unique_ptr<DIR, int (*)(DIR*)> handle;
    std::string alias;
    std::string real;
  };
  std::string options_;
  std::vector<Alias> aliases_;
};

/// One that cannot be written is the compiler's to report.
void write_headers(const HeaderFiles& headers, const std::filesystem::path& folder) {
  for (const auto& [name, text] : headers) {
    if (!(std::ofstream(folder / name, std::ios::binary) << text << std::flush)) remove(folder / name);
  }
}

std::string build_options(const Queue& queue, const CompileRequest& request) {
  if (request.subject == CompileRequest::Subject::builtin) {
    const auto floats =
        query<cl_device_fp_config>(api().clGetDeviceInfo, queue.device, CL_DEVICE_SINGLE_FP_CONFIG);
    std::string options = "-w";
    if ((floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0)
      options += " -cl-fp32-correctly-rounded-divide-sqrt";
    if (is_rusticl(queue.device)) options += " -DON_MESA=1";
    return options;
  }
  std::string options = "-cl-kernel-arg-info";
  for (const std::string& option : request.options) options += " " + option;
  return options;
}

/// A program built from `source` with the options of `request`, and its log.
std::pair<Owned<cl_program>, std::string> build(Queue& queue, const std::string& source,
                                                const CompileRequest& request) {
  const char* text = source.c_str();
  cl_int code = CL_SUCCESS;
  Owned<cl_program> program(api().clCreateProgramWithSource(queue.context(), 1, &text, nullptr, &code));
  check(code, "take the source");
  std::vector<std::string> include_dirs = request.include_dirs;
  std::optional<TemporaryFolder> header_folder;
  if (!request.headers.empty()) {
    write_headers(request.headers, header_folder.emplace().path());
    include_dirs.push_back(header_folder->path());
  }
  const IncludeFolders folders(include_dirs);
  const std::string options = build_options(queue, request) + folders.options();
  const BuildTurn turn(queue.device, request);
  code = api().clBuildProgram(program.get(), 1, &queue.device, options.c_str(), nullptr, nullptr);
  const std::string log = folders.with_real_names(with_source_lines(
      query<std::string>(api().clGetProgramBuildInfo, program.get(), queue.device, CL_PROGRAM_BUILD_LOG),
      source));
  if (code != CL_SUCCESS) throw CompileError(log.empty() ? error_name(code) : log);
  return {std::move(program), log};
}

Owned<cl_kernel> kernel_in(cl_program program, const std::string& name) {
  cl_int code = CL_SUCCESS;
  Owned<cl_kernel> kernel(api().clCreateKernel(program, name.c_str(), &code));
  if (code == CL_INVALID_KERNEL_NAME) {
    fail<CompileError>("the source has no kernel `{}`; it has: {}", name,
                       query<std::string>(api().clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES));
  }
  check(code, "find the kernel");
  return kernel;
}

void set_element(Parameter& parameter, DType type) {
  parameter.dtype = type;
  parameter.size = parameter.alignment = type.width() == 3 ? type.size() / 3 * 4 : type.size();
}

/// A parameter whose type is a typedef or a struct, and an expression of that type.
struct Unresolved {
  Parameter* parameter;
  std::string expression;
};

/// OpenCL reports a typedef by its name, so a kernel after the user's source says what each one is.
void resolve(Queue& queue, const CompileRequest& request, const std::vector<Unresolved>& unresolved) {
  std::vector<std::string> candidates;
  const bool has_double =
      query<cl_device_fp_config>(api().clGetDeviceInfo, queue.device, CL_DEVICE_DOUBLE_FP_CONFIG);
  for (const std::string component :
       {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"}) {
    if (component == "double" && !has_double) continue;
    for (const char* width : {"", "2", "3", "4", "8", "16"}) candidates.push_back(component + width);
  }
  std::string source = request.source +
                       "\n#pragma clang diagnostic ignored \"-Wunused-value\"\n#line 1 "
                       "\"<kernlink>\"\n__kernel void kl_probe(__global int* kl_facts) {\n";
  for (const auto& [parameter, expression] : unresolved) {
    // The comma operator drops the address space, which would keep two types from matching.
    const std::string type = fmt::format("__typeof__((0, {}))", expression);
    source += fmt::format("*kl_facts++ = sizeof({0}); *kl_facts++ = __alignof__({0}); *kl_facts++ =", type);
    for (std::size_t index = 0; index < candidates.size(); ++index) {
      source += fmt::format(" __builtin_types_compatible_p({}, {}) ? {} :", type, candidates[index], index);
    }
    source += " -1;\n";
  }
  const auto program = build(queue, source + "}\n", request).first;
  const auto kernel = kernel_in(program.get(), "kl_probe");

  std::vector<std::array<cl_int, 3>> facts(unresolved.size());
  const std::size_t bytes = facts.size() * sizeof facts[0], one = 1;
  cl_int code = CL_SUCCESS;
  const Owned<cl_mem> owner(api().clCreateBuffer(queue.context(), CL_MEM_WRITE_ONLY, bytes, nullptr, &code));
  check(code, "allocate memory");
  cl_mem buffer = owner.get();
  check(api().clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), &buffer), "set an argument");
  queue.check(api().clEnqueueNDRangeKernel(queue.handle(own_stream), kernel.get(), 1, nullptr, &one, &one, 0,
                                           nullptr, nullptr),
              "read the kernel's signature");
  queue.check(api().clEnqueueReadBuffer(queue.handle(own_stream), buffer, CL_TRUE, 0, bytes, facts.data(), 0,
                                        nullptr, nullptr),
              "read the kernel's signature");
  for (std::size_t index = 0; index < facts.size(); ++index) {
    const auto [size, alignment, candidate] = facts[index];
    Parameter& parameter = *unresolved[index].parameter;
    parameter.size = size;
    parameter.alignment = alignment;
    if (candidate >= 0) parameter.dtype = dtype_of_c_type(candidates.at(candidate));
  }
}

std::vector<Parameter> read_parameters(Queue& queue, const CompileRequest& request, cl_kernel kernel) {
  std::vector<Parameter> parameters(query<cl_uint>(api().clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS));
  std::vector<Unresolved> unresolved;
  for (cl_uint index = 0; index < parameters.size(); ++index) {
    const auto about = api().clGetKernelArgInfo;
    const auto type = query<std::string>(about, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
    const auto space =
        query<cl_kernel_arg_address_qualifier>(about, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    const auto qualifiers =
        query<cl_kernel_arg_type_qualifier>(about, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
    const bool is_pointer = space != CL_KERNEL_ARG_ADDRESS_PRIVATE;
    const bool constant =
        space == CL_KERNEL_ARG_ADDRESS_CONSTANT || (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
    const bool opaque = type == "sampler_t" || (type.starts_with("image") && type.ends_with("_t"));

    Parameter& parameter = parameters[index];
    parameter.name = query<std::string>(about, kernel, index, CL_KERNEL_ARG_NAME);
    if (parameter.name == early_return_parameter) {
      parameters.pop_back();
      break;
    }
    // PoCL renames its built-in functions with macros, which also reach a parameter called `length` or
    // `step`.
    if (parameter.name.starts_with("_cl_")) parameter.name.erase(0, 4);
    parameter.type = (is_pointer && constant ? "const " : "") + type;
    parameter.size = parameter.alignment = 1;
    if (opaque) {
      parameter.kind =
          type == "sampler_t" ? Parameter::Kind::sampler
          : query<cl_kernel_arg_access_qualifier>(about, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER) ==
                  CL_KERNEL_ARG_ACCESS_READ_ONLY
              ? Parameter::Kind::texture
              : Parameter::Kind::surface;
      parameter.type = (parameter.kind == Parameter::Kind::surface ? "__write_only " : "") + type;
      continue;
    }
    if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
      parameter.kind = Parameter::Kind::local;
      parameter.type.insert(0, "__local ");
      continue;
    }
    parameter.kind = is_pointer ? Parameter::Kind::buffer : Parameter::Kind::value;
    parameter.writable = is_pointer && !constant;
    const std::string element(trimmed(std::string_view(type).substr(0, type.find('*'))));
    if (const auto dtype = dtype_of_c_type(element)) {
      set_element(parameter, *dtype);
    } else if (element != "void") {
      const bool pointer_typedef = is_pointer && !type.ends_with('*');
      unresolved.push_back({&parameter, fmt::format("*({}{})0", element, pointer_typedef ? "" : "*")});
    }
  }
  if (!unresolved.empty()) resolve(queue, request, unresolved);
  return parameters;
}

}  // namespace

Binary compile(Queue& queue, const CompileRequest& request) {
  const auto [program, log] = build(queue, request.source, request);
  Binary binary{.image = {}, .symbol = request.entry, .parameters = {}, .log = log};
  if (request.subject == CompileRequest::Subject::kernel) {
    binary.parameters = read_parameters(queue, request, kernel_in(program.get(), request.entry).get());
  }
  const Lock turn = KernelTurns(queue).to_read_binary();
  binary.image.resize(query<std::size_t>(api().clGetProgramInfo, program.get(), CL_PROGRAM_BINARY_SIZES));
  char* image = binary.image.data();
  check(api().clGetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof image, &image, nullptr),
        "give a binary");
  return binary;
}

Owned<cl_kernel> load_kernel(Queue& queue, const CompileRequest& request, const Binary& binary) {
  const auto* image = reinterpret_cast<const unsigned char*>(binary.image.data());
  const std::size_t size = binary.image.size();
  cl_int code = CL_SUCCESS;
  const BuildTurn turn(queue.device, request);
  const Owned<cl_program> program(
      api().clCreateProgramWithBinary(queue.context(), 1, &queue.device, &size, &image, nullptr, &code));
  check(code, "take a binary");
  const std::string options = build_options(queue, request);
  check(api().clBuildProgram(program.get(), 1, &queue.device, options.c_str(), nullptr, nullptr),
        "load a binary");
  return kernel_in(program.get(), binary.symbol);
}

}  // namespace kernlink::opencl
