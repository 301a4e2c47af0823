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

/// What `_host.take` makes of any data. A list that holds Arrays is joined on their device.
std::variant<kl::Array, HostInput> take(nb::handle data, std::string_view operation,
                                        bool may_be_stored = true);
bool holds_array(nb::handle data, int depth = 0);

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

}  // namespace binding
