// The functions of the library's table, each with the signatures that its parameters give.
#include <algorithm>
#include <kernlink/detail/operations.hpp>

#include "host_data.hpp"

namespace binding {
namespace {

using kl::detail::Formal;
using kl::detail::Operation;
using kl::detail::Takes;
using kl::detail::Value;

Value value_of(nb::handle given, const Formal& formal, std::string_view operation, Inputs& inputs) {
  if (given.is_none()) return {};
  if (formal.takes == Takes::data) return inputs.array(given);
  if (formal.takes == Takes::type) return type_of(given).name();
  if (formal.takes == Takes::device) return device_of(given).name();
  if (formal.takes == Takes::target) {
    if (nb::isinstance<kl::Array>(given) || nb::bool_(python("_sharing", "is_on_a_gpu")(given)))
      return inputs.array(given);
    refuse(
        "{}: `out` must be an Array, since host data is never changed; `borrow` makes one of a NumPy array",
        operation);
  }
  if (const auto number = python_number(given)) return *number;
  if (formal.takes == Takes::operand) return inputs.array(given);
  if (nb::isinstance<nb::str>(given)) return nb::cast<std::string>(given);
  if (formal.takes == Takes::integers && !nb::isinstance<kl::Array>(given)) {
    return kl::load(integers_of(given, fmt::format("{}: `{}`", operation, formal.name)));
  }
  // A setting has no say in whether the result is host data.
  const auto taken = take(given, operation);
  const auto* array = std::get_if<kl::Array>(&taken);
  return array != nullptr ? *array : unlocked([&] { return kl::load(std::get<HostInput>(taken).view); });
}

nb::object run(const Operation& operation, const nb::args& positional, const nb::kwargs& named) {
  std::vector<nb::handle> given;
  std::vector<std::string> keywords;
  for (const nb::handle value : positional) given.push_back(value);
  for (const auto& [name, value] : named) {
    keywords.push_back(nb::cast<std::string>(name));
    given.push_back(value);
  }
  Inputs inputs(operation.name);
  std::vector<Value> values(operation.formals.size());
  const std::vector<std::size_t> positions = operation.match(given.size(), keywords);
  for (std::size_t index = 0; index < given.size(); ++index) {
    values[positions[index]] =
        value_of(given[index], operation.formals[positions[index]], operation.name, inputs);
  }
  const Value result = unlocked([&] { return operation(values); });
  if (const auto* number = std::get_if<kl::Scalar>(&result)) return from_number(*number);
  if (operation.creates) return nb::cast(std::get<kl::Array>(result));
  return inputs.result([&] {
    // A Pillow image could not hold the values of a type that was asked for.
    const auto& array = std::get<kl::Array>(result);
    const bool keeps_type =
        array.dtype() == std::get<kl::Array>(values[0]).dtype() || array.dtype() == kl::bool_;
    return keeps_type || inputs.on_device() ? array : array.reshape(array.shape());
  });
}

/// With `on_device`, the first parameter is an Array.
std::string signature_of(const Operation& operation, std::string_view name, bool on_device) {
  constexpr std::array types{"kernlink._typing.Data",
                             "kernlink._typing.Data",
                             "kernlink._typing.Data",
                             "kernlink._typing.Number",
                             "kernlink._typing.Integers",
                             "kernlink._typing.Numbers",
                             "bool",
                             "str",
                             "kernlink._typing.Padding",
                             "kernlink._typing.TypeLike",
                             "kernlink._typing.DeviceLike",
                             "kernlink._typing.Precision"};
  constexpr const char* array = "kernlink._core.Array";
  std::vector<std::string> parts;
  for (const Formal& formal : operation.formals) {
    if (formal.keyword_only && std::ranges::count(parts, "*") == 0) parts.emplace_back("*");
    parts.push_back(
        fmt::format("{}: {}{}{}{}", formal.name,
                    on_device && parts.empty() ? array : types.at(static_cast<std::size_t>(formal.takes)),
                    formal.otherwise == "None" ? " | None" : "", formal.otherwise.empty() ? "" : " = ",
                    formal.otherwise));
  }
  return fmt::format("def {}({}) -> {}", name, fmt::join(parts, ", "),
                     on_device || operation.creates ? array : "typing.Any");
}

}  // namespace

void bind_operations(nb::module_& module, std::string_view area) {
  for (const Operation& operation : kl::detail::operations()) {
    const std::size_t start = operation.name.find('.') + 1;
    if (operation.name.substr(0, start) != area) continue;
    const std::string name(operation.name.substr(start));
    const std::string doc =
        std::string(operation.description) + (area == "image." ? "\n\nSee `help(kernlink.image)`." : "");
    for (const bool on_device : {true, false}) {
      if (on_device && (operation.creates || operation.gives_number)) continue;
      module.def(
          name.c_str(),
          [&operation](const nb::args& positional, const nb::kwargs& named) {
            return run(operation, positional, named);
          },
          nb::sig(signature_of(operation, name, on_device).c_str()), doc.c_str());
    }
  }
}

}  // namespace binding
