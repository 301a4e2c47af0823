#include "programs/runtime/kernels.hpp"

#include <fmt/core.h>

#include <list>
#include <map>

#include "backends/cpu/cpu_module.hpp"
#include "backends/cpu/language/interface.cuh"
#include "backends/cpu/needs.hpp"
#include "base/process.hpp"
#include "compile/device_code.hpp"
#include "programs/device_file.hpp"
#include "programs/runtime/allocations.hpp"
#include "programs/runtime/devices.hpp"
#include "programs/runtime/faults.hpp"

#pragma GCC visibility push(default)
extern "C" {
/// What a `.cu` file's host code has for its `extern __shared__` arrays, which it never uses.
thread_local char kernlink_tls_no_shared_memory[1];
/// The running thread's, in the files whose kernels may call each other's code.
thread_local uint3 kernlink_tls_threadIdx, kernlink_tls_blockIdx, kernlink_tls_blockDim, kernlink_tls_gridDim;
thread_local void *kernlink_tls_current_launch, *kernlink_tls_current_scheduler, *kernlink_tls_watcher,
    *kernlink_tls_frame;
thread_local __kl_cpu::Shortcuts kernlink_tls_shortcuts;
}
#pragma GCC visibility pop

namespace kernlink::runtime {
namespace {

using programs::DeviceFile;

class DeviceCode {
 public:
  void add_file(__kl::File* file, const char* label) {
    const std::lock_guard lock(mutex_);
    imports_[label] = reinterpret_cast<Address>(file);
    files_[file] = DeviceFile::unpacked(file->data);
  }

  void complete_file(const __kl::File* file) {
    const std::lock_guard lock(mutex_);
    const DeviceFile& added = files_.at(file);
    if (!added.is_for_debugger || added.source.empty()) return;
    // A debugger then knows the kernels' lines before `main` starts.
    for (const std::string& symbol : added.kernel_symbols()) {
      try {
        load(added, symbol, false);
      } catch (const CompileError&) {
        // It may need a file that has not been added yet.
      }
    }
  }

  void add_import(const char* label, Address address) {
    const std::lock_guard lock(mutex_);
    imports_[label] = address;
  }

  LoadedKernel& kernel(const __kl::Kernel& given, bool checked) {
    const std::lock_guard lock(mutex_);
    LoadedKernel*& known = by_record_[{&given, checked}];
    if (known != nullptr) return *known;
    try {
      known = &load(files_.at(given.file), programs::kernel_symbol(given.tag->name()), checked);
    } catch (const Error& error) {
      const std::string message = fmt::format("{}: {}", given.name, error.what());
      checked ? report_fault(message, message) : tell(message);
      throw Refusal{cudaErrorNoKernelImageForDevice};
    }
    if (given.most_threads > 0)
      known->most_threads = std::min<std::int64_t>(known->most_threads, given.most_threads);
    return *known;
  }

 private:
  LoadedKernel& load(const DeviceFile& file, const std::string& symbol, bool checked) {
    const auto key = std::tuple(&file, symbol, checked);
    if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
    std::vector<const DeviceFile*> all;
    all.reserve(files_.size());
    for (const auto& [handle, each] : files_) all.push_back(&each);
    const Binary binary = file.kernel(symbol, checked, all);

    CompileRequest request{.subject = CompileRequest::Subject::kernel, .checked = checked};
    for (const DeviceFile* each : checked ? all : std::vector<const DeviceFile*>()) {
      for (const auto& [name, text] : each->users_files)
        request.headers.emplace_back(name, first_line_of(name) + text);
    }
    const auto address_of = [&](std::string_view label) {
      const auto found = imports_.find(label);
      return found != imports_.end() ? found->second : 0;
    };
    LoadedKernel made{programs::kernel_name(symbol), nullptr, checked, cpu::Needs(binary).whole_grid};
    made.module = cpu::load_module(request, binary, made.name, stacks_, address_of);
    made.most_threads = made.module->resources().max_block_threads;
    made.most_dynamic_bytes = static_cast<std::int64_t>(device_properties().sharedMemPerBlock) -
                              made.module->resources().static_shared_bytes;
    return kernels_[key] = std::move(made);
  }

  std::mutex mutex_;
  std::map<const __kl::File*, DeviceFile> files_;
  std::map<std::string, Address, std::less<>> imports_;
  std::map<std::tuple<const DeviceFile*, std::string, bool>, LoadedKernel> kernels_;
  /// A kernel has one record in the host's code, and one in each kernel that launches it.
  std::map<std::pair<const __kl::Kernel*, bool>, LoadedKernel*> by_record_;
  cpu::Stacks stacks_;
};

}  // namespace

LoadedKernel& loaded(const __kl::Kernel& kernel) {
  return immortal<DeviceCode>().kernel(kernel, is_checked_run());
}

Module& unchecked_module(const __kl::Kernel& kernel) {
  return *immortal<DeviceCode>().kernel(kernel, false).module;
}

}  // namespace kernlink::runtime

using namespace kernlink::runtime;

int kernlink_add_file(__kl::File* file, const char* label) {
  is_checked_run();
  if (answered([&] { kernlink::immortal<DeviceCode>().add_file(file, label); }) != cudaSuccess) std::_Exit(1);
  return 0;
}

int kernlink_complete_file(__kl::File* file) {
  return answered([&] { kernlink::immortal<DeviceCode>().complete_file(file); });
}

int kernlink_add_variable(const char* label, const char* name, const volatile void* address, size_t bytes) {
  const auto start = reinterpret_cast<kernlink::Address>(address);
  kernlink::immortal<DeviceCode>().add_import(label, start);
  add_allocation({start, bytes, Allocation::Kind::variable, name});
  return 0;
}
