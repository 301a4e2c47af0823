#include <nanobind/stl/filesystem.h>

#include "kernel.hpp"

namespace binding {
namespace {

KERNLINK_RECORD(CacheInfo);
KERNLINK_RECORD(CompiledKernel);

nb::object from_timing(const kl::Timing& timing) {
  return python("_records", "Timing")(timing.median_ms, timing.min_ms, timing.max_ms, timing.launches);
}

nb::object time_kernel(PythonKernel& self, const nb::args& values, MaybeSize threads, MaybeSize grid,
                       MaybeSize block, std::int64_t shared, MaybeDevice device, std::optional<bool> check) {
  const KernelArguments arguments(self, values, device);
  const kl::Kernel kernel = self.kernel.with(launch_options(threads, grid, block, shared, device, check));
  return from_timing(unlocked([&] { return kernel.time(arguments.all()); }));
}

nb::list accesses_of(PythonKernel& self, const nb::args& values, MaybeSize threads, MaybeSize grid,
                     MaybeSize block, std::int64_t shared, MaybeDevice device) {
  const KernelArguments arguments(self, values, device);
  const kl::Kernel kernel = self.kernel.with(launch_options(threads, grid, block, shared, device, true));
  nb::list all;
  for (const kl::AccessPattern& it : unlocked([&] { return kernel.accesses(arguments.all()); })) {
    all.append(python("_records", "AccessPattern")(it.file, it.line, it.array, it.shared, it.writes,
                                                   it.requests, it.transactions, it.ideal, it.wasteful(),
                                                   it.text()));
  }
  return all;
}

nb::object from_dimensions(const kl::Dimensions& size) {
  const std::array axes{size.x, size.y, size.z};
  return size.rank > 0 ? nb::object(tuple_of(std::span(axes).first(size.rank))) : nb::none();
}

/// Gives a variant that was pickled its launch sizes again.
PythonKernel with_sizes(const PythonKernel& self, MaybeSize threads, MaybeSize grid, std::int64_t shared) {
  const nb::object recipe = self.recipe[2].attr("copy")();
  recipe["sizes"] = nb::make_tuple(threads, grid, shared);
  return {self.kernel.with(launch_options(threads, grid, {}, shared, {}, {})),
          nb::make_tuple(self.recipe[0], self.recipe[1], recipe), self.globals};
}

/// Each call of `sizes` gives the next variant's threads, grid, block and shared memory.
nb::list tune_kernel(PythonKernel& self, const nb::args& values, const nb::list& blocks,
                     const nb::dict& defines, const nb::callable& sizes, std::optional<double> tolerance,
                     MaybeDevice device, std::optional<bool> check) {
  const KernelArguments arguments(self, values, device);
  kl::TuneOptions options{.tolerance = tolerance};
  for (const nb::handle block : blocks)
    options.block.push_back(dimensions_of(nb::borrow<Integers>(block), "block"));
  for (const auto [macro, choices] : defines) {
    std::vector<std::string>& texts = options.defines[nb::str(macro).c_str()];
    for (const nb::handle choice : choices) texts.emplace_back(macro_text(choice).c_str());
  }
  nb::list launches;
  options.adjust = [&](const kl::Defines& /*macros*/, kl::LaunchOptions& launch) {
    const nb::gil_scoped_acquire lock;
    const nb::object next = sizes();
    const auto size = [&](int at, const char* what) {
      return next[at].is_none() ? kl::Dimensions() : dimensions_of(nb::borrow<Integers>(next[at]), what);
    };
    launch.threads = size(0, "threads");
    launch.grid = size(1, "grid");
    if (!next[2].is_none()) launch.block = size(2, "block");
    launch.shared = integer_of(next[3], "shared");
    launches.append(
        nb::make_tuple(from_dimensions(launch.threads), from_dimensions(launch.grid), launch.shared));
  };
  const kl::Kernel kernel = self.kernel.with({.device = device_of(device), .check = check});
  nb::list variants;
  for (const kl::Variant& each : unlocked([&] { return kernel.tune(options, arguments.all()); }).variants) {
    const nb::object recipe = self.recipe[2].attr("copy")(), macros = recipe["defines"].attr("copy")();
    for (const auto& [macro, value] : each.defines) macros[text(macro)] = text(value);
    recipe["defines"] = macros;
    recipe["block"] = from_dimensions(each.block);
    recipe["sizes"] = nb::object(launches[variants.size()]);
    variants.append(nb::make_tuple(
        PythonKernel{each.kernel, nb::make_tuple(self.recipe[0], self.recipe[1], recipe), self.globals},
        recipe["block"], each.timing ? from_timing(*each.timing) : nb::none(), text(each.failure)));
  }
  return variants;
}

CompiledKernel compile_for(const PythonKernel& self, const std::string& architecture) {
  const kl::CompiledKernel it = unlocked([&] { return self.kernel.compile_for(architecture); });
  return nb::borrow<CompiledKernel>(python("_records", "CompiledKernel")(
      it.name, it.symbol, it.architecture, parameters_of(it.parameters), text(it.build_log), text(it.ptx),
      nb::bytes(it.cubin.data(), it.cubin.size()), it.static_shared_bytes, it.registers, it.private_bytes,
      it.spilled_bytes));
}

}  // namespace

void bind_workbench(nb::module_& module, nb::class_<PythonKernel>& kernel) {
  const auto none = [](const char* name) { return nb::arg(name) = nb::none(); };
  kernel
      .def("time", time_kernel, "arguments"_a, none("threads"), none("grid"), none("block"), "shared"_a = 0,
           none("device"), none("check"),
           nb::sig("def time(self, *arguments: kernlink._typing.Argument, threads: kernlink._typing.Integers "
                   "| None = None, "
                   "grid: kernlink._typing.Integers | None = None, block: kernlink._typing.Integers | None = "
                   "None, shared: int = 0, "
                   "device: kernlink._typing.DeviceLike | None = None, check: bool | None = None) -> "
                   "kernlink._records.Timing"),
           "Times launches for about 0.1 s, without compiling or transfers. The arguments stay as they are.")
      .def("accesses", accesses_of, "arguments"_a, none("threads"), none("grid"), none("block"),
           "shared"_a = 0, none("device"),
           nb::sig("def accesses(self, *arguments: kernlink._typing.Argument, threads: "
                   "kernlink._typing.Integers | None = None, "
                   "grid: kernlink._typing.Integers | None = None, block: kernlink._typing.Integers | None = "
                   "None, "
                   "shared: int = 0, device: kernlink._typing.DeviceLike | None = None) -> "
                   "list[kernlink._records.AccessPattern]"),
           "Follows a checked launch on `cpu`, and gives what its accesses would cost a GPU, by line.")
      .def("_tune", tune_kernel, "arguments"_a, "blocks"_a, "defines"_a, "sizes"_a, none("tolerance"),
           none("device"), none("check"),
           nb::sig("def _tune(self, *arguments: object, **options: object) -> list[typing.Any]"),
           "The compiled part of `tune`.")
      .def("_with_sizes", with_sizes, "threads"_a.none(), "grid"_a.none(), "shared"_a)
      .def("compile_for", compile_for, "architecture"_a,
           "Its PTX, CUBIN and use of resources for an architecture such as 'sm_90'. It needs NVRTC, but no "
           "GPU.");
  def_python(
      kernel, "_tuning", "tune", "tune",
      "(self, *arguments: kernlink._typing.Argument, "
      "block: collections.abc.Iterable[kernlink._typing.Integers] | kernlink._typing.Sized | None = None, "
      "defines: collections.abc.Mapping[str, object] | None = None, threads: kernlink._typing.Sized | None = "
      "None, "
      "grid: kernlink._typing.Sized | None = None, shared: kernlink._typing.Sized = 0, tolerance: float | "
      "None = None, "
      "device: kernlink._typing.DeviceLike | None = None, check: bool | None = None) -> "
      "kernlink._records.Tuning",
      "Times every `block` in a list with every choice from the lists in `defines`.\n\n"
      "A variant whose results are not the first's is never the best. The arguments stay as they are.\n"
      "A size may be a function of a dict that holds the variant's macros and its 'block'.");
  module.def(
      "cache_info",
      [] {
        const kl::CacheInfo info = unlocked(kl::cache_info);
        return nb::borrow<CacheInfo>(
            python("_records", "CacheInfo")(info.folder.empty() ? nb::none() : nb::cast(info.folder),
                                            info.entries, info.bytes, info.limit_bytes));
      },
      "The folder and size of the disk cache of compiled kernels.");
  module.def("clear_cache", kl::clear_cache, Unlocked(), "Empties the disk cache of compiled kernels.");
}

}  // namespace binding
