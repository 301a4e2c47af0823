#include "programs/runtime/running.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <set>

#include "backends/cpu/fibers.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "programs/runtime/allocations.hpp"
#include "programs/runtime/faults.hpp"

namespace kernlink::runtime {
namespace {

constexpr std::string_view illegal_access =
    "an illegal memory access; run with KERNLINK_CHECK=1 to find its line";

struct Runner {
  /// Held while a kernel and its children run.
  std::recursive_mutex running;
  std::mutex children_mutex;
  std::vector<Work> children;
  std::set<std::string> told;
};

std::atomic<bool> is_kernel_running = false;

/// Makes of a kernel's stray access the error that a GPU gives, unless the program has its own handler.
void catch_stray_accesses() {
  struct sigaction action{};
  sigaction(SIGSEGV, nullptr, &action);
  if (action.sa_handler != SIG_DFL) return;
  // The handler may not return, and so could not unblock the signal.
  action.sa_flags = SA_NODEFER;
  action.sa_handler = [](int signal) {
    if (is_kernel_running) cpu::BlockScheduler::stop(std::string(illegal_access));
    // The access is made again, and ends the process.
    std::signal(signal, SIG_DFL);
  };
  sigaction(SIGSEGV, &action, nullptr);
}

/// Calls each allocation by the name of the first argument that points into it.
void name_globals(std::vector<Inspection::Global>& globals, const KernelCall& call) {
  const std::vector<std::string_view> names = split(call.kernel->parameters, ' ');
  for (std::size_t index = 0; index < std::min(names.size(), call.arguments.size()); ++index) {
    const auto& [bytes, element_bytes] = call.arguments[index];
    Address pointer = 0;
    if (element_bytes >= 0) std::memcpy(&pointer, bytes.data(), sizeof pointer);
    const auto after = std::ranges::upper_bound(globals, pointer, {}, &Inspection::Global::start);
    if (after == globals.begin() || names[index].starts_with("__kl")) continue;
    Inspection::Global& global = after[-1];
    const auto offset = static_cast<std::int64_t>(pointer - global.start);
    if (offset < global.bytes && global.name.empty())
      global.name = names[index], global.offset = offset, global.element_bytes = element_bytes;
  }
}

void run_watched(const LoadedKernel& kernel, const KernelCall& call, const Geometry& geometry,
                 std::span<const LaunchArgument> arguments) {
  inspect([&](std::vector<Inspection::Global> globals) {
    name_globals(globals, call);
    std::vector<AccessPattern> accesses;
    Inspection inspection{.globals = std::move(globals),
                          .accesses = settings::shows_accesses() ? &accesses : nullptr};
    try {
      kernel.module->launch_checked(geometry, arguments, inspection);
    } catch (const CheckError& error) {
      const CheckError::Report& report = error.report();
      report_fault(fmt::format("{} {} {}", kernel.name, report.kind, report.place ? report.place->line : 0),
                   error.what());
      // Otherwise the program goes on, and may show other faults.
      if (!inspection.has_finished)
        make_sticky(report.kind == "out_of_bounds" ? cudaErrorIllegalAddress
                    : report.kind == "misaligned"  ? cudaErrorMisalignedAddress
                                                   : cudaErrorLaunchFailure);
    }
    for (const AccessPattern& access : accesses) {
      const std::string place =
          fmt::format("{} {}:{} {} {}", kernel.name, access.file, access.line, access.array, access.writes);
      if (access.wasteful() && immortal<Runner>().told.insert(place).second)
        tell(fmt::format("{}: {}", kernel.name, access.text()));
    }
  });
}

void run_alone(const KernelCall& call) {
  const auto& [grid, block, shared, stream] = call.configuration;
  const Geometry geometry{
      {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, 3, static_cast<std::int64_t>(shared)};
  std::vector<LaunchArgument> arguments;
  arguments.reserve(call.arguments.size());
  for (const KernelCall::Value& value : call.arguments)
    arguments.push_back(LaunchArgument::of_value(value.bytes.data(), std::ssize(value.bytes)));

  const LoadedKernel& kernel = loaded(*call.kernel);
  const bool can_watch = !kernel.waits_for_grid || geometry.grid == Geometry().grid;
  if (kernel.is_checked && !can_watch && immortal<Runner>().told.insert(kernel.name).second)
    tell(kernel.name + " is not checked, since its blocks wait for each other");
  if (kernel.is_checked && !can_watch) __kl_note_written(nullptr);
  Module& module = can_watch ? *kernel.module : unchecked_module(*call.kernel);
  is_kernel_running = true;
  try {
    kernel.is_checked&& can_watch ? run_watched(kernel, call, geometry, arguments)
                                  : module.launch(geometry, arguments);
  } catch (const Error& error) {
    const std::string message = error.what();
    is_checked_run() ? report_fault(message, message) : tell(message);
    make_sticky(message.ends_with(illegal_access)               ? cudaErrorIllegalAddress
                : message.find(": assertion `") != message.npos ? cudaErrorAssert
                                                                : cudaErrorLaunchFailure);
  }
  is_kernel_running = false;
}

}  // namespace

void run(const KernelCall& call) {
  Runner& device = immortal<Runner>();
  const std::lock_guard lock(device.running);
  static std::once_flag once;
  std::call_once(once, catch_stray_accesses);
  run_alone(call);
  for (const Work& child : std::exchange(device.children, {})) answered(child);
}

void run_after_parent(Work launch) {
  Runner& device = immortal<Runner>();
  const std::lock_guard lock(device.children_mutex);
  device.children.push_back(std::move(launch));
}

}  // namespace kernlink::runtime
