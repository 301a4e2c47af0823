#include "queue/discovery.hpp"

#include <algorithm>
#include <array>
#include <ostream>

#include "base/error.hpp"
#include "base/host_memory.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "kernlink/detail/operations.hpp"

namespace kernlink {

#ifndef KERNLINK_WITH_CUDA
Discovery discover_cuda() {
  fail<DeviceError>("this build has no CUDA support; install the CUDA toolkit, and build Kernlink again");
}
const CrossCompiler& cuda_compiler() {
  fail<DeviceError>("this build has no CUDA support; install the CUDA toolkit, and build Kernlink again");
}
#endif
#ifndef KERNLINK_WITH_OPENCL
Discovery discover_opencl() {
  fail<DeviceError>("this build has no OpenCL support; install opencl-c-headers, and build Kernlink again");
}
#endif

namespace {

void trim_devices_in_host_memory();

/// The devices of one back end, which are looked for at first need.
class Family {
 public:
  Family(std::string_view name, Language language, Discovery (*discover)())
      : name(name), language(language), discover_(discover) {}

  const std::string_view name;
  const Language language;

  /// GPUs first.
  const std::vector<std::unique_ptr<Context>>& contexts() {
    if (searched()) return contexts_;
    const Lock lock(mutex_);
    if (searched()) return contexts_;
    settings::memory_limit();
    on_host_shortage(trim_devices_in_host_memory);
    try {
      Discovery found = discover_();
      for (auto& backend : found.backends) contexts_.push_back(std::make_unique<Context>(std::move(backend)));
      failed_ = std::move(found.failed);
      if (contexts_.empty()) absence_ = failed_.at(0).reason;
    } catch (const DeviceError& error) {
      absence_ = error.what();
    }
    std::ranges::stable_partition(contexts_, [](const auto& context) { return context->info().gpu; });
    searched_ = true;
    return contexts_;
  }

  bool searched() const { return searched_; }
  const std::string& absence() {
    contexts();
    return absence_;
  }
  /// The devices that are there and cannot be used.
  const std::vector<AbsentDevice>& failed() {
    contexts();
    return failed_;
  }

