#include <kernlink/detail/numpy_rules.hpp>

#include "host_data.hpp"
#include "operations.hpp"

namespace binding {
namespace {

using kl::detail::computed;
using Binary = kl::Array (*)(const kl::Operand&, const kl::Operand&);

/// None for what only the other operand's own method could understand.
std::optional<kl::Operand> other_operand(nb::handle other, const char* operation) {
  if (const auto number = python_number(other)) return *number;
  if (!nb::isinstance<kl::Array>(other) && !nb::bool_(python("_host", "is_data")(other))) return {};
  return Inputs(operation).operand(other);
}

template <class Apply>
void def_operator(nb::class_<kl::Array>& type, const std::string& method, const char* name,
                  const Apply& apply) {
  const std::string signature =
      fmt::format("def {}(self, other: {}, /) -> Array", method,
                  method == "__eq__" || method == "__ne__" ? "object" : "kernlink._typing.Data");
  type.def(
      method.c_str(),
      [=](nb::pointer_and_handle<kl::Array> self, nb::handle other) -> nb::object {
        const auto operand = other_operand(other, name);
        return operand ? apply(self, *operand) : nb::borrow(Py_NotImplemented);
      },
      nb::arg().none(), nb::sig(signature.c_str()));
}

void def_forward(nb::class_<kl::Array>& type, std::string_view method, const char* name, Binary function) {
  def_operator(type, fmt::format("__{}__", method), name, [=](auto self, const kl::Operand& other) {
    return nb::cast(unlocked([&] { return computed(function(*self.p, other)); }));
  });
}

void def_arithmetic(nb::class_<kl::Array>& type, std::string_view method, const char* name, Binary function) {
  def_forward(type, method, name, function);
  def_operator(type, fmt::format("__r{}__", method), name, [=](auto self, const kl::Operand& other) {
    return nb::cast(unlocked([&] { return computed(function(other, *self.p)); }));
  });
  def_operator(type, fmt::format("__i{}__", method), name, [=](auto self, const kl::Operand& other) {
    if (kl::detail::is_number(*self.p))
      return nb::cast(unlocked([&] { return computed(function(*self.p, other)); }));
    unlocked([&] { kl::detail::update(*self.p, name, other); });
    return nb::borrow(self.h);
  });
}

void def_unary_operator(nb::class_<kl::Array>& type, const char* method,
                        kl::Array (*function)(const kl::Array&)) {
  type.def(method, [=](const kl::Array& self) { return computed(function(self)); }, Unlocked());
}

nb::object matmul_in_place(nb::pointer_and_handle<kl::Array> self, nb::handle other) {
  if (!nb::bool_(python("_host", "is_factor")(other))) return nb::borrow(Py_NotImplemented);
  const auto product = nb::cast<kl::Array>(call_operation("matmul", nb::make_tuple(self.h, other)));
  if (product.shape() != self.p->shape()) {
    refuse("matmul: the product has shape {}, so it cannot be written in place into shape {}",
           shown(tuple_of(product.shape())), shown(tuple_of(self.p->shape())));
  }
  unlocked([&] { kl::detail::write_in_place(*self.p, "matmul", product); });
  return nb::borrow(self.h);
}

}  // namespace

void bind_operators(nb::class_<kl::Array>& type) {
  def_arithmetic(type, "add", "add", kl::add);
  def_arithmetic(type, "sub", "subtract", kl::subtract);
  def_arithmetic(type, "mul", "multiply", kl::multiply);
  def_arithmetic(type, "truediv", "divide", kl::divide);
  def_arithmetic(type, "floordiv", "floor_divide", kl::floor_divide);
  def_arithmetic(type, "mod", "remainder", kl::remainder);
  def_arithmetic(type, "pow", "pow", kl::pow);
  def_arithmetic(type, "and", "bitwise_and", kl::bitwise_and);
  def_arithmetic(type, "or", "bitwise_or", kl::bitwise_or);
  def_arithmetic(type, "xor", "bitwise_xor", kl::bitwise_xor);
  def_arithmetic(type, "lshift", "bitwise_left_shift", kl::bitwise_left_shift);
  def_arithmetic(type, "rshift", "bitwise_right_shift", kl::bitwise_right_shift);
  def_forward(type, "eq", "equal", kl::equal);
  def_forward(type, "ne", "not_equal", kl::not_equal);
  def_forward(type, "lt", "less", kl::less);
  def_forward(type, "le", "less_equal", kl::less_equal);
  def_forward(type, "gt", "greater", kl::greater);
  def_forward(type, "ge", "greater_equal", kl::greater_equal);
  type.attr("__hash__") = nb::none();

  def_unary_operator(type, "__neg__", kl::negative);
  def_unary_operator(type, "__pos__", kl::positive);
  def_unary_operator(type, "__abs__", kl::abs);
  def_unary_operator(type, "__invert__", kl::bitwise_invert);
  type.def("__imatmul__", matmul_in_place, nb::arg().none(),
           nb::sig("def __imatmul__(self, other: kernlink._typing.Factor, /) -> Array"));
}

}  // namespace binding
