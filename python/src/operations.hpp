#pragma once

#include <kernlink/detail/operations.hpp>

#include "binding.hpp"

namespace binding {

/// The arguments of a call, as Python's vector call has them: those with `keywords` follow the positional
/// ones.
struct Call {
  std::span<PyObject* const> positional;
  /// A tuple of names, or null.
  PyObject* keywords = nullptr;

  Call(std::span<PyObject* const> positional) : positional(positional) {}
  Call(PyObject* const* arguments, std::size_t count, PyObject* keywords)
      : positional(arguments, PyVectorcall_NARGS(count)), keywords(keywords) {}

  Py_ssize_t keyword_count() const { return keywords != nullptr ? PyTuple_GET_SIZE(keywords) : 0; }
};

/// Calls a row of the table. `function` goes before the arguments if it is not empty, and `out` is one more.
nb::object run(const kl::detail::Operation& operation, const Call& call, std::string_view function = {},
               nb::handle out = {});
/// Whether it is one of pandas's or xarray's objects, whose labels and ways with NaN a plain array would
/// lose.
bool is_labelled(nb::handle value);
/// The result of NumPy's function of this name, if there is one and an argument `is_labelled`. Otherwise
/// null.
nb::object left_to_numpy(std::string_view name, const Call& call);
nb::object call_operation(std::string_view row, nb::handle first, nb::handle second);

/// Gives a module or a class the table's functions whose names start with `area`, such as "image.".
void bind_operations(nb::handle scope, std::string_view area);
void bind_function_type(nb::module_& module);
/// `arguments` are those of `__array_ufunc__`. Null unless they call one of NumPy's element-wise functions on
/// Arrays and numbers alone, as `numpy.float64(2) * a` does.
nb::object call_numpys_ufunc_plainly(const nb::args& arguments);
void bind_ufuncs(nb::module_& module);

/// `@`, in both orders. `result` is its type in the stubs.
template <class T>
void bind_matmul(nb::class_<T>& type, std::string_view result) {
  for (const bool reversed : {false, true}) {
    const char* method = reversed ? "__rmatmul__" : "__matmul__";
    type.def(
        method,
        [=](nb::handle self, nb::handle other) {
          if (array_in(other) == nullptr && !nb::bool_(python("_host", "is_factor")(other)))
            return nb::borrow(Py_NotImplemented);
          return reversed ? call_operation("matmul", other, self) : call_operation("matmul", self, other);
        },
        nb::arg().none(),
        nb::sig(
            fmt::format("def {}(self, other: kernlink._typing.Factor, /) -> {}", method, result).c_str()));
  }
}

}  // namespace binding