 private:
  Discovery (*const discover_)();
  Mutex mutex_;
  std::atomic<bool> searched_ = false;
  std::vector<std::unique_ptr<Context>> contexts_;
  std::string absence_;
  std::vector<AbsentDevice> failed_;
};

struct Registry {
  Family cuda{"cuda", Language::cuda, discover_cuda};
  Family opencl{"opencl", Language::opencl, discover_opencl};
  Family cpu{"cpu", Language::cuda, discover_cpu};
  const std::array<Family*, 3> families{&cuda, &opencl, &cpu};
  std::atomic<Context*> chosen = nullptr;
};

thread_local Context* chosen_for_thread = nullptr;

void trim_devices_in_host_memory() {
  for (Family* family : immortal<Registry>().families) {
    if (!family->searched()) continue;
    for (const auto& context : family->contexts()) {
      if (!context->info().gpu) context->DeviceMemory::trim();
    }
  }
}

/// Splits a name into its family and its spelling without case, blanks or leading zeros.
std::pair<Family*, std::string> parse_name(std::string_view name) {
  Registry& registry = immortal<Registry>();
  const std::string lower = lowercase(trimmed(name));
  const std::vector<std::string_view> parts = split(lower, ':');
  const auto family = std::ranges::find(registry.families, parts[0], &Family::name);
  if (family != registry.families.end() && parts.size() == 1) return {*family, lower};
  if (family != registry.families.end() && parts.size() == 2 && *family != &registry.cpu) {
    std::vector<std::string> numbers;
    const std::vector<std::string_view> fields = split(parts[1], '.');
    for (const std::string_view field : fields) {
      if (field.empty() || !std::ranges::all_of(field, is_digit)) break;
      numbers.emplace_back(field.substr(std::min(field.find_first_not_of('0'), field.size() - 1)));
    }
    if (numbers.size() == fields.size() && fields.size() == (*family == &registry.cuda ? 1 : 2)) {
      return {*family, fmt::format("{}:{}", parts[0], join(numbers, "."))};
    }
  }
  fail("`{}` is not a device's name; the names are cpu, cuda, cuda:N, opencl and opencl:PLATFORM.DEVICE",
       name);
}

Context* find_context(Family& family, const std::string& name) {
  for (const auto& context : family.contexts()) {
    if (name == family.name || name == context->info().name) return context.get();
  }
  return nullptr;
}

}  // namespace

Context* best_context(const std::function<bool(const DeviceInfo&)>& suits) {
  Registry& registry = immortal<Registry>();
  using Kind = bool (*)(const DeviceInfo&);
  const Kind is_gpu = [](const DeviceInfo& info) { return info.gpu; };
  const Kind is_no_gpu = [](const DeviceInfo& info) { return !info.gpu; };
  const Kind compiles = [](const DeviceInfo& info) { return !info.compiler.empty(); };
  const Kind only_interprets = [](const DeviceInfo& info) { return info.compiler.empty(); };
  for (const auto& [family, is_of_kind] : {std::pair{&registry.cuda, is_gpu},
                                           {&registry.opencl, is_gpu},
                                           {&registry.cpu, compiles},
                                           {&registry.opencl, is_no_gpu},
                                           {&registry.cpu, only_interprets}}) {
    for (const auto& context : family->contexts()) {
      if (is_of_kind(context->info()) && suits(context->info())) return context.get();
    }
  }
  return nullptr;
}

std::string absence_of(Language language) {
  std::vector<std::string> reasons;
  for (Family* family : immortal<Registry>().families) {
    if (family->language == language)
      reasons.push_back(fmt::format("{}: {}", family->name, family->absence()));
  }
  return join(reasons, "\n");
}

Device::Device(std::string_view name) {
  const auto [family, spelling] = parse_name(name);
  context_ = find_context(*family, spelling);
  if (context_ != nullptr) return;
  for (const AbsentDevice& failed : family->failed()) {
    if (failed.name == spelling) fail<DeviceError>("{} is not available: {}", spelling, failed.reason);
  }
  if (family->contexts().empty()) fail<DeviceError>("{} is not available: {}", spelling, family->absence());
  std::vector<std::string> names;
  for (const auto& context : family->contexts()) names.push_back(context->info().name);
  fail<DeviceError>("there is no device {}; this machine has {}", spelling, join(names, ", "));
}

const DeviceInfo& Device::info() const { return context_->info(); }

std::ostream& operator<<(std::ostream& stream, Device device) { return stream << device.name(); }

std::vector<Device> devices() {
  std::vector<Device> found;
  best_context([&](const DeviceInfo& info) {
    found.emplace_back(info.name);
    return false;
  });
  return found;
}

Device default_device() {
  if (chosen_for_thread != nullptr) return chosen_for_thread->device();
  std::atomic<Context*>& chosen = immortal<Registry>().chosen;
  if (Context* context = chosen.load()) return context->device();
  Context* best = nullptr;
  if (const auto name = settings::variable("KERNLINK_DEVICE")) {
    try {
      best = &Context::of(Device(*name));
    } catch (const ArgumentError& error) {
      fail("KERNLINK_DEVICE: {}", error.what());
    } catch (const DeviceError& error) {
      fail<DeviceError>("KERNLINK_DEVICE: {}", error.what());
    }
  } else {
    best = best_context([](const DeviceInfo&) { return true; });
  }
  if (best == nullptr) {
    fail<DeviceError>("there is no device:\n{}\n{}", absence_of(Language::cuda),
                      absence_of(Language::opencl));
  }
  Context* none = nullptr;
  chosen.compare_exchange_strong(none, best);
  return chosen.load()->device();
}

void set_default_device(Device device) { immortal<Registry>().chosen = &Context::of(device); }

void detail::set_thread_device(Device device) { chosen_for_thread = &Context::of(device); }

bool available(std::string_view name) {
  const auto [family, spelling] = parse_name(name);
  return find_context(*family, spelling) != nullptr;
}

std::vector<AbsentDevice> absent_devices() {
  std::vector<AbsentDevice> absent;
  for (Family* family : immortal<Registry>().families) {
    if (family->contexts().empty()) {
      absent.push_back({std::string(family->name), family->absence()});
    } else {
      absent.insert(absent.end(), family->failed().begin(), family->failed().end());
    }
  }
  return absent;
}

std::vector<Routine> routines(std::optional<Device> device) {
  Context& context = Context::of(device);
  const auto routine = [](const char* name, const auto& provider) -> Routine {
    try {
      return {.name = name, .provider = provider()};
    } catch (const DeviceError& error) {
      return {.name = name, .reason = error.what()};
    }
  };
  return {routine("fft", [&] { return context.backend().fft_provider(); }),
          routine("matmul", [&] { return context.dense_library(true).name(); }),
          routine("linalg", [&] { return context.dense_library(false).name(); })};
}

void synchronize(std::optional<Device> device) {
  const auto finish = [](Context& context) {
    if (DeferredWork* work = deferred_work.load()) work->run_all_effects(context);
    context.wait(true);
  };
  if (device) return finish(Context::of(device));
  for (Family* family : immortal<Registry>().families) {
    if (!family->searched()) continue;
    for (const auto& context : family->contexts()) finish(*context);
  }
}

MemoryStats memory_stats(std::optional<Device> device) {
  Context& context = Context::of(device);
  context.forget_latest_results();
  return context.memory_stats();
}

KernelStats kernel_stats(std::optional<Device> device) { return Context::of(device).kernel_stats(); }

void set_memory_limit(std::optional<std::int64_t> bytes, std::optional<Device> device) {
  if (bytes && *bytes < 1) fail("set_memory_limit: the limit must be positive, not {}", *bytes);
  Context::of(device).forget_latest_results();
  Context::of(device).set_limit(bytes);
}

void trim(std::optional<Device> device) {
  Context::of(device).trim();
  trim_host();
}

std::string_view version() { return KERNLINK_VERSION; }

}  // namespace kernlink
