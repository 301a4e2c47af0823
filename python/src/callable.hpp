#pragma once

#include <structmember.h>

#include "operations.hpp"

// The table's functions and the ufuncs are objects of two small types of our own. Hundreds of nanobind's
// functions would take longer to make than the rest of an import, and could not have methods.
namespace binding {

/// An object that calls a `Row`, which has a `name` and a `description`.
template <class Row>
struct Callable {
  PyObject base;
  vectorcallfunc call;
  const Row* row;

  static const Row& row_of(PyObject* self) { return *reinterpret_cast<Callable*>(self)->row; }

  static nb::object make(nb::handle type, const Row& row, vectorcallfunc call) {
    auto* made = PyObject_New(Callable, reinterpret_cast<PyTypeObject*>(type.ptr()));
    if (made == nullptr) throw nb::python_error();
    made->call = call;
    made->row = &row;
    return nb::steal(&made->base);
  }

  /// A property that is text.
  template <std::string (*of)(const Row&)>
  static constexpr PyGetSetDef text_property(const char* name) {
    const getter get = [](PyObject* self, void*) {
      return in_slot<PyObject*>(nullptr, [&] { return text(of(row_of(self))).release().ptr(); });
    };
    return {name, get, nullptr, nullptr, nullptr};
  }

  /// `qualified_name` and `module` say where pickle finds a row's object. `slots` are the type's other ones.
  template <std::string (*qualified_name)(const Row&), std::string (*module)(const Row&)>
  static nb::object make_type(const char* name, std::vector<PyGetSetDef> properties,
                              std::vector<PyMethodDef> methods, std::vector<PyType_Slot> slots,
                              unsigned flags) {
    properties.insert(properties.end(), {text_property<qualified_name>("__qualname__"),
                                         text_property<description_of>("__doc__"),
                                         text_property<last_name_of>("__name__"),
                                         {}});
    const PyCFunction reduce = [](PyObject* self, PyObject*) {
      return PyObject_GetAttrString(self, "__qualname__");
    };
    methods.insert(methods.end(), {{"__reduce__", reduce, METH_NOARGS, nullptr}, {}});
    // The type keeps these for ever.
    static std::vector<PyGetSetDef> all_properties = std::move(properties);
    static std::vector<PyMethodDef> all_methods = std::move(methods);
    static std::array<PyMemberDef, 2> members{
        {{"__vectorcalloffset__", T_PYSSIZET, offsetof(Callable, call), READONLY, nullptr}}};
    // A property of this name would hide the type's own module.
    const getattrofunc get_attribute = [](PyObject* self, PyObject* attribute) {
      if (PyUnicode_CompareWithASCIIString(attribute, "__module__") != 0)
        return PyObject_GenericGetAttr(self, attribute);
      return in_slot<PyObject*>(nullptr, [&] { return text(module(row_of(self))).release().ptr(); });
    };
    const reprfunc describe = [](PyObject* self) {
      return in_slot<PyObject*>(
          nullptr, [&] { return text(fmt::format("<kernlink.{}>", row_of(self).name)).release().ptr(); });
    };
    slots.insert(slots.end(), {{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                               {Py_tp_getattro, reinterpret_cast<void*>(get_attribute)},
                               {Py_tp_repr, reinterpret_cast<void*>(describe)},
                               {Py_tp_getset, all_properties.data()},
                               {Py_tp_methods, all_methods.data()},
                               {Py_tp_members, members.data()},
                               {}});
    flags |= Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_IMMUTABLETYPE |
             Py_TPFLAGS_DISALLOW_INSTANTIATION;
    PyType_Spec specification{name, sizeof(Callable), 0, flags, slots.data()};
    PyObject* type = PyType_FromSpec(&specification);
    if (type == nullptr) throw nb::python_error();
    return nb::steal(type);
  }

  static std::string description_of(const Row& row) { return std::string(row.description); }
  static std::string last_name_of(const Row& row) {
    return std::string(row.name.substr(row.name.rfind('.') + 1));
  }
};

}  // namespace binding
