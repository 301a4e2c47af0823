#include <nanobind/stl/vector.h>

#include "host_data.hpp"

namespace binding {
namespace {

void def_unary(nb::module_& module, const char* name, kl::Array (*function)(const kl::Array&),
               const char* doc) {
  def_on_data(
      module, name, "a: {}, /", doc,
      [=](nb::handle a) {
        Inputs inputs(name);
        return inputs.result([&, x = inputs.array(a)] { return function(x); });
      },
      nb::arg().none());
}

void def_binary(nb::module_& module, const char* name,
                kl::Array (*function)(const kl::Operand&, const kl::Operand&), const char* doc) {
  def_on_data(
      module, name, "a: {}, b: {}, /", doc,
      [=](nb::handle a, nb::handle b) {
        Inputs inputs(name);
        return inputs.result([&, x = inputs.operand(a), y = inputs.operand(b)] { return function(x, y); });
      },
      nb::arg().none(), nb::arg().none());
}

void def_ternary(nb::module_& module, const char* name,
                 kl::Array (*function)(const kl::Operand&, const kl::Operand&, const kl::Operand&),
                 const char* doc) {
  if (function == kl::clip) return;
  def_on_data(
      module, name, "a: {}, b: {}, c: {}, /", doc,
      [=](nb::handle a, nb::handle b, nb::handle c) {
        Inputs inputs(name);
        return inputs.result([&, x = inputs.operand(a), y = inputs.operand(b), z = inputs.operand(c)] {
          return function(x, y, z);
        });
      },
      nb::arg().none(), nb::arg().none(), nb::arg().none());
}

nb::object clip(nb::handle a, nb::handle min, nb::handle max) {
  Inputs inputs("clip");
  const kl::Operand x = inputs.operand(a);
  // With one bound, the value stands in for the other. A lower one is applied twice, which changes nothing.
  const kl::Operand low = min.is_none() ? x : inputs.operand(min),
                    high = max.is_none() ? x : inputs.operand(max);
  return inputs.result([&] {
    if (!max.is_none() || min.is_none()) return kl::clip(x, low, high);
    const kl::Scalar* bound = low.scalar();
    const bool whole = bound != nullptr && bound->dtype().is_integer() && x.array() != nullptr &&
                       x.array()->dtype().is_integer();
    return whole ? kl::clip(x, low, UINT64_MAX) : kl::maximum(x, low);
  });
}

nb::object map(std::string_view formula, const nb::kwargs& named) {
  Inputs inputs("map");
  std::vector<std::pair<std::string, kl::Operand>> variables;
  for (const auto& [name, value] : named)
    variables.emplace_back(nb::cast<std::string>(name), inputs.operand(value));
  return inputs.result([&] { return kl::map(formula, variables); });
}

void evaluate(const nb::args& arrays) {
  for (const nb::handle each : arrays) {
    if (!nb::isinstance<kl::Array>(each)) refuse("evaluate: {} is not an Array", shown(each));
    unlocked([&array = nb::cast<const kl::Array&>(each)] { kl::evaluate(array); });
  }
}

void def_view(nb::module_& module, const char* name, const char* keyword,
              kl::Array (*view)(const kl::Array&, std::vector<int>), const char* doc) {
  def_on_data(
      module, name, fmt::format("a: {{}}, {}: kernlink._typing.Integers | None = None", keyword), doc,
      [=](nb::handle a, const std::optional<Integers>& axes) {
        Inputs inputs(name);
        const std::vector<int> chosen = axes_of(axes);
        return inputs.result(
            [&, x = inputs.array(a)] { return axes && chosen.empty() ? x : view(x, chosen); });
      },
      "a"_a, nb::arg(keyword) = nb::none());
}

}  // namespace

void bind_functions(nb::module_& module) {
#define KERNLINK_UNARY(name, rule, doc, ...) def_unary(module, #name, kl::name, doc);
#define KERNLINK_BINARY(name, rule, doc, ...) def_binary(module, #name, kl::name, doc);
#define KERNLINK_TERNARY(name, rule, doc, ...) def_ternary(module, #name, kl::name, doc);
#include <kernlink/functions.def>
  def_on_data(module, "clip",
              "a: {}, min: kernlink._typing.Data | None = None, max: kernlink._typing.Data | None = None",
              "a, held between the bounds that are given.", clip, "a"_a, "min"_a = nb::none(),
              "max"_a = nb::none());
  module.def(
      "functions",
      [] {
        std::vector<std::string_view> names;
        for (const kl::Function& function : kl::functions()) names.push_back(function.name);
        return names;
      },
      "The names of the element-wise functions.");
  module.def(
      "map", map, nb::sig("def map(formula: str, /, **variables: kernlink._typing.Data) -> typing.Any"),
      "A formula as one kernel, such as `map('a * exp(-b)', a=x, b=y)`.\n\n"
      "It has C's operators, `**`, `//` and the element-wise functions, and means what those calls would.");

  def_unary(module, "sum", kl::sum, "The sum of all elements. Integers and bool are summed in 64 bits.");
  def_unary(module, "min", kl::min, "The least element, or NaN if any is.");
  def_unary(module, "max", kl::max, "The greatest element, or NaN if any is.");

  def_view(module, "transpose", "axes", kl::transpose,
           "A view with its axes in the order given, or reversed.");
  def_view(module, "flip", "axis", kl::flip,
           "A view that runs backwards along the axes given, or along all.");
  def_on_data(
      module, "reshape", "a: {}, shape: kernlink._typing.Integers",
      "A view where the elements are contiguous, otherwise a copy. One extent may be -1.",
      [](nb::handle a, nb::handle shape) {
        Inputs inputs("reshape");
        return inputs.result(
            [x = inputs.array(a), extents = integers_of(shape, "an extent")] { return x.reshape(extents); });
      },
      "a"_a, "shape"_a);

  module.def("evaluate", evaluate, nb::sig("def evaluate(*arrays: Array) -> None"),
             "Queues the computing of pending expressions, without waiting for it.");
  module.def("kernel_source", kl::kernel_source, "array"_a, Unlocked(),
             "The kernel that would compute a pending expression, in its device's language.");
}

}  // namespace binding
