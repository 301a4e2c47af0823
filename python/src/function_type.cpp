// The functions and methods that the library's table gives.
#include <algorithm>

#include "callable.hpp"

namespace binding {
namespace {

using TableFunction = Callable<kl::detail::Operation>;

nb::handle function_type;

bool is_method(const kl::detail::Operation& row) {
  return row.name.starts_with("Array.") || row.name.starts_with("random.Generator.");
}

std::string qualified_name_of(const kl::detail::Operation& row) {
  if (!is_method(row)) return TableFunction::last_name_of(row);
  return std::string(row.name.substr(row.name.starts_with("random.") ? row.name.find('.') + 1 : 0));
}

std::string module_of(const kl::detail::Operation& row) {
  const std::size_t dot = row.name.find('.');
  return is_method(row) || dot == row.name.npos ? "kernlink._core"
                                                : fmt::format("kernlink.{}", row.name.substr(0, dot));
}

std::string signature_of(const kl::detail::Operation& row) {
  const std::size_t first_end = std::min(row.parameters.find(','), row.parameters.size());
  return is_method(row) ? fmt::format("($self{})", row.parameters.substr(first_end))
                        : fmt::format("({})", row.parameters);
}

PyObject* call_table_function(PyObject* self, PyObject* const* arguments, std::size_t count,
                              PyObject* keywords) {
  return in_slot<PyObject*>(nullptr, [&] {
    const kl::detail::Operation& row = TableFunction::row_of(self);
    const Call call(arguments, count, keywords);
    nb::object result =
        row.gives == kl::detail::Gives::host_data ? left_to_numpy(row.name, call) : nb::object();
    return (result ? result : run(row, call)).release().ptr();
  });
}

PyObject* bound_to(PyObject* self, PyObject* instance, PyObject* /*type*/) {
  return instance == nullptr || instance == Py_None ? Py_NewRef(self) : PyMethod_New(self, instance);
}

}  // namespace

void bind_function_type(nb::module_& module) {
  const PyCFunction takes = [](PyObject* self, PyObject* keyword) {
    return in_slot<PyObject*>(nullptr, [&] {
      const auto is_it =
          [name = nb::cast<std::string_view>(nb::handle(keyword))](const kl::detail::Formal& formal) {
            return formal.name == name || formal.other_name == name;
          };
      return PyBool_FromLong(std::ranges::any_of(TableFunction::row_of(self).formals, is_it) ? 1 : 0);
    });
  };
  module.attr("_Function") = TableFunction::make_type<qualified_name_of, module_of>(
      "kernlink._core._Function", {TableFunction::text_property<signature_of>("__text_signature__")},
      {{"_takes", takes, METH_O, nullptr}}, {{Py_tp_descr_get, reinterpret_cast<void*>(bound_to)}},
      Py_TPFLAGS_METHOD_DESCRIPTOR);
  function_type = module.attr("_Function");
}

void bind_operations(nb::handle scope, std::string_view area) {
  for (const kl::detail::Operation& row : kl::detail::operations()) {
    if (!row.name.starts_with(area) || row.name.find('.', area.size()) != row.name.npos) continue;
    nb::setattr(scope, text(row.name.substr(area.size())),
                TableFunction::make(function_type, row, call_table_function));
  }
}

}  // namespace binding
