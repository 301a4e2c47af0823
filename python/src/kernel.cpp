#include "kernel.hpp"

#include <nanobind/stl/filesystem.h>

namespace binding {

kl::Dimensions dimensions_of(MaybeSize size, const char* what) {
  if (!size) return {};
  if (PyLong_Check(size->ptr())) return {integer_of(*size, what)};
  const kl::Shape axes = integers_of(*size, what);
  if (axes.empty() || axes.size() > 3)
    refuse("{} has one to three sizes, x first, not {}", what, shown(*size));
  return axes.size() == 1   ? kl::Dimensions(axes[0])
         : axes.size() == 2 ? kl::Dimensions(axes[0], axes[1])
                            : kl::Dimensions(axes[0], axes[1], axes[2]);
}

kl::LaunchOptions launch_options(MaybeSize threads, MaybeSize grid, MaybeSize block, std::int64_t shared,
                                 MaybeDevice device, std::optional<bool> check) {
  return {dimensions_of(threads, "threads"),
          dimensions_of(grid, "grid"),
          dimensions_of(block, "block"),
          shared,
          device_of(device),
          check};
}

nb::str macro_text(nb::handle value) {
  return value.is_none() ? nb::str("") : nb::str(PyBool_Check(value.ptr()) ? nb::int_(value) : value);
}

nb::tuple parameters_of(const std::vector<kl::Parameter>& parameters) {
  constexpr std::array kinds{"value", "buffer", "local", "other", "texture", "surface", "sampler"};
  nb::list all;
  for (const kl::Parameter& each : parameters) {
    all.append(python("_records", "Parameter")(text(each.name), text(each.type),
                                               kinds.at(static_cast<std::size_t>(each.kind)), each.dtype,
                                               each.size, each.alignment, each.writable));
  }
  return nb::tuple(all);
}

namespace {

/// The items of a list, or the one item that stands for a list of itself.
nb::list items_of(nb::handle value) {
  if (value.is_none()) return {};
  return nb::isinstance<nb::str>(value) || nb::hasattr(value, "__fspath__") ? nb::list(nb::make_tuple(value))
                                                                            : nb::list(value);
}

/// The options that decide what the compiler reads of a source. `recipe` gets them in a form that pickles.
kl::KernelOptions source_options(nb::handle defines, nb::handle include_dirs, nb::handle arguments,
                                 const nb::dict& recipe) {
  kl::KernelOptions options;
  nb::dict macros;
  nb::list folders;
  if (!defines.is_none() && !nb::hasattr(defines, "items"))
    refuse("defines maps names to values, but is {}", shown(defines));
  for (const nb::handle item : defines.is_none() ? nb::list() : nb::list(defines.attr("items")())) {
    const nb::object value = item[1];
    const nb::object name_given = item[0];
    const nb::str key(name_given);
    const nb::str spelled = macro_text(value);
    options.defines[key.c_str()] = spelled.c_str();
    macros[key] = spelled;
  }
  for (const nb::handle folder : items_of(include_dirs)) {
    std::filesystem::path path;
    if (!nb::try_cast(folder, path)) refuse("include_dirs holds {}, which is not a path", shown(folder));
    folders.append(options.include_dirs.emplace_back(std::filesystem::absolute(path)));
  }
  const nb::list words = items_of(arguments);
  for (const nb::handle word : words) options.options.emplace_back(nb::str(word).c_str());
  recipe["defines"] = macros;
  recipe["include_dirs"] = folders;
  recipe["options"] = words;
  return options;
}

PythonKernel make_kernel(const std::string& source, bool from_file, const std::optional<std::string>& name,
                         MaybeSize block, nb::handle defines, nb::handle include_dirs, nb::handle arguments,
                         const std::optional<Precision>& precision,
                         const std::optional<std::string>& language,
                         const std::optional<std::string>& signature) {
  const nb::dict recipe;
  kl::KernelOptions options = source_options(defines, include_dirs, arguments, recipe);
  options.name = name.value_or("");
  options.block = dimensions_of(block, "block");
  options.precision = precision_of(precision);
  options.signature = signature;
  if (language) {
    if (language != "cuda" && language != "opencl")
      refuse("language is 'cuda' or 'opencl', not '{}'", *language);
    options.language = language == "cuda" ? kl::Language::cuda : kl::Language::opencl;
  }
  recipe["name"] = name;
  recipe["block"] = block;
  recipe["precision"] = precision;
  recipe["language"] = language;
  recipe["signature"] = signature;
  kl::Kernel kernel = unlocked(
      [&] { return from_file ? kl::Kernel::from_file(source, options) : kl::Kernel(source, options); });
  return {std::move(kernel),
          nb::make_tuple(from_file ? nb::cast(std::filesystem::absolute(source)) : text(source), from_file,
                         recipe)};
}

/// `hosts` keeps the host data that the result refers to.
kl::Argument argument_of(nb::handle value, std::size_t position, std::list<HostInput>& hosts) {
  if (nb::isinstance<kl::Array>(value)) return nb::cast<const kl::Array&>(value);
  if (const auto number = python_number(value)) return *number;
  if (value.is_none()) return nullptr;
  if (nb::isinstance<kl::Texture>(value)) return nb::cast<kl::Texture>(value);
  if (nb::isinstance<kl::Surface>(value)) return nb::cast<kl::Surface>(value);
  if (nb::isinstance<kl::Sampler>(value)) return nb::cast<kl::Sampler>(value);
  if (nb::isinstance<kl::Local>(value)) return nb::cast<kl::Local>(value);
  if (nb::isinstance<kl::Struct>(value)) return nb::cast<kl::Struct>(value);
  const nb::object taken = python("_host", "take_argument")(value, fmt::format("argument {}", position + 1));
  if (!nb::isinstance<nb::tuple>(taken)) return argument_of(taken, position, hosts);
  HostInput& host = hosts.emplace_back(taken);
  if (!nb::getattr(nb::getattr(value, "dtype", nb::none()), "names", nb::none()).is_none())
    host.records = position;
  if (host.view.shape().empty()) return number_of(taken[0], "a launch");
  return host.view;
}

nb::handle results_type(PythonKernel& self, const kl::Results& results) {
  bool same = self.results_type.is_valid() && self.result_names.size() == results.size();
  for (std::size_t index = 0; same && index < results.size(); ++index)
    same = self.result_names[index] == results.name(index);
  if (same) return self.results_type;
  std::vector<std::string> names;
  nb::list fields;
  for (std::size_t index = 0; index < results.size(); ++index)
    fields.append(names.emplace_back(results.name(index)));
  self.results_type = python("_results", "results_type")(nb::tuple(fields));
  self.result_names = std::move(names);
  return self.results_type;
}

nb::object launch(PythonKernel& self, const nb::args& values, MaybeSize threads, MaybeSize grid,
                  MaybeSize block, std::int64_t shared, MaybeDevice device, std::optional<bool> check) {
  const KernelArguments arguments(self, values, device);
  const bool plain = !threads && !grid && !block && shared == 0 && !device && !check;
  const kl::LaunchOptions options = launch_options(threads, grid, block, shared, device, check);
  kl::Results results = unlocked([&] {
    return plain ? self.kernel.launch(arguments.all()) : self.kernel.with(options).launch(arguments.all());
  });

  // A named tuple's own constructor is Python code, which would take a tenth of a launch's time.
  auto* type = reinterpret_cast<PyTypeObject*>(results_type(self, results).ptr());
  nb::object tuple = nb::steal(type->tp_alloc(type, static_cast<Py_ssize_t>(results.size())));
  if (!tuple.is_valid()) throw nb::python_error();
  for (std::size_t index = 0; index < results.size(); ++index) {
    nb::object result = nb::borrow(values[results[index].position()]);
    if (!results[index].is_array() && !results[index].is_null()) {
      const nb::object written = to_host(std::move(results[index].host()));
      result = nb::hasattr(result, "__array_struct__") ? python("_host", "give_argument")(result, written)
                                                       : written;
    }
    PyTuple_SET_ITEM(tuple.ptr(), index, result.release().ptr());
  }
  return tuple;
}

KernelInfo kernel_info(const PythonKernel& self, MaybeDevice device) {
  const kl::KernelInfo info = unlocked([&, on = device_of(device)] { return self.kernel.info(on); });
  return nb::borrow<KernelInfo>(python("_records", "KernelInfo")(
      info.name, language_name(info.language), info.device, parameters_of(info.parameters),
      text(info.build_log), info.max_block_threads, info.static_shared_bytes, info.registers,
      info.private_bytes));
}

/// Sends a call with no keywords straight to `launch`. Looking up `__call__` and matching its keywords would
/// take a third of what Python adds to a launch.
void bypass_keywords(nb::handle kernel_type) {
  auto* type = reinterpret_cast<PyTypeObject*>(kernel_type.ptr());
  static const ternaryfunc general = type->tp_call;
  static const nb::handle plain = nb::cpp_function([](PythonKernel& self, const nb::tuple& values) {
                                    return launch(self, nb::borrow<nb::args>(values), {}, {}, {}, 0, {}, {});
                                  }).release();
  type->tp_call = [](PyObject* self, PyObject* values, PyObject* keywords) {
    if (keywords != nullptr) return general(self, values, keywords);
    const std::array both{self, values};
    return PyObject_Vectorcall(plain.ptr(), both.data(), both.size(), nullptr);
  };
}

void bind_special_arguments(nb::module_& module) {
  nb::class_<kl::Local>(module, "Local", "The argument for an OpenCL `__local` pointer.")
      .def(nb::init<std::int64_t>(), "nbytes"_a)
      .def_ro("nbytes", &kl::Local::nbytes, "Its size.");
  nb::class_<kl::Struct>(module, "Struct",
                         "The argument for a struct passed by value: bytes, or a ctypes structure.\n\n"
                         "A NumPy record needs no wrapping.")
      .def(
          "__init__",
          [](kl::Struct* self, nb::handle value) {
            if (!PyObject_CheckBuffer(value.ptr())) refuse("Struct: {} has no bytes", shown(value));
            const nb::bytes bytes(value);
            new (self) kl::Struct(bytes.data(), bytes.size());
          },
          "value"_a);
}

}  // namespace

KernelArguments::KernelArguments(PythonKernel& self, const nb::args& values, MaybeDevice device) {
  arguments_.reserve(values.size());
  for (const nb::handle value : values) arguments_.push_back(argument_of(value, arguments_.size(), hosts_));
  for (const HostInput& host : hosts_) {
    if (host.records)
      python("_host", "check_records")(values[*host.records], *host.records, nb::find(self), device);
  }
}

void bind_kernel(nb::module_& module) {
  bind_special_arguments(module);
  using Text = const std::optional<std::string>&;
  const auto none = [](const char* name) { return nb::arg(name) = nb::none(); };
  constexpr std::string_view options =
      "name: str | None = None, block: kernlink._typing.Integers | None = None, *, "
      "defines: collections.abc.Mapping[str, object] | None = None, "
      "include_dirs: collections.abc.Iterable[str | os.PathLike[str]] | None = None, "
      "options: collections.abc.Iterable[str] | None = None, precision: kernlink._typing.Precision | None = "
      "None, "
      "language: str | None = None, signature: str | None = None";
  const std::string init = fmt::format("def __init__(self, source: str, {}) -> None", options);
  const std::string from_file =
      fmt::format("def from_file(path: str | os.PathLike[str], {}) -> Kernel", options);

  nb::class_<PythonKernel> type(
      module, "Kernel",
      "A kernel in CUDA C++ or OpenCL C, compiled for each device on which it first runs.\n\n"
      "`name` picks one of several, with any template arguments. `block` is the default block.\n"
      "`options` go to the compiler, and `precision` says what `Real_t` is. PTX and CUBIN take their "
      "parameters\n"
      "as a `signature`, such as 'float* a, int n'.");
  type.def(
          "__init__",
          [](PythonKernel* self, nb::handle source, Text name, MaybeSize block, nb::handle defines,
             nb::handle folders, nb::handle words, const std::optional<Precision>& precision, Text language,
             Text signature) {
            std::string code;
            if (!nb::try_cast(source, code))
              refuse("Kernel: {} is not source text; for a file, use Kernel.from_file", shown(source));
            new (self) PythonKernel(make_kernel(code, false, name, block, defines, folders, words, precision,
                                                language, signature));
          },
          "source"_a, none("name"), none("block"), nb::kw_only(), none("defines"), none("include_dirs"),
          none("options"), none("precision"), none("language"), none("signature"), nb::sig(init.c_str()))
      .def_static(
          "from_file",
          [](const std::filesystem::path& path, Text name, MaybeSize block, nb::handle defines,
             nb::handle folders, nb::handle words, const std::optional<Precision>& precision, Text language,
             Text signature) {
            return make_kernel(path, true, name, block, defines, folders, words, precision, language,
                               signature);
          },
          "path"_a, none("name"), none("block"), nb::kw_only(), none("defines"), none("include_dirs"),
          none("options"), none("precision"), none("language"), none("signature"), nb::sig(from_file.c_str()),
          "The kernel in a file. Headers are also looked for beside it.")
      .def("__call__", launch, "arguments"_a, none("threads"), none("grid"), none("block"), "shared"_a = 0,
           none("device"), none("check"),
           nb::sig("def __call__(self, *arguments: kernlink._typing.Argument, "
                   "threads: kernlink._typing.Integers | None = None, grid: kernlink._typing.Integers | None "
                   "= None, "
                   "block: kernlink._typing.Integers | None = None, shared: int = 0, "
                   "device: kernlink._typing.DeviceLike | None = None, check: bool | None = None) -> "
                   "kernlink._typing.Results"),
           "Launches the kernel, and returns the buffers that are not const as a named tuple.\n\n"
           "An array on a device is changed in place. Host data stays as it is, and comes back as new host "
           "data.\n"
           "Sizes are x first. With neither `threads` nor `grid`, the largest array decides.\n"
           "With `check`, a fault in the kernel raises CheckError and changes no argument.")
      .def(
          "compile",
          [](const PythonKernel& self, MaybeDevice device) {
            unlocked([&, on = device_of(device)] { self.kernel.compile(on); });
          },
          none("device"), "Builds it now.")
      .def("info", kernel_info, none("device"), "Its parameters, build log and use of resources.")
      .def(
          "set_global",
          [](const PythonKernel& self, const std::string& name, const Argument& data, MaybeDevice device) {
            std::list<HostInput> hosts;
            const kl::Argument argument = argument_of(data, 1, hosts);
            unlocked([&, on = device_of(device)] { self.kernel.set_global(name, argument, on); });
            self.globals[nb::make_tuple(name, device_of(device))] =
                nb::isinstance<kl::Texture>(data) || nb::isinstance<kl::Surface>(data);
          },
          "name"_a, "data"_a, none("device"),
          "Sets a `__constant__` or `__device__` variable, or binds a texture or surface reference.")
      .def(
          "get_global",
          [](const PythonKernel& self, const std::string& name, MaybeDevice device) {
            return to_numpy(
                unlocked([&, on = device_of(device)] { return self.kernel.get_global(name, on); }));
          },
          "name"_a, none("device"), "The values of a `__constant__` or `__device__` variable.")
      .def("__repr__",
           [](const PythonKernel& self) {
             return fmt::format("Kernel({})", shown(nb::object(self.recipe[0])));
           })
      .def("__reduce__", [](nb::pointer_and_handle<PythonKernel> self) {
        return python("_protocols", "reduce_kernel")(self.h, self.p->recipe, self.p->globals);
      });
  module.def(
      "kernel_names",
      [](const std::filesystem::path& path, nb::handle defines, nb::handle folders, nb::handle words) {
        const kl::KernelOptions chosen = source_options(defines, folders, words, nb::dict());
        return unlocked([&] { return kl::kernel_names(path, chosen); });
      },
      "path"_a, nb::kw_only(), none("defines"), none("include_dirs"), none("options"),
      nb::sig("def kernel_names(path: str | os.PathLike[str], *, "
              "defines: collections.abc.Mapping[str, object] | None = None, "
              "include_dirs: collections.abc.Iterable[str | os.PathLike[str]] | None = None, "
              "options: collections.abc.Iterable[str] | None = None) -> list[str]"),
      "The kernels that a file and its headers show, but for templates and those under a false `#if`.");
  bind_workbench(module, type);
  bypass_keywords(type);
}

}  // namespace binding
