#include <nanobind/stl/vector.h>

#include <kernlink/detail/numpy_rules.hpp>

#include "host_data.hpp"

namespace binding {
namespace {

using kl::detail::computed;

nb::object map(std::string_view formula, const nb::kwargs& named) {
  Inputs inputs("map");
  std::vector<std::pair<std::string, kl::Operand>> variables;
  for (const auto& [name, value] : named)
    variables.emplace_back(nb::cast<std::string>(name), inputs.operand(value));
  return inputs.result([&] { return computed(kl::map(formula, variables)); });
}

void evaluate(const nb::args& given) {
  std::vector<kl::Array> arrays;
  for (const nb::handle each : given) {
    if (!nb::isinstance<kl::Array>(each)) refuse("evaluate: {} is not an Array", shown(each));
    arrays.push_back(nb::cast<const kl::Array&>(each));
  }
  unlocked([&] { kl::evaluate(arrays); });
}

}  // namespace

void bind_functions(nb::module_& module) {
  module.def(
      "map", map, nb::sig("def map(formula: str, /, **variables: kernlink._typing.Data) -> typing.Any"),
      "A formula as one kernel, such as `map('a * exp(-b)', a=x, b=y)`.\n\n"
      "It has the operators of C and of Python and the element-wise functions, and means what those calls "
      "would. Where the two languages would group it differently, it needs parentheses.");

  module.def("evaluate", evaluate, nb::sig("def evaluate(*arrays: Array) -> None"),
             "Queues the computing of pending expressions, without waiting for it.");
  module.def("explain", kl::explain, "array"_a, Unlocked(),
             "The kernels that computing an array now would take, what each reads and writes, and why each "
             "is apart.");
  module.def("kernel_source", kl::kernel_source, "array"_a, Unlocked(),
             "The kernel that would compute a pending expression, in its device's language.");
}

}  // namespace binding
