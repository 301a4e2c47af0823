#pragma once

#include <kernlink/detail/operations.hpp>

#include "binding.hpp"

namespace binding {

/// The table's functions whose names start with `area`, such as "image.".
void bind_operations(nb::module_& module, std::string_view area);
/// A row of the table as a method of a class, whose object is its first argument.
void bind_method(nb::handle type, std::string_view row);
nb::object call_operation(std::string_view row, const nb::tuple& arguments, const nb::dict& named = {});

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
          return call_operation("matmul",
                                reversed ? nb::make_tuple(other, self) : nb::make_tuple(self, other));
        },
        nb::arg().none(),
        nb::sig(
            fmt::format("def {}(self, other: kernlink._typing.Factor, /) -> {}", method, result).c_str()));
  }
}

}  // namespace binding
