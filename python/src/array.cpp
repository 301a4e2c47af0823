#include <kernlink/detail/numpy_rules.hpp>

#include "host_data.hpp"
#include "operations.hpp"

namespace binding {
namespace {

using kl::Array;
using Self = nb::pointer_and_handle<Array>;

HostArray get(const Array& self) {
  return to_numpy(unlocked([&] { return self.get(); }));
}

/// The library releases the interpreter's lock if it has to wait.
nb::object item(const Array& self) { return from_number(self.item()); }

bool truth_of(const Array& self) {
  if (self.size() != 1)
    refuse("an array of {} elements is neither true nor false; use any() or all()", self.size());
  return std::visit([]<class T>(T value) { return value != T{}; }, self.item().value());
}

ArrayInfo info(const Array& self) {
  const kl::ArrayInfo info = unlocked([&] { return self.info(); });
  return nb::borrow<ArrayInfo>(python("_records", "ArrayInfo")(
      info.id, kl::to_string(info.host_status), kl::to_string(info.device_status), info.pending,
      info.residence, info.sharing, info.dtype, info.nbytes, tuple_of(info.shape), info.device,
      from_image(info.image)));
}

/// A copy of a number is a number too.
Array copy_like(const Array& source, const Array& copy) {
  return kl::detail::is_number(source) ? kl::detail::computed(copy) : copy;
}

Array clone(const Array& self) { return copy_like(self, self.clone()); }

void assign_part(const Array& self, bool imaginary, const Data& value) {
  if (imaginary && !self.dtype().is_complex()) refuse("{} has no imaginary part to set", self.dtype().name());
  nb::cast(imaginary ? kl::detail::imag_view(self) : kl::detail::real_view(self))[nb::ellipsis()] = value;
}

nb::object flags_of(const Array& self) {
  using namespace kl::detail;
  return python("_protocols", "Flags")(is_row_major(self), is_column_major(self), owns_storage(self),
                                       is_writable(self));
}

nb::object item_at(Self self, const nb::args& position) {
  if (position.empty()) return item(*self.p);
  if (position.size() > 1) return self.h[position].attr("item")();
  return (PyTuple_Check(position[0].ptr()) ? nb::borrow(self.h) : self.h.attr("flat"))[position[0]].attr(
      "item")();
}

void bind_properties(nb::class_<Array>& type) {
  type.def_prop_ro("dtype", &Array::dtype, "The element type.")
      .def_prop_rw(
          "shape", [](const Array& self) { return tuple_of(self.shape()); },
          [](Array& self, const Integers& shape) {
            self = kl::reshape(self, integers_of(shape, "an extent"), {.copy = false});
          },
          "The extents. A vector's components are no part of them.")
      .def_prop_ro("ndim", &Array::ndim, "The number of axes.")
      .def_prop_ro("size", &Array::size, "The number of elements.")
      .def_prop_ro("nbytes", &Array::nbytes, "The size of the elements in bytes.")
      .def_prop_ro(
          "itemsize", [](const Array& self) { return self.dtype().size(); },
          "The size of one element in bytes.")
      .def_prop_ro(
          "strides", [](const Array& self) { return tuple_of(kl::detail::placement_of(self).strides); },
          "The bytes from one entry of each axis to the next.")
      .def_prop_ro("flags", flags_of, nb::sig("def flags(self) -> kernlink._protocols.Flags"),
                   "How the elements lie, and whether they can be written.")
      .def_prop_rw(
          "flat", [](nb::handle self) { return python("_protocols", "Flat")(self); },
          [](nb::handle self, const Data& value) {
            python("_protocols", "Flat")(self)[nb::ellipsis()] = value;
          },
          nb::for_getter(nb::sig("def flat(self) -> typing.Any")),
          "The elements as one row, to read, write or loop over.")
      .def_prop_ro(
          "device", [](const Array& self) { return unlocked([&] { return self.device(); }); },
          "Its home, or the default device if it has not reached one.")
      .def_prop_ro(
          "image", [](const Array& self) { return from_image(self.image()); }, "None unless it is an image.")
      .def_prop_ro(
          "T", [](const Array& self) { return kl::transpose(self); }, "A view with the axes reversed.")
      .def_prop_ro("mT", kl::matrix_transpose, "A view with the last two axes exchanged.")
      .def_prop_rw(
          "real", [](const Array& self) { return unlocked([&] { return kl::detail::real_view(self); }); },
          [](const Array& self, const Data& value) { assign_part(self, false, value); },
          "A view of the real parts.")
      .def_prop_rw(
          "imag", [](const Array& self) { return unlocked([&] { return kl::detail::imag_view(self); }); },
          [](const Array& self, const Data& value) { assign_part(self, true, value); },
          "A view of the imaginary parts, or zeros that cannot be written.")
      .def("info", info, "Where the data is. This moves and computes nothing.");
}

void bind_copies(nb::class_<Array>& type) {
  const auto same = [](auto move) {
    return [move](Self self) {
      unlocked([&] { (self.p->*move)(); });
      return nb::borrow<nb::typed<nb::object, Array>>(self.h);
    };
  };
  type.def("get", get, "A NumPy array of the values, which the caller owns.")
      .def("item", item_at, nb::sig("def item(self, *position: typing.Any) -> typing.Any"),
           "The value of an array of one element, or of the element at a position.")
      .def(
          "tobytes",
          [](const Array& self, std::string_view order) {
            return nb::bytes(get(self).attr("tobytes")(order));
          },
          "order"_a = "C", "The bytes of the elements.")
      .def(
          "tolist", [](const Array& self) { return get(self).attr("tolist")(); },
          nb::sig("def tolist(self) -> typing.Any"), "The values as nested lists.")
      .def("__bytes__", [](const Array& self) { return nb::bytes(get(self).attr("tobytes")()); })
      .def("copy_to_device", same(&Array::copy_to_device), nb::sig("def copy_to_device(self) -> Array"),
           "Makes the device side current now, and returns the array.")
      .def("copy_to_host", same(&Array::copy_to_host), nb::sig("def copy_to_host(self) -> Array"),
           "Makes the host side current now, and returns the array.")
      .def(
          "to",
          [](const Array& self, const DeviceLike& device) {
            return unlocked([&, target = device_of(nb::handle(device))] { return self.to(target); });
          },
          "device"_a, "A copy on `device`, or the same data if that is its home.")
      .def("clone", clone, Unlocked(), "A contiguous copy that keeps the image properties.")
      .def("__copy__", clone, Unlocked())
      .def("__deepcopy__",
           [](const Array& self, nb::handle) { return unlocked([&] { return clone(self); }); })
      .def("components", &Array::components,
           "A view of a vector or complex type's components, as one more axis.")
      .def("unload", &Array::unload, Unlocked(),
           "Frees the data now, or with its last export. Leaving a `with` block does the same.")
      .def(
          "__enter__", [](Self self) { return nb::borrow(self.h); }, nb::sig("def __enter__(self) -> Array"))
      .def(
          "__exit__", [](const Array& self, const nb::args&) { unlocked([&] { self.unload(); }); },
          nb::sig("def __exit__(self, *exception: object) -> None"))
      .def(
          "device_pointer",
          [](const Array& self) {
            return reinterpret_cast<std::uintptr_t>(self.device_pointer<const void>());
          },
          Unlocked(),
          "The address of a contiguous array on cuda or cpu, good until it is unloaded or freed.");
}

void bind_protocols(nb::class_<Array>& type) {
  const auto as = [](PyObject* (*convert)(PyObject*)) {
    return [convert](const Array& self) {
      PyObject* converted = convert(item(self).ptr());
      if (converted == nullptr) throw nb::python_error();
      return nb::steal(converted);
    };
  };
  type.def("__float__", as(PyNumber_Float), nb::sig("def __float__(self) -> float"))
      .def("__trunc__", as(PyNumber_Long), nb::sig("def __trunc__(self) -> int"))
      .def(
          "is_integer",
          [](const Array& self) { return nb::cast<bool>(nb::float_(item(self)).attr("is_integer")()); },
          "Whether an array of one element is a whole number.")
      .def("__int__", as(PyNumber_Long), nb::sig("def __int__(self) -> int"))
      .def(
          "__complex__",
          [](const Array& self) {
            return nb::handle(reinterpret_cast<PyObject*>(&PyComplex_Type))(item(self));
          },
          nb::sig("def __complex__(self) -> complex"))
      .def(
          "__index__",
          [](const Array& self) {
            if (self.ndim() > 0 || !self.dtype().is_integer())
              refuse("only an integer array of shape () is an index");
            return item(self);
          },
          nb::sig("def __index__(self) -> int"))
      .def("__bool__", truth_of)
      .def("__len__",
           [](const Array& self) {
             if (self.ndim() == 0) refuse("an array of shape () has no length");
             return self.shape()[0];
           })
      .def("__format__", [](Self self, const nb::str& format) {
        return nb::len(format) == 0 ? nb::str(self.h) : nb::str(get(*self.p).attr("__format__")(format));
      });
  def_python(type, "_protocols", "iterate", "__iter__", "(self) -> collections.abc.Iterator[Array]", "");
  def_python(type, "_protocols", "contains", "__contains__", "(self, value: kernlink._typing.Data) -> bool",
             "");
  type.def("__divmod__",
           [](nb::handle self, const Data& other) { return call_operation("divmod", self, other); })
      .def("__rdivmod__",
           [](nb::handle self, const Data& other) { return call_operation("divmod", other, self); })
      .def("__hash__",
           [](const Array& self) {
             if (!kl::detail::is_number(self)) throw nb::type_error("unhashable type: 'kernlink.Array'");
             return nb::hash(item(self));
           })
      .def_static(
          "__class_getitem__", [](nb::handle) { return nb::borrow(nb::type<Array>()); }, nb::arg().none());
  def_python(type, "_array_api", "namespace_of", "__array_namespace__",
             "(self, *, api_version: str | None = None) -> typing.Any", "");
  def_python(type, "_array_api", "to_device", "to_device",
             "(self, device: kernlink._typing.DeviceLike, /, *, stream: None = None) -> Array",
             "The array API's name for `to`.");
  def_python(type, "_protocols", "rounded", "__round__", "(self, digits: int | None = None) -> typing.Any",
             "");
  def_python(type, "_protocols", "describe", "__repr__", "(self) -> str", "");
  def_python(type, "_protocols", "as_text", "__str__", "(self) -> str", "");
  def_python(type, "_protocols", "reduce_array", "__reduce__", "(self) -> tuple[typing.Any, ...]", "");
  def_python(type, "_protocols", "to_numpy", "__array__",
             "(self, dtype: typing.Any = None, copy: bool | None = None) -> kernlink._typing.HostArray", "");
  type.def(
      "__array_ufunc__",
      [](nb::handle self, const nb::args& arguments, const nb::kwargs& options) {
        nb::object result = options.empty() ? call_numpys_ufunc_plainly(arguments) : nb::object();
        return result ? result : python("_numpy_functions", "array_ufunc")(self, *arguments, **options);
      },
      nb::sig("def __array_ufunc__(self, ufunc: numpy.ufunc, method: str, *inputs: typing.Any, "
              "**options: typing.Any) -> typing.Any"));
  // As for the operators, Python calls this with no search for the method.
  reinterpret_cast<PyTypeObject*>(type.ptr())->tp_as_number->nb_bool = [](PyObject* self) {
    return in_slot(-1, [&] { return truth_of(nb::cast<const Array&>(nb::handle(self))) ? 1 : 0; });
  };
  def_python(type, "_numpy_functions", "array_function", "__array_function__",
             "(self, function: typing.Any, types: typing.Any, arguments: typing.Any, options: typing.Any) -> "
             "typing.Any",
             "");
  def_python(type, "_files", "to_file", "tofile",
             "(self, fid: typing.Any, /, *settings: str, **options: str) -> None",
             "Writes the raw values, or text, with NumPy's options.");
  def_python(type, "_pictures", "to_png", "_repr_png_", "(self) -> bytes | None", "");
  def_python(type, "_pictures", "to_pillow", "to_pillow", "(self, *, clip: bool = False) -> typing.Any",
             "A Pillow image at the image's own depth. A value out of its range is an error, unless `clip`.");
  def_python(type, "_sharing", "dlpack_device", "__dlpack_device__", "(self) -> tuple[int, int]", "");
  def_python(type, "_sharing", "dlpack", "__dlpack__",
             "(self, *, stream: int | None = None, max_version: tuple[int, int] | None = None, "
             "dl_device: tuple[int, int] | None = None, copy: bool | None = None) -> typing.Any",
             "");
  type.def_prop_ro(
      "__cuda_array_interface__",
      [](nb::handle self) { return python("_sharing", "cuda_array_interface")(self); },
      nb::sig("def __cuda_array_interface__(self) -> dict[str, typing.Any]"));
}

}  // namespace

const Array* array_in(nb::handle value) {
  static PyTypeObject* const type = reinterpret_cast<PyTypeObject*>(nb::type<Array>().ptr());
  return PyObject_TypeCheck(value.ptr(), type) != 0 && nb::inst_ready(value) ? nb::inst_ptr<Array>(value)
                                                                             : nullptr;
}

void bind_array(nb::module_& module) {
  nb::class_<Array> type(
      module, "Array", nb::is_weak_referenceable(), nb::pooled(),
      "Data with a host side and a device side, which moves only when it must.\n\n"
      "Make one with `load`, `read`, `zeros` and the like. Operators and slices follow NumPy.");
  // Dask goes by it to choose whose functions join or multiply chunks.
  type.attr("__array_priority__") = 100;
  type.def(
      "__init__",
      [](Array* self, const Integers& shape, const std::optional<TypeLike>& dtype) {
        const kl::ArrayOptions options{.dtype = type_of(dtype)};
        new (self) Array(
            unlocked([&, extents = integers_of(shape, "an extent")] { return kl::empty(extents, options); }));
      },
      "shape"_a, "dtype"_a = nb::none(), "The same as `empty`.");
  bind_properties(type);
  bind_copies(type);
  bind_protocols(type);
  bind_operators(type);
  bind_indexing(type);
  bind_queues(module, type);
  bind_matmul(type, "Array");
  // Two Arrays need none of the table's conversions.
  binaryfunc& product = reinterpret_cast<PyTypeObject*>(type.ptr())->tp_as_number->nb_matrix_multiply;
  product = [](PyObject* left, PyObject* right) {
    return in_slot<PyObject*>(nullptr, [&] {
      const Array *a = array_in(left), *b = array_in(right);
      if (a == nullptr) return PyObject_CallMethod(right, "__rmatmul__", "(O)", left);
      if (b == nullptr) return PyObject_CallMethod(left, "__matmul__", "(O)", right);
      return nb::cast(unlocked([&] { return kl::detail::new_result(kl::matmul(*a, *b)); })).release().ptr();
    });
  };
  bind_operations(type, "Array.");
  module.def("_is_number", kl::detail::is_number);
  module.def("_byte_offset", [](const Array& array) { return kl::detail::placement_of(array).offset; });
}

}  // namespace binding
