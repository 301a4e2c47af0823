#include <nanobind/stl/map.h>
#include <nanobind/stl/vector.h>

#include "binding.hpp"

namespace binding {
namespace {

DeviceInfo describe(kl::Device device) {
  const kl::DeviceInfo& info = device.info();
  nb::dict details;
  for (const auto& [name, value] : info.details) details[name.c_str()] = text(value);
  return nb::borrow<DeviceInfo>(python("_records", "DeviceInfo")(
      info.name, text(info.model), text(info.vendor), text(info.driver), text(info.compiler), info.gpu,
      language_name(info.language), info.float64, info.memory_bytes, info.max_allocation_bytes,
      info.compute_units, info.warp_size, info.max_block_threads, tuple_of(info.max_block),
      tuple_of(info.max_grid), info.shared_memory_bytes, details));
}

template <class Call>
auto on_device(const std::optional<DeviceLike>& request, const Call& call) {
  return unlocked([&, device = device_of(request)] { return call(device); });
}

}  // namespace

void bind_devices(nb::module_& module) {
  using MaybeDevice = const std::optional<DeviceLike>&;
  const auto device = "device"_a = nb::none();

  nb::class_<kl::Device>(module, "Device",
                         "A device: 'cpu', 'cuda', 'cuda:1', 'opencl' or 'opencl:PLATFORM.DEVICE'.\n\n"
                         "Its name is accepted wherever it is. One that is absent raises DeviceError.")
      .def(
          "__init__",
          [](kl::Device* self, const DeviceLike& name) {
            new (self) kl::Device(device_of(nb::handle(name)));
          },
          "name"_a)
      .def_prop_ro("name", &kl::Device::name, "Such as 'cuda:0'.")
      .def("info", describe, "Its properties.")
      .def(
          "__eq__",
          [](kl::Device self, nb::handle other) {
            if (nb::isinstance<kl::Device>(other)) return self == nb::cast<kl::Device>(other);
            if (!nb::isinstance<nb::str>(other)) return false;
            // "cuda" is the first of its kind. No other kind's driver is started to find that out.
            const auto name = nb::cast<std::string_view>(other);
            return name == self.name() ||
                   (name == self.name().substr(0, self.name().find(':')) && self == name);
          },
          "other"_a.none())
      .def("__hash__", [](kl::Device self) { return nb::hash(nb::cast(self.name())); })
      .def("__str__", &kl::Device::name)
      .def("__repr__", [](kl::Device self) { return fmt::format("Device('{}')", self.name()); })
      .def("__reduce__", [](kl::Device self) {
        return nb::make_tuple(nb::type<kl::Device>(), nb::make_tuple(self.name()));
      });

  module.def("version", kl::version, "The library's version.");
  module.def("devices", kl::devices, Unlocked(),
             "Every device, best first: CUDA GPUs, OpenCL GPUs, cpu, the rest.");
  module.def("default_device", kl::default_device, Unlocked(),
             "The last one set, or KERNLINK_DEVICE, or the best.");
  module.def(
      "set_default_device",
      [](const DeviceLike& name) { kl::set_default_device(device_of(nb::handle(name))); }, "device"_a,
      "Chooses where arrays with no device go from now on.");
  module.def("available", kl::available, "name"_a, Unlocked(), "Whether there is a device of that name.");
  module.def(
      "absent_devices",
      [] {
        std::map<std::string, std::string> reasons;
        for (const auto& [name, reason] : kl::absent_devices()) reasons[name] = reason;
        return reasons;
      },
      Unlocked(), "For each kind of device of which there is none, the cause and what to install.");
  module.def(
      "routines",
      [](MaybeDevice request) {
        std::map<std::string, std::string> providers;
        for (const auto& [name, provider, reason] : on_device(request, kl::routines))
          providers[name] = provider.empty() ? "absent: " + reason : provider;
        return providers;
      },
      device,
      "For each kind of work that a device leaves to a vendor's library, that library or why it is absent.");
  module.def(
      "synchronize", [](MaybeDevice request) { on_device(request, kl::synchronize); }, device,
      "Waits for the work queued on one device, or on all that are in use. Ctrl-C ends the wait.");
  module.def(
      "memory_stats",
      [](MaybeDevice request) {
        const kl::MemoryStats stats = on_device(request, kl::memory_stats);
        return nb::borrow<MemoryStats>(python("_records", "MemoryStats")(
            stats.live_bytes, stats.cached_bytes, stats.peak_bytes, stats.limit_bytes, stats.uploads,
            stats.downloads, stats.spills));
      },
      device, "A device's bytes in use and its transfers.");
  module.def(
      "kernel_stats",
      [](MaybeDevice request) {
        const kl::KernelStats stats = on_device(request, kl::kernel_stats);
        return nb::borrow<KernelStats>(python("_records", "KernelStats")(stats.launches, stats.compiles));
      },
      device, "A device's launches and compiles.");
  module.def(
      "set_memory_limit",
      [](const std::optional<Number>& bytes, MaybeDevice request) {
        const auto limit = bytes ? std::optional(integer_of(*bytes, "the limit")) : std::nullopt;
        on_device(request, [&](auto chosen) { kl::set_memory_limit(limit, chosen); });
      },
      "bytes"_a.none(), device,
      "Bounds a device's memory, moving arrays to the host past it. None lifts the limit.");
  module.def(
      "trim", [](MaybeDevice request) { on_device(request, kl::trim); }, device,
      "Gives a device's cached blocks back to the system.");
}

}  // namespace binding
