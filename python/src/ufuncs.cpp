// The element-wise functions, with the methods that NumPy's ufuncs have.
#include <algorithm>
#include <kernlink/detail/numpy_rules.hpp>
#include <unordered_map>

#include "callable.hpp"
#include "host_data.hpp"

namespace binding {
namespace {

struct UfuncRow {
  std::string_view name;
  std::string_view description;
  /// One of these is set.
  kl::Array (*unary)(const kl::Array&) = nullptr;
  kl::Array (*binary)(const kl::Operand&, const kl::Operand&) = nullptr;

  std::size_t arity() const { return unary != nullptr ? 1 : 2; }
};
using Ufunc = Callable<UfuncRow>;

// The functions of three operands are operations of the table.
#define KERNLINK_UNARY(name, rule, doc, ...) UfuncRow{#name, doc, kl::name},
#define KERNLINK_BINARY(name, rule, doc, ...) UfuncRow{#name, doc, nullptr, kl::name},
#define KERNLINK_TERNARY(...)
constexpr std::array ufunc_rows{
#include <kernlink/functions.def>
};

nb::object call_plainly(const UfuncRow& row, std::span<PyObject* const> operands) {
  Inputs inputs(row.name);
  if (row.unary != nullptr)
    return inputs.recorded([&, x = inputs.array(operands[0])] { return kl::detail::computed(row.unary(x)); });
  return inputs.recorded(
      [&, x = inputs.operand(operands[0], operands[1]), y = inputs.operand(operands[1], operands[0])] {
        return kl::detail::computed(row.binary(x, y));
      });
}

PyObject* call_ufunc(PyObject* self, PyObject* const* arguments, std::size_t count, PyObject* keywords) {
  return in_slot<PyObject*>(nullptr, [&] {
    const UfuncRow& row = Ufunc::row_of(self);
    Call call(arguments, count, keywords);
    if (nb::object result = left_to_numpy(row.name, call)) return result.release().ptr();
    if (call.positional.size() == row.arity() && call.keyword_count() == 0)
      return call_plainly(row, call.positional).release().ptr();
    nb::handle out;
    if (call.positional.size() == row.arity() + 1) {
      out = call.positional.back();
      call.positional = call.positional.first(row.arity());
    }
    return run(*kl::detail::find_operation("ufunc.call"), call, row.name, out).release().ptr();
  });
}

constexpr std::array ufunc_methods{"reduce", "accumulate", "reduceat", "outer", "at"};

template <std::size_t index>
PyMethodDef ufunc_method() {
  static const kl::detail::Operation& row =
      *kl::detail::find_operation(fmt::format("ufunc.{}", ufunc_methods[index]));
  static const std::string doc =
      fmt::format("{}($self{})\n--\n\n{}", ufunc_methods[index],
                  row.parameters.substr(row.parameters.find(',')), row.description);
  auto* call = +[](PyObject* self, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
    return in_slot<PyObject*>(nullptr, [&] {
      return run(row, {arguments, static_cast<std::size_t>(count), keywords}, Ufunc::row_of(self).name)
          .release()
          .ptr();
    });
  };
  return {ufunc_methods[index], reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call)),
          METH_FASTCALL | METH_KEYWORDS, doc.c_str()};
}

std::string core_module(const UfuncRow& /*row*/) { return "kernlink._core"; }

std::string ufunc_signature(const UfuncRow& row) {
  return fmt::format("({}, /, out=None, *, where=None, dtype=None, casting='same_kind')",
                     row.arity() == 1 ? "a" : "a, b");
}

}  // namespace

nb::object call_numpys_ufunc_plainly(const nb::args& arguments) {
  // NumPy's ufuncs last as long as the interpreter.
  static const auto& rows = *[] {
    auto* found = new std::unordered_map<PyObject*, const UfuncRow*>;
    const nb::module_ numpy = nb::module_::import_("numpy");
    for (const UfuncRow& row : ufunc_rows) {
      const nb::object theirs = nb::getattr(numpy, text(row.name), nb::none());
      const bool is_plain = kl::detail::find_operation(row.name) == nullptr;
      if (is_plain && nb::isinstance(theirs, numpy.attr("ufunc"))) found->emplace(theirs.ptr(), &row);
    }
    return found;
  }();
  const std::span all(PySequence_Fast_ITEMS(arguments.ptr()), arguments.size());
  const auto row = all.size() > 2 ? rows.find(all[0]) : rows.end();
  if (row == rows.end() || all.size() != 2 + row->second->arity() || !PyUnicode_Check(all[1]) ||
      PyUnicode_CompareWithASCIIString(all[1], "__call__") != 0)
    return {};
  const auto is_plain = [](PyObject* each) {
    return array_in(each) != nullptr || python_number(each) || numpy_number(each);
  };
  return std::ranges::all_of(all.subspan(2), is_plain) ? call_plainly(*row->second, all.subspan(2))
                                                       : nb::object();
}

void bind_ufuncs(nb::module_& module) {
  const getter inputs = [](PyObject* self, void*) { return PyLong_FromSize_t(Ufunc::row_of(self).arity()); };
  const getter outputs = [](PyObject*, void*) { return PyLong_FromLong(1); };
  // With this slot `inspect` takes it for a function, and reads its signature.
  const descrgetfunc unbound = [](PyObject* self, PyObject*, PyObject*) { return Py_NewRef(self); };
  const nb::object type = Ufunc::make_type<Ufunc::last_name_of, core_module>(
      "kernlink._core.ufunc",
      {Ufunc::text_property<ufunc_signature>("__text_signature__"),
       {"nin", inputs, nullptr, "How many operands it takes."},
       {"nout", outputs, nullptr, "How many results it gives."}},
      {ufunc_method<0>(), ufunc_method<1>(), ufunc_method<2>(), ufunc_method<3>(), ufunc_method<4>()},
      {{Py_tp_descr_get, reinterpret_cast<void*>(unbound)}}, 0);
  module.attr("ufunc") = type;
  for (const UfuncRow& row : ufunc_rows) {
    if (kl::detail::find_operation(row.name) == nullptr)
      nb::setattr(module, text(row.name), Ufunc::make(type, row, call_ufunc));
  }
  for (const auto& [synonym, name] : kl::detail::function_synonyms())
    nb::setattr(module, text(synonym), nb::getattr(module, text(name)));
}

}  // namespace binding
