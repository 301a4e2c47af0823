#include "binding.hpp"

#include <nanobind/stl/complex.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <map>

namespace binding {

nb::object python(const char* module, const char* name) {
  // The references are never given back, since the interpreter may end first.
  static std::map<std::pair<std::string_view, std::string_view>, nb::handle> found;
  if (const auto known = found.find({module, name}); known != found.end()) return nb::borrow(known->second);
  nb::object value = nb::module_::import_(fmt::format("kernlink.{}", module).c_str()).attr(name);
  found.emplace(std::pair(module, name), value.inc_ref());
  return value;
}

void raise(const char* name, std::string_view message) {
  PyErr_SetObject(python("_errors", name).ptr(), text(message).ptr());
  throw nb::python_error();
}

std::string shown(nb::handle value) { return std::string(nb::repr(value).c_str()).substr(0, 80); }

nb::object text(std::string_view bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace"));
}

std::int64_t integer_of(nb::handle value, std::string_view what) {
  const long long integer = PyIndex_Check(value.ptr()) ? PyLong_AsLongLong(value.ptr()) : -1;
  if (integer == -1 && (PyErr_Occurred() != nullptr || !PyIndex_Check(value.ptr()))) {
    PyErr_Clear();
    refuse("{} must be an integer of at most 64 bits, not {}", what, shown(value));
  }
  return integer;
}

kl::Shape integers_of(nb::handle value, std::string_view what) {
  if (PyLong_Check(value.ptr()) || nb::isinstance<nb::str>(value)) return {integer_of(value, what)};
  const Py_ssize_t count = PyObject_Length(value.ptr());
  PyErr_Clear();
  if (count < 0) return {integer_of(value, what)};
  if (count > 64) refuse("{} has {} entries, which is too many", what, count);
  kl::Shape integers;
  for (const nb::handle item : value) integers.push_back(integer_of(item, what));
  return integers;
}

nb::typed<nb::tuple, int, nb::ellipsis> tuple_of(std::span<const std::int64_t> values) {
  nb::list items;
  for (const std::int64_t value : values) items.append(value);
  return nb::tuple(items);
}

std::optional<kl::Scalar> python_number(nb::handle value) {
  PyObject* object = value.ptr();
  if (PyFloat_CheckExact(object)) return PyFloat_AS_DOUBLE(object);
  if (PyBool_Check(object)) return object == Py_True;
  if (PyComplex_CheckExact(object)) return nb::cast<std::complex<double>>(value);
  if (!PyLong_Check(object)) return {};
  int overflow = 0;
  const long long narrow = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow == 0) return narrow;
  const unsigned long long wide = PyLong_AsUnsignedLongLong(object);
  if (PyErr_Occurred() == nullptr) return wide;
  PyErr_Clear();
  const double real = PyLong_AsDouble(object);
  if (PyErr_Occurred() == nullptr) return real;
  PyErr_Clear();
  refuse("an integer of {} bits is too large for any type", shown(value.attr("bit_length")()));
}

std::optional<TypedNumber> numpy_number(nb::handle value) {
  constexpr std::string_view prefix = "numpy.";
  PyObject* object = value.ptr();
  const char* name = Py_TYPE(object)->tp_name;
  if (std::strncmp(name, prefix.data(), prefix.size()) != 0 || std::strcmp(name, "numpy.ndarray") == 0)
    return {};
  // The interpreter's lock guards it, and NumPy's types are never freed.
  static std::vector<std::pair<PyTypeObject*, kl::DType>> seen;
  auto found = std::ranges::find(seen, Py_TYPE(object), &decltype(seen)::value_type::first);
  for (int kind = 0; found == seen.end() && kind <= static_cast<int>(kl::DType::Kind::complex128); ++kind) {
    if (const kl::DType own = static_cast<kl::DType::Kind>(kind); own.name() == name + prefix.size())
      found = seen.emplace(seen.end(), Py_TYPE(object), own);
  }
  if (found == seen.end()) return {};
  const kl::DType type = found->second;
  if (type.is_floating()) return TypedNumber{PyFloat_AsDouble(object), type};
  if (type.is_integer()) return TypedNumber{*python_number(nb::steal(PyNumber_Index(object))), type};
  return TypedNumber{*python_number(value.attr("item")()), type};
}

kl::Scalar number_of(nb::handle value, std::string_view operation) {
  auto number = python_number(value);
  if (!number && nb::hasattr(value, "item") && nb::getattr(value, "size", nb::int_(1)).equal(nb::int_(1))) {
    number = python_number(value.attr("item")());
  }
  if (!number) refuse("{}: {} is not a number", operation, shown(value));
  return *number;
}

nb::object from_number(const kl::Scalar& number) {
  return std::visit([](auto value) { return nb::cast(value); }, number.value());
}

kl::DType type_of(nb::handle request) {
  if (nb::isinstance<kl::DType>(request)) return nb::cast<kl::DType>(request);
  // NumPy's "float" is float64, while CUDALink's "Float" is float32.
  if (nb::isinstance<nb::str>(request) && !request.equal(nb::str("float"))) {
    try {
      return nb::cast<std::string_view>(request);
    } catch (const kl::ArgumentError&) {
      // It may be one of NumPy's codes, such as "f4".
    }
  }
  if (request.is_none()) refuse("None is not an element type; give one such as 'float32'");
  return nb::cast<std::string>(python("_host", "type_name")(request));
}

std::optional<kl::DType> type_of(const std::optional<TypeLike>& request) {
  return request ? std::optional(type_of(nb::handle(*request))) : std::nullopt;
}

kl::Device device_of(nb::handle request) {
  if (nb::isinstance<kl::Device>(request)) return nb::cast<kl::Device>(request);
  if (!nb::isinstance<nb::str>(request))
    refuse("{} is not a device; give a name such as 'cuda'", shown(request));
  return unlocked([name = nb::cast<std::string_view>(request)] { return kl::Device(name); });
}

std::optional<kl::Device> device_of(const std::optional<DeviceLike>& request) {
  return request ? std::optional(device_of(nb::handle(*request))) : std::nullopt;
}

kl::Precision precision_of(const std::optional<Precision>& request) {
  if (!request) return kl::Precision::automatic;
  const nb::object name = nb::str(nb::handle(*request)).attr("lower")();
  if (name.equal(nb::str("single"))) return kl::Precision::single;
  if (name.equal(nb::str("double"))) return kl::Precision::double_;
  refuse("precision is 'single' or 'double', not {}", shown(*request));
}

const char* language_name(kl::Language language) {
  return language == kl::Language::cuda ? "cuda" : "opencl";
}

}  // namespace binding
