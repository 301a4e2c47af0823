#pragma once

#include <nanobind/ndarray.h>

#include <initializer_list>

#include "binding.hpp"

// Host data in, host data out.
namespace binding {

/// Throws ArgumentError for a type that the library lacks.
kl::DType type_of(nb::dlpack::dtype type);
nb::dlpack::dtype dlpack_type(kl::DType type);

/// A NumPy array that `_host.take` gave, kept alive, and the library's view of it.
struct HostInput {
  explicit HostInput(nb::handle values_and_image);

  nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu> values;
  kl::HostView view;
  /// Which of a kernel's arguments it is, if it holds the bytes of NumPy's records.
  std::optional<std::size_t> records;
};

/// What `_host.take` makes of any data.
std::variant<kl::Array, HostInput> take(nb::handle data, std::string_view operation);

/// A NumPy array that takes over `data`.
HostArray to_numpy(kl::HostArray&& data);
/// The same, or a Pillow image if it is an image.
nb::object to_host(kl::HostArray&& data);

/// The operands of one call, which decide whether it returns an Array or host data.
class Inputs {
 public:
  explicit Inputs(std::string_view operation) : operation_(operation) {}

  /// `beside` is the other operand of an element-wise function, if there is one.
  kl::Operand operand(nb::handle value, nb::handle beside = {});
  kl::Array array(nb::handle value);
  /// Something besides an Array that lives on a device.
  template <class T>
  T resident(nb::handle value) {
    on_device_ = true;
    return nb::cast<T>(value);
  }
  bool on_device() const { return on_device_; }
  /// Runs `compute` without the interpreter's lock.
  template <class Compute>
  nb::object result(const Compute& compute) const {
    if (on_device_) return nb::cast(unlocked(compute));
    return as_host_result(unlocked([&] { return compute().get(); }));
  }
  /// The same for an element-wise function, which on Arrays is only recorded.
  template <class Compute>
  nb::object recorded(const Compute& compute) const {
    return on_device_ ? nb::cast(compute()) : result(compute);
  }

 private:
  static nb::object as_host_result(kl::HostArray&& data);

  const std::string_view operation_;
  bool on_device_ = false;
};

/// Defines a function that follows the rule above, with signatures that tell a type checker so. In
/// `parameters`, each `{}` is the type of an operand.
template <class Function, class... Extras>
void def_on_data(nb::module_& module, const char* name, std::string_view parameters, const char* doc,
                 const Function& function, const Extras&... extras) {
  const auto define = [&](std::size_t array_at, const char* others, const char* result) {
    std::string line = fmt::format("def {}({}) -> {}", name, parameters, result);
    for (std::size_t index = 0, at = 0; (at = line.find("{}")) != line.npos; ++index) {
      line.replace(at, 2, index == array_at ? "Array" : others);
    }
    module.def(name, function, extras..., nb::sig(line.c_str()), doc);
  };
  for (std::size_t index = 0, at = 0; (at = parameters.find("{}", at + 1)) != parameters.npos; ++index) {
    define(index, "kernlink._typing.Data", "Array");
  }
  define(std::string::npos, "kernlink._typing.Data", "typing.Any");
}

}  // namespace binding
