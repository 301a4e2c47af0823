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
#include "programs/runtime/modules.hpp"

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

struct AddedFile : DeviceFile {
  std::map<std::string, Address, std::less<>> imports = {};
  /// By their symbols, and whether they are checked.
  std::map<std::pair<std::string, bool>, LoadedKernel> kernels = {};

  Address address_of(std::string_view label) const {
    const auto found = imports.find(label);
    return found != imports.end() ? found->second : 0;
  }
};

class DeviceCode {
 public:
  void add_file(__kl::File* file, const char* label) {
    const std::lock_guard lock(mutex_);
    added_last_ = &(files_[file] = {DeviceFile::unpacked(file->data)});
    added_last_->imports[label] = reinterpret_cast<Address>(file);
  }

  void forget_file(const __kl::File* file) {
    const std::lock_guard lock(mutex_);
    by_record_.clear();
    files_.erase(file);
  }

  void complete_file(const __kl::File* file) {
    const std::lock_guard lock(mutex_);
    AddedFile& added = files_.at(file);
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
    added_last_->imports[label] = address;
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
  LoadedKernel& load(AddedFile& file, const std::string& symbol, bool checked) {
    const auto key = std::pair(symbol, checked);
    if (const auto found = file.kernels.find(key); found != file.kernels.end()) return found->second;
    std::vector<const DeviceFile*> all;
    all.reserve(files_.size());
    for (const auto& [handle, each] : files_) all.push_back(&each);
    const Binary binary = file.kernel(symbol, checked, all);

    CompileRequest request{.subject = CompileRequest::Subject::kernel, .checked = checked};
    for (const DeviceFile* each : checked ? all : std::vector<const DeviceFile*>()) {
      for (const auto& [name, text] : each->users_files)
        request.headers.emplace_back(name, first_line_of(name) + text);
    }
    // A module that is loaded twice has the same labels twice, so the kernel's own file comes first.
    const auto address_of = [&](std::string_view label) {
      Address address = file.address_of(label);
      for (auto other = files_.begin(); address == 0 && other != files_.end(); ++other)
        address = other->second.address_of(label);
      return address;
    };
    LoadedKernel made{programs::kernel_name(symbol), nullptr, checked, cpu::Needs(binary).whole_grid};
    made.module = cpu::load_module(request, binary, made.name, stacks_, address_of);
    made.most_threads = made.module->resources().max_block_threads;
    made.most_dynamic_bytes = static_cast<std::int64_t>(device_properties().sharedMemPerBlock) -
                              made.module->resources().static_shared_bytes;
    return file.kernels[key] = std::move(made);
  }

  std::mutex mutex_;
  std::map<const __kl::File*, AddedFile> files_;
  /// The variables that are added next are this file's. The loader runs one file's constructors at a time.
  AddedFile* added_last_ = nullptr;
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

void forget_file(const __kl::File* file) { immortal<DeviceCode>().forget_file(file); }

}  // namespace kernlink::runtime

using namespace kernlink::runtime;

int kernlink_add_file(__kl::File* file, const char* label) {
  is_checked_run();
  note_file_of_module(file);
  if (answered_anyway([&] { kernlink::immortal<DeviceCode>().add_file(file, label); }) != cudaSuccess)
    std::_Exit(1);
  return 0;
}

int kernlink_complete_file(__kl::File* file) {
  return answered([&] { kernlink::immortal<DeviceCode>().complete_file(file); });
}

int kernlink_add_variable(const char* label, const char* name, const volatile void* address, size_t bytes) {
  const auto start = reinterpret_cast<kernlink::Address>(address);
  kernlink::immortal<DeviceCode>().add_import(label, start);
  add_allocation({start, bytes, Allocation::Kind::variable, name});
  note_variable_of_module(name, address);
  return 0;
}
