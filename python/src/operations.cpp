// One call of a row of the library's table: from Python's objects to its values, and back.
#include "operations.hpp"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <kernlink/detail/numpy_rules.hpp>

#include "host_data.hpp"

namespace binding {
namespace {

using kl::detail::Gives;
using kl::detail::List;
using kl::detail::Operation;
using kl::detail::Takes;
using kl::detail::Value;
using kl::sparse::CsrArray;

class Invocation {
 public:
  explicit Invocation(const Operation& operation) : operation_(operation), inputs_(operation.name) {
    given_.reserve(4);
  }

  void give(std::size_t position, nb::handle given) {
    // What is loaded waits until its type and device are known.
    if (position == 0 && operation_.gives == Gives::loaded_array && array_in(given) == nullptr) {
      to_load_ = given;
      return give_value(position, {});
    }
    formal_ = &operation_.formals[position];
    give_value(position, read(given, formal_->takes));
  }
  void give_value(std::size_t position, Value value) {
    operation_.give(values(), position, std::move(value));
  }

  nb::object finish() {
    if (to_load_) load_first_argument();
    const Value result = unlocked([&] {
      Value computed = operation_(values());
      if (operation_.gives == Gives::host_data && inputs_.on_device()) follow_numpys_rules(computed);
      return computed;
    });
    for (Given& each : given_) {
      // With no copy, a result that is its operand may have been changed in place.
      const auto* array = std::get_if<kl::Array>(&result);
      if (array != nullptr && kl::detail::is_same_view(*array, each.array) && !each.stands_for_array &&
          refuses_copy())
        each.stands_for_array = each.is_host_target =
            static_cast<bool>(nb::bool_(python("_host", "can_write")(each.object)));
      if (each.is_host_target) python("_host", "write_back")(each.object, nb::cast(each.array));
    }
    return object_of(result);
  }

 private:
  /// An array among the arguments, and the object that it came from.
  struct Given {
    kl::Array array;
    nb::handle object;
    /// Whether the object is the result wherever the array is.
    bool stands_for_array;
    bool is_host_target = false;
  };

  std::span<std::optional<Value>> values() { return std::span(values_).first(operation_.formals.size()); }
  /// Null unless the operation has such a formal, and it was given.
  Value* value_named(std::string_view name) {
    const auto found = std::ranges::find(operation_.formals, name, &kl::detail::Formal::name);
    if (found == operation_.formals.end()) return nullptr;
    std::optional<Value>& value = values_.at(found - operation_.formals.begin());
    return value && !value->is_none() ? &*value : nullptr;
  }

  bool refuses_copy() {
    const auto* copy = std::get_if<kl::Scalar>(value_named("copy"));
    return copy != nullptr && copy->value() == kl::Scalar::Value(false);
  }

  Value read(nb::handle given, Takes takes, int depth = 0) {
    if (given.is_none()) return {};
    if (takes == Takes::type) return type(given);
    if (takes == Takes::device) return device_of(given).name();
    if (takes == Takes::data) return data(given);
    if (takes == Takes::target) return target(given, depth);
    if (const auto number = python_number(given)) return *number;
    if (takes == Takes::operand) return data(given);
    if (nb::isinstance<nb::str>(given)) return nb::cast<std::string>(given);
    if (is_list_or_tuple(given) && takes != Takes::anything) {
      if (takes == Takes::arrays) return list(given, Takes::data, depth);
      return list(given, takes == Takes::operands ? Takes::operand : takes, depth);
    }
    if (takes == Takes::setting) return setting(given);
    if (given.is(Py_Ellipsis)) return kl::detail::Ellipsis{};
    if (PySlice_Check(given.ptr())) return slice_of(given);
    if (array_in(given) != nullptr) return data(given);
    if (nb::isinstance<kl::Texture>(given)) return inputs_.resident<kl::Texture>(given);
    if (nb::isinstance<CsrArray>(given)) return inputs_.resident<CsrArray>(given);
    if (nb::bool_(python("_host", "is_scipy_sparse")(given)))
      return nb::cast<CsrArray>(python("sparse", "load")(given));
    return data(given);
  }

  Value list(nb::handle given, Takes takes, int depth) {
    if (depth >= max_nesting)
      refuse("{}: `{}` has lists more than {} deep", operation_.name, formal_->name, max_nesting);
    List items{.is_tuple = PyTuple_Check(given.ptr()) != 0};
    // The copy keeps the items alive, whatever another thread does to a list.
    kept_.push_back(nb::tuple(given));
    for (const nb::handle each : nb::object(kept_.back()))
      items.items.push_back(read(each, takes, depth + 1));
    return items;
  }

