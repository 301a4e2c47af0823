#include <kernlink/detail/numpy_rules.hpp>

#include "host_data.hpp"
#include "operations.hpp"

namespace binding {
namespace {

using kl::detail::computed;
using Binary = kl::Array (*)(const kl::Operand&, const kl::Operand&);

/// None for what only the other operand's own method could understand.
std::optional<kl::Operand> other_operand(nb::handle self, nb::handle other, std::string_view name) {
  if (const kl::Array* array = array_in(other)) return *array;
  if (const auto number = python_number(other)) return *number;
  if (!numpy_number(other) && !nb::bool_(python("_host", "is_data")(other))) return {};
  return Inputs(name).operand(other, self);
}

enum class Form { forward, reflected, in_place };

/// One of Python's operators. `method` is its name there, without the underscores.
struct Operator {
  std::string_view method;
  std::string_view name;
  Binary function;

  nb::object apply(Form form, nb::handle self, nb::handle other) const {
    // As with NumPy's integers, a list times a number is that list repeated.
    if (is_list_or_tuple(other) && function == kl::multiply && kl::detail::is_number(*array_in(self)) &&
        array_in(self)->dtype().is_integer())
      return nb::borrow(Py_NotImplemented);
    if (form == Form::forward && is_labelled(other)) return nb::borrow(Py_NotImplemented);
    const std::optional<kl::Operand> operand = other_operand(self, other, name);
    if (!operand) return nb::borrow(Py_NotImplemented);
    const kl::Array& array = *array_in(self);
    if (form == Form::reflected) return nb::cast(computed(function(*operand, array)));
    if (form == Form::forward || kl::detail::is_number(array))
      return nb::cast(computed(function(array, *operand)));
    kl::detail::update(array, name, *operand);
    return nb::borrow(self);
  }
};

constexpr std::array arithmetic{Operator{"add", "add", kl::add},
                                Operator{"sub", "subtract", kl::subtract},
                                Operator{"mul", "multiply", kl::multiply},
                                Operator{"truediv", "divide", kl::divide},
                                Operator{"floordiv", "floor_divide", kl::floor_divide},
                                Operator{"mod", "remainder", kl::remainder},
                                Operator{"pow", "pow", kl::pow},
                                Operator{"and", "bitwise_and", kl::bitwise_and},
                                Operator{"or", "bitwise_or", kl::bitwise_or},
                                Operator{"xor", "bitwise_xor", kl::bitwise_xor},
                                Operator{"lshift", "bitwise_left_shift", kl::bitwise_left_shift},
                                Operator{"rshift", "bitwise_right_shift", kl::bitwise_right_shift}};
/// In the order of Python's Py_LT to Py_GE.
constexpr std::array comparisons{
    Operator{"lt", "less", kl::less},       Operator{"le", "less_equal", kl::less_equal},
    Operator{"eq", "equal", kl::equal},     Operator{"ne", "not_equal", kl::not_equal},
    Operator{"gt", "greater", kl::greater}, Operator{"ge", "greater_equal", kl::greater_equal}};

void def_operator(nb::class_<kl::Array>& type, const Operator& row, Form form) {
  constexpr std::array prefixes{"", "r", "i"};
  const std::string method = fmt::format("__{}{}__", prefixes.at(static_cast<std::size_t>(form)), row.method);
  const bool takes_anything = row.method == "eq" || row.method == "ne";
  const std::string signature = fmt::format("def {}(self, other: {}, /) -> Array", method,
                                            takes_anything ? "object" : "kernlink._typing.Data");
  type.def(
      method.c_str(),
      [&row, form](nb::pointer_and_handle<kl::Array> self, nb::handle other) {
        return row.apply(form, self.h, other);
      },
      nb::arg().none(), nb::sig(signature.c_str()));
}

/// Points the slots of `arithmetic[row]` straight at it. Python would otherwise look up the method by name,
/// and nanobind match its arguments, which adds a fifth to the time of recording.
template <std::size_t row>
void fill_slots(binaryfunc& plain, binaryfunc& in_place) {
  plain = [](PyObject* left, PyObject* right) {
    return in_slot<PyObject*>(nullptr, [&] {
      if (array_in(left) != nullptr) return arithmetic[row].apply(Form::forward, left, right).release().ptr();
      if (array_in(right) == nullptr) return Py_NewRef(Py_NotImplemented);
      return arithmetic[row].apply(Form::reflected, right, left).release().ptr();
    });
  };
  in_place = [](PyObject* left, PyObject* right) {
    return in_slot<PyObject*>(nullptr, [&] {
      if (array_in(left) == nullptr) return Py_NewRef(Py_NotImplemented);
      return arithmetic[row].apply(Form::in_place, left, right).release().ptr();
    });
  };
}

void def_unary_operator(nb::class_<kl::Array>& type, const char* method,
                        kl::Array (*function)(const kl::Array&)) {
  type.def(method, [=](const kl::Array& self) { return computed(function(self)); });
}

nb::object matmul_in_place(nb::pointer_and_handle<kl::Array> self, nb::handle other) {
  if (!nb::bool_(python("_host", "is_factor")(other))) return nb::borrow(Py_NotImplemented);
  const auto product = nb::cast<kl::Array>(call_operation("matmul", self.h, other));
  if (product.shape() != self.p->shape()) {
    refuse("matmul: the product has shape {}, so it cannot be written in place into shape {}",
           shown(tuple_of(product.shape())), shown(tuple_of(self.p->shape())));
  }
  unlocked([&] { kl::detail::write_in_place(*self.p, "matmul", product); });
  return nb::borrow(self.h);
}

}  // namespace

void bind_operators(nb::class_<kl::Array>& type) {
  for (const Operator& row : arithmetic) {
    for (const Form form : {Form::forward, Form::reflected, Form::in_place}) def_operator(type, row, form);
  }
  for (const Operator& row : comparisons) def_operator(type, row, Form::forward);
  PyNumberMethods& slots = *reinterpret_cast<PyTypeObject*>(type.ptr())->tp_as_number;
  fill_slots<0>(slots.nb_add, slots.nb_inplace_add);
  fill_slots<1>(slots.nb_subtract, slots.nb_inplace_subtract);
  fill_slots<2>(slots.nb_multiply, slots.nb_inplace_multiply);
  fill_slots<3>(slots.nb_true_divide, slots.nb_inplace_true_divide);
  fill_slots<4>(slots.nb_floor_divide, slots.nb_inplace_floor_divide);
  fill_slots<5>(slots.nb_remainder, slots.nb_inplace_remainder);
  fill_slots<7>(slots.nb_and, slots.nb_inplace_and);
  fill_slots<8>(slots.nb_or, slots.nb_inplace_or);
  fill_slots<9>(slots.nb_xor, slots.nb_inplace_xor);
  fill_slots<10>(slots.nb_lshift, slots.nb_inplace_lshift);
  fill_slots<11>(slots.nb_rshift, slots.nb_inplace_rshift);
  reinterpret_cast<PyTypeObject*>(type.ptr())->tp_richcompare = [](PyObject* self, PyObject* other,
                                                                   int which) {
    return in_slot<PyObject*>(nullptr, [&] {
      if (array_in(self) == nullptr) return Py_NewRef(Py_NotImplemented);
      return comparisons.at(which).apply(Form::forward, self, other).release().ptr();
    });
  };

  def_unary_operator(type, "__neg__", kl::negative);
  def_unary_operator(type, "__pos__", kl::positive);
  def_unary_operator(type, "__abs__", kl::abs);
  def_unary_operator(type, "__invert__", kl::bitwise_invert);
  type.def("__imatmul__", matmul_in_place, nb::arg().none(),
           nb::sig("def __imatmul__(self, other: kernlink._typing.Factor, /) -> Array"));
}

}  // namespace binding
