#include "binding.hpp"

namespace binding {

void bind_types(nb::module_& module) {
  // A DType stands in for NumPy's type, as a proxy does, with its class and its attributes. xarray asks for
  // the one, and Dask reads the others.
  const getter numpys_class = [](PyObject* self, void*) {
    return in_slot<PyObject*>(nullptr, [&] { return nb::getattr(self, "dtype").type().inc_ref().ptr(); });
  };
  static std::array<PyGetSetDef, 2> properties{{{"__class__", numpys_class}}};
  static const std::array<PyType_Slot, 2> slots{{{Py_tp_getset, properties.data()}}};
  nb::class_<kl::DType> bound(
      module, "DType", nb::type_slots(slots.data()),
      "An element type: a kind of number, or a packed vector of them.\n\n"
      "Wherever one is taken, so are its name, CUDALink's name, and NumPy's and Python's types.");
  bound
      .def(
          "__init__",
          [](kl::DType* self, const TypeLike& type) { new (self) kl::DType(type_of(nb::handle(type))); },
          "type"_a)
      .def_prop_ro("name", &kl::DType::name, "Such as 'float32' or 'uint8x4'.")
      .def_prop_ro("width", &kl::DType::width, "The number of components: 1 unless it is a vector.")
      .def_prop_ro("component", &kl::DType::component, "The type of one component.")
      .def_prop_ro("itemsize", &kl::DType::size, "Bytes per element, with no padding.")
      .def_prop_ro(
          "dtype",
          [](kl::DType self) {
            const nb::object make = nb::module_::import_("numpy").attr("dtype");
            const std::string component = self.component().name();
            return self.width() > 1 ? make(nb::make_tuple(component, self.width())) : make(component);
          },
          nb::sig("def dtype(self) -> numpy.dtype[typing.Any]"),
          "NumPy's type, by which NumPy accepts this one.")
      .def("vector", &kl::DType::vector, "width"_a, "The vector of `width` such components.")
      .def(
          "__eq__",
          [](kl::DType self, nb::handle other) {
            try {
              return self == type_of(other);
            } catch (const std::exception&) {
              return false;
            }
          },
          "other"_a.none())
      // It equals NumPy's type, and so must have that type's hash.
      .def("__hash__", [](nb::handle self) { return nb::hash(self.attr("dtype")); })
      .def("__str__", &kl::DType::name)
      .def("__repr__", [](kl::DType self) { return fmt::format("DType('{}')", self.name()); })
      .def("__reduce__",
           [](kl::DType self) { return nb::make_tuple(nb::type<kl::DType>(), nb::make_tuple(self.name())); });
  def_python(bound, "_types", "convert", "__call__", "(self, value: typing.Any = 0, /) -> typing.Any",
             "`value` in this type: an Array for an Array, and otherwise NumPy's scalar or array.");
  def_python(bound, "_types", "is_of_type", "__instancecheck__", "(self, value: object) -> bool", "");
  bound.def(
      "__getattr__",
      [](nb::handle self, std::string_view name) -> nb::object {
        if (name.starts_with('_'))
          throw nb::attribute_error(fmt::format("a DType has no attribute '{}'", name).c_str());
        return self.attr("dtype").attr(text(name));
      },
      nb::sig("def __getattr__(self, name: str) -> typing.Any"));

  for (int kind = 0; kind <= static_cast<int>(kl::DType::Kind::complex128); ++kind) {
    const kl::DType type = static_cast<kl::DType::Kind>(kind);
    module.attr(type == kl::bool_ ? "bool_" : type.name().c_str()) = type;
  }
  module.def(
      "result_type",
      [](const nb::args& given) {
        if (given.empty()) refuse("result_type needs at least one array, type or number");
        kl::DType type = kl::bool_;
        for (const nb::handle each : given) {
          if (python_number(each)) continue;
          type = kl::result_type(
              type, type_of(nb::hasattr(each, "ndim") && !each.is_type() ? nb::object(each.attr("dtype"))
                                                                         : nb::borrow(each)));
        }
        for (const nb::handle each : given) {
          if (const auto number = python_number(each)) type = kl::result_type(type, *number);
        }
        return type;
      },
      nb::sig("def result_type(*arrays_and_dtypes: typing.Any) -> DType"),
      "The type in which arrays, types and numbers are combined, as in NumPy 2.");
}

}  // namespace binding