  kl::Array data(nb::handle given) {
    return given_.emplace_back(inputs_.array(given), given, array_in(given) != nullptr).array;
  }

  Value target(nb::handle given, int depth) {
    if (given.is(Py_Ellipsis)) return {};
    if (PyTuple_Check(given.ptr()) && formal_->name == "out")
      return nb::len(given) == 1 && depth == 0 ? read(given[0], Takes::target, 1)
                                               : list(given, Takes::target, depth);
    if (array_in(given) != nullptr || nb::bool_(python("_sharing", "is_on_a_gpu")(given))) {
      return given_.emplace_back(inputs_.array(given), given, true).array;
    }
    const nb::object stand_in = python("_host", "stand_in_for")(given, operation_.name, formal_->name);
    return given_.emplace_back(inputs_.array(stand_in), given, true, true).array;
  }

  kl::DType type(nb::handle given) const {
    if (const kl::Array* array = array_in(given)) return array->dtype();
    // These are how a program lays out bytes, for `tobytes` or from a file.
    const bool is_for_bytes = operation_.gives == Gives::loaded_array ||
                              operation_.name.ends_with("astype") ||
                              operation_.name.find("view") != std::string_view::npos;
    const kl::DType asked = type_of(given);
    if (is_for_bytes && !nb::isinstance<kl::DType>(given) && !given.is_type() && asked.size() > 1 &&
        nb::bool_(python("_host", "is_big_endian")(given))) {
      refuse(
          "{}: an Array is never big-endian; `frombuffer` and `fromfile` read such data, and "
          "`get().astype({})` makes it",
          operation_.name, shown(given));
    }
    return asked;
  }

  /// A setting has no say in whether the result is host data.
  Value setting(nb::handle given) {
    if (const kl::Array* array = array_in(given)) return *array;
    if (const auto number = numpy_number(given)) return number->value;
    if (nb::isinstance<kl::random::Generator>(given)) return nb::cast<kl::random::Generator>(given);
    if (formal_->name == "like") return {};
    if (PyIter_Check(given.ptr())) return list(given, Takes::setting, 0);
    if (PyIndex_Check(given.ptr()) && !nb::hasattr(given, "dtype"))
      return kl::Scalar(integer_of(given, formal_->name));
    const std::string place = fmt::format("{}: `{}`", operation_.name, formal_->name);
    return Inputs(place).array(given);
  }

  /// Makes the one copy of host data that `array` and its kin need.
  void load_first_argument() {
    kl::ArrayOptions options;
    if (const Value* device = value_named("device"))
      options.device = kl::Device(std::get<std::string>(*device));
    // Python's numbers must fit the type, while an array's are converted as by `astype`.
    nb::object data = nb::borrow(to_load_);
    if (const Value* type = value_named("dtype"); type != nullptr && !holds_array(data)) {
      const kl::DType asked = std::get<kl::DType>(*type);
      if (asked.width() == 1 && asked.kind() <= kl::DType::Kind::complex128)
        data = python("_host", "converted")(data, asked, operation_.name);
    }
    auto taken = take(data, operation_.name, false);
    if (const auto* array = std::get_if<kl::Array>(&taken)) {
      values_[0] = *array;
      return;
    }
    if (refuses_copy())
      refuse("{}: host data is always copied, but copy is False; `borrow` shares a NumPy array",
             operation_.name);
    if (operation_.name == "array" || value_named("copy") != nullptr)
      values_.at(operation_.position_of("copy")) = Value();
    values_[0] = unlocked([&] { return kl::load(std::get<HostInput>(taken).view, options); });
  }

  void follow_numpys_rules(Value& result) const {
    if (auto* several = std::get_if<List>(&result)) {
      for (Value& each : several->items) follow_numpys_rules(each);
    }
    auto* array = std::get_if<kl::Array>(&result);
    if (array == nullptr) return;
    const auto is_source = [&](const Given& each) { return kl::detail::share_storage(*array, each.array); };
    const auto source = std::ranges::find_if(given_, is_source);
    *array = source != given_.end() ? kl::detail::view_or_copy(source->array, *array)
                                    : kl::detail::new_result(*array);
  }

