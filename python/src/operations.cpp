// The functions of the library's table, each with the signatures that its parameters give.
#include "operations.hpp"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <kernlink/detail/numpy_rules.hpp>

#include "host_data.hpp"

namespace binding {
namespace {

using kl::detail::Formal;
using kl::detail::Gives;
using kl::detail::Operation;
using kl::detail::Takes;
using kl::detail::Value;
using kl::sparse::CsrArray;

Value factor_of(nb::handle given, Inputs& inputs) {
  if (nb::isinstance<CsrArray>(given)) return inputs.resident<CsrArray>(given);
  if (!nb::isinstance<kl::Array>(given) && nb::bool_(python("_host", "is_scipy_sparse")(given)))
    return nb::cast<CsrArray>(python("sparse", "load")(given));
  return inputs.array(given);
}

Value value_of(nb::handle given, const Formal& formal, std::string_view operation, Inputs& inputs) {
  if (given.is_none()) return {};
  if (formal.takes == Takes::generator) return nb::cast<kl::random::Generator>(given);
  if ((formal.takes == Takes::arrays || formal.takes == Takes::each_array) &&
      (nb::isinstance<nb::list>(given) || nb::isinstance<nb::tuple>(given))) {
    std::vector<kl::Array> arrays;
    for (const nb::handle each : given) arrays.push_back(inputs.array(each));
    return arrays;
  }
  if (formal.takes == Takes::volume && nb::isinstance<kl::Texture>(given))
    return inputs.resident<kl::Texture>(given);
  if (formal.takes == Takes::data || formal.takes == Takes::arrays || formal.takes == Takes::volume)
    return inputs.array(given);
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
  if (formal.takes == Takes::factor) return factor_of(given, inputs);
  if (formal.takes == Takes::operand) return inputs.array(given);
  if (nb::isinstance<nb::str>(given)) return nb::cast<std::string>(given);
  if (formal.takes == Takes::text)
    refuse("{}: `{}` must be text, not a {}", operation, formal.name, nb::inst_name(given).c_str());
  if ((formal.takes == Takes::integers || formal.takes == Takes::axes) && !nb::isinstance<kl::Array>(given)) {
    return kl::load(integers_of(given, fmt::format("{}: `{}`", operation, formal.name)));
  }
  // A setting has no say in whether the result is host data.
  const auto taken = take(given, operation);
  const auto* array = std::get_if<kl::Array>(&taken);
  return array != nullptr ? *array : unlocked([&] { return kl::load(std::get<HostInput>(taken).view); });
}

std::vector<kl::Array> arrays_among(std::span<const std::optional<Value>> values) {
  std::vector<kl::Array> arrays;
  for (const std::optional<Value>& value : values) {
    if (!value) continue;
    if (const auto* array = std::get_if<kl::Array>(&*value)) arrays.push_back(*array);
    if (const auto* several = std::get_if<std::vector<kl::Array>>(&*value))
      arrays.insert(arrays.end(), several->begin(), several->end());
  }
  return arrays;
}

nb::object result_of(const Value& result, const Operation& operation, const Inputs& inputs,
                     std::span<const std::optional<Value>> values) {
  const auto finished = [&, operands = arrays_among(values)](const kl::Array& array) {
    return inputs.on_device() ? kl::detail::operation_result(array, operands) : array;
  };
  if (const auto* number = std::get_if<kl::Scalar>(&result)) return from_number(*number);
  if (const auto* generator = std::get_if<kl::random::Generator>(&result)) return nb::cast(*generator);
  if (const auto* sparse = std::get_if<CsrArray>(&result))
    return inputs.on_device() || operation.gives == Gives::sparse ? nb::cast(*sparse)
                                                                  : nb::cast(*sparse).attr("to_scipy")();
  if (const auto* several = std::get_if<std::vector<kl::Array>>(&result)) {
    nb::list parts;
    for (const kl::Array& part : *several) parts.append(inputs.result([&] { return finished(part); }));
    if (operation.gives == Gives::list) return parts;
    if (operation.fields.empty()) return nb::tuple(parts);
    return python("_results", "results_type")(nb::tuple(nb::cast(operation.fields)))(*parts);
  }
  const auto& array = std::get<kl::Array>(result);
  if (operation.formals[0].takes == Takes::generator) return nb::cast(kl::detail::computed(array));
  if (operation.gives == Gives::new_array) return nb::cast(array);
  return inputs.result([&] {
    // A Pillow image could not hold the values of a type that was asked for.
    const auto* subject = values[0] ? std::get_if<kl::Array>(&*values[0]) : nullptr;
    const bool keeps_type =
        operation.formals[0].takes != Takes::volume &&
        (subject == nullptr || array.dtype() == subject->dtype() || array.dtype() == kl::bool_);
    return keeps_type || inputs.on_device() || !array.image() ? finished(array)
                                                              : array.reshape(array.shape());
  });
}

/// NumPy's functions call a method with all their own settings, and None for those that were not given.
nb::object run(const Operation& operation, nb::handle self, const nb::args& positional,
               const nb::kwargs& named) {
  std::vector<nb::handle> given;
  std::vector<std::string> keywords;
  if (self) given.push_back(self);
  if (operation.formals[0].takes == Takes::each_array) {
    given.push_back(positional);
  } else {
    for (const nb::handle value : positional) given.push_back(value);
  }
  for (const auto& [name, value] : named) {
    std::string keyword = nb::cast<std::string>(name);
    if (self && value.is_none() && std::ranges::count(operation.formals, keyword, &Formal::name) == 0)
      continue;
    keywords.push_back(std::move(keyword));
    given.push_back(value);
  }
  Inputs inputs(operation.name);
  std::vector<std::optional<Value>> values(operation.formals.size());
  const std::vector<std::size_t> positions = operation.match(given.size(), keywords);
  for (std::size_t index = 0; index < given.size(); ++index) {
    values[positions[index]] =
        value_of(given[index], operation.formals[positions[index]], operation.name, inputs);
  }
  return result_of(unlocked([&] { return operation(values); }), operation, inputs, values);
}

/// What the first array is, in one of a function's signatures.
enum class Subject { array, anything, self };

std::string signature_of(const Operation& operation, std::string_view name, Subject subject) {
  constexpr std::array types{"kernlink._typing.Data",
                             "kernlink._typing.Data",
                             "kernlink._typing.Data",
                             "kernlink._typing.Factor",
                             "collections.abc.Sequence[kernlink._typing.Data]",
                             "kernlink._typing.Data",
                             "kernlink._core.Generator",
                             "kernlink._typing.Number",
                             "typing.SupportsIndex",
                             "kernlink._typing.Integers",
                             "kernlink._typing.Numbers",
                             "bool",
                             "str",
                             "kernlink._typing.Padding",
                             "kernlink._typing.TypeLike",
                             "kernlink._typing.DeviceLike",
                             "kernlink._typing.Precision",
                             "kernlink._typing.Data | kernlink._core.Texture",
                             "kernlink._typing.Data | str",
                             "kernlink._typing.Integers | str"};
  constexpr const char* array = "kernlink._core.Array";
  const auto first = std::ranges::find_if(operation.formals,
                                          [](const Formal& formal) { return formal.takes != Takes::text; });
  std::vector<std::string> parts;
  for (const Formal& formal : operation.formals) {
    const bool is_array = subject == Subject::array && &formal == &*first;
    if (formal.keyword_only && std::ranges::count(parts, "*") == 0) parts.emplace_back("*");
    parts.push_back(fmt::format("{}{}: {}{}{}{}", formal.takes == Takes::each_array ? "*" : "", formal.name,
                                !is_array ? types.at(static_cast<std::size_t>(formal.takes))
                                : formal.takes == Takes::arrays
                                    ? "collections.abc.Sequence[kernlink._core.Array]"
                                    : array,
                                formal.otherwise == "None" || (formal.name == "axis") ? " | None" : "",
                                formal.otherwise.empty() ? "" : " = ", formal.otherwise));
  }
  if (subject == Subject::self) parts[0] = "self";
  const bool gives_array = operation.gives == Gives::new_array ||
                           (operation.gives == Gives::array && subject != Subject::anything);
  return fmt::format("def {}({}) -> {}", name, fmt::join(parts, ", "),
                     gives_array                           ? array
                     : operation.gives == Gives::generator ? "kernlink._core.Generator"
                                                           : "typing.Any");
}

const Operation& operation_named(std::string_view name) {
  return *std::ranges::find(kl::detail::operations(), name, &Operation::name);
}

}  // namespace

void bind_operations(nb::module_& module, std::string_view area) {
  for (const Operation& operation : kl::detail::operations()) {
    const std::size_t start = operation.name.rfind('.') + 1;
    if (operation.name.substr(0, start) != area) continue;
    const std::string name(operation.name.substr(start));
    const std::string doc =
        std::string(operation.description) + (area == "image." ? "\n\nSee `help(kernlink.image)`." : "");
    for (const Subject subject : {Subject::array, Subject::anything}) {
      if (subject == Subject::array && operation.gives != Gives::array) continue;
      module.def(
          name.c_str(),
          [&operation](const nb::args& positional, const nb::kwargs& named) {
            return run(operation, {}, positional, named);
          },
          nb::sig(signature_of(operation, name, subject).c_str()), doc.c_str());
    }
  }
}

void bind_method(nb::handle type, std::string_view row) {
  const Operation& operation = operation_named(row);
  const std::string name(row.substr(row.rfind('.') + 1));
  nb::cpp_function_def(
      [&operation](nb::handle self, const nb::args& positional, const nb::kwargs& named) {
        return run(operation, self, positional, named);
      },
      nb::scope(type), nb::name(name.c_str()), nb::is_method(),
      nb::sig(signature_of(operation, name, Subject::self).c_str()),
      std::string(operation.description).c_str());
}

nb::object call_operation(std::string_view row, const nb::tuple& arguments, const nb::dict& named) {
  return run(operation_named(row), {}, nb::borrow<nb::args>(arguments), nb::borrow<nb::kwargs>(named));
}

}  // namespace binding
