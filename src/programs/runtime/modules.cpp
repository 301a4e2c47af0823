// The driver API's modules. Each is a shared library, whose constructors say what it has as it is loaded.
#include "programs/runtime/modules.hpp"

#include <fmt/core.h>

#include "backends/cpu/shared_object.hpp"
#include "base/files.hpp"
#include "base/shape.hpp"
#include "programs/module_image.hpp"
#include "programs/runtime/allocations.hpp"
#include "programs/runtime/kernels.hpp"
#include "programs/runtime/launches.hpp"

struct CUmod_st {
  const __kl::File* file = nullptr;
  /// Kernels and variables, by their symbols and by NVRTC's name expressions.
  std::map<std::string, const void*> addresses;
  std::optional<kernlink::cpu::SharedObject> library;
};

namespace kernlink::runtime {
namespace {

using Modules = Handles<CUmod_st>;
/// Where a kernel's arguments lie in one buffer.
using Functions = Handles<std::vector<__kl::Slot>>;

thread_local CUmod_st* loading = nullptr;

CUmodule loaded_module(const char* image) {
  require(image != nullptr);
  const std::optional<std::string> library = programs::library_in_image(image);
  if (!library) tell("a module must come from `kernlink cc -ptx`, `-cubin` or `-fatbin`, or from its NVRTC");
  require(library.has_value(), cudaErrorInvalidKernelImage);
  const auto module = std::make_shared<CUmod_st>();
  const std::unique_ptr<CUmod_st, void (*)(CUmod_st*)> ends(loading = module.get(),
                                                            [](CUmod_st*) { loading = nullptr; });
  module->library.emplace(*library, true);
  return Modules::add(module);
}

const void* address_in(CUmodule module, const char* name) {
  require(name != nullptr);
  const auto& addresses = Modules::at(module).addresses;
  const auto found = addresses.find(name);
  require(found != addresses.end(), cudaErrorSymbolNotFound);
  return found->second;
}

/// `extra` has pairs of a key and a value, and then a null.
std::vector<void*> arguments_in(void** extra, const std::vector<__kl::Slot>& slots) {
  char* buffer = nullptr;
  size_t bytes = 0, offset = 0;
  for (; *extra != nullptr; extra += 2) {
    if (extra[0] == reinterpret_cast<void*>(1)) buffer = static_cast<char*>(extra[1]);
    if (extra[0] == reinterpret_cast<void*>(2)) bytes = result(static_cast<size_t*>(extra[1]));
  }
  std::vector<void*> arguments;
  for (const auto& [size, alignment] : slots) {
    offset = (offset + alignment - 1) / alignment * alignment;
    require(buffer != nullptr && offset + size <= bytes);
    arguments.push_back(buffer + offset);
    offset += size;
  }
  return arguments;
}

}  // namespace

void note_file_of_module(const __kl::File* file) {
  if (loading != nullptr) loading->file = file;
}

void note_variable_of_module(const char* name, const volatile void* address) {
  if (loading != nullptr) loading->addresses[name] = const_cast<const void*>(address);
}

}  // namespace kernlink::runtime

using namespace kernlink::runtime;

int kernlink_add_function(const __kl::Kernel* kernel, __kl::Caller caller, const __kl::Slot* slots,
                          int count) {
  kernlink_add_kernel(kernel, caller);
  Functions::add(std::make_unique<std::vector<__kl::Slot>>(slots, slots + count), kernel);
  // A local class's name is "Z", its function's, "E" and its own. An `extern "C"` function's has no
  // parameters.
  const std::string_view tag = kernel->tag->name(), name = kernel->name;
  const std::string_view function = tag.substr(1, tag.rfind('E') - 1);
  const bool is_plain = function == fmt::format("{}{}", name.size(), name);
  return kernlink_add_name((is_plain ? std::string(name) : fmt::format("_Z{}", function)).c_str(), kernel);
}

int kernlink_add_name(const char* name, const void* address) {
  note_variable_of_module(name, address);
  return 0;
}

cudaError_t __kl_load_module(CUmodule* module, const void* image) {
  return answered([&] { result(module) = loaded_module(static_cast<const char*>(image)); });
}

cudaError_t __kl_load_module_file(CUmodule* module, const char* path) {
  return answered([&] {
    require(path != nullptr);
    require(std::filesystem::exists(path), cudaErrorFileNotFound);
    result(module) = loaded_module(kernlink::read_file(path, kernlink::max_bytes).c_str());
  });
}

cudaError_t __kl_unload_module(CUmodule module) {
  return answered([&] {
    for (const auto& [name, address] : Modules::at(module).addresses) {
      forget_kernel(address);
      forget_allocation(address);
      Functions::erase_if_there(address);
    }
    forget_file(module->file);
    Modules::erase(module);
  });
}

cudaError_t __kl_module_function(CUfunction* function, CUmodule module, const char* name) {
  return answered([&] {
    const void* const address = address_in(module, name);
    const auto variable = allocation_at(address);
    require(!variable || !variable->holds(address, 1), cudaErrorSymbolNotFound);
    result(function) = reinterpret_cast<CUfunction>(const_cast<__kl::Kernel*>(&kernel_at(address)));
  });
}

cudaError_t __kl_module_variable(unsigned long long* address, size_t* bytes, CUmodule module,
                                 const char* name) {
  return answered([&] {
    const void* const start = address_in(module, name);
    const auto variable = allocation_at(start);
    require(variable && variable->holds(start, 1), cudaErrorSymbolNotFound);
    if (address != nullptr) *address = variable->start;
    if (bytes != nullptr) *bytes = variable->bytes;
  });
}

cudaError_t __kl_launch_function(CUfunction function, dim3 grid, dim3 block, size_t shared,
                                 cudaStream_t stream, void** arguments, void** extra, int is_cooperative) {
  return answered([&] {
    const std::vector<__kl::Slot>& slots = Functions::at(function);
    require(arguments == nullptr || extra == nullptr);
    std::vector<void*> listed = extra != nullptr ? arguments_in(extra, slots) : std::vector<void*>();
    enqueue(stream, launching(function, {grid, block, shared, stream},
                              extra != nullptr ? listed.data() : arguments, is_cooperative != 0));
  });
}