  nb::object object_of(const Value& result) const {
    if (const auto* array = std::get_if<kl::Array>(&result)) return object_of(*array);
    if (const auto* number = std::get_if<kl::Scalar>(&result)) return from_number(*number);
    if (const auto* type = std::get_if<kl::DType>(&result)) return nb::cast(*type);
    if (const auto* generator = std::get_if<kl::random::Generator>(&result)) return nb::cast(*generator);
    if (const auto* sparse = std::get_if<CsrArray>(&result))
      return gives_host_data() ? nb::cast(*sparse).attr("to_scipy")() : nb::cast(*sparse);
    if (const auto* table = std::get_if<kl::Table>(&result)) {
      nb::dict columns;
      for (const auto& [name, column] : table->columns) columns[name.c_str()] = object_of(column);
      return python("_results", "Table")(columns,
                                         nb::bytes(table->unit.c_str()).attr("decode")("utf-8", "replace"));
    }
    const auto* several = std::get_if<List>(&result);
    if (several == nullptr) return nb::none();
    nb::list parts;
    for (const Value& part : several->items) parts.append(object_of(part));
    if (!several->is_tuple) return parts;
    if (several->names.empty()) return nb::tuple(parts);
    const std::vector names(several->names.begin(), several->names.end());
    return python("_results", "results_type")(nb::tuple(nb::cast(names)))(*parts);
  }

  nb::object object_of(const kl::Array& array) const {
    for (const Given& each : given_) {
      if (each.stands_for_array && kl::detail::is_same_view(each.array, array))
        return nb::borrow(each.object);
    }
    if (operation_.gives == Gives::drawn_array) return nb::cast(kl::detail::computed(array));
    if (!gives_host_data()) return nb::cast(array);
    // A Pillow image could not hold the values of a type that was asked for.
    const bool keeps_type =
        operation_.name != "render_volume" &&
        (given_.empty() || array.dtype() == given_[0].array.dtype() || array.dtype() == kl::bool_);
    return inputs_.result([&] { return keeps_type ? array : array.reshape(array.shape()); });
  }

  bool gives_host_data() const { return operation_.gives == Gives::host_data && !inputs_.on_device(); }

  const Operation& operation_;
  Inputs inputs_;
  std::array<std::optional<Value>, kl::detail::max_formals> values_;
  /// The formal that is being read.
  const kl::detail::Formal* formal_ = nullptr;
  std::vector<Given> given_;
  std::vector<nb::object> kept_;
  nb::handle to_load_;
};

}  // namespace

bool is_labelled(nb::handle value) {
  if (array_in(value) != nullptr || PyType_HasFeature(Py_TYPE(value.ptr()), Py_TPFLAGS_HEAPTYPE) == 0)
    return false;
  const nb::str name = nb::type_name(value.type());
  const std::string_view text = name.c_str();
  return (text.starts_with("pandas.") || text.starts_with("xarray.")) &&
         nb::hasattr(value, "__array_ufunc__");
}

nb::object left_to_numpy(std::string_view name, const Call& call) {
  if (std::ranges::none_of(call.positional, is_labelled)) return {};
  nb::list positional;
  for (PyObject* each : call.positional) positional.append(nb::handle(each));
  nb::dict named;
  for (Py_ssize_t index = 0; index < call.keyword_count(); ++index)
    named[PyTuple_GET_ITEM(call.keywords, index)] =
        nb::handle(*(call.positional.data() + call.positional.size() + index));
  const nb::object result = python("_numpy_functions", "call_numpys")(name, positional, named);
  return result.is(Py_NotImplemented) ? nb::object() : result;
}

nb::object run(const Operation& operation, const Call& call, std::string_view function, nb::handle out) {
  Invocation invocation(operation);
  const std::size_t first = function.empty() ? 0 : 1, count = call.positional.size();
  if (!function.empty()) invocation.give_value(0, std::string(function));
  for (std::size_t index = 0; index < count; ++index)
    invocation.give(operation.position_of(first + index, first + count), call.positional[index]);
  // The values of the keywords follow the positional ones, and `out` if that was one.
  PyObject* const* named = call.positional.data() + count + (out ? 1 : 0);
  for (Py_ssize_t index = 0; index < call.keyword_count(); ++index) {
    const auto keyword = nb::cast<std::string_view>(nb::handle(PyTuple_GET_ITEM(call.keywords, index)));
    invocation.give(operation.position_of(keyword), named[index]);
  }
  if (out) invocation.give(operation.position_of("out"), out);
  return invocation.finish();
}

nb::object call_operation(std::string_view row, nb::handle first, nb::handle second) {
  const std::array arguments{first.ptr(), second.ptr()};
  return run(*kl::detail::find_operation(row), {arguments});
}

}  // namespace binding
