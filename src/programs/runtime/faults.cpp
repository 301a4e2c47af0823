#include "programs/runtime/faults.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <map>
#include <mutex>

#include "base/process.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "kernlink/detail/subprocess.hpp"
#include "programs/runtime/allocations.hpp"
#include "programs/runtime/api.hpp"

namespace kernlink::runtime {
namespace {

struct Faults {
  std::mutex mutex;
  std::map<std::string, std::int64_t> counts;
};

/// " at file:line" for the call that returns to `caller`, or nothing if the program has no lines.
std::string place_of(const void* caller) try {
  Dl_info info;
  link_map* image = nullptr;
  if (dladdr1(caller, &info, reinterpret_cast<void**>(&image), RTLD_DL_LINKMAP) == 0) return {};
  const std::string file =
      *image->l_name != 0 ? image->l_name : std::filesystem::read_symlink("/proc/self/exe");
  const std::string offset = fmt::format("{:#x}", reinterpret_cast<Address>(caller) - image->l_addr - 1);
  const std::string lines = detail::run_program({"addr2line", "-i", "-e", file, offset}).output;
  for (std::string_view line : split(lines, '\n')) {
    line = line.substr(0, line.find(" (discriminator"));
    if (line.empty() || line.find("kernlink/include/") != line.npos || !is_digit(line.back()) ||
        line[0] == '?')
      continue;
    const std::string near = std::filesystem::proximate(line);
    return fmt::format(" at {}", near.starts_with("..") ? line : near);
  }
  return {};
} catch (const std::exception&) {
  // The report is still worth having.
  return {};
}

void report_leaks() {
  std::map<const void*, std::pair<std::int64_t, std::int64_t>> by_caller;
  for (const Allocation& allocation : all_allocations()) {
    if (allocation.caller == nullptr) continue;
    auto& [count, bytes] = by_caller[allocation.caller];
    ++count, bytes += static_cast<std::int64_t>(allocation.bytes);
  }
  for (const auto& [caller, leak] : by_caller) {
    tell(fmt::format("leak{}: {} in {} allocation{} never freed", place_of(caller), bytes_text(leak.second),
                     leak.first, leak.first == 1 ? ", which was" : "s, which were"));
  }
}

void conclude() {
  // After a kernel's fault, `cudaFree` frees nothing.
  if (answered([] {}) == cudaSuccess) report_leaks();
  const auto& counts = immortal<Faults>().counts;
  if (counts.empty()) return;
  std::int64_t times = 0;
  for (const auto& [identity, count] : counts) times += count;
  std::cout.flush();
  tell(fmt::format("the check found faults in {} launch{} or call{}", times, times == 1 ? "" : "es",
                   times == 1 ? "" : "s"));
  std::fflush(nullptr);
  std::_Exit(1);
}

}  // namespace

bool is_checked_run() {
  // Each file of the program asks before its own constructors run, so this comes after their destructors.
  static const bool is_checked =
      (settings::check() || settings::shows_accesses()) && std::atexit(conclude) == 0;
  return is_checked;
}

void report_fault(const std::string& identity, const std::string& message) {
  Faults& faults = immortal<Faults>();
  const std::lock_guard lock(faults.mutex);
  if (faults.counts[identity]++ == 0) tell(message);
}

void report_call(std::string_view call, const void* caller, std::string_view problem) {
  if (!is_checked_run()) return;
  const std::string where = std::string(call) + place_of(caller);
  report_fault(where, fmt::format("{}: {}", where, problem));
}

}  // namespace kernlink::runtime
